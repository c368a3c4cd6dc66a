//! Claiming slots at the end of a vector, which every way to append shares.
//!
//! All accesses to the counters are relaxed. A claim only has to be unique, and the items are read
//! after the launch has ended.

use crate::arch::unroll::unrolled;
use crate::arch::{self, Op, Order, Shared, Word};
use crate::scope::Group;
use crate::storage::{Header, MAX_NEED, RawStorage};

/// The items that a lane copies out of shared memory at once.
const COPY_WIDTH: usize = 4;

/// The number of items in a vector with this header.
#[inline(always)]
pub fn stored_len(header: &Header, capacity: usize) -> usize {
    (header.need as usize).min(capacity.saturating_sub(header.unfilled() as usize))
}

/// The number of items in a live vector that nothing is appending to.
#[inline(always)]
pub(crate) unsafe fn len(vec: &RawStorage) -> usize {
    // SAFETY: the header is live, and nothing is appending, so plain reads do not race.
    let (need, aside) = unsafe { (arch::read(vec.need()), arch::read(vec.unfilled())) };
    stored_len(&Header { need, aside, ..Header::default() }, vec.capacity)
}

/// The number of items in a live vector that another block may [`shorten`], or a failure may cut.
#[inline(always)]
pub(crate) unsafe fn live_len(vec: &RawStorage) -> usize {
    // SAFETY: the header is live. The acquire pairs with the release in `shorten`.
    let (aside, need) = unsafe {
        (Word::load(vec.unfilled(), Order::Acquire), Word::load(vec.need(), Order::Relaxed))
    };
    stored_len(&Header { need, aside, ..Header::default() }, vec.capacity)
}

/// Keeps the first `len` items of a live vector that has as many, and that nothing is appending to.
#[inline(always)]
pub(crate) unsafe fn shorten(vec: &RawStorage, len: usize) {
    // SAFETY: the header is live, and its words are accessed atomically.
    unsafe {
        // The need is about to stop telling of an overflow.
        vec.inherit_both(vec.overflow(), 0);
        Word::store(vec.need(), len as u64, Order::Relaxed);
        // With the old need, this would count the slots that a refused run has left empty.
        Word::fetch(vec.unfilled(), Op::And, Header::CUT, Order::Release);
    }
}

/// Claims `total` slots of a live vector for the group, and returns the first. They may lie past
/// the capacity.
#[inline(always)]
pub(crate) unsafe fn claim(vec: &RawStorage, group: Group, total: u64) -> usize {
    // SAFETY: the vector is live, and one lane counts for the group.
    group.once(|| unsafe { count(vec, total) }) as usize
}

/// Adds `total` to the need of a live vector, and returns what that was.
#[inline(always)]
unsafe fn count(vec: &RawStorage, total: u64) -> u64 {
    // SAFETY: the header is live, and its need is accessed atomically.
    unsafe {
        let start = Word::fetch(vec.need(), Op::Add, total, Order::Relaxed);
        if start + total > MAX_NEED {
            Word::fetch(vec.need(), Op::Min, MAX_NEED, Order::Relaxed);
        }
        start
    }
}

/// Claims `len` slots of a live vector as one run, and returns the first. If some lie past the
/// capacity, the run is refused.
#[inline(always)]
pub(crate) unsafe fn claim_run(vec: &RawStorage, len: u32) -> u64 {
    // SAFETY: the caller's. Claims do not overlap, so only one straddles the end.
    unsafe {
        let (start, capacity) = (count(vec, len.into()), vec.capacity as u64);
        if start < capacity && start + u64::from(len) > capacity {
            leave_empty(vec, capacity - start);
        }
        start
    }
}

/// Fills the `len` slots from `start`, which this thread has claimed, or none if some lie past the
/// capacity. Returns whether it did.
#[inline(always)]
pub(super) unsafe fn fill_run<T: Copy>(
    vec: &RawStorage,
    start: usize,
    len: u32,
    mut item: impl FnMut(u32) -> T,
) -> bool {
    let fits = start + len as usize <= vec.capacity;
    // SAFETY: the slots are this thread's, and inside the allocation if they fit. Claims do not
    // overlap, so only one straddles the end.
    unsafe {
        if fits {
            let slots = vec.slot::<T>(start);
            arch::fail_on_unwind(|| {
                for k in 0..len {
                    arch::write(slots.add(k as usize), item(k));
                }
            });
        } else if start < vec.capacity {
            leave_empty(vec, (vec.capacity - start) as u64);
        }
    }
    fits || len == 0
}

/// Has a whole warp copy `len` items from `slots` to a live vector, where it has claimed from `start`.
#[inline(always)]
pub(super) unsafe fn copy_out<T: Copy>(
    vec: &RawStorage,
    warp: Group,
    slots: Shared,
    len: u32,
    start: usize,
) {
    let len = vec.capacity.saturating_sub(start).min(len as usize) as u32;
    let (to, lanes, mut index) = (vec.slot::<T>(start), warp.len(), arch::lane());
    while index < len {
        unrolled!(k < COPY_WIDTH => {
            let index = index + k as u32 * lanes;
            if index < len {
                // SAFETY: the item was packed, and its slot is claimed and inside the allocation.
                unsafe { arch::write_global(to.add(index as usize), slots.offset(index * size_of::<T>() as u32).read::<T>()) };
            }
        });
        index += COPY_WIDTH as u32 * lanes;
    }
}

/// Records that the last `slots` of a live vector stay empty, unless a failure has cut them all.
#[inline(always)]
pub(super) unsafe fn leave_empty(vec: &RawStorage, slots: u64) {
    // SAFETY: the header is live, and its count of unfilled slots is accessed atomically.
    unsafe { Word::fetch(vec.unfilled(), Op::Max, slots, Order::Relaxed) };
}

/// A run's length, which is small enough that no number of them in flight can wrap a counter.
#[inline(always)]
#[track_caller]
pub(super) fn run_len(len: usize) -> u32 {
    assert!(len <= u32::MAX as usize, "a run holds fewer than 2^32 items");
    len as u32
}

/// Slots that a group has claimed, and fills a round at a time, so that its stores coalesce.
pub(super) struct Rounds<T> {
    group: Group,
    slots: *mut T,
    /// How many of `slots` lie inside the allocation, up to more than any claim of single items.
    room: u32,
    filled: u32,
    lanes_below: u32,
}

impl<T: Copy> Rounds<T> {
    /// Needs the group to have claimed, from `start`, a slot for each item that it will `put`.
    #[inline(always)]
    pub unsafe fn new(vec: &RawStorage, group: Group, start: usize) -> Self {
        let room = vec.capacity.saturating_sub(start).min(u32::MAX as usize) as u32;
        Self { group, slots: vec.slot(start), room, filled: 0, lanes_below: arch::lanes_below() }
    }

    /// Stores an item from each lane that `has_item`, in the order of the lanes. Returns whether
    /// any had one.
    #[inline(always)]
    pub fn put(&mut self, has_item: bool, item: impl FnOnce() -> T) -> bool {
        let lanes = self.group.ballot(has_item);
        let slot = self.filled + (lanes & self.lanes_below).count_ones();
        if has_item && slot < self.room {
            // SAFETY: the slot is claimed, is this lane's alone, and is inside the allocation.
            unsafe { arch::write(self.slots.add(slot as usize), item()) };
        }
        self.filled += lanes.count_ones();
        lanes != 0
    }
}
