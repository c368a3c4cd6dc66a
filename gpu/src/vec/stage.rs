//! Appending to a vector through shared memory.
//!
//! Each thread collects items in slots of its own and counts them in a register, so a push needs no
//! atomic and no barrier. When one lane runs out of slots, the lanes that are with it flush together
//! and share one claim. At the end of the kernel, a whole block shares one.

use core::cell::Cell;

use super::Pusher;
use super::claim::{Rounds, claim, fill_run};
use crate::Plain;
use crate::arch::unroll::{items_within, unrolled};
use crate::arch::{self, Op, Shared, Word};
use crate::launch::{FromHost, Needs, Param, Role, Setup};
use crate::plain::Layout;
use crate::scope::Group;
use crate::storage::RawStorage;

/// Appends to a `DeviceVec` in batches. The host passes `&mut vec`.
///
/// It is a [`Pusher`] that does not tell where an item went or whether it fitted, and for that is
/// several times faster. Any thread may push, from anywhere in a kernel, and may return at any
/// point. The host learns of an overflow all the same.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn divisors(thread: Thread, n: usize, output: Stage<usize>) {
///     for d in thread.grid_stride(n.isqrt() + 1).filter(|&d| d > 0 && n % d == 0) {
///         if d * d == n {
///             output.push(d);
///         } else {
///             output.extend_from_slice(&[d, n / d]);
///         }
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut output = DeviceVec::with_capacity(10)?;
/// kernels.launch(divisors, over(5), (16, &mut output))?;
/// let mut found = output.to_vec()?;
/// found.sort();
/// assert_eq!(found, [1, 2, 4, 8, 16]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Stage<'a, T>(&'a Slots<T>);

/// One thread's part of a stage.
pub struct Slots<T> {
    direct: Pusher<'static, T>,
    first: Shared,
    /// Bytes from one slot to the next. Threads' slots interleave, so lanes use different banks.
    pitch: u32,
    /// At most 64, or zero if an item is too large to stage.
    capacity: u32,
    /// Below `capacity` between calls.
    len: Cell<u32>,
    /// Bit `k` is set if slot `k` continues a run.
    joined: Cell<u64>,
    /// The block's count of the items in its last flush, and 8 bytes on, where they start.
    tally: Shared,
}

// SAFETY: a thread reaches only its own slots, and appends them as a `Pusher` would.
unsafe impl<T: Plain> Param for Stage<'static, T> {
    type Source = FromHost;
    type Raw = RawStorage;
    type State = Slots<T>;
    type View<'a> = Stage<'a, T>;

    const LAYOUT: Layout = Layout::named("Stage").and(T::LAYOUT);
    // With 16 items a thread, the slots of a `u32` seldom fill before the end, even if some items
    // push several. A warp that flushed early would keep its block waiting there.
    const NEEDS: Needs =
        Needs { stages: 1, items_per_thread: 16, cooperative: false, ..Needs::block(16) };

    #[inline(always)]
    unsafe fn enter(raw: &RawStorage, setup: &mut Setup) -> Slots<T> {
        let (tally, _for_leave) = (setup.shared(16), setup.barrier());
        if arch::thread_in_block() == 0 {
            // SAFETY: the tally is the block's, and the others first reach it after a barrier.
            unsafe { tally.write(0_u32) };
        }
        let (memory, bytes) = setup.stage();
        let size = size_of::<T>() as u32;
        let capacity =
            if align_of::<T>() <= 16 { bytes as usize / size_of::<T>().max(1) } else { 0 };
        Slots {
            // SAFETY: `Param`'s contract.
            direct: unsafe { Pusher::new(*raw) },
            first: memory.offset(arch::thread_in_block().wrapping_mul(size)),
            pitch: arch::block_threads().wrapping_mul(size),
            capacity: capacity.min(64) as u32,
            len: Cell::new(0),
            joined: Cell::new(0),
            tally,
        }
    }

    #[inline(always)]
    unsafe fn view(slots: &Slots<T>) -> Stage<'_, T> {
        Stage(slots)
    }

    #[inline(always)]
    unsafe fn leave(slots: &Slots<T>, barrier: u32) {
        // Threads that run alone cannot wait for each other, and have flushed seldom anyway.
        if arch::runs_alone() {
            slots.flush()
        } else {
            // SAFETY: every thread leaves.
            unsafe { slots.flush_with_block(barrier) }
        }
    }

    #[inline(always)]
    fn container(raw: &RawStorage) -> Option<(RawStorage, Role)> {
        Some((*raw, Role::APPENDS))
    }
}

