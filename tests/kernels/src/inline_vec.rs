//! An inline vector that follows a script.

use warpvec_gpu::prelude::*;

pub const CAPACITY: usize = 6;

pub type Small = InlineVec<u32, CAPACITY>;

/// An index is taken modulo the number of those that are valid.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(u32)]
pub enum Step {
    Push(u32),
    Pop,
    Insert(usize, u32),
    Remove(usize),
    SwapRemove(usize),
    Extend([u32; 2]),
    Resize(usize, u32),
    Truncate(usize),
    Clear,
    RetainOdd,
    SortThenInsert(u32),
    SortByLastDigit,
    CollectReversed,
}

/// What a step returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(u32)]
pub enum Reply {
    Done,
    Gave(u32),
    HandedBack(u32),
    Refused,
}

#[inline]
fn apply(vec: &mut Small, step: Step) -> Reply {
    let added = |result: Result<(), Full<u32>>| {
        result.map_or_else(|Full(item)| Reply::HandedBack(item), |()| Reply::Done)
    };
    match step {
        Step::Push(item) => return added(vec.push(item)),
        Step::Pop => return vec.pop().map_or(Reply::Refused, Reply::Gave),
        Step::Insert(index, item) => return added(vec.insert(index % (vec.len() + 1), item)),
        Step::Remove(_) | Step::SwapRemove(_) if vec.is_empty() => return Reply::Refused,
        Step::Remove(index) => return Reply::Gave(vec.remove(index % vec.len())),
        Step::SwapRemove(index) => return Reply::Gave(vec.swap_remove(index % vec.len())),
        Step::Extend(items) => {
            return vec.extend_from_slice(&items).map_or(Reply::Refused, |()| Reply::Done);
        }
        Step::Resize(len, item) => return added(vec.resize(len, item)),
        Step::SortThenInsert(item) => {
            vec.sort();
            return added(vec.insert_sorted(item));
        }
        Step::Truncate(len) => vec.truncate(len),
        Step::Clear => vec.clear(),
        Step::RetainOdd => vec.retain(|item| item % 2 == 1),
        Step::SortByLastDigit => vec.sort_by_key(|item| item % 10),
        Step::CollectReversed => *vec = (*vec).into_iter().rev().collect(),
    }
    Reply::Done
}

/// Leaves in each row of `replies` what each step of that script returned.
#[kernel]
pub fn follow_scripts(scripts: Packed<Step>, vecs: ItemsMut<Small>, replies: RowsMut<Reply>) {
    for ((i, vec), (_, mut replies)) in vecs.zip(replies) {
        for &step in &scripts[i] {
            let _ = replies.push(apply(vec, step));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct History {
    pub id: u8,
    pub samples: InlineVec<[f64; 7], 10>,
    pub refused: u32,
}

#[kernel]
pub fn record_sample(histories: ItemsMut<History>, sample: [f64; 7]) {
    for (_, history) in histories {
        history.refused += u32::from(history.samples.push(sample).is_err());
    }
}
