//! Any value as the 32-bit words that registers hold.

use core::mem::MaybeUninit;

use crate::arch::unroll::{MAX_UNROLLED, unrolled};

/// A `T`, padded to whole words. A word may hold padding, and so is never assumed initialised.
#[repr(C)]
pub(crate) struct Words<T> {
    pub value: MaybeUninit<T>,
    align: [u32; 0],
}

impl<T> Words<T> {
    pub const COUNT: usize = size_of::<Self>() / 4;
    const UNROLLED: usize = if Self::COUNT <= MAX_UNROLLED { Self::COUNT } else { 0 };

    #[inline(always)]
    pub fn new(value: MaybeUninit<T>) -> Self {
        Self { value, align: [] }
    }

    /// Calls `visit` with each word's offset in bytes, and the word.
    #[inline(always)]
    pub fn for_each(&mut self, mut visit: impl FnMut(u32, &mut MaybeUninit<u32>)) {
        let words = (&raw mut *self).cast::<MaybeUninit<u32>>();
        // SAFETY: `self` is aligned for words and `COUNT` of them long.
        unsafe {
            unrolled!(i < Self::UNROLLED => { visit(4 * i as u32, &mut *words.add(i)) });
            for i in Self::UNROLLED..Self::COUNT {
                visit(4 * i as u32, &mut *words.add(i));
            }
        }
    }
}