impl<T: Plain> Stage<'_, T> {
    /// Appends `item`.
    #[inline(always)]
    pub fn push(&self, item: T) {
        let slots = self.0;
        if const { size_of::<T>() > 16 || align_of::<T>() > 16 } && slots.capacity == 0 {
            let _counted = slots.direct.push(item);
            return;
        }
        slots.put(item);
        slots.flush_if(slots.len.get() == slots.capacity);
    }

    /// Appends a copy of `items` as a run that stays together, and is stored whole or not at all.
    ///
    /// # Panics
    ///
    /// If there are 2^32 items or more.
    #[inline(always)]
    pub fn extend_from_slice(&self, items: &[T]) {
        let slots = self.0;
        if items.len() >= slots.capacity as usize {
            let _counted = slots.direct.extend_from_slice(items);
            return;
        }
        slots.flush_if(slots.len.get() + items.len() as u32 >= slots.capacity);
        let all_but_first = ((1 << items.len()) - 1) & !1;
        slots.joined.set(slots.joined.get() | all_but_first << slots.len.get());
        for &item in items {
            slots.put(item);
        }
    }
}

impl<T: Plain> Slots<T> {
    /// Needs a free slot, which the invariant on `len` and each caller's check provide.
    #[inline(always)]
    fn put(&self, item: T) {
        let len = self.len.get();
        debug_assert!(len < self.capacity);
        // SAFETY: the slot is below the capacity, and this thread's alone.
        unsafe { self.first.offset(len * self.pitch).write(item) };
        self.len.set(len + 1);
    }

    #[inline(always)]
    fn flush_if(&self, full: bool) {
        if arch::any_nearby(full) {
            self.flush();
        }
    }

    #[inline(always)]
    fn flush(&self) {
        let vec = &self.direct.vec;
        // SAFETY: the group branches on its total, and claims that many slots.
        unsafe {
            let group = Group::converged(vec.header as u64);
            let (before, total) = group.prefix_sum(self.len.get());
            if total > 0 {
                self.drain(group, claim(vec, group, total), before);
            }
        }
    }

    /// The claims of all warps queue on one address, and would otherwise limit a short kernel.
    ///
    /// Needs every thread of the block to call it, once.
    #[inline(always)]
    unsafe fn flush_with_block(&self, barrier: u32) {
        let (vec, start) = (&self.direct.vec, self.tally.offset(8));
        // SAFETY: the caller's. The block claims a slot for each item, and each warp has its part of
        // them. A barrier follows each write to the tally.
        unsafe {
            arch::reconverge();
            arch::muster_block(barrier);
            let warp = Group::every_lane();
            let (before, total) = warp.prefix_sum(self.len.get());
            let warps_before =
                warp.once(|| u32::fetch_shared(self.tally, Op::Add, total as u32).into());
            arch::barrier(barrier);
            if arch::thread_in_block() == 0 {
                let total = self.tally.read::<u32>();
                start.write(if total > 0 { claim(vec, Group::alone(), total.into()) } else { 0 });
            }
            arch::barrier(barrier);
            self.drain(warp, start.read::<usize>() + warps_before as usize, before);
        }
    }

    /// Moves the items of `group` to the slots that it has claimed for them from `start`. Its lanes
    /// below this one have `before` of them.
    #[inline(always)]
    unsafe fn drain(&self, group: Group, start: usize, before: u64) {
        let vec = &self.direct.vec;
        let (len, joined) = (self.len.replace(0), self.joined.replace(0));
        // SAFETY: every branch that leads to a call on the group is the same for all of it. It reads
        // only the `len` slots that `put` wrote.
        unsafe {
            let item = |k: u32| self.first.offset(k * self.pitch).read::<T>();
            if group.is_alone() || group.any(joined != 0) {
                // Each lane's items lie together, so that its runs do.
                let (start, mut k) = (start + before as usize, 0);
                while k < len {
                    let all_fit = start + len as usize <= vec.capacity;
                    let run =
                        if all_fit { len } else { 1 + arch::bits::trailing_ones(joined >> k >> 1) };
                    fill_run(vec, start + k as usize, run, |j| item(k + j));
                    k += run;
                }
            } else {
                let (mut rounds, mut k, mut goes_on) = (Rounds::new(vec, group, start), 0, true);
                while goes_on {
                    // Rounds that go together share the loop's cost, and overlap their loads.
                    unrolled!(_round < items_within(16, size_of::<T>(), 4) => {
                        goes_on = rounds.put(k < len, || item(k));
                        k += 1;
                    });
                }
            }
        }
    }
}
