//! Kernels that panic where other threads are waiting for them. Each does so at the number `culprit`.

use warpvec_gpu::prelude::*;

/// The line of the panic in [`check`].
pub const LINE: u32 = line!() + 4;

#[inline]
fn check(n: usize, culprit: usize) -> usize {
    assert!(n != culprit, "this one is wrong");
    n
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(u32)]
pub enum Before {
    BlockSync,
    BlockReduce,
    WarpSync,
    WarpReduce,
    Sort,
    Append,
    /// A loop that only the culprit would have ended.
    BlockLoop,
    WarpLoop,
    Spin,
    InsideReduce,
    InsideRun,
    InsideTeamRun,
}

#[kernel]
pub fn panic_before(
    position: Position,
    warp: Warp,
    block: Block,
    (before, culprit): (Before, usize),
    mut list: BlockVec<u32, 256>,
    flag: Atomics<u32>,
    output: Pusher<u32>,
) {
    let (own, add) = (position.index(), |a: u32, b| a.wrapping_add(b));
    let is_beside = |lanes: usize| own / lanes == culprit / lanes;
    if !matches!(before, Before::InsideReduce | Before::InsideRun | Before::InsideTeamRun) {
        check(own, culprit);
    }
    match before {
        Before::BlockSync => block.sync(),
        Before::BlockReduce => _ = output.push(block.reduce(1, add)),
        Before::WarpSync => warp.sync(),
        Before::WarpReduce => _ = output.push(warp.reduce(1, add)),
        Before::Sort | Before::Append => {
            let _ = list.push(!block.thread());
            if before == Before::Sort {
                list.sort();
            }
            let _ = list.append_to(&output);
        }
        Before::BlockLoop => {
            let is_awaited = is_beside(block.threads() as usize);
            while is_awaited && block.reduce(u32::from(own == culprit), u32::max) == 0 {}
        }
        Before::WarpLoop => while is_beside(32) && !warp.any(own == culprit) {},
        Before::Spin => {
            if own == culprit {
                flag[0].store(1);
            }
            while culprit < position.threads() && flag[0].load() == 0 {}
        }
        Before::InsideReduce => {
            let most = block.reduce(own, |a, b| check(a, culprit).max(check(b, culprit)));
            let _ = output.push(most as u32);
        }
        Before::InsideRun => _ = output.extend_with(3, |_| check(own, culprit) as u32),
        Before::InsideTeamRun => {
            let len = block.threads() as usize;
            let item = |k| check(block.index() * len + k, culprit) as u32;
            let _ = output.extend_together(&block, len, item);
        }
    }
}

#[kernel]
pub fn panic_before_a_flush(thread: Thread, input: Items<u32>, culprit: usize, output: Stage<u32>) {
    thread.for_each(&input, |_, n| output.push(check(n as usize, culprit) as u32));
}

#[kernel]
pub fn panic_before_a_merge(
    thread: Thread,
    input: Items<u32>,
    culprit: usize,
    counts: SharedAggregator<u32, Sum<u32>>,
) {
    thread.for_each(&input, |_, n| counts.aggregate(check(n as usize, culprit) as u32 % 8, Sum(1)));
}

#[kernel]
pub fn panic_before_the_last_block(position: Position, culprit: usize, sum: LastBlock<u32, u32>) {
    check(position.index(), culprit);
    sum.finish(1, |a, b| a + b, |total, value| *value = total);
}

#[kernel]
pub fn panic_among_packed(thread: Thread, count: usize, culprit: usize, rows: PackedPusher<u32>) {
    for n in thread.grid_stride(count) {
        let _ = rows.push(check(n, culprit) % rows.rows(), n as u32);
    }
}

macro_rules! in_tiles {
    ($($filter:ident, $expand:ident: $view:ident;)*) => {$(
        #[kernel]
        pub fn $filter(input: Items<u32>, culprit: usize, output: $view<u32>) {
            output.filter(&input, |&n| check(n as usize, culprit) % 2 == 0);
        }

        #[kernel]
        pub fn $expand(input: Items<u32>, culprit: usize, output: $view<u32>) {
            // The panic comes as the run is stored, after its slots are claimed.
            output.flat_map(&input, |n| (0..n % 2).map(move |_| check(n as usize, culprit) as u32));
        }
    )*};
}

in_tiles! {
    panic_in_a_filter, panic_in_an_expansion: Tiles;
    panic_in_an_ordered_filter, panic_in_an_ordered_expansion: OrderedTiles;
}

/// A number that cannot be compared if it is [`Touchy::WRONG`].
#[derive(Clone, Copy, Debug, PartialEq, Plain, AnyBits)]
#[repr(C)]
pub struct Touchy(pub u32);

impl Touchy {
    pub const WRONG: u32 = 1 << 30;
}

impl SortKey for Touchy {
    const GREATEST: Self = Self(u32::MAX);

    fn precedes(&self, other: &Self) -> bool {
        let checked = |item: &Self| check(item.0 as usize, Self::WRONG as usize);
        checked(self) < checked(other)
    }
}

warpvec_gpu::row_kernels!(pub TouchyRows: Touchy);

/// The comparisons are under the row's lock if it is full, and otherwise in the sort that follows.
#[kernel]
pub fn insert_touchy(thread: Thread, input: Items<Touchy>, rows: SortedRows<Touchy>) {
    thread.for_each(&input, |_, item| rows.insert_sorted(0, item));
}

#[kernel]
pub fn order_touchy_on_the_chip(
    block: Block,
    input: Items<Touchy>,
    under_lock: bool,
    mut list: BlockVec<Touchy, 512>,
    output: Pusher<Touchy>,
) {
    for i in block.stride(input.len()) {
        if under_lock { list.insert_sorted(input[i]) } else { _ = list.push(input[i]) }
    }
    if !under_lock {
        list.sort();
    }
    let _ = list.append_to(&output);
}

#[kernel]
pub fn panic_everywhere(output: Pusher<u32>) {
    let _ = output.push(1);
    panic!("all give up");
}

#[kernel]
pub fn panic_with_no_output(position: Position, culprit: usize) {
    check(position.index(), culprit);
}

#[kernel]
pub fn panic_with_values(n: u32, output: Pusher<u32>) {
    assert!(n < 5, "{n} is too many");
    let _ = output.push(n);
}
