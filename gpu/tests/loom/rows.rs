//! Pushing to rows, and inserting into them in order.

use std::fmt::Debug;

use warpvec_gpu::__private::MAX_ROW_COUNT;
use warpvec_gpu::RawRows;
use warpvec_gpu::prelude::*;

use crate::launch::{launch, outcomes, outcomes_within, raw, report};
use crate::storage::{Container, Memory, UNWRITTEN};

#[kernel]
fn push_to_first_row(at: Position, rows: RowPusher<u32>) {
    report(&at, rows.push(0, at.index() as u32).ok());
}

#[kernel(instances(<u32>, <[u32; 3]>))]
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

const WITH_ROOM: Insertion = Insertion { old: &[4], new: &[6, 2, 3, 6], capacity: 5, blocks: 2 };
const FILLING_UP: Insertion = Insertion { old: &[4], new: &[5, 1, 3], capacity: 2, blocks: 2 };
const FULL: Insertion = Insertion { old: &[5, 9], new: &[7, 2, 8, 3], capacity: 2, blocks: 2 };
const THREE_AT_ONCE: Insertion = Insertion { old: &[], new: &[3, 2, 1], capacity: 1, blocks: 3 };

impl Insertion {
    /// Checks that the row ends with the smallest items, for the next launch to sort. `item`
    /// preserves order.
    fn check<T: SortKey + PartialEq + Debug>(self, item: fn(u16) -> T) {
        let items = |numbers: &[u16]| Vec::from_iter(numbers.iter().copied().map(item));
        let mut slots = items(self.old);
        // A slot that was taken for written too early would then be kept.
        slots.resize(2 * self.capacity, item(0));
        let mut rows = Container::new(0, &[self.old.len() as u64, 0], &slots, self.capacity, 2);
        let mut input = Container::full(&items(self.new));
        let mut guards = Memory::new(&vec![0_u64; SortedRows::<T>::scratch_words(2)]);
        let raw = rows.raw_with(&mut guards);
        // SAFETY: a vector and rows of `T`, with their zeroed scratch.
        unsafe { launch(insert_into_first_row::<T>(), self.blocks, raw!(input.raw(), raw)) };

        let mut all = [self.old, self.new].concat();
        all.sort_unstable();
        let count = all.len() as u64;
        all.truncate(self.capacity);
        let mut found = rows.slots.items().to_vec();
        found[..all.len()].sort_by(T::key_cmp);
        all.resize(2 * self.capacity, 0);
        assert_eq!(found, items(&all));
        let &[word, neighbour] = rows.index.items() else { unreachable!() };
        assert_eq!((word % MAX_ROW_COUNT, neighbour), (count, 0));
        assert!(word > count, "the row must be marked for sorting");
    }
}

macro_rules! insertion_tests {
    ($($way:ident: $item:expr;)*) => {$(
        mod $way {
            use super::*;

            #[test]
            fn a_row_with_room_gets_every_item() {
                outcomes_within(4, || WITH_ROOM.check($item));
            }

            #[test]
            fn a_row_that_fills_up_waits_for_its_last_slot() {
                outcomes_within(3, || FILLING_UP.check($item));
            }

            #[test]
            fn no_bound_turns_away_an_item_that_belongs() {
                outcomes_within(2, || FULL.check($item));
            }

            #[test]
            fn three_threads_can_insert_at_once() {
                outcomes_within(2, || THREE_AT_ONCE.check($item));
            }
        }
    )*};
}

insertion_tests! {
    one_word: u32::from;
    three_words: |number| [number / 4, number % 4, number].map(u32::from);
}

#[test]
fn a_count_stops_at_its_limit() {
    outcomes_within(2, || {
        let mut rows = Container::new(0, &[MAX_ROW_COUNT - 1], &[1_u32], 1, 1);
        let mut input = Container::full(&[2_u32, 3, 4]);
        // SAFETY: a vector and rows of `u32`, in a launch that would be undone.
        unsafe { launch(insert_into_first_row::<u32>(), 2, raw!(input.raw(), rows.raw().into())) };
        assert_eq!(rows.index.items()[0] % (2 * MAX_ROW_COUNT), MAX_ROW_COUNT);

        let mut rows = Container::new(0, &[MAX_ROW_COUNT - 1], &[1_u32], 1, 1);
        // SAFETY: rows of `u32`.
        unsafe { launch(push_to_first_row, 2, raw!(rows.raw())) };
        assert_eq!((rows.index.items()[0], rows.header().need), (MAX_ROW_COUNT, MAX_ROW_COUNT));
    });
}

/// Inserts as a launch that is not warpvec's does, under the row's lock.
#[kernel]
fn insert_through_a_twin(at: Position, twin: usize) {
    // SAFETY: it is the address of a twin of live rows, which the launch reaches only by this view.
    unsafe { (*(twin as *const RawRows<u32>)).sorted() }.insert_sorted(0, 5 - at.index() as u32);
}

#[test]
fn the_lock_of_a_raw_row_hands_on_its_slots() {
    let rows = outcomes_within(3, || {
        let mut rows = Container::new(0, &[0_u64], &[0_u32; 2], 2, 1);
        let twin = RawRows::<u32>::from_storage(rows.raw());
        // SAFETY: the twin outlives the launch.
        unsafe { launch(insert_through_a_twin, 2, raw!(&raw const twin as usize)) };
        rows.slots.items().to_vec()
    });
    assert_eq!(rows, [[4, 5]]);
}
