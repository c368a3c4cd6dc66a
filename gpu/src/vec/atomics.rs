//! Changing a vector's items from many threads at once.

use core::cell::UnsafeCell;
use core::ops::Deref;
use core::slice;

use bytemuck::cast;

use crate::arch::{self, Op, Order, Word};
use crate::launch::{Needs, Role, storage_param};
use crate::number::{Integer, Number, Place};
use crate::storage::RawStorage;

/// The numbers in a `DeviceVec` or `DeviceCell`, as a slice of [`Atomic`]s that any thread may
/// change. The host passes `&mut vec` or `&mut cell`.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn histogram(thread: Thread, input: Items<usize>, bins: Atomics<u32>) {
///     for i in thread.grid_stride(input.len()) {
///         bins[input[i]].fetch_add(1);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let input = DeviceVec::from_slice(&[2, 0, 2])?;
/// let mut bins = DeviceVec::filled(3, 0)?;
/// kernels.launch(histogram, over(&input), (&input, &mut bins))?;
/// assert_eq!(bins.to_vec()?, [1, 0, 2]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Atomics<'a, T>(&'a [Atomic<T>]);

storage_param!(Atomics<T: Number>, Role::CHANGES, needs Needs { spins: true, ..Needs::NONE });

impl<T> Atomics<'_, T> {
    /// Needs a live vector of `T` that is reached only by such views.
    #[inline(always)]
    pub(crate) unsafe fn new(vec: RawStorage) -> Self {
        // SAFETY: every slot below the length is written, and `Atomic<T>` is laid out as `T`.
        Self(unsafe { slice::from_raw_parts(vec.slot(0), super::len(&vec)) })
    }
}

impl<T> Deref for Atomics<'_, T> {
    type Target = [Atomic<T>];

    #[inline(always)]
    fn deref(&self) -> &[Atomic<T>] {
        self.0
    }
}

/// A number in device memory.
///
/// Each operation is atomic among all the threads of the launch, and relaxed: it orders no other
/// access. Those that change the number return what it was before.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn exercise(cell: Atomics<i32>) {
///     let number = &cell[0];
///     number.store(5);
///     assert_eq!(number.fetch_min(-2), 5);
///     assert_eq!(number.fetch_max(3), -2);
///     assert_eq!(number.compare_exchange(0, 9), Err(3));
///     assert_eq!(number.swap(7), 3);
///     assert_eq!(number.load(), 7);
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut cell = DeviceCell::new(0)?;
/// kernels.launch(exercise, Shape::new(1, 1), (&mut cell,))?;
/// assert_eq!(cell.get()?, 7);
/// # Ok::<(), Error>(())
/// ```
#[repr(transparent)]
pub struct Atomic<T>(UnsafeCell<T>);

impl<T: Number> Atomic<T> {
    #[inline(always)]
    fn word(&self) -> *mut T::Bits {
        self.0.get().cast()
    }

    #[inline(always)]
    fn fetch(&self, op: Op, value: T) -> T {
        // SAFETY: the number is live, and every access to it is atomic.
        unsafe { Place::Device(self.word().cast()).poll(op, value) }
    }

    /// Reads the number.
    #[inline(always)]
    pub fn load(&self) -> T {
        // SAFETY: the number is live, and every access to it is atomic.
        let seen = unsafe { Word::load(self.word(), Order::Relaxed) };
        arch::poll(self.word().addr(), seen.into());
        cast(seen)
    }

    /// Replaces the number.
    #[inline(always)]
    pub fn store(&self, value: T) {
        // SAFETY: the number is live, and every access to it is atomic.
        unsafe { Word::store(self.word(), cast(value), Order::Relaxed) }
    }

    /// Replaces the number.
    #[inline(always)]
    pub fn swap(&self, value: T) -> T {
        self.fetch(Op::Swap, value)
    }

    /// Adds `value`. Integers wrap.
    ///
    /// A sum of floats depends on the order of arrival, and the GPU takes subnormal `f32`s as zero.
    /// [`LastBlock`](crate::LastBlock) gives a sum that is the same on every run.
    #[inline(always)]
    pub fn fetch_add(&self, value: T) -> T {
        self.fetch(T::ADD, value)
    }

    /// Keeps the lesser of the number and `value`. Floats follow `total_cmp`.
    #[inline(always)]
    pub fn fetch_min(&self, value: T) -> T {
        self.fetch(value.min_op(), value)
    }

    /// Keeps the greater of the number and `value`. Floats follow `total_cmp`.
    #[inline(always)]
    pub fn fetch_max(&self, value: T) -> T {
        self.fetch(value.max_op(), value)
    }

    /// Replaces the number with `new` if it has the bits of `current`.
    ///
    /// # Errors
    ///
    /// Gives the number as an error if it had other bits.
    #[inline(always)]
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        // SAFETY: the number is live, and every access to it is atomic.
        let seen = unsafe { Word::compare_and_swap(self.word(), cast(current), cast(new)) };
        arch::poll(self.word().addr(), seen.into());
        if seen == cast(current) { Ok(current) } else { Err(cast(seen)) }
    }
}

impl<T: Integer> Atomic<T> {
    /// Sets the bits that are set in `value`.
    #[inline(always)]
    pub fn fetch_or(&self, value: T) -> T {
        self.fetch(Op::Or, value)
    }

    /// Clears the bits that are clear in `value`.
    #[inline(always)]
    pub fn fetch_and(&self, value: T) -> T {
        self.fetch(Op::And, value)
    }

    /// Flips the bits that are set in `value`.
    #[inline(always)]
    pub fn fetch_xor(&self, value: T) -> T {
        self.fetch(Op::Xor, value)
    }
}
