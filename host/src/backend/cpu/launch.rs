//! What the cores that run a launch share: its blocks, and its first failure.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use warpvec_gpu::__private::cpu::{Lane, Scheduler};

use crate::backend::Geometry;

/// The most threads in progress at once. Each may need a stack, and Linux by default lets a process
/// map about 32,000 of those.
const MOST_THREADS: usize = 8192;

pub(super) struct Launch {
    run: unsafe fn(*const ()),
    arguments: *const (),
    pub geometry: Geometry,
    pub seed: Option<u64>,
    blocks_taken: AtomicUsize,
    failure: OnceLock<String>,
}

// SAFETY: a kernel's arguments are made for many threads to share.
unsafe impl Sync for Launch {}

/// A block's place in the grid, and its shared memory.
pub(super) struct BlockMemory {
    pub xyz: [u32; 3],
    shared: Box<[u128]>,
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
    /// `run` may be called with `arguments`, once for each thread of `geometry`.
    pub unsafe fn new(
        run: unsafe fn(*const ()),
        arguments: *const (),
        geometry: Geometry,
        seed: Option<u64>,
    ) -> Self {
        Self {
            run,
            arguments,
            geometry,
            seed,
            blocks_taken: AtomicUsize::new(0),
            failure: OnceLock::new(),
        }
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
        let first = Lane {
            thread: [0; 3],
            block: block.xyz,
            block_shape: self.geometry.block,
            grid_shape: self.geometry.grid,
            shared: block.shared.as_mut_ptr().cast(),
            seeded: self.seed.is_some(),
            scheduler,
        };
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
        let Err(payload) =
            panic::catch_unwind(AssertUnwindSafe(|| unsafe { (self.run)(self.arguments) }))
        else {
            return;
        };
        if payload.is::<Abandoned>() {
            // The launch has failed already, unless the kernel kept the payload from an earlier one.
            self.fail_if_caught(true);
        } else {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
            self.fail(format!(
                "thread {:?} of block {:?} panicked: {text}",
                lane.thread, lane.block
            ));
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
