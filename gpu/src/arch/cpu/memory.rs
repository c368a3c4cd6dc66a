//! Device memory and shared memory, both of which are the host's.

use core::arch::asm;
use core::mem::MaybeUninit;
use core::panic::Location;
use core::sync::atomic::Ordering;
#[cfg(not(loom))]
use core::sync::atomic::{self, AtomicU32, AtomicU64};

use super::lane::Lane;
#[cfg(loom)]
use super::shadow::{self as atomic, AtomicU32, AtomicU64};
use crate::arch::{Access, Op, Order, Word};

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

pub(crate) use {
    read as read_slot, write as write_global, write as write_slot, write as write_streaming,
};

/// As [`write`], where other cores may write the same item.
#[inline(always)]
pub(crate) unsafe fn write_racing<T: Copy>(at: *mut T, mut item: T) {
    use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

    let (unit, item) = (align_of::<T>().min(8), &raw mut item);
    initialise(item);
    for offset in (0..size_of::<T>()).step_by(unit) {
        preempt();
        // SAFETY: each access is aligned and inside the item, whose padding now has a value. Every
        // other access to the item in this launch is the same atomic one.
        unsafe {
            let (to, from) = (at.byte_add(offset), item.byte_add(offset));
            match unit {
                1 => AtomicU8::from_ptr(to.cast()).store(*from.cast(), Ordering::Relaxed),
                2 => AtomicU16::from_ptr(to.cast()).store(*from.cast(), Ordering::Relaxed),
                4 => AtomicU32::from_ptr(to.cast()).store(*from.cast(), Ordering::Relaxed),
                _ => AtomicU64::from_ptr(to.cast()).store(*from.cast(), Ordering::Relaxed),
            }
        }
    }
}

#[inline(always)]
pub(crate) unsafe fn load_two(at: *const u64) -> [u64; 2] {
    // SAFETY: both words are live, aligned, and accessed only atomically.
    unsafe { [Word::load(at, Order::Relaxed), Word::load(at.add(1), Order::Relaxed)] }
}

#[inline(always)]
pub(crate) unsafe fn load_four(at: *const u32) -> [u32; 4] {
    // SAFETY: the words are live and aligned, by the contract.
    core::array::from_fn(|word| unsafe { Word::load(at.add(word), Order::Relaxed) })
}

#[inline(always)]
#[cfg_attr(loom, track_caller)]
pub(crate) fn fence() {
    match ordering(Order::AcqRel) {
        Ordering::Relaxed => {}
        ordering => atomic::fence(ordering),
    }
}

/// A block's threads take turns on one core, so they need no fence.
#[inline(always)]
pub(crate) fn fence_block() {}

/// Gives a value to any bytes at `at` that have none.
#[inline(always)]
fn initialise<T>(at: *mut T) {
    // SAFETY: a comment, which for all the compiler knows writes those bytes.
    unsafe { asm!("/* {} */", in(reg) at, options(nostack, preserves_flags)) };
}

#[inline(always)]
pub(crate) fn freeze(mut word: MaybeUninit<u32>) -> u32 {
    initialise(word.as_mut_ptr());
    // SAFETY: it is initialised now.
    unsafe { word.assume_init() }
}

/// Lets a seeded schedule check an access to item `index` of an array against other threads'.
#[inline(always)]
#[track_caller]
pub(crate) fn note_access(at: Shared, index: u32, access: Access) {
    let current = Lane::current();
    if current.seeded {
        current.scheduler().access(at.0.addr(), index, access, Location::caller());
    }
}

