//! A vector as a queue that one launch both pops and pushes.
//!
//! Each item keeps its slot until the launch ends. A thread takes a ticket for the next slot, and waits until
//! that is filled or the work is over, which is when every item that was stored has been handled. Only a
//! thread that is running has a ticket or an item, so the launch ends however many blocks the device holds.

use core::marker::PhantomData;

use super::{Pusher, stored_len};
use crate::Plain;
use crate::arch::{self, Op, Order, Word};
use crate::launch::{FromHost, Needs, Param, Reads, Role, Setup, Unsettled};
use crate::plain::Layout;
use crate::scope::{Group, InKernel};
use crate::storage::{Header, RawStorage, WithScratch};

/// Each counter has a line of the cache to itself, so that no thread which waits holds up one that works.
const LINE_WORDS: usize = 16;

// The scratch starts with a copy of the header from before the launch. These words are zeroed.
const TICKETS: usize = LINE_WORDS;
const HANDLED: usize = 2 * LINE_WORDS;
const IS_OVER: usize = 3 * LINE_WORDS;
/// A `u32` for each slot, which is set once a push has filled it.
const FILLED: usize = 4 * LINE_WORDS;

/// All the threads that wait would ask at one address whether the work is over, so they seldom do.
const ROUNDS_BETWEEN_ASKING: u32 = 16;

/// A `DeviceVec` as a queue of work, where handling one item may add more. The host passes `&mut vec`.
///
/// The launch ends when all are handled, and leaves the vector empty. It has enough threads to fill the
/// device, whatever it is `over`.
///
/// The vector's capacity bounds all the items that go through it in one launch. If they do not fit, reading
/// anything that the launch wrote fails, and `launch_growing` retries.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn halve(spans: WorkQueue<(u32, u32)>, short: Stage<(u32, u32)>) {
///     spans.drain(|(start, end), more| {
///         if end - start <= 10 {
///             short.push((start, end));
///         } else {
///             more.push((start, (start + end) / 2));
///             more.push(((start + end) / 2, end));
///         }
///     });
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let (mut spans, mut short) = (DeviceVec::from_slice(&[(0, 80)])?, DeviceVec::with_capacity(0)?);
/// kernels.launch_growing(halve, over(&spans), (&mut spans, &mut short))?;
/// assert_eq!((spans.len()?, short.len()?), (0, 8));
/// # Ok::<(), Error>(())
/// ```
pub struct WorkQueue<'a, T> {
    vec: RawStorage,
    scratch: *mut u64,
    scope: InKernel<'a, T>,
}

/// Adds work to a [`WorkQueue`], while one of its items is being handled.
#[derive(Clone, Copy)]
pub struct QueuePusher<'a, T> {
    items: Pusher<'a, T>,
    filled: *mut u32,
}

impl<T> WorkQueue<'_, T> {
    /// The words of scratch that a launch needs. They start with a copy of the header, and are otherwise zero.
    #[doc(hidden)]
    pub const fn scratch_words(capacity: usize) -> usize {
        FILLED + capacity.div_ceil(2)
    }

    #[inline(always)]
    fn word(&self, index: usize) -> *mut u64 {
        self.scratch.wrapping_add(index)
    }

    /// The items that the vector stores, if its need is this.
    #[inline(always)]
    unsafe fn stored(&self, need: u64) -> usize {
        // SAFETY: nothing changes the copy of the header.
        let aside = unsafe { arch::read(&raw const (*self.scratch.cast::<Header>()).aside) };
        stored_len(&Header { need, aside, ..Header::default() }, self.vec.capacity)
    }
}

