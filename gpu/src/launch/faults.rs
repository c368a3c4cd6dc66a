//! How faults travel from container to container.
//!
//! One thread does it, so the others pay nothing: the first of each launch, or the only one of a
//! launch that the host adds before or after.

use super::Chain;
use crate::storage::{Mark, RawStorage};

/// What a parameter does with its container, as far as faults are concerned.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    /// Which of its faults reach what the launch writes.
    pub reads: Reads,
    /// Whether it takes on the faults of what the launch reads. If not, the launch writes no part of it.
    pub writes: bool,
    /// Whether the body hears of a refusal, and so may write less elsewhere because of one.
    pub is_told: bool,
    /// Whether a refusal always leaves the other outputs short, so that no launch may only warn of it.
    pub is_strict: bool,
    /// Whether a thread that panics can leave the header untrue, so that it must be
    /// [cut](crate::storage::Header::CUT).
    pub is_cut: bool,
}

/// How the faults from before a launch are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// They are not: the body only adds.
    Nothing,
    /// By the mark alone, for work that is right whether or not the container has overflowed.
    Mark,
    /// By the mark and the need, which the launch does not change.
    Need,
    /// The launch may raise the need, so the host copies it to `aside`.
    NeedAside,
    /// The launch may raise the need, so they are passed on by a [`Step::Before`](super::Step::Before).
    NeedBeforehand,
}

impl Role {
    pub(crate) const READS: Self =
        Self { reads: Reads::Need, writes: false, is_told: false, is_strict: false, is_cut: false };
    pub(crate) const CHANGES: Self = Self { writes: true, ..Self::READS };
    pub(crate) const WRITES: Self = Self { reads: Reads::Nothing, ..Self::CHANGES };
    /// The kernel's own code runs between the claim of a slot and its filling.
    pub(crate) const APPENDS: Self = Self { is_cut: true, ..Self::WRITES };
    /// Whether a key is new depends on what the map has refused before.
    pub(crate) const INSERTS: Self = Self { reads: Reads::NeedBeforehand, ..Self::WRITES.told() };
    /// The library's own work on what a container holds.
    pub(crate) const REARRANGES: Self = Self { reads: Reads::Mark, ..Self::WRITES };
    /// The same, in launches that each rely on the one before, and find nothing to do if it has failed.
    pub(crate) const REBUILDS: Self = Self { is_cut: true, ..Self::REARRANGES };

    pub(crate) const fn told(self) -> Self {
        Self { is_told: true, ..self }
    }
}

/// Gives all that the launch writes the first fault and doubt of what it reads. Returns that fault.
///
/// Needs live containers, as all these functions do, and to be called by one thread.
#[inline(always)]
pub(super) unsafe fn pass_on<C: Chain>(raw: &C::Raw) -> Option<Mark> {
    let (mut fault, mut doubt) = (None, 0);
    C::each_container(
        raw,
        #[inline(always)]
        // SAFETY: the caller's, and the role names a need that no thread changes.
        |storage, role| unsafe {
            let found = match role.reads {
                Reads::Nothing | Reads::NeedBeforehand => return,
                Reads::Mark => storage.mark(),
                Reads::Need => storage.fault(storage.need()),
                Reads::NeedAside => storage.fault(storage.earlier_need()),
            };
            fault = fault.or(found);
            doubt = if doubt == 0 { storage.doubt() } else { doubt };
        },
    );
    // SAFETY: the containers are live, and only this thread passes faults on.
    unsafe { taint::<C>(raw, fault, doubt, |_| true) };
    fault
}

/// As [`pass_on`], for the containers that are read only [`Reads::NeedBeforehand`].
#[inline(always)]
pub(super) unsafe fn pass_on_beforehand<C: Chain>(raw: &C::Raw) {
    C::each_container(
        raw,
        #[inline(always)]
        |source, role| {
            if role.reads == Reads::NeedBeforehand {
                // SAFETY: the caller's, and no other thread runs.
                unsafe {
                    let (fault, doubt) = (source.fault(source.need()), source.doubt());
                    taint::<C>(raw, fault, doubt, |other| other.header != source.header);
                }
            }
        },
    );
}

/// After a launch, marks or doubts all that it wrote if its body was told of a refusal.
#[inline(always)]
pub(super) unsafe fn pass_on_refusal<C: Chain>(raw: &C::Raw, is_strict: bool) {
    let mut refusal = None;
    C::each_container(
        raw,
        #[inline(always)]
        |storage, role| {
            if role.is_told && refusal.is_none() {
                // SAFETY: the container is live, and its need is accessed atomically.
                refusal = unsafe { storage.overflow() };
            }
        },
    );
    let Some(Mark { origin, .. }) = refusal else { return };
    let (fault, doubt) = if is_strict { (refusal, 0) } else { (None, origin + 1) };
    // SAFETY: the caller's. A container that has overflowed itself has more to tell.
    unsafe { taint::<C>(raw, fault, doubt, |other| other.overflow().is_none()) };
}

/// Gives a fault, if there is one, and a doubt, unless it is zero, to those of the written containers
/// that `is_meant` accepts.
#[inline(always)]
pub(super) unsafe fn taint<C: Chain>(
    raw: &C::Raw,
    fault: Option<Mark>,
    doubt: u64,
    is_meant: impl Fn(&RawStorage) -> bool,
) {
    C::each_container(
        raw,
        #[inline(always)]
        |storage, role| {
            if role.writes && is_meant(storage) {
                // SAFETY: the container is live, and its mark changes only by inheriting.
                unsafe { storage.inherit_both(fault, doubt) };
            }
        },
    );
}
