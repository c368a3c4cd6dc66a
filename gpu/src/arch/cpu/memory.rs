//! Device memory and shared memory, both of which are the host's.

use core::sync::atomic::Ordering;
#[cfg(not(loom))]
use core::sync::atomic::{self, AtomicU32, AtomicU64};

use super::lane::Lane;
#[cfg(loom)]
use super::shadow::{self as atomic, AtomicU32, AtomicU64};
use crate::arch::{Op, Order, Word};

#[inline(always)]
fn preempt() {
    let current = Lane::current();
    if current.seeded {
        current.scheduler().preempt();
    }
}

#[inline(always)]
pub(crate) unsafe fn read<T: Copy>(at: *const T) -> T {
    #[cfg(loom)]
    super::shadow::note_read(at);
    // SAFETY: the caller's, as for `ptr::read`.
    unsafe { at.read() }
}

#[inline(always)]
pub(crate) unsafe fn write<T: Copy>(at: *mut T, value: T) {
    #[cfg(loom)]
    super::shadow::note_write(at);
    // SAFETY: the caller's, as for `ptr::write`.
    unsafe { at.write(value) }
}

#[inline(always)]
pub(crate) unsafe fn load_two(at: *const u64) -> [u64; 2] {
    // SAFETY: the caller's.
    unsafe { [Word::load(at, Order::Relaxed), Word::load(at.add(1), Order::Relaxed)] }
}

#[inline(always)]
pub(crate) fn fence() {
    atomic::fence(Ordering::AcqRel);
}

/// An address in the block's shared memory. The methods are as on the GPU.
#[derive(Clone, Copy)]
pub struct Shared(*mut u8);

impl Shared {
    #[inline(always)]
    pub(crate) fn base() -> Self {
        Self(Lane::current().shared)
    }

    #[inline(always)]
    pub(crate) fn offset(self, bytes: u32) -> Self {
        Self(self.0.wrapping_add(bytes as usize))
    }

    #[inline(always)]
    pub(crate) unsafe fn read<T: Copy>(self) -> T {
        // SAFETY: the caller's.
        unsafe { read(self.0.cast()) }
    }

    #[inline(always)]
    pub(crate) unsafe fn write<T: Copy>(self, value: T) {
        // SAFETY: the caller's.
        unsafe { write(self.0.cast(), value) }
    }
}

#[inline(always)]
fn ordering(order: Order) -> Ordering {
    match order {
        Order::Relaxed => Ordering::Relaxed,
        Order::Acquire => Ordering::Acquire,
        Order::Release => Ordering::Release,
        Order::AcqRel => Ordering::AcqRel,
    }
}

macro_rules! word {
    ($word:ty, $atomic:ty, $signed:ty, $float:ty) => {
        impl Word for $word {
            const ALL_ONES: Self = Self::MAX;

            #[inline(always)]
            unsafe fn load(at: *const Self, order: Order) -> Self {
                preempt();
                // SAFETY: `Word`'s contract.
                unsafe { <$atomic>::from_ptr(at.cast_mut()) }.load(ordering(order))
            }

            #[inline(always)]
            unsafe fn store(at: *mut Self, value: Self, order: Order) {
                preempt();
                // SAFETY: `Word`'s contract.
                unsafe { <$atomic>::from_ptr(at) }.store(value, ordering(order));
            }

            #[inline(always)]
            unsafe fn fetch(at: *mut Self, op: Op, value: Self, order: Order) -> Self {
                preempt();
                // SAFETY: `Word`'s contract.
                let (word, order) = (unsafe { <$atomic>::from_ptr(at) }, ordering(order));
                let update = |change: fn(Self, Self) -> Self| {
                    let (Ok(old) | Err(old)) =
                        word.fetch_update(order, Ordering::Relaxed, |old| Some(change(old, value)));
                    old
                };
                match op {
                    Op::Add => word.fetch_add(value, order),
                    Op::Min => word.fetch_min(value, order),
                    Op::Max => word.fetch_max(value, order),
                    Op::Or => word.fetch_or(value, order),
                    Op::Swap => word.swap(value, order),
                    Op::SignedMin => update(|a, b| (a as $signed).min(b as $signed) as Self),
                    Op::SignedMax => update(|a, b| (a as $signed).max(b as $signed) as Self),
                    Op::FloatAdd => {
                        update(|a, b| (<$float>::from_bits(a) + <$float>::from_bits(b)).to_bits())
                    }
                }
            }

            #[inline(always)]
            unsafe fn compare_and_swap(at: *mut Self, expected: Self, new: Self) -> Self {
                preempt();
                // SAFETY: `Word`'s contract.
                let word = unsafe { <$atomic>::from_ptr(at) };
                let (Ok(old) | Err(old)) =
                    word.compare_exchange(expected, new, Ordering::Relaxed, Ordering::Relaxed);
                old
            }

            #[inline(always)]
            unsafe fn load_shared(at: Shared) -> Self {
                // SAFETY: `Word`'s contract.
                unsafe { Self::load(at.0.cast(), Order::Relaxed) }
            }

            #[inline(always)]
            unsafe fn fetch_shared(at: Shared, op: Op, value: Self) -> Self {
                // SAFETY: `Word`'s contract.
                unsafe { Self::fetch(at.0.cast(), op, value, Order::Relaxed) }
            }

            #[inline(always)]
            unsafe fn compare_and_swap_shared(at: Shared, expected: Self, new: Self) -> Self {
                // SAFETY: `Word`'s contract.
                unsafe { Self::compare_and_swap(at.0.cast(), expected, new) }
            }
        }
    };
}

word!(u32, AtomicU32, i32, f32);
word!(u64, AtomicU64, i64, f64);
