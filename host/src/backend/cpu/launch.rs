//! What the cores that run a launch share: its blocks, and its first failure.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering};

use rayon::prelude::*;
use warpvec_gpu::__private::Plan;
use warpvec_gpu::__private::cpu::{Lane, Scheduler};

use super::panics::{self, Listening};
use crate::backend::{Entry, Geometry};
use crate::failure::{Serial, describe_panic};

/// The most threads of a launch that are in progress at once. Each may need a stack.
pub(super) const MOST_THREADS: usize = 8192;

pub(super) struct Launch {
    entry: Entry,
    arguments: *const Plan,
    number: u32,
    pub geometry: Geometry,
    pub seed: Option<u64>,
    blocks_taken: AtomicUsize,
    /// The threads that cores have room for.
    resident: AtomicUsize,
    /// The cores that are at work, and not stalled.
    moving: AtomicIsize,
    failure: OnceLock<String>,
}

// SAFETY: a kernel's arguments are made for many threads to share.
unsafe impl Sync for Launch {}

/// A block's place in the grid, and its shared memory.
pub(super) struct BlockMemory {
    pub xyz: [u32; 3],
    shared: Box<[u128]>,
}

/// A core's work on a launch.
pub(super) struct Working<'a> {
    launch: &'a Launch,
    _listening: Listening,
}

impl Drop for Working<'_> {
    fn drop(&mut self) {
        self.launch.count_moving(-1);
    }
}

/// The payload that ends a thread of a launch that has already failed.
struct Abandoned;

pub(super) fn abandon() -> ! {
    panic::resume_unwind(Box::new(Abandoned))
}

fn coordinates(index: usize, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (width as usize, height as usize);
    [index % width, index / width % height, index / width / height]
        .map(|coordinate| coordinate as u32)
}

impl Launch {
    /// # Safety
    ///
    /// The entry may be run with `arguments`, once for each thread of `geometry`.
    pub unsafe fn new(
        entry: Entry,
        arguments: *const Plan,
        geometry: Geometry,
        seed: Option<u64>,
        number: u32,
    ) -> Self {
        Self {
            entry,
            arguments,
            number,
            geometry,
            seed,
            blocks_taken: AtomicUsize::new(0),
            resident: AtomicUsize::new(0),
            moving: AtomicIsize::new(0),
            failure: OnceLock::new(),
        }
    }

    /// Whether threads wait for others of their block.
    pub fn has_waits(&self) -> bool {
        self.entry.cooperative && self.geometry.block_threads() > 1
    }

    /// The atomic accesses that a thread makes before others get a turn.
    pub fn patience(&self) -> u32 {
        if self.seed.is_some() { 16 } else { 1024 }
    }

    /// Counts the calling core in. A panic that may only lead to a retry is kept off standard error.
    pub fn work(&self) -> Working<'_> {
        self.count_moving(1);
        Working { launch: self, _listening: Listening::new(Serial::is_attended(self.number)) }
    }

    pub fn count_moving(&self, change: isize) {
        self.moving.fetch_add(change, Ordering::Relaxed);
    }

    pub fn is_moving(&self) -> bool {
        self.moving.load(Ordering::Relaxed) > 0
    }

    /// Counts the threads of one more block as in progress, and tells whether that is within the limit.
    pub fn add_resident(&self) -> bool {
        let threads = self.geometry.block_threads() as usize;
        self.resident.fetch_add(threads, Ordering::Relaxed) + threads <= MOST_THREADS
    }

    pub fn remove_residents(&self, blocks: usize) {
        self.resident.fetch_sub(blocks * self.geometry.block_threads() as usize, Ordering::Relaxed);
    }

    pub fn has_blocks_left(&self) -> bool {
        self.blocks_taken.load(Ordering::Relaxed) < self.geometry.blocks()
    }

    /// Runs `worker` on as many cores as there is work for.
    pub fn on_all_cores(&self, worker: fn(&Self)) {
        let most =
            self.geometry.blocks().min(MOST_THREADS / self.geometry.block_threads() as usize);
        match rayon::current_num_threads().min(most) {
            1 => worker(self),
            workers => (0..workers).into_par_iter().for_each(|_| worker(self)),
        }
    }

    pub fn block_memory(&self) -> BlockMemory {
        BlockMemory {
            xyz: [0; 3],
            shared: vec![0; self.geometry.shared_bytes.div_ceil(16) as usize].into(),
        }
    }

    /// Moves `block` on to one that has not run, if there is one and the launch has not failed.
    pub fn next_block(&self, block: &mut BlockMemory) -> bool {
        let (taken, blocks) =
            (self.blocks_taken.fetch_add(1, Ordering::Relaxed), self.geometry.blocks());
        if taken >= blocks || self.has_failed() {
            return false;
        }
        // The GPU promises no order of blocks, so a seeded launch does not give the expected one.
        let index = match self.seed {
            Some(seed) if seed % 2 == 1 => blocks - 1 - taken,
            Some(seed) => (taken + seed as usize / 2 % blocks) % blocks,
            None => taken,
        };
        block.xyz = coordinates(index, self.geometry.grid);
        true
    }

    /// The threads of `block`, in order, each run by the scheduler that it is then given.
    pub fn lanes(
        &self,
        block: &mut BlockMemory,
        scheduler: *const dyn Scheduler,
    ) -> impl Iterator<Item = Lane> + use<> {
        self.lanes_like(Lane {
            thread: [0; 3],
            block: block.xyz,
            block_shape: self.geometry.block,
            grid_shape: self.geometry.grid,
            shared: block.shared.as_mut_ptr().cast(),
            seeded: self.seed.is_some(),
            dealing: self.geometry.dealing,
            scheduler,
        })
    }

    /// The threads of the block that has this one, in order.
    pub fn lanes_like(&self, first: Lane) -> impl Iterator<Item = Lane> + use<> {
        let [width, height, depth] = self.geometry.block;
        (0..depth).flat_map(move |z| {
            (0..height)
                .flat_map(move |y| (0..width).map(move |x| Lane { thread: [x, y, z], ..first }))
        })
    }

    /// Runs the kernel as `lane`, and records a panic as the launch's failure.
    ///
    /// # Safety
    ///
    /// `lane` is current, is a thread of this launch, and has not run before.
    #[inline]
    pub unsafe fn run_thread(&self, lane: &Lane) {
        // SAFETY: the contracts of `new` and of this function.
        let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| unsafe {
            (self.entry.run)(self.arguments.cast())
        })) else {
            return;
        };
        if payload.is::<Abandoned>() {
            // The launch has failed already, unless the kernel kept the payload from an earlier one.
            self.fail_if_caught(true);
        } else {
            let message = panics::message(&*payload);
            self.fail(describe_panic(lane.thread, lane.block, message, panics::take_place()));
        }
        // A panic from the payload's destructor would unwind past the repair of the containers.
        if let Err(another) = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            mem::forget(another);
        }
    }

    /// Fails the launch if `owed`: a panic that had to fail it has been caught.
    pub fn fail_if_caught(&self, owed: bool) {
        if owed {
            self.fail("it caught a panic in the middle of an operation on a container".to_owned());
        }
    }

    pub fn fail(&self, cause: String) {
        self.failure.get_or_init(|| cause);
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    pub fn into_failure(self) -> Option<String> {
        self.failure.into_inner()
    }
}
