//! The fast schedule for kernels whose threads never wait for their block: each is a plain call.
//!
//! If one spins on an atomic all the same, a [`Machine`] runs the threads after it in between.

use std::cell::{Cell, RefCell};
use std::{ptr, thread};

use warpvec_gpu::__private::cpu::{Exchange, Lane, Scheduler, Site};

use super::launch::{Launch, abandon};
use super::machine::Machine;
use super::stacks::{self, Stacks};
use super::stalls::{Poller, Turn};

/// The accesses after which a thread is taken to be waiting. Few that are not have so many.
const FIRST_PATIENCE: u32 = 1 << 16;

/// The launch outlives it, whatever the lifetimes say: a lane's scheduler cannot have one.
struct Calls {
    launch: &'static Launch,
    must_fail: Cell<bool>,
    poller: Poller,
    /// The thread that is running.
    lane: Cell<*const Lane>,
    helper: RefCell<Option<Machine<'static>>>,
}

/// Runs blocks until there are none left.
pub(super) fn run(launch: &Launch) {
    let mut stacks = Stacks::default();
    match stacks.take() {
        Ok(mut stack) => {
            let _working = launch.work();
            stacks::around(stacks::ends(&stack), || {
                corosensei::on_stack(&mut stack, || run_here(launch))
            });
            stacks.put_back(stack);
        }
        Err(cause) => launch.fail(cause),
    }
}

/// As [`run`], on the caller's stack.
pub(super) fn run_here(launch: &Launch) {
    let mut block = launch.block_memory();
    let scheduler = Calls {
        // SAFETY: the scheduler is dropped at the end of this function.
        launch: unsafe { &*ptr::from_ref(launch) },
        must_fail: Cell::new(false),
        poller: Poller::default(),
        lane: Cell::new(ptr::null()),
        helper: RefCell::new(None),
    };
    while launch.next_block(&mut block) {
        for lane in launch.lanes(&mut block, &raw const scheduler) {
            scheduler.poller.reset();
            scheduler.lane.set(&raw const lane);
            // SAFETY: the block's memory and the scheduler outlive the call, and each lane comes once.
            unsafe { lane.enter(|| launch.run_thread(&lane)) };
            launch.fail_if_caught(scheduler.must_fail.get());
            if scheduler.helper.borrow().is_some() {
                // It has the rest of this block.
                scheduler.helper.take().into_iter().for_each(Machine::finish);
                break;
            }
            if launch.has_failed() {
                return;
            }
        }
    }
}

impl Calls {
    /// Ends this thread if the launch has failed, and tells whether others can run meanwhile.
    fn can_give_way(&self) -> bool {
        if thread::panicking() {
            return false;
        }
        if self.must_fail.get() || self.launch.has_failed() {
            abandon();
        }
        true
    }
}

impl Scheduler for Calls {
    fn preempt(&self) {}

    /// What it waits for is on another core, or with the helper: the threads before it have ended.
    fn spin(&self) {
        if self.can_give_way()
            && let Some(helper) = &mut *self.helper.borrow_mut()
        {
            helper.help(None);
        }
        thread::yield_now();
    }

    fn poll(&self, place: usize, seen: u64) {
        let patience =
            self.helper.borrow().as_ref().map_or(FIRST_PATIENCE, |_| self.launch.patience());
        let Some(turn) = self.poller.poll(place, seen, patience).filter(|_| self.can_give_way())
        else {
            return;
        };
        let mut helper = self.helper.borrow_mut();
        if helper.is_none() && turn == Turn::Stuck {
            // SAFETY: `run_here` keeps the lane while it runs, and its block's memory until the helper
            // has finished. It leaves the block's later threads to the helper.
            *helper = Some(unsafe { Machine::after(self.launch, *self.lane.get()) });
        }
        if let Some(helper) = &mut *helper {
            helper.help(Some(turn));
        }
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
