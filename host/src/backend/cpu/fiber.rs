//! A kernel thread on a stack of its own, so that it can stop in the middle and wait.

use std::cell::Cell;
use std::rc::Rc;
use std::{ptr, thread};

use corosensei::{Coroutine, CoroutineResult, Yielder};
use warpvec_gpu::__private::WARP;
use warpvec_gpu::__private::cpu::{Access, Exchange, Lane, Scheduler, Site};

use super::launch::{Launch, abandon};
use super::stacks::{self, Stacks};
use super::stalls::{Poller, Turn};

/// Why a thread has stopped. The variants are the methods of [`Scheduler`].
pub(super) enum Stop {
    Preempt,
    Spin,
    Poll(Turn),
    Converge(Site, u64),
    Exchange(u32, Exchange),
    Barrier(u32, Site),
    Access(usize, u32, Access, Site),
    WarpSynced,
    Ended,
}

/// What a thread is resumed with: the mask that it asked for, if any, or `None` to give up.
type Reply = Option<u32>;

/// The thread's side of the switch.
pub(super) struct Link {
    yielder: Cell<*const Yielder<Reply, Stop>>,
    must_fail: Cell<bool>,
    poller: Poller,
    patience: u32,
    /// The thread's bit in its warp.
    own_lane: u32,
}

impl Link {
    /// Stops, unless the thread is unwinding: it could not be unwound again if the launch then failed.
    fn stop(&self, stop: Stop) -> Option<u32> {
        (!thread::panicking()).then(|| {
            // SAFETY: the thread sets the pointer, to a value on its own stack, before it calls the kernel.
            unsafe { &*self.yielder.get() }.suspend(stop).unwrap_or_else(|| abandon())
        })
    }
}

impl Scheduler for Link {
    fn preempt(&self) {
        self.stop(Stop::Preempt);
    }

    fn spin(&self) {
        self.stop(Stop::Spin);
    }

    fn poll(&self, place: usize, seen: u64) {
        if let Some(turn) = self.poller.poll(place, seen, self.patience) {
            self.stop(Stop::Poll(turn));
        }
    }

    fn converge(&self, site: Site, key: u64) -> u32 {
        self.stop(Stop::Converge(site, key)).unwrap_or(self.own_lane)
    }

    fn exchange(&self, mask: u32, request: Exchange) {
        if self.cannot_wait() {
            // SAFETY: the lane is this one, which is still in the call.
            return unsafe { request.resolve_alone() };
        }
        self.stop(Stop::Exchange(mask, request));
    }

    fn barrier(&self, id: u32, site: Site) {
        if !self.cannot_wait() {
            self.stop(Stop::Barrier(id, site));
        }
    }

    fn fail(&self) {
        self.must_fail.set(true);
    }

    fn access(&self, address: usize, index: u32, access: Access, site: Site) {
        self.stop(Stop::Access(address, index, access, site));
    }

    fn warp_synced(&self) {
        self.stop(Stop::WarpSynced);
    }
}

/// A thread. It has a coroutine from when it first runs until it ends.
pub(super) struct Fiber {
    lane: Rc<(Lane, Link)>,
    coroutine: Option<Coroutine<Reply, Stop, ()>>,
    stack_ends: (usize, usize),
    /// What it gets when it next runs.
    pub mask: u32,
}

impl Fiber {
    pub fn new(lane: Lane, patience: u32) -> Self {
        let link = Link {
            yielder: Cell::new(ptr::null()),
            must_fail: Cell::new(false),
            poller: Poller::default(),
            patience,
            own_lane: 1 << (lane.index() % WARP),
        };
        let lane = Rc::new_cyclic(|own: &std::rc::Weak<(Lane, Link)>| {
            // SAFETY: only takes the address of a field of the allocation.
            (Lane { scheduler: unsafe { &raw const (*own.as_ptr()).1 }, ..lane }, link)
        });
        Self { lane, coroutine: None, stack_ends: (0, 0), mask: 0 }
    }

    /// Runs the thread until it stops.
    ///
    /// # Safety
    ///
    /// It is a thread of `launch` that has not ended, and whatever it stopped for is done. The launch
    /// and the block's memory outlive it, and it ends or is abandoned before it is dropped.
    pub unsafe fn resume(&mut self, launch: &Launch, stacks: &mut Stacks) -> Stop {
        if self.coroutine.is_none() {
            let stack = match stacks.take() {
                Ok(stack) => stack,
                Err(cause) => {
                    launch.fail(cause);
                    return Stop::Ended;
                }
            };
            self.stack_ends = stacks::ends(&stack);
            let (own, launch) = (Rc::clone(&self.lane), ptr::from_ref(launch));
            self.coroutine = Some(Coroutine::with_stack(stack, move |yielder, _| {
                own.1.yielder.set(yielder);
                // SAFETY: `switch` makes the lane current, and the caller keeps the launch alive.
                unsafe { (*launch).run_thread(&own.0) }
            }));
        }
        let stop = self.switch(Some(self.mask), stacks);
        launch.fail_if_caught(self.lane.1.must_fail.get());
        stop
    }

    /// Unwinds the thread, if it has started and not ended.
    pub fn abandon(&mut self, stacks: &mut Stacks) {
        while self.coroutine.is_some() {
            self.switch(None, stacks);
        }
    }

    fn switch(&mut self, reply: Reply, stacks: &mut Stacks) -> Stop {
        let coroutine = self.coroutine.as_mut().expect("the thread has started");
        let resume = || stacks::around(self.stack_ends, || coroutine.resume(reply));
        // SAFETY: the link lives as long as the lane, and `resume`'s caller keeps the block's memory.
        match unsafe { self.lane.0.enter(resume) } {
            CoroutineResult::Yield(stop) => stop,
            CoroutineResult::Return(()) => {
                if let Some(ended) = self.coroutine.take() {
                    stacks.put_back(ended.into_stack());
                }
                Stop::Ended
            }
        }
    }
}
