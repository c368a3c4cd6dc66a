//! The fast schedule for kernels whose threads never wait for their block: each is a plain call.

use std::cell::Cell;
use std::thread;

use warpvec_gpu::__private::cpu::{Exchange, Scheduler, Site};

use super::launch::{Launch, abandon};

struct Calls {
    launch: *const Launch,
    must_fail: Cell<bool>,
}

/// Runs blocks until there are none left.
pub(super) fn run(launch: &Launch) {
    let scheduler = Calls { launch, must_fail: Cell::new(false) };
    let mut block = launch.block_memory();
    while launch.next_block(&mut block) {
        for lane in launch.lanes(&mut block, &raw const scheduler) {
            // SAFETY: the block's memory and the scheduler outlive the call, and each lane comes once.
            unsafe { lane.enter(|| launch.run_thread(&lane)) };
            launch.fail_if_caught(scheduler.must_fail.get());
            if launch.has_failed() {
                return;
            }
        }
    }
}

impl Scheduler for Calls {
    fn preempt(&self) {}

    /// What it waits for is on another core, since the threads before it on this one have ended.
    fn spin(&self) {
        // SAFETY: `run` borrows the launch for as long as this exists.
        if self.must_fail.get() || unsafe { &*self.launch }.has_failed() {
            abandon();
        }
        thread::yield_now();
    }

    fn converge(&self, _: Site, _: u64) -> u32 {
        unreachable!("only a seeded schedule groups lanes")
    }

    fn exchange(&self, _: u32, _: Exchange) {
        unreachable!("a kernel that has warp collectives is cooperative")
    }

    fn barrier(&self, _: u32, _: Site) {
        unreachable!("a kernel that has barriers is cooperative")
    }

    fn fail(&self) {
        self.must_fail.set(true);
    }
}
