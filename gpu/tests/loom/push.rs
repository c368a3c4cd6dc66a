//! Appending to a vector in any order.

use warpvec_gpu::__private::MAX_NEED;
use warpvec_gpu::prelude::*;

use crate::launch::{launch, outcomes, raw, report};
use crate::storage::{Container, UNWRITTEN};

/// Item `k` of a block, which shows where it came from.
fn item(at: &Position, k: usize) -> u32 {
    (10 * (at.index() + 1) + k) as u32
}

#[kernel]
fn push_singly(at: Position, count: usize, output: Pusher<u32>) {
    for k in 0..count {
        report(&at, output.push(item(&at, k)).ok());
    }
}

#[kernel]
fn push_a_run(at: Position, lens: [usize; 3], output: Pusher<u32>) {
    report(&at, output.extend_with(lens[at.index()], |k| item(&at, k)).ok());
}

#[kernel]
fn stage_singly(at: Position, counts: [usize; 2], output: Stage<u32>) {
    for k in 0..counts[at.index()] {
        output.push(item(&at, k));
    }
}

#[kernel]
fn stage_an_item_and_a_run(at: Position, output: Stage<u32>) {
    output.push(item(&at, 0));
    output.extend_from_slice(&[item(&at, 1), item(&at, 2)]);
}

/// The inputs are so large that a thread takes one at a time.
#[kernel]
fn keep_firsts(input: Items<[u32; 128]>, output: Tiles<u32>) {
    output.filter_map(&input, |numbers| Some(numbers[0]));
}

#[test]
fn each_push_gets_a_slot_of_its_own_or_is_counted() {
    let orders = outcomes(|| {
        let mut vec = Container::vec(&[7], 5);
        // SAFETY: a vector of `u32`.
        let reports = unsafe { launch(push_singly, 3, raw!(2, vec.raw())) };
        let mut promised = vec![7, UNWRITTEN, UNWRITTEN, UNWRITTEN, UNWRITTEN];
        for (block, indices) in (1..).zip(&reports) {
            for (k, index) in (0..).zip(indices) {
                if let Some(index) = *index {
                    assert_eq!(promised[index], UNWRITTEN, "two pushes got index {index}");
                    promised[index] = 10 * block + k;
                }
            }
        }
        assert!(!promised.contains(&UNWRITTEN), "a push was refused while there was room");
        assert_eq!(vec.stored(), (promised.clone(), 7));
        promised
    });
    // The sequences of four blocks in which none comes more than twice.
    assert_eq!(orders.len(), 54);
}

#[test]
fn a_run_that_straddles_the_end_is_left_out_whole() {
    let stored = outcomes(|| {
        let mut vec = Container::vec(&[], 4);
        // SAFETY: a vector of `u32`.
        let reports = unsafe { launch(push_a_run, 3, raw!([3, 2, 1], vec.raw())) };
        let (items, need) = vec.stored();
        for (block, start) in (1..).zip(&reports) {
            assert_eq!(start[..], [items.iter().position(|&item| item == 10 * block)]);
        }
        assert_eq!(need, 6);
        items
    });
    let expected: [&[u32]; 6] = [
        &[10, 11, 12],
        &[10, 11, 12, 30],
        &[20, 21],
        &[20, 21, 30],
        &[30, 10, 11, 12],
        &[30, 20, 21],
    ];
    assert_eq!(stored, expected);
}

#[test]
fn refused_pushes_cannot_carry_the_need_past_its_limit() {
    let needs = outcomes(|| {
        let mut vec = Container::<u32>::new(MAX_NEED as usize - 1, &[], &[7], 1, 0);
        // SAFETY: a vector of `u32`.
        unsafe { launch(push_singly, 2, raw!(2, vec.raw())) };
        vec.stored()
    });
    assert_eq!(needs, [(vec![7], MAX_NEED)]);
}

#[test]
fn a_stage_flushes_when_it_fills_and_when_its_thread_ends() {
    let stored = outcomes(|| {
        let mut vec = Container::vec(&[], 6);
        // SAFETY: a vector of `u32`.
        unsafe { launch(stage_singly, 2, raw!([5, 2], vec.raw())) };
        vec.stored()
    });
    let expected = [[10, 11, 12, 13, 14, 20], [10, 11, 12, 13, 20, 21], [20, 21, 10, 11, 12, 13]];
    assert_eq!(stored, expected.map(|items| (items.to_vec(), 7)));
}

#[test]
fn a_flush_that_straddles_the_end_keeps_its_runs_whole() {
    let stored = outcomes(|| {
        let mut vec = Container::vec(&[], 5);
        // SAFETY: a vector of `u32`.
        unsafe { launch(stage_an_item_and_a_run, 2, raw!(vec.raw())) };
        vec.stored()
    });
    assert_eq!(stored, [(vec![10, 11, 12, 20], 6), (vec![20, 21, 22, 10], 6)]);
}

#[test]
fn tiles_that_race_for_the_last_slot_store_one_item_and_count_both() {
    let stored = outcomes(|| {
        let (mut input, mut vec) =
            (Container::full(&[[10_u32; 128], [20; 128]]), Container::vec(&[7], 2));
        // SAFETY: vectors of the kernel's items.
        unsafe { launch(keep_firsts, 2, raw!(input.raw(), vec.raw())) };
        vec.stored()
    });
    assert_eq!(stored, [(vec![7, 10], 3), (vec![7, 20], 3)]);
}