/// Tells a seeded schedule that this warp's earlier accesses are ordered before its later ones.
#[inline(always)]
pub(crate) fn note_warp_sync() {
    let current = Lane::current();
    if current.seeded {
        current.scheduler().warp_synced();
    }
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
        // SAFETY: an aligned `T` is here, which no other thread is writing.
        unsafe { read(self.0.cast()) }
    }

    #[inline(always)]
    pub(crate) unsafe fn write<T: Copy>(self, value: T) {
        // SAFETY: there is aligned room for a `T` here, which no other thread is accessing.
        unsafe { write(self.0.cast(), value) }
    }

    #[inline(always)]
    pub(crate) fn generic<T>(self) -> *mut T {
        self.0.cast()
    }

    #[inline(always)]
    pub(crate) unsafe fn load<T: Copy>(self) -> T {
        // SAFETY: the item is in the block's memory, whose threads never run at the same instant.
        unsafe { self.read() }
    }

    #[inline(always)]
    pub(crate) unsafe fn store<T: Copy>(self, item: T) {
        // SAFETY: as for `load`.
        unsafe { self.write(item) };
        // A thread that makes the wrong call may take the item's padding for a number.
        initialise(self.0);
    }
}

#[inline(always)]
#[cfg_attr(loom, track_caller)]
fn ordering(order: Order) -> Ordering {
    #[cfg(loom)]
    let order = super::weaken::at(Location::caller(), order);
    match order {
        Order::Relaxed => Ordering::Relaxed,
        Order::Acquire => Ordering::Acquire,
        Order::Release => Ordering::Release,
        Order::AcqRel => Ordering::AcqRel,
    }
}

macro_rules! word {
    ($word:ty, $atomic:ty, $signed:ty, $float:ty, $apply:ident) => {
        /// What `op` makes of `old`.
        #[inline(always)]
        fn $apply(op: Op, old: $word, value: $word) -> $word {
            match op {
                Op::Add => old.wrapping_add(value),
                Op::FloatAdd => (<$float>::from_bits(old) + <$float>::from_bits(value)).to_bits(),
                Op::Min => old.min(value),
                Op::Max => old.max(value),
                Op::SignedMin => (old as $signed).min(value as $signed) as $word,
                Op::SignedMax => (old as $signed).max(value as $signed) as $word,
                Op::And => old & value,
                Op::Or => old | value,
                Op::Xor => old ^ value,
                Op::Swap => value,
            }
        }

        impl Word for $word {
            const ALL_ONES: Self = Self::MAX;

            #[inline(always)]
            #[cfg_attr(loom, track_caller)]
            unsafe fn load(at: *const Self, order: Order) -> Self {
                preempt();
                // SAFETY: `Word`'s contract.
                unsafe { <$atomic>::from_ptr(at.cast_mut()) }.load(ordering(order))
            }

            #[inline(always)]
            #[cfg_attr(loom, track_caller)]
            unsafe fn store(at: *mut Self, value: Self, order: Order) {
                preempt();
                // SAFETY: `Word`'s contract.
                unsafe { <$atomic>::from_ptr(at) }.store(value, ordering(order));
            }

            #[inline(always)]
            #[cfg_attr(loom, track_caller)]
            unsafe fn fetch(at: *mut Self, op: Op, value: Self, order: Order) -> Self {
                preempt();
                // SAFETY: `Word`'s contract.
                let (word, order) = (unsafe { <$atomic>::from_ptr(at) }, ordering(order));
                match op {
                    Op::Add => word.fetch_add(value, order),
                    Op::Min => word.fetch_min(value, order),
                    Op::Max => word.fetch_max(value, order),
                    Op::And => word.fetch_and(value, order),
                    Op::Xor => word.fetch_xor(value, order),
                    Op::Or => word.fetch_or(value, order),
                    Op::Swap => word.swap(value, order),
                    Op::SignedMin | Op::SignedMax | Op::FloatAdd => {
                        let new = |old| Some($apply(op, old, value));
                        let (Ok(old) | Err(old)) = word.fetch_update(order, Ordering::Relaxed, new);
                        old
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
                preempt();
                // SAFETY: `Word`'s contract. The block's other threads run only when this one stops.
                unsafe { at.generic::<Self>().replace($apply(op, *at.generic(), value)) }
            }

            #[inline(always)]
            unsafe fn compare_and_swap_shared(at: Shared, expected: Self, new: Self) -> Self {
                // SAFETY: `Word`'s contract.
                unsafe { Self::compare_and_swap(at.0.cast(), expected, new) }
            }
        }
    };
}

word!(u32, AtomicU32, i32, f32, apply_u32);
word!(u64, AtomicU64, i64, f64, apply_u64);
