//! Inserting in order into a vector in shared memory.
//!
//! The lanes that insert at once take the lock once, and move the items once: each by the number of
//! new ones that precede it.

use super::SharedSlice;
use crate::arch::{self, Op, Shared, Word};
use crate::scope::Group;
use crate::{AnyBits, SortKey};

/// Inserts `item` among `slots`. `count` counts that many more items, and says how many came before.
///
/// Needs a `u32` at `lock` that began as zero, and that only this function changes.
#[inline(always)]
pub(super) unsafe fn insert<T: AnyBits + SortKey>(
    slots: SharedSlice<'_, T>,
    lock: Shared,
    item: T,
    count: impl FnOnce(u32) -> u32,
) {
    // SAFETY: the group's calls depend only on what all its lanes know.
    unsafe {
        let group = Group::converged(lock.generic::<u8>() as u64);
        let before = group.once(|| {
            while Word::fetch_shared(lock, Op::Swap, 1_u32) != 0 {
                arch::spin();
            }
            arch::fence_block();
            count(group.len()).into()
        });
        group.sync();
        arch::fail_on_unwind(
            #[inline(always)]
            || merge(group, slots, before.min(slots.len() as u64) as u32, item),
        );
        group.sync();
        if group.rank() == 0 {
            arch::fence_block();
            Word::fetch_shared(lock, Op::Swap, 0_u32);
        }
    }
}

/// Merges an item from each lane of `group` with the first `len` of `slots`. What passes their end is
/// left out. Needs the whole group to call it with that `len`, which is at most the slots'.
#[inline(always)]
unsafe fn merge<T: AnyBits + SortKey>(group: Group, slots: SharedSlice<'_, T>, len: u32, item: T) {
    let capacity = slots.len() as u32;
    // SAFETY: loads are below `len` and stores below the capacity. Shuffles name lanes of a ballot.
    unsafe {
        let (mut place, mut end) = (0, len);
        while place < end {
            let middle = (place + end) / 2;
            if item.precedes(&slots.slot(middle).load()) {
                end = middle;
            } else {
                place = middle + 1;
            }
        }

        let newcomers = group.ballot(place < capacity);
        let (mut ahead, mut first) = (0, len);
        for lane in lanes_of(newcomers) {
            let (other, its_place) = group.shuffle((item, place), lane);
            let is_ahead =
                if lane < arch::lane() { !item.precedes(&other) } else { other.precedes(&item) };
            ahead += u32::from(is_ahead);
            first = first.min(its_place);
        }

        // From the top down, so that no item is overwritten before it has moved.
        let mut top = len;
        while top > first {
            let bottom = top.saturating_sub(group.len()).max(first);
            let (moves, from) = (bottom + group.rank() < top, (bottom + group.rank()).min(top - 1));
            let moved = slots.slot(from).load::<T>();
            // Most newcomers go below all these items, or above them.
            let (below, among) =
                (group.ballot(place <= bottom), group.ballot(bottom < place && place < top));
            let to = lanes_of(among).fold(from + below.count_ones(), |to, lane| {
                to + u32::from(group.shuffle(place, lane) <= from)
            });
            group.sync();
            if moves && to < capacity {
                slots.slot(to).store(moved);
            }
            top = bottom;
        }
        group.sync();
        if place + ahead < capacity {
            slots.slot(place + ahead).store(item);
        }
    }
}

#[inline(always)]
fn lanes_of(mut mask: u32) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        lane
    })
}
