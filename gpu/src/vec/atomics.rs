//! Changing a vector's items from many threads at once.

use core::cell::UnsafeCell;
use core::ops::Deref;
use core::slice;

use bytemuck::cast;

use crate::arch::{Op, Order, Word};
use crate::launch::storage_param;
use crate::number::{Number, Place};
use crate::storage::RawStorage;

/// The numbers in a `DeviceVec` or `DeviceCell`, as a slice of [`Atomic`]s that any thread may
/// change. The host passes `&mut vec` or `&mut cell`.
#[derive(Clone, Copy)]
pub struct Atomics<'a, T>(&'a [Atomic<T>]);

storage_param!(Atomics<T: Number>, reads need, writes mark);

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
        unsafe { Place::Device(self.word().cast()).fetch(op, value) }
    }

    /// Reads the number.
    #[inline(always)]
    pub fn load(&self) -> T {
        // SAFETY: the number is live, and every access to it is atomic.
        cast(unsafe { Word::load(self.word(), Order::Relaxed) })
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
        if seen == cast(current) { Ok(current) } else { Err(cast(seen)) }
    }
}
