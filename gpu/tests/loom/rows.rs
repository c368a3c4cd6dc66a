//! Pushing to rows, and inserting into them in order.

use std::fmt::Debug;

use warpvec_gpu::__private::lock_free_padding;
use warpvec_gpu::prelude::*;

use crate::launch::{launch, outcomes, outcomes_within, raw, report};
use crate::storage::{Container, UNWRITTEN};

#[kernel]
fn push_to_first_row(at: Position, rows: RowPusher<u32>) {
    report(&at, rows.push(0, at.index() as u32).ok());
}

#[kernel(instances(<u32>, <(u32, u32)>, <[u32; 3]>))]
fn insert_into_first_row<T: SortKey>(thread: Thread, items: Items<T>, rows: SortedRows<T>) {
    for i in thread.grid_stride(items.len()) {
        rows.insert_sorted(0, items[i]);
    }
}

#[test]
fn a_full_row_counts_every_push_and_spares_its_neighbour() {
    let firsts = outcomes(|| {
        let mut rows = Container::new(0, &[0_u64, 1], &[UNWRITTEN, 7], 1, 2);
        // SAFETY: rows of `u32`.
        let reports = unsafe { launch(push_to_first_row, 3, raw!(rows.raw())) };
        let &[first, neighbour] = rows.slots.items() else { unreachable!() };
        assert_eq!((neighbour, rows.index.items(), rows.header().need), (7, &[3, 1][..], 3));
        for (block, index) in (0..).zip(reports) {
            assert_eq!(index, [(block == first).then_some(0)]);
        }
        first
    });
    assert_eq!(firsts, [0, 1, 2]);
}

#[test]
fn pushes_that_fill_a_row_exactly_are_no_overflow() {
    let orders = outcomes(|| {
        let mut rows = Container::new(0, &[0_u64], &[UNWRITTEN; 3], 3, 1);
        // SAFETY: rows of `u32`.
        let reports = unsafe { launch(push_to_first_row, 3, raw!(rows.raw())) };
        assert_eq!((rows.index.items(), rows.header().need), (&[3][..], 0));
        for (block, index) in (0..).zip(reports) {
            assert_eq!(rows.slots.items()[index[0].unwrap()], block);
        }
        rows.slots.items().to_vec()
    });
    assert_eq!(orders.len(), 6);
}

/// Blocks share out `new`, and insert it into a row that holds `old`, next to an empty row.
#[derive(Clone, Copy)]
struct Insertion {
    old: &'static [u16],
    new: &'static [u16],
    capacity: usize,
    blocks: u32,
}

// A row's size in bytes decides how many items are read or swapped at once, so the capacities are
// odd, even and a multiple of four.
const WITH_ROOM: Insertion = Insertion { old: &[4], new: &[6, 2, 3, 6], capacity: 5, blocks: 2 };
const OVERFULL: Insertion = Insertion { old: &[4], new: &[5, 1, 3, 2], capacity: 4, blocks: 2 };
const THREE_AT_ONCE: Insertion = Insertion { old: &[], new: &[3, 2, 1], capacity: 2, blocks: 3 };
const LONG: Insertion = Insertion { old: &[2, 4, 6], new: &[1, 7, 5, 3], capacity: 8, blocks: 2 };

impl Insertion {
    /// Checks that the row ends with the smallest items in order. `item` preserves order.
    fn check<T: SortKey + PartialEq + Debug>(self, item: fn(u16) -> T) {
        let items = |numbers: &[u16]| Vec::from_iter(numbers.iter().copied().map(item));
        let mut slots = items(self.old);
        slots.resize(2 * self.capacity, T::GREATEST);
        let mut rows = Container::new(0, &[self.old.len() as u64, 0], &slots, self.capacity, 2);
        let mut input = Container::full(&items(self.new));
        // SAFETY: a vector and rows of `T`, whose free slots are padded.
        unsafe { launch(insert_into_first_row::<T>(), self.blocks, raw!(input.raw(), rows.raw())) };

        let mut all = [self.old, self.new].concat();
        all.sort_unstable();
        let count = all.len() as u64;
        all.truncate(self.capacity);
        let mut expected = items(&all);
        expected.resize(2 * self.capacity, T::GREATEST);
        assert_eq!(rows.slots.items(), expected);
        assert_eq!(rows.index.items(), [count, 0]);
        assert_eq!(rows.header().need, if count > self.capacity as u64 { count } else { 0 });
    }
}

macro_rules! insertion_tests {
    ($($way:ident: $item:expr, $preemptions:literal;)*) => {$(
        mod $way {
            use super::*;

            #[test]
            fn a_row_with_room_ends_complete_and_in_order() {
                outcomes_within($preemptions, || WITH_ROOM.check($item));
            }

            #[test]
            fn a_full_row_keeps_its_smallest_items() {
                outcomes_within($preemptions, || OVERFULL.check($item));
            }

            #[test]
            fn items_move_up_a_long_row_without_loss() {
                outcomes_within(2, || LONG.check($item));
            }

            #[test]
            fn three_threads_can_insert_at_once() {
                outcomes_within(2, || THREE_AT_ONCE.check($item));
            }
        }
    )*};
}

insertion_tests! {
    four_bytes: u32::from, 3;
    eight_bytes: |number| (u32::from(number / 2), u32::from(number % 2)), 3;
    under_lock: |number| [u32::from(number); 3], 6;
}

#[test]
fn only_the_largest_of_these_items_takes_the_lock() {
    assert!(lock_free_padding::<u32>().is_some() && lock_free_padding::<(u32, u32)>().is_some());
    assert!(lock_free_padding::<[u32; 3]>().is_none());
}
