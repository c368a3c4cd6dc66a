//! Launching a kernel as loom threads.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use loom::model::Builder;
use warpvec_gpu::__private::cpu::{Dealing, Exchange, Lane, ReadOnly, Scheduler, Site};
use warpvec_gpu::__private::{Arguments, ParamList, Plan, Step, Watched, needs_of, run};
use warpvec_gpu::{Kernel, Position};

/// A stage of four `u32`s.
const STAGE_BYTES: u32 = 16;

/// Loom's own stacks are too small to print a panic from.
const STACK_WORDS: usize = 1 << 14;

/// Loom would explore without end two waiting threads that yield to each other. So once a thread
/// has waited this often, the run finishes on one fair schedule.
const EXPLORED_SPINS: u32 = 3;

/// The scheduler of a block's only thread.
#[derive(Default)]
struct Alone {
    spins: Cell<u32>,
}

impl Scheduler for Alone {
    fn preempt(&self) {}

    fn spin(&self) {
        if self.spins.replace(self.spins.get() + 1) == EXPLORED_SPINS {
            loom::skip_branch();
        }
        loom::thread::yield_now();
    }

    fn converge(&self, _: Site, _: u64) -> u32 {
        1
    }

    fn exchange(&self, _: u32, _: Exchange) {
        unreachable!("a lone lane has none to exchange with")
    }

    fn barrier(&self, _: u32, _: Site) {}

    fn fail(&self) {}
}

/// What each block has reported, in its own order.
pub type Reports = Vec<Vec<Option<usize>>>;

thread_local! {
    // Loom does not see it, so a report orders nothing.
    static REPORTS: RefCell<Reports> = const { RefCell::new(Vec::new()) };
}

/// Tells the test what a call in the kernel returned.
pub fn report(at: &Position, result: Option<usize>) {
    REPORTS.with_borrow_mut(|reports| reports[at.index()].push(result));
}

struct ForAllBlocks<K: Kernel>(Arguments<K>);

// SAFETY: a kernel's arguments are made for many threads to share.
unsafe impl<K: Kernel> Send for ForAllBlocks<K> {}

impl<K: Kernel> ForAllBlocks<K> {
    /// Needs what [`launch`] does, and to be called once for each block.
    unsafe fn run_block(self, block: u32, blocks: u32) {
        let needs = needs_of::<K>();
        let mut shared =
            vec![0_u128; (needs.shared_bytes + needs.stages * STAGE_BYTES) as usize / 16];
        let scheduler = Alone::default();
        let lane = Lane {
            thread: [0; 3],
            block: [block, 0, 0],
            block_shape: [1; 3],
            grid_shape: [blocks, 1, 1],
            shared: shared.as_mut_ptr().cast(),
            // This makes the algorithms take the paths that they do on the GPU.
            seeded: true,
            dealing: Dealing::AsTheGpu,
            scheduler: &raw const scheduler,
        };
        // SAFETY: the caller's, and the shared memory is what the needs and the plan add up to.
        unsafe { lane.enter(|| run::<K>(&self.0, ReadOnly)) }
    }
}

pub fn plan() -> Plan {
    Plan {
        stage_bytes: STAGE_BYTES,
        step: Step::Body,
        lead_block: 0,
        ahead_bytes: 0,
        gate: std::ptr::null(),
        label: 0,
        // No model has a vector on the chip, and nothing else on the CPU reaches these.
        watched: Watched { watch: std::ptr::null_mut(), launch: 1 },
        log: std::ptr::null_mut(),
        input: Default::default(),
    }
}

/// Runs `blocks` blocks of one thread, and waits for them.
///
/// # Safety
///
/// `raw` names containers as the host would lend them to this kernel.
pub unsafe fn launch<K: Kernel>(_: K, blocks: u32, raw: <K::Params as ParamList>::Raw) -> Reports {
    // SAFETY: this has the same contract.
    unsafe { launch_type::<K>(blocks, raw) }
}

/// As [`launch`], for one of the library's own kernels, which have no values.
pub unsafe fn launch_type<K: Kernel>(blocks: u32, raw: <K::Params as ParamList>::Raw) -> Reports {
    REPORTS.set(vec![Vec::new(); blocks as usize]);
    let plan = plan();
    let threads = Vec::from_iter((0..blocks).map(|block| {
        let arguments = ForAllBlocks::<K>(Arguments { plan, raw });
        // SAFETY: the arguments name live containers, and each block runs once.
        let body = move || unsafe { arguments.run_block(block, blocks) };
        loom::thread::Builder::new().stack_size(STACK_WORDS).spawn(body).unwrap()
    }));
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    REPORTS.take()
}

/// The list of a kernel's arguments.
macro_rules! raw {
    () => { () };
    ($head:expr $(, $tail:expr)*) => {
        warpvec_gpu::__private::Cons($head, $crate::launch::raw!($($tail),*))
    };
}

pub(crate) use raw;

/// Every result that `model` can have, in order. A test that names them all shows both that nothing
/// wrong can happen, and that the race it is about did.
pub fn outcomes<T: Ord + Send + 'static>(model: impl Fn() -> T + Send + Sync + 'static) -> Vec<T> {
    explore(None, model)
}

/// As [`outcomes`], over the schedules that interrupt a running thread at most `preemptions` times.
pub fn outcomes_within<T: Ord + Send + 'static>(
    preemptions: usize,
    model: impl Fn() -> T + Send + Sync + 'static,
) -> Vec<T> {
    explore(Some(preemptions), model)
}

fn explore<T: Ord + Send + 'static>(
    preemption_bound: Option<usize>,
    model: impl Fn() -> T + Send + Sync + 'static,
) -> Vec<T> {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let (mut builder, record) = (Builder::new(), Arc::clone(&seen));
    builder.preemption_bound = preemption_bound;
    builder.check(move || {
        let outcome = model();
        record.lock().unwrap().insert(outcome);
    });
    Vec::from_iter(std::mem::take(&mut *seen.lock().unwrap()))
}
