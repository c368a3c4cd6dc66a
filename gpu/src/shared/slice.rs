//! Items in shared memory, by index.

use core::marker::PhantomData;

use bytemuck::cast;

use super::shared_bytes;
use crate::arch::{self, Access, Op, Shared, Word};
use crate::launch::{COMMON_BARRIER, FromHost, Needs, Param, Setup};
use crate::number::Place;
use crate::plain::Layout;
use crate::scope::InKernel;
use crate::{AnyBits, Integer, Number};

/// Items that the threads of a block share, on the chip. As a parameter, it is a
/// [`SharedArray`](crate::SharedArray) whose length the launch gives: the host passes
/// `SharedLen(len)`.
///
/// Items are read and written by value. One thread sees what another wrote only after a
/// [`Block::sync`](crate::Block::sync), or a [`Warp::sync`](crate::Warp::sync) if they are of one
/// warp. Atomic operations need none among themselves. Any other two accesses to an item, of which
/// one changes it, are a race: the GPU gives wrong values, and the device `cpu:SEED` fails the
/// launch and names both lines.
///
/// Every method that takes an index panics if that is not below the length.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn histogram(
///     thread: Thread,
///     block: Block,
///     input: Items<usize>,
///     own: SharedSlice<u32>,
///     bins: Atomics<u32>,
/// ) {
///     thread.for_each(&input, |_, bin| _ = own.fetch_add(bin, 1));
///     block.sync();
///     for bin in block.stride(own.len()) {
///         bins[bin].fetch_add(own.get(bin));
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let (input, mut bins) = (DeviceVec::from_slice(&[2, 0, 2])?, DeviceVec::filled(3, 0)?);
/// kernels.launch(histogram, over(&input), (&input, SharedLen(3), &mut bins))?;
/// assert_eq!(bins.to_vec()?, [1, 0, 2]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SharedSlice<'a, T> {
    /// Aligned to 16 bytes.
    start: Shared,
    len: u32,
    scope: InKernel<'a, T>,
}

// SAFETY: the host adds the bytes for this length to the launch's shared memory.
unsafe impl<T: AnyBits> Param for SharedSlice<'static, T> {
    type Source = FromHost;
    type Raw = u32;
    type State = Self;
    type View<'a> = SharedSlice<'a, T>;

    const LAYOUT: Layout = Layout::named("SharedSlice").and(T::LAYOUT);
    const NEEDS: Needs = array_needs(0);

    #[inline(always)]
    unsafe fn enter(len: &u32, setup: &mut Setup) -> Self {
        // SAFETY: `Param`'s contract.
        unsafe { Self::zeroed(*len, setup) }
    }

    #[inline(always)]
    unsafe fn view(slice: &Self) -> SharedSlice<'_, T> {
        *slice
    }
}

/// A block pays once for clearing its array and for passing on what it gathered there, so the fewer
/// blocks share the items, the better.
pub(super) const fn array_needs(bytes: u32) -> Needs {
    Needs { resident: true, ..Needs::common(bytes) }
}

impl<T: AnyBits> SharedSlice<'_, T> {
    /// Needs room for `len` items at `start`, which is aligned to 16 bytes.
    #[inline(always)]
    pub(super) unsafe fn new(start: Shared, len: u32) -> Self {
        Self { start, len, scope: PhantomData }
    }

    /// Needs every thread of a block that has the memory and the common barrier to call it.
    #[inline(always)]
    pub(super) unsafe fn zeroed(len: u32, setup: &mut Setup) -> Self {
        let bytes = shared_bytes::<T>(len as usize);
        let (start, mut offset) = (setup.shared(bytes), 16 * arch::thread_in_block());
        // SAFETY: the caller's, and each 16 bytes are dealt to one thread.
        unsafe {
            while offset < bytes {
                start.offset(offset).store([0_u32; 4]);
                offset += 16 * arch::block_threads();
            }
            arch::barrier(COMMON_BARRIER);
            Self::new(start, len)
        }
    }

    /// The number of items.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address of an item, with no check.
    #[inline(always)]
    pub(super) fn slot(&self, index: u32) -> Shared {
        self.start.offset(index * size_of::<T>() as u32)
    }

    #[inline(always)]
    #[track_caller]
    fn reach(&self, index: usize, access: Access) -> Shared {
        if index >= self.len() {
            arch::fail!("index {} is outside a shared array of {} items", index, self.len);
        }
        let slot = self.slot(index as u32);
        if size_of::<T>() > 0 {
            arch::note_access(slot, index as u32, access);
        }
        slot
    }

    /// Reads an item.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, index: usize) -> T {
        // SAFETY: the item is in the array, and any bits are a `T`.
        unsafe { self.reach(index, Access::Read).load() }
    }

    /// Replaces an item.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, item: T) {
        // SAFETY: the item is in the array, and any bits are a `T`.
        unsafe { self.reach(index, Access::Write).store(item) }
    }
}

/// These are atomic among the threads of the block, and relaxed. Each returns what the number was
/// before, and otherwise does as that of an [`Atomic`](crate::Atomic).
impl<T: Number> SharedSlice<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn fetch(&self, index: usize, op: Op, value: T) -> T {
        // SAFETY: the number is in the array, whose accesses may all race.
        unsafe { Place::Shared(self.reach(index, Access::Update)).poll(op, value) }
    }

    /// Replaces a number.
    #[inline(always)]
    #[track_caller]
    pub fn swap(&self, index: usize, value: T) -> T {
        self.fetch(index, Op::Swap, value)
    }

    /// Adds `value` to a number.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_add(&self, index: usize, value: T) -> T {
        self.fetch(index, T::ADD, value)
    }

    /// Keeps the lesser of a number and `value`.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_min(&self, index: usize, value: T) -> T {
        self.fetch(index, value.min_op(), value)
    }

    /// Keeps the greater of a number and `value`.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_max(&self, index: usize, value: T) -> T {
        self.fetch(index, value.max_op(), value)
    }

    /// Replaces a number with `new` if it has the bits of `current`.
    ///
    /// # Errors
    ///
    /// Gives the number as an error if it had other bits.
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(&self, index: usize, current: T, new: T) -> Result<T, T> {
        let slot = self.reach(index, Access::Update);
        // SAFETY: the number is in the array, whose accesses may all race.
        let seen = unsafe { T::Bits::compare_and_swap_shared(slot, cast(current), cast(new)) };
        arch::poll(index, seen.into());
        if seen == cast(current) { Ok(current) } else { Err(cast(seen)) }
    }
}

impl<T: Integer> SharedSlice<'_, T> {
    /// Sets the bits that are set in `value`.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_or(&self, index: usize, value: T) -> T {
        self.fetch(index, Op::Or, value)
    }

    /// Clears the bits that are clear in `value`.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_and(&self, index: usize, value: T) -> T {
        self.fetch(index, Op::And, value)
    }

    /// Flips the bits that are set in `value`.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_xor(&self, index: usize, value: T) -> T {
        self.fetch(index, Op::Xor, value)
    }
}
