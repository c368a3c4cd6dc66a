//! What a thread that panics knows of its launch, and does to it.
//!
//! A panic handler has no arguments. So the launch's first thread posts, in a [`Watch`], what must be
//! marked if the launch fails. The first thread to panic reads that, works out the cause, and marks
//! them. Later launches need not wait for the host to hear of it.

use core::mem::MaybeUninit;
use core::ptr;

use super::{Chain, Log, Plan, Record};
use crate::arch::{self, Op, Order, Word};
use crate::storage::{Header, Mark, RawStorage, Shortfall};

/// A launch's most recent news. The launches of a stream take turns with one, which begins as zeros.
///
/// Nothing is reset between them: each part says which launch it is of.
#[repr(C)]
pub struct Watch {
    /// The number of the last launch that failed.
    failed: u64,
    /// The number of the last launch that was refused by a vector on the chip, over its capacity.
    crowded: u64,
    /// The number of the last launch that read a fault.
    inherited_by: u64,
    /// That fault, or else why the launch failed.
    cause: Mark,
    /// A digest of the launch's number and what follows. A fence in its place would hold up the first
    /// thread of every launch, for the sake of the few that fail.
    seal: u64,
    count: u64,
    kernel: u64,
    log: u64,
    outputs: [Output; 12],
    /// Where the thread that fails a launch on the GPU drafts its record.
    draft: MaybeUninit<Record>,
}

impl Default for Watch {
    fn default() -> Self {
        // SAFETY: it holds only numbers.
        unsafe { core::mem::zeroed() }
    }
}

impl Watch {
    /// The bytes at its start that must be zeroed before a launch's number is used again, as in a graph.
    pub const NUMBERED_BYTES: usize = core::mem::offset_of!(Self, count);

    /// What a [`Step::Blame`](super::Step::Blame) has found.
    pub fn cause(&self) -> Mark {
        self.cause
    }
}

/// A container that the launch writes.
#[derive(Clone, Copy)]
#[repr(C)]
struct Output {
    /// The address of its header, plus one if that is to be cut.
    header: u64,
    /// Its capacity if the body is told of refusals, and otherwise more than any need.
    capacity: u64,
    label: u64,
}

/// A launch, and the live watch that is its own while it runs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Watched {
    /// The watch.
    pub watch: *mut Watch,
    /// The host's number for the launch, which is not zero.
    pub launch: u32,
}

