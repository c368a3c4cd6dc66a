//! A strict stand-in for the CUDA driver, with a computer of its own for each test.
//!
//! This program defines the driver's functions itself, so it does not load `libcuda`. If it starts
//! to ask for that library, the back end calls a function that [`functions`] lacks.
//!
//! Device memory is host memory, and copies happen at once. Only the kernels in [`routines`] run, but a test can give
//! any other a [`Script`]. Queued work counts as unfinished until the host waits for it. A test fails if:
//!
//! - a call is made without its handles' context current, or a context is left pushed;
//! - memory or a module is used after it is released, or released before its work is waited for;
//! - two streams reach one allocation, one of them to write, with nothing to order them;
//! - anything is not released.

mod functions;
mod machine;
mod order;
mod routines;

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard};

use warpvec_gpu::Compiled;

pub use machine::Script;
use machine::{Handle, Machine, Trap};

pub const INVALID_VALUE: u32 = 1;
pub const OUT_OF_MEMORY: u32 = 2;
pub const STUB_LIBRARY: u32 = 34;
pub const DEVICE_UNAVAILABLE: u32 = 46;
pub const NO_DEVICE: u32 = 100;
pub const NO_BINARY_FOR_GPU: u32 = 209;
pub const INVALID_PTX: u32 = 218;
pub const UNSUPPORTED_PTX_VERSION: u32 = 222;
pub const NOT_FOUND: u32 = 500;
pub const NOT_READY: u32 = 600;
pub const ILLEGAL_ADDRESS: u32 = 700;
pub const LAUNCH_OUT_OF_RESOURCES: u32 = 701;
pub const LAUNCH_FAILED: u32 = 719;
pub const DRIVER_MISMATCH: u32 = 803;
/// A code that no driver has yet.
pub const FROM_THE_FUTURE: u32 = 4242;

#[derive(Clone, Copy)]
pub struct Card {
    pub model: &'static str,
    pub capability: (i32, i32),
}

impl Card {
    pub const MEMORY: usize = 1 << 24;
    pub const SHARED_BYTES: u32 = 64 << 10;
    /// Small, so that a test can pass it.
    pub const MAX_PITCH: usize = 1 << 12;
}

pub const VOLTA: Card = Card { model: "Stand-in Volta", capability: (7, 0) };
pub const TURING: Card = Card { model: "Stand-in Turing", capability: (7, 5) };
pub const HOPPER: Card = Card { model: "Stand-in Hopper", capability: (9, 0) };

thread_local! {
    static DRIVER: RefCell<Option<Driver>> = const { RefCell::new(None) };
    /// The contexts that this thread has pushed. The last is current.
    static CONTEXTS: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
}

/// A test's hold on its computer.
#[derive(Clone)]
pub struct Driver(Arc<Mutex<Machine>>);

/// Runs `test` on a computer with these cards, and checks that it kept the driver's rules.
pub fn with_cards(cards: &[Card], test: impl FnOnce(&Driver) -> anyhow::Result<()>) {
    let driver = Driver(Arc::new(Mutex::new(Machine::new(cards))));
    let result = driver.serve(|| test(&driver));
    let machine = driver.machine();
    assert!(machine.violations.is_empty(), "{:#?}", machine.violations);
    result.unwrap();
    assert!(machine.gpus.iter().all(|gpu| gpu.references == 0), "a context was not released");
}

/// As [`with_cards`], with one card that is already open.
pub fn with_gpu(test: impl FnOnce(&Driver, &warpvec::Device) -> anyhow::Result<()>) {
    with_cards(&[HOPPER], |driver| test(driver, &warpvec::Device::cuda(0)?));
}

impl Driver {
    fn machine(&self) -> MutexGuard<'_, Machine> {
        self.0.lock().unwrap()
    }

    /// Answers this thread's calls while `work` runs.
    pub fn serve<R>(&self, work: impl FnOnce() -> R) -> R {
        DRIVER.set(Some(self.clone()));
        let result = work();
        DRIVER.set(None);
        assert_eq!(CONTEXTS.take(), [], "a context was left current");
        result
    }

    /// Of the calls whose names start with `prefix`, lets `skip` succeed and fails the next.
    pub fn fail(&self, prefix: &'static str, skip: usize, code: u32) {
        self.machine().trap = Some(Trap { prefix, skip, code, lasts: false, has_sprung: false });
    }

    /// Lets `skip` allocations succeed, and refuses all later ones.
    pub fn run_out_of_memory(&self, skip: usize) {
        let (prefix, code) = ("cuMemAlloc", OUT_OF_MEMORY);
        self.machine().trap = Some(Trap { prefix, skip, code, lasts: true, has_sprung: false });
    }

    /// Whether that failure has happened. It will not after this.
    pub fn has_failed(&self) -> bool {
        self.machine().trap.take().is_none_or(|trap| trap.has_sprung)
    }

    /// Sets what each later launch of a kernel does.
    pub fn script<K: Compiled>(&self, _: K, script: Script) {
        self.machine().scripts.insert(K::SYMBOL, script);
    }

    /// Lets the cards catch up with their work, without the host having waited.
    pub fn catch_up(&self) {
        let machine = &mut *self.machine();
        machine.streams.values().for_each(|stream| machine.done.join(&stream.clock));
    }

    /// The calls that `work` makes, apart from those that change or ask for the current context, or after
    /// a capture.
    pub fn calls_of(
        &self,
        work: impl FnOnce() -> warpvec::Result<()>,
    ) -> warpvec::Result<Vec<&'static str>> {
        let first = self.machine().calls.len();
        work()?;
        let mut calls = self.machine().calls[first..].to_vec();
        calls.retain(|call| !call.contains("Current") && !call.contains("Capture"));
        Ok(calls)
    }

    /// How many entry points each loaded module has, in ascending order.
    pub fn entry_points(&self) -> Vec<usize> {
        let count = |module: &machine::Module| module.ptx.matches(".entry ").count();
        let mut counts = Vec::from_iter(self.machine().modules.values().map(count));
        counts.sort_unstable();
        counts
    }

    pub fn free_bytes(&self, gpu: usize) -> usize {
        self.machine().free_bytes(gpu)
    }

    /// This thread's stack of contexts.
    pub fn contexts(&self) -> Vec<usize> {
        CONTEXTS.with_borrow(Vec::clone)
    }

    /// Empties that stack, which `cust` never does.
    pub fn forget_contexts(&self) {
        CONTEXTS.take();
    }
}
