//! Steps that a whole launch shares, as in the radix sort of a long row.

use warpvec_gpu::__private::Shares;
use warpvec_gpu::prelude::*;

use crate::launch::{launch, outcomes_within, raw, report};
use crate::storage::{Container, Memory};

/// Takes one of the steps, each of which has one share, and reports the number that the step before has left.
#[kernel]
fn take_a_step(at: Position, counters: usize, number: Atomics<u32>) {
    let shares = Shares(counters as *mut u64);
    // SAFETY: the counters are live and zeroed, and have no other use.
    unsafe {
        let ticket = shares.take_ticket();
        shares.wait_for_step(ticket, 0);
        let found = number[0].load();
        report(&at, Some(10 * ticket as usize + found as usize));
        number[0].store(found + 1);
        shares.finish();
    }
}

#[test]
fn a_step_sees_all_that_the_step_before_has_written() {
    let reports = outcomes_within(3, || {
        let (mut counters, mut number) =
            (Memory::new(&[0_u64; Shares::WORDS]), Container::full(&[0_u32]));
        // SAFETY: the address of the counters, and a vector of `u32`.
        unsafe { launch(take_a_step, 2, raw!(counters.start() as usize, number.raw())) }.concat()
    });
    assert_eq!(reports, [[Some(0), Some(11)], [Some(11), Some(0)]]);
}