#[inline(always)]
fn digest(before: u64, word: u64) -> u64 {
    (before.rotate_left(23) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[inline(always)]
unsafe fn load(at: *const u64) -> u64 {
    // SAFETY: the word is in a live watch, which is accessed only atomically.
    unsafe { Word::load(at, Order::Relaxed) }
}

impl Watched {
    /// The shared memory that each block on the GPU gives to news of a failure.
    pub const SHARED_BYTES: u32 = 32;

    /// Posts the launch's outputs, and the fault that it has already passed on to them.
    ///
    /// # Safety
    ///
    /// One thread calls it, with live containers.
    #[inline(always)]
    pub unsafe fn post<C: Chain>(self, plan: &Plan, raw: &C::Raw, inherited: Option<Mark>) {
        let (watch, mut seal, mut count) = (self.watch, u64::from(self.launch), 0);
        // SAFETY: the watch is live, and is accessed atomically. A kernel has at most 12 containers.
        unsafe {
            if let Some(mark) = inherited {
                mark.store(&raw mut (*watch).cause);
                Word::store(&raw mut (*watch).inherited_by, self.launch.into(), Order::Relaxed);
                // Pairs with the fence in `await_post`, and puts the outputs' marks first as well.
                arch::fence();
            }
            let mut post = |at: *mut u64, word: u64| {
                Word::store(at, word, Order::Relaxed);
                seal = digest(seal, word);
            };
            let mut outputs = 0;
            C::each_container(
                raw,
                #[inline(always)]
                |_, role| outputs += u64::from(role.writes),
            );
            post(&raw mut (*watch).count, outputs);
            post(&raw mut (*watch).kernel, plan.label);
            post(&raw mut (*watch).log, plan.log as u64);
            C::each_container(
                raw,
                #[inline(always)]
                |storage, role| {
                    if role.writes {
                        let output = (&raw mut (*watch).outputs).cast::<Output>().add(count);
                        let capacity = if role.is_told { storage.capacity as u64 } else { !0 };
                        post(&raw mut (*output).header, storage.header as u64 | role.is_cut as u64);
                        post(&raw mut (*output).capacity, capacity);
                        post(&raw mut (*output).label, storage.label);
                        count += 1;
                    }
                },
            );
            Word::store(&raw mut (*watch).seal, seal, Order::Relaxed);
        }
    }

    /// Notes that the body has been refused by a vector on the chip, which has no header to say so.
    #[inline(always)]
    pub(crate) fn note_crowded(self, capacity: u32) {
        let word = u64::from(self.launch) << 32 | u64::from(capacity);
        // SAFETY: the watch is live, and is accessed atomically.
        unsafe { Word::store(&raw mut (*self.watch).crowded, word, Order::Relaxed) };
    }

    /// Whether a thread of the launch has panicked.
    #[inline(always)]
    pub fn has_failed(self) -> bool {
        // SAFETY: the watch is live, and is accessed atomically.
        unsafe { load(&raw const (*self.watch).failed) == self.launch.into() }
    }

    /// Fails the launch, and tells whether this thread is the first to.
    #[inline(always)]
    pub fn fail(self) -> bool {
        let launch = u64::from(self.launch);
        // SAFETY: as in `has_failed`, whose load keeps a million threads from queueing here.
        !self.has_failed()
            && unsafe {
                Word::fetch(&raw mut (*self.watch).failed, Op::Swap, launch, Order::Relaxed)
            } != launch
    }

    /// As much of an output as serves to find and mark faults, and whether it is to be cut.
    #[inline(always)]
    unsafe fn output(self, index: usize) -> (RawStorage, bool) {
        // SAFETY: the caller's index is below the posted count.
        unsafe {
            let output = (&raw const (*self.watch).outputs).cast::<Output>().add(index);
            let header = load(&raw const (*output).header);
            let storage = RawStorage {
                header: ptr::with_exposed_provenance_mut(header as usize & !1),
                index: ptr::null_mut(),
                items: ptr::null_mut(),
                capacity: load(&raw const (*output).capacity) as usize,
                extent: 0,
                label: load(&raw const (*output).label),
            };
            (storage, header & 1 != 0)
        }
    }

    /// Marks what a failed launch writes with the cause: a fault that it read, or else a refusal that it
    /// was told of, or else the failure itself.
    ///
    /// # Safety
    ///
    /// One thread of the launch calls it, which has made the post or [awaited](Self::await_post) it.
    // Every kernel that can panic has the registers that this takes, so values wait in memory.
    #[inline(always)]
    pub unsafe fn blame(self) {
        let (watch, launch) = (self.watch, u64::from(self.launch));
        // SAFETY: the post names live headers, whose words are accessed atomically.
        unsafe {
            let (cause, outputs) =
                (&raw mut (*watch).cause, || arch::rolled(load(&raw const (*watch).count) as u32));
            if load(&raw const (*watch).inherited_by) != launch {
                let (kernel, crowded) =
                    (load(&raw const (*watch).kernel), load(&raw const (*watch).crowded));
                if crowded >> 32 == launch {
                    Mark::shared_overflow(
                        kernel,
                        Shortfall::new(crowded as u32 + 1, crowded as u32),
                    )
                    .store(cause);
                } else {
                    Mark { kind: Mark::KERNEL_FAILED, origin: kernel, value: launch, limit: 0 }
                        .store(cause);
                }
                for index in outputs() {
                    if let Some(refusal) = self.output(index).0.overflow() {
                        refusal.store(cause);
                    }
                }
            }
            for index in outputs() {
                let (storage, is_cut) = self.output(index);
                if is_cut {
                    Word::fetch(storage.unfilled(), Op::Max, Header::CUT, Order::Relaxed);
                }
                storage.inherit(Mark::load(cause));
            }
        }
    }

    /// The record that the thread which has failed the launch has to itself.
    #[inline(always)]
    pub fn draft(self) -> *mut Record {
        // SAFETY: only takes an address in the live watch.
        unsafe { &raw mut (*self.watch).draft }.cast()
    }

    /// Waits for the first thread's post.
    ///
    /// # Safety
    ///
    /// This is a thread of the launch.
    #[inline(always)]
    pub unsafe fn await_post(self) {
        let watch = self.watch;
        // SAFETY: the watch is live, and is accessed atomically. Any count ever posted is in range.
        unsafe {
            // The first thread posts before it does anything that could wait or fail.
            loop {
                let words = 3 + 3 * load(&raw const (*watch).count) as u32;
                let posted =
                    arch::rolled(words).map(|word| load((&raw const (*watch).count).add(word)));
                if posted.fold(self.launch.into(), digest) == load(&raw const (*watch).seal) {
                    return arch::fence();
                }
                arch::pause();
            }
        }
    }

    /// Completes the draft, and gives the stream's log.
    ///
    /// # Safety
    ///
    /// This thread has called [`blame`](Self::blame).
    #[inline(always)]
    pub unsafe fn complete_draft(self) -> *mut Log {
        // SAFETY: the watch is live, and the draft is this thread's.
        unsafe {
            Mark::load(&raw const (*self.watch).cause).store(&raw mut (*self.draft()).cause);
            (&raw mut (*self.draft()).kernel).write_volatile(load(&raw const (*self.watch).kernel));
            ptr::with_exposed_provenance_mut(load(&raw const (*self.watch).log) as usize)
        }
    }
}
