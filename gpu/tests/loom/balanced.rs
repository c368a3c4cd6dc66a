//! A balanced visit: the list of long rows, which one block writes and another reads.

use warpvec_gpu::prelude::*;

use crate::launch::{Reports, launch, outcomes_within, raw, report};
use crate::storage::{Container, Memory};

#[kernel]
fn visit(at: Position, packed: Balanced<u32>, rows: Items<u32>) {
    packed.for_each(&rows, |_, item| report(&at, Some(item as usize)));
}

/// The ways in which the items of these `rows` fall to two blocks. Here a row of two is long.
fn deals(rows: &'static [u32], most_chunks: usize, expected: &'static [usize]) -> Vec<Reports> {
    outcomes_within(3, move || {
        let mut packed = Container::<u32>::new(3, &[0, 1, 3], &[10, 20, 21], 3, 2);
        let mut scratch = Memory::new(&vec![0; Balanced::<u32>::ZEROED_WORDS + 2 * most_chunks]);
        // SAFETY: containers of the kernel's items, and zeroed scratch.
        let deal = unsafe {
            launch(visit, 2, raw!(packed.raw_with(&mut scratch), Container::full(rows).raw()))
        };
        let mut all = Vec::from_iter(deal.iter().flatten().flatten().copied());
        all.sort();
        assert_eq!(all, expected);
        deal
    })
}

#[test]
fn a_long_row_reaches_the_block_that_did_not_list_it() {
    let deals = deals(&[0, 1], 2, &[10, 20, 21]);
    assert!(deals.contains(&vec![vec![Some(10), Some(20)], vec![Some(21)]]));
    assert!(deals.contains(&vec![vec![Some(20)], vec![Some(10), Some(21)]]));
}

#[test]
fn what_the_list_has_no_room_for_stays_with_its_finder() {
    assert!(deals(&[1, 1], 3, &[20, 20, 21, 21]).len() > 1);
}
