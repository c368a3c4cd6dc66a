//! A block's shared memory.

use core::arch::{asm, global_asm};
use core::mem::{MaybeUninit, transmute_copy};

use super::words::Words;

// Declared once for the module: an array declared in inlined PTX is duplicated along with it.
global_asm!(".extern .shared .align 16 .b8 warpvec_shared[];");

/// An address in the block's shared memory.
#[derive(Clone, Copy)]
pub struct Shared(pub(super) u32);

impl Shared {
    /// The start of the memory that the launch asked for, aligned to 16 bytes.
    #[inline(always)]
    pub(crate) fn base() -> Self {
        let address: u32;
        // SAFETY: only takes an address.
        unsafe {
            asm!("mov.u32 {}, warpvec_shared;", out(reg32) address, options(pure, nomem, nostack));
        }
        Self(address)
    }

    #[inline(always)]
    pub(crate) fn offset(self, bytes: u32) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    /// The slower way in, for types that are not whole words.
    #[inline(always)]
    fn generic<T>(self) -> *mut T {
        let pointer: *mut u8;
        // SAFETY: only converts an address.
        unsafe {
            asm!("cvta.shared.u64 {}, {};", out(reg64) pointer, in(reg64) u64::from(self.0),
                options(pure, nomem, nostack));
        }
        pointer.cast()
    }

    /// Needs an aligned `T` here, which no other thread is writing.
    #[inline(always)]
    pub(crate) unsafe fn read<T: Copy>(self) -> T {
        if const { align_of::<T>() < 4 } {
            // SAFETY: the caller's.
            return unsafe { self.generic::<T>().read() };
        }
        if const { size_of::<T>() == 16 && align_of::<T>() == 16 } {
            let [a, b, c, d]: [MaybeUninit<u32>; 4];
            // SAFETY: the caller's, and the four words are the `T`.
            unsafe {
                asm!("ld.shared.v4.b32 {{{}, {}, {}, {}}}, [{}];", lateout(reg32) a, lateout(reg32) b,
                    lateout(reg32) c, lateout(reg32) d, in(reg32) self.0, options(readonly, nostack));
                return transmute_copy(&[a, b, c, d]);
            }
        }
        let mut words = Words::new(MaybeUninit::<T>::uninit());
        words.for_each(
            #[inline(always)]
            // SAFETY: the word is part of the caller's `T`.
            |offset, word| unsafe {
                asm!("ld.shared.b32 {}, [{}];", lateout(reg32) *word, in(reg32) self.offset(offset).0,
                    options(readonly, nostack));
            },
        );
        // SAFETY: every word was copied from a valid `T`.
        unsafe { words.value.assume_init() }
    }

    /// Needs aligned room for a `T` here, which no other thread is accessing.
    #[inline(always)]
    pub(crate) unsafe fn write<T: Copy>(self, value: T) {
        if const { align_of::<T>() < 4 } {
            // SAFETY: the caller's.
            return unsafe { self.generic::<T>().write(value) };
        }
        if const { size_of::<T>() == 16 && align_of::<T>() == 16 } {
            // SAFETY: the caller's, and the four words are the `T`.
            return unsafe {
                let [a, b, c, d]: [MaybeUninit<u32>; 4] = transmute_copy(&value);
                asm!("st.shared.v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg32) self.0, in(reg32) a,
                    in(reg32) b, in(reg32) c, in(reg32) d, options(nostack));
            };
        }
        Words::new(MaybeUninit::new(value)).for_each(
            #[inline(always)]
            // SAFETY: the word is part of the caller's room.
            |offset, word| unsafe {
                asm!("st.shared.b32 [{}], {};", in(reg32) self.offset(offset).0, in(reg32) *word,
                    options(nostack));
            },
        );
    }
}
