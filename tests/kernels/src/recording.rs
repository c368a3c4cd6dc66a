//! Rounds of work whose effects show how many have run.

use warpvec_gpu::prelude::*;

/// Each number above 1 leaves `copies` that are one less. The number `culprit` panics.
#[kernel]
pub fn count_down(
    thread: Thread,
    numbers: Items<u32>,
    (copies, culprit): (u32, u32),
    next: Stage<u32>,
    rounds: Atomics<u32>,
) {
    thread.grid_stride(1).for_each(|_| _ = rounds[0].fetch_add(1));
    thread.for_each(&numbers, |_, number| {
        assert!(number != culprit, "this one is wrong");
        (0..if number > 1 { copies } else { 0 }).for_each(|_| next.push(number - 1));
    });
}

/// It has a thread for each item, so a launch for an old length would miss some.
#[kernel]
pub fn double(position: Position, input: Items<u32>, output: Stage<u32>) {
    if let Some(item) = input.get(position.index()) {
        output.push(2 * item);
    }
}

#[kernel]
pub fn decrement(thread: Thread, left: Atomics<u32>) {
    thread.grid_stride(1).for_each(|_| left[0].store(left[0].load() - 1));
}
