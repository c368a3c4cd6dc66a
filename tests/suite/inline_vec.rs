//! The inline vector, inside a kernel and inside an item.

use proptest::collection::vec;
use proptest::prelude::*;
use test_kernels::inline_vec::*;
use warpvec::{InlineVec, over};

use crate::harness::{On, Result, assert_same, property, tests};

tests! {
    [cpu seeded cuda]:
        any_steps_match_a_std_vector,
        an_inline_vector_in_an_item_fills_up_over_launches;
}

fn apply(model: &mut Vec<u32>, step: Step) -> Reply {
    let (len, is_full) = (model.len(), model.len() == CAPACITY);
    match step {
        Step::Push(item) | Step::Insert(_, item) if is_full => return Reply::HandedBack(item),
        Step::Pop | Step::Remove(_) | Step::SwapRemove(_) if len == 0 => return Reply::Refused,
        Step::Extend(items) if len + items.len() > CAPACITY => return Reply::Refused,
        Step::Resize(len, item) if len > CAPACITY => return Reply::HandedBack(item),
        Step::Pop => return Reply::Gave(model.remove(len - 1)),
        Step::Remove(index) => return Reply::Gave(model.remove(index % len)),
        Step::SwapRemove(index) => return Reply::Gave(model.swap_remove(index % len)),
        Step::SortThenInsert(item) => {
            model.push(item);
            model.sort();
            if is_full {
                return Reply::HandedBack(model.remove(CAPACITY));
            }
        }
        Step::Push(item) => model.push(item),
        Step::Insert(index, item) => model.insert(index % (len + 1), item),
        Step::Extend(items) => model.extend(items),
        Step::Resize(len, item) => model.resize(len, item),
        Step::Truncate(len) => model.truncate(len),
        Step::Clear => model.clear(),
        Step::RetainOdd => model.retain(|item| item % 2 == 1),
        Step::SortByLastDigit => model.sort_by_key(|item| item % 10),
        Step::CollectReversed => model.reverse(),
    }
    Reply::Done
}

fn any_step() -> impl Strategy<Value = Step> {
    (0..18, 0..CAPACITY + 3, 0..40_u32, 0..40_u32).prop_map(|(kind, index, item, other)| match kind
    {
        0 => Step::Pop,
        1 => Step::Remove(index),
        2 => Step::SwapRemove(index),
        3 => Step::Resize(index, item),
        4 => Step::Truncate(index),
        5 => Step::Clear,
        6 => Step::RetainOdd,
        7 => Step::SortByLastDigit,
        8 => Step::CollectReversed,
        9 | 10 => Step::Insert(index, item),
        11 | 12 => Step::SortThenInsert(item),
        13 | 14 => Step::Extend([item, other]),
        _ => Step::Push(item),
    })
}

fn any_steps_match_a_std_vector(on: &On) -> Result {
    property(on, vec(vec(any_step(), 0..30), 0..40), |scripts| {
        let (mut vecs, mut replies) =
            (on.filled(scripts.len(), Small::new())?, on.rows(scripts.len(), 30)?);
        on.launch(follow_scripts, over(&vecs), (&on.packed(&scripts)?, &mut vecs, &mut replies))?;
        for ((script, vec), replies) in scripts.iter().zip(vecs.to_vec()?).zip(replies.to_vecs()?) {
            let mut model = Vec::new();
            assert_same(
                &replies,
                &Vec::from_iter(script.iter().map(|&step| apply(&mut model, step))),
                script,
            );
            assert_eq!(*vec, model, "{script:?}");
        }
        Ok(())
    })
}

fn an_inline_vector_in_an_item_fills_up_over_launches(on: &On) -> Result {
    let sample = |k: u8| std::array::from_fn(|field| f64::from(k) + field as f64 / 8.0);
    let history = |id: u8, added: u8| {
        let samples = (0..id).chain(100..100 + added).map(sample);
        History {
            id,
            samples: InlineVec::from_iter(samples.take(10)),
            refused: (id + added).saturating_sub(10).into(),
        }
    };
    let mut histories = on.vec(&Vec::from_iter((0..=10).map(|id| history(id, 0))))?;
    for k in 100..103 {
        on.launch(record_sample, over(&histories), (&mut histories, sample(k)))?;
    }
    assert_same(&histories.to_vec()?, &Vec::from_iter((0..=10).map(|id| history(id, 3))), ());
    Ok(())
}
