//! What a thread that panics knows of its launch, and does to it.
//!
//! A panic handler has no arguments. So the launch's first thread posts, in a [`Watch`], what must be
//! marked if the launch fails. The first thread to panic reads that, works out the cause, and marks
//! them. Later launches need not wait for the host to hear of it.

use core::ptr;

use super::{Chain, Log, Plan};
use crate::arch::{self, Op, Order, Word};
use crate::storage::{Header, Mark, RawStorage, Shortfall};

/// A launch's most recent news. The launches of a stream take turns with one, which begins as zeros.
///
/// Nothing is reset between them: each part says which launch it is of.
#[derive(Default)]
#[repr(C)]
pub struct Watch {
    /// The number of the last launch that failed.
    failed: u64,
    /// The number of the last launch that was refused by a vector on the chip, over its capacity.
    crowded: u64,
    /// The number of the last launch that read a fault, which is `inherited`.
    inherited_by: u64,
    inherited: Mark,
    /// A digest of the launch's number and what follows. A fence in its place would hold up the first
    /// thread of every launch, for the sake of the few that fail.
    seal: u64,
    kernel: u64,
    log: u64,
    count: u64,
    outputs: [Output; 12],
}

impl Watch {
    /// What a [`Step::Blame`](super::Step::Blame) has found.
    pub fn cause(&self) -> Mark {
        self.inherited
    }
}

/// A container that the launch writes.
#[derive(Clone, Copy, Default)]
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
    // SAFETY: the caller's.
    unsafe { Word::load(at, Order::Relaxed) }
}

impl Watched {
    /// Posts the launch's outputs, and the fault that it has already passed on to them.
    ///
    /// Needs to be called by one thread, with live containers.
    #[inline(always)]
    pub(super) unsafe fn post<C: Chain>(self, plan: &Plan, raw: &C::Raw, inherited: Option<Mark>) {
        let (watch, mut seal, mut count) = (self.watch, u64::from(self.launch), 0);
        // SAFETY: the watch is live, and is accessed atomically. A kernel has at most 12 containers.
        unsafe {
            if let Some(mark) = inherited {
                mark.store(&raw mut (*watch).inherited);
                Word::store(&raw mut (*watch).inherited_by, self.launch.into(), Order::Relaxed);
                // Pairs with the fence in `posted`, and puts the outputs' marks first as well.
                arch::fence();
            }
            let mut post = |at: *mut u64, word: u64| {
                Word::store(at, word, Order::Relaxed);
                seal = digest(seal, word);
            };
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
            post(&raw mut (*watch).count, count as u64);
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

    /// Marks what a failed launch writes with the cause, and returns that: a fault that it read, or else
    /// a refusal that it was told of, or else the failure itself.
    ///
    /// # Safety
    ///
    /// One thread of the launch calls it, which has made the post or seen it [`posted`](Self::posted).
    #[inline(always)]
    pub unsafe fn blame(self) -> Mark {
        let (watch, launch) = (self.watch, u64::from(self.launch));
        // SAFETY: the post names live headers, whose words are accessed atomically.
        unsafe {
            let count = load(&raw const (*watch).count) as u32;
            let (kernel, crowded) =
                (load(&raw const (*watch).kernel), load(&raw const (*watch).crowded));
            let cause = if load(&raw const (*watch).inherited_by) == launch {
                Mark::load(&raw const (*watch).inherited)
            } else if let Some(refusal) =
                arch::rolled(count).find_map(|index| self.output(index).0.overflow())
            {
                refusal
            } else if crowded >> 32 == launch {
                Mark::shared_overflow(kernel, Shortfall::new(crowded as u32 + 1, crowded as u32))
            } else {
                Mark { kind: Mark::KERNEL_FAILED, origin: kernel, value: launch, limit: 0 }
            };
            for index in arch::rolled(count) {
                let (storage, is_cut) = self.output(index);
                storage.inherit(cause);
                if is_cut {
                    Word::fetch(storage.aside(), Op::Max, Header::CUT, Order::Relaxed);
                }
            }
            cause
        }
    }

    /// Leaves `cause` for [`Watch::cause`].
    #[inline(always)]
    pub(super) fn keep(self, cause: Mark) {
        // SAFETY: the watch is live, and is accessed atomically.
        unsafe { cause.store(&raw mut (*self.watch).inherited) }
    }

    /// The kernel's label and the stream's log.
    ///
    /// # Safety
    ///
    /// This is a thread of the launch, and the first has posted or will.
    #[inline(always)]
    pub unsafe fn posted(self) -> (u64, *mut Log) {
        let watch = self.watch;
        // SAFETY: the watch is live, and is accessed atomically. Any count ever posted is in range.
        unsafe {
            // The first thread posts before it does anything that could wait or fail.
            loop {
                let (kernel, log) =
                    (load(&raw const (*watch).kernel), load(&raw const (*watch).log));
                let count = load(&raw const (*watch).count);
                let mut seal = digest(digest(self.launch.into(), kernel), log);
                for word in arch::rolled(3 * count as u32) {
                    seal =
                        digest(seal, load((&raw const (*watch).outputs).cast::<u64>().add(word)));
                }
                if digest(seal, count) == load(&raw const (*watch).seal) {
                    arch::fence();
                    return (kernel, ptr::with_exposed_provenance_mut(log as usize));
                }
            }
        }
    }
}
