//! Work in steps that a whole launch shares, where a step starts when the one before has finished.

#![allow(clippy::missing_safety_doc, reason = "the type says what all its methods need")]

use crate::arch::{self, Op, Order, Word};

/// Zeroed words that count the shares which have been taken, and those which are finished. Every step has as
/// many shares, so a ticket gives both a step and a share of it.
///
/// The methods need the words to be live, and to have no other use.
#[derive(Clone, Copy)]
pub struct Shares(pub *mut u64);

impl Shares {
    /// How many words it takes.
    pub const WORDS: usize = 2;

    #[inline(always)]
    fn finished(self) -> *mut u64 {
        self.0.wrapping_add(1)
    }

    /// Tickets go out in order, so those that are waited for are held by threads that are running.
    #[inline(always)]
    pub unsafe fn take_ticket(self) -> u64 {
        // SAFETY: the counter is accessed atomically.
        unsafe { Word::fetch(self.0, Op::Add, 1, Order::Relaxed) }
    }

    /// Waits for the steps before that of `ticket`, which is for `share`.
    #[inline(always)]
    pub unsafe fn wait_for_step(self, ticket: u64, share: u64) {
        // SAFETY: the counter is accessed atomically. This acquires what `finish` has released.
        while unsafe { Word::load(self.finished(), Order::Acquire) } < ticket - share {
            arch::spin();
        }
    }

    /// Counts a share as finished. Needs all its work to be ordered before this thread's call.
    #[inline(always)]
    pub unsafe fn finish(self) {
        // SAFETY: the counter is accessed atomically.
        unsafe { Word::fetch(self.finished(), Op::Add, 1, Order::Release) };
    }
}