// SAFETY: the host lends the vector to this view alone, with its scratch, and settles it afterwards.
unsafe impl<T: Plain> Param for WorkQueue<'static, T> {
    type Source = FromHost;
    type Raw = WithScratch;
    type State = WithScratch;
    type View<'a> = WorkQueue<'a, T>;

    const LAYOUT: Layout = Layout::named("WorkQueue").and(T::LAYOUT);
    const NEEDS: Needs = Needs { spins: true, fills_device: true, ..Needs::NONE };

    #[inline(always)]
    unsafe fn enter(raw: &WithScratch, _: &mut Setup) -> WithScratch {
        *raw
    }

    #[inline(always)]
    unsafe fn view(raw: &WithScratch) -> WorkQueue<'_, T> {
        WorkQueue { vec: raw.storage, scratch: raw.scratch, scope: PhantomData }
    }

    #[inline(always)]
    fn container(raw: &WithScratch) -> Option<(RawStorage, Role)> {
        // An overflow from before the launch is passed on with one from during it.
        Some((raw.storage, Role { reads: Reads::Mark, is_strict: true, ..Role::APPENDS.told() }))
    }

    #[inline(always)]
    unsafe fn settle(pass: u32, Unsettled { storage, scratch, .. }: &Unsettled, _: Setup) {
        if pass != 0 || arch::thread_index() != 0 {
            return;
        }
        // SAFETY: the kernel has ended, and the scratch is the one that it had.
        unsafe {
            match storage.overflow() {
                // The work that was refused would have made more, and by a mark a retry knows that.
                Some(overflow) => storage.inherit(overflow),
                None if arch::read(scratch.add(IS_OVER)) != 0 => super::shorten(storage, 0),
                None => {}
            }
        }
    }
}

impl<T: Plain> WorkQueue<'_, T> {
    /// Calls `handle` with this thread's share of the items, old and new, and returns when none is left for it.
    ///
    /// Any threads may call it, and each item goes to one of them. They do not handle their items in step, so
    /// `handle` cannot call a collective.
    #[inline(always)]
    pub fn drain(self, mut handle: impl FnMut(T, QueuePusher<'_, T>)) {
        // SAFETY: nothing changes the copy of the header, and the vector is only appended to.
        let (old, most, more) = unsafe {
            let more =
                QueuePusher { items: Pusher::new(self.vec), filled: self.word(FILLED).cast() };
            (self.stored(arch::read(self.scratch)), self.stored(u64::MAX), more)
        };
        if old == 0 || arch::cannot_wait() {
            return;
        }
        let (mut ticket, mut rounds) = (None, 0_u32);
        // A lane that waits goes round with those that work, so that they go on sharing their atomics.
        let mut round = || {
            // SAFETY: the slot is below the capacity and is this thread's, and it was filled before the launch or
            // by the push whose release this acquires.
            unsafe {
                let slot =
                    *ticket.get_or_insert_with(|| Group::take_ticket(self.word(TICKETS)) as usize);
                if slot >= most {
                    return false;
                }
                let is_filled = || {
                    let flag = more.filled.add(slot);
                    Word::load(flag, Order::Relaxed) != 0 && Word::load(flag, Order::Acquire) != 0
                };
                if slot < old || is_filled() {
                    handle(arch::read(self.vec.slot(slot)), more);
                    self.count_handled();
                    ticket = None;
                    return true;
                }
                if rounds.is_multiple_of(ROUNDS_BETWEEN_ASKING)
                    && Word::load(self.word(IS_OVER), Order::Relaxed) != 0
                {
                    return false;
                }
            }
            rounds = rounds.wrapping_add(1);
            arch::spin();
            true
        };
        // A thread that unwinds would leave its item unhandled for ever.
        arch::fail_on_unwind(
            #[inline(always)]
            // SAFETY: a round waits for no other thread.
            || unsafe { while arch::rejoining(&mut round) {} },
        );
    }

    /// Counts an item whose pushes are all made, and says so if that ends the work.
    #[inline(always)]
    unsafe fn count_handled(&self) {
        let handled = self.word(HANDLED);
        // SAFETY: the group makes one count, and the words are accessed atomically.
        unsafe {
            let group = Group::converged(handled as u64);
            group.sync();
            if group.rank() == 0 {
                // Releases the group's claims of slots, and acquires those of every item counted before. The
                // need below therefore has all that those items pushed.
                let count = Word::fetch(handled, Op::Add, group.len().into(), Order::AcqRel)
                    + u64::from(group.len());
                if count as usize == self.stored(Word::load(self.vec.need(), Order::Relaxed)) {
                    Word::store(self.word(IS_OVER), 1, Order::Relaxed);
                }
            }
        }
    }
}

impl<T: Plain> QueuePusher<'_, T> {
    /// Adds `item` to the work. If the vector is full, the item is counted and never handled.
    #[inline(always)]
    pub fn push(&self, item: T) {
        if let Ok(slot) = self.items.push(item) {
            // SAFETY: each slot has a flag. This releases the item to the thread that has its ticket.
            unsafe { Word::store(self.filled.add(slot), 1, Order::Release) };
        }
    }
}
