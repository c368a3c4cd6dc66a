//! A block's shared memory.

use core::arch::{asm, global_asm};
use core::mem::{MaybeUninit, transmute_copy};

use crate::arch::unroll::{MAX_UNROLLED, unrolled};
use crate::arch::{Access, Words};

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
    pub(crate) fn generic<T>(self) -> *mut T {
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
            // SAFETY: an aligned `T` is here, which no other thread is writing.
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
            // SAFETY: there is aligned room for a `T` here, which no other thread is accessing.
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

/// The bytes in each access to an item of an array of `T` that starts at a multiple of 16.
const fn width<T>() -> usize {
    1 << (size_of::<T>() | 16).trailing_zeros()
}

/// Calls `access` with the offset of each of a `T`'s accesses.
#[inline(always)]
fn each_access<T>(mut access: impl FnMut(usize)) {
    const fn unrolled<T>() -> usize {
        let accesses = size_of::<T>() / width::<T>();
        if accesses <= MAX_UNROLLED { accesses } else { 0 }
    }
    unrolled!(i < unrolled::<T>() => { access(i * width::<T>()) });
    for i in unrolled::<T>()..size_of::<T>() / width::<T>() {
        access(i * width::<T>());
    }
}

/// A `T` that can be taken apart into registers of any width.
#[repr(C, align(16))]
struct Aligned<T>(MaybeUninit<T>);

/// Accesses that may race. PTX, unlike Rust, gives a race between accesses of one size a meaning: each
/// load gets some word that was stored. They are not volatile, since the assembler takes a loop with a
/// volatile load for a wait, and lets the lanes of a warp part in it.
impl Shared {
    /// Needs an item of an array that starts at a multiple of 16 bytes, and any bits to be a `T`.
    #[inline(always)]
    pub(crate) unsafe fn load<T: Copy>(self) -> T {
        let mut item = Aligned(MaybeUninit::<T>::uninit());
        let bytes = item.0.as_mut_ptr().cast::<MaybeUninit<u8>>();
        each_access::<T>(
            #[inline(always)]
            // SAFETY: each access is aligned, and inside both the item and its copy.
            |offset| unsafe {
                let (from, to) = (self.offset(offset as u32).0, bytes.add(offset));
                let words = to.cast::<MaybeUninit<u32>>();
                match const { width::<T>() } {
                    1 => {
                        asm!("ld.shared.u8 {}, [{}];", lateout(reg16) *to, in(reg32) from,
                        options(nostack))
                    }
                    2 => asm!("ld.shared.b16 {}, [{}];",
                        lateout(reg16) *to.cast::<MaybeUninit<u16>>(), in(reg32) from, options(nostack)),
                    4 => {
                        asm!("ld.shared.b32 {}, [{}];", lateout(reg32) *words, in(reg32) from,
                        options(nostack))
                    }
                    8 => asm!("ld.shared.v2.b32 {{{}, {}}}, [{}];", lateout(reg32) *words,
                        lateout(reg32) *words.add(1), in(reg32) from, options(nostack)),
                    _ => {
                        asm!("ld.shared.v4.b32 {{{}, {}, {}, {}}}, [{}];", lateout(reg32) *words,
                        lateout(reg32) *words.add(1), lateout(reg32) *words.add(2),
                        lateout(reg32) *words.add(3), in(reg32) from, options(nostack))
                    }
                }
            },
        );
        // SAFETY: every byte was loaded, and any are a `T`.
        unsafe { item.0.assume_init() }
    }

    /// Needs what [`load`](Self::load) does.
    #[inline(always)]
    pub(crate) unsafe fn store<T: Copy>(self, item: T) {
        let item = Aligned(MaybeUninit::new(item));
        let bytes = item.0.as_ptr().cast::<MaybeUninit<u8>>();
        each_access::<T>(
            #[inline(always)]
            // SAFETY: each access is aligned, and inside both the item and its copy.
            |offset| unsafe {
                let (to, from) = (self.offset(offset as u32).0, bytes.add(offset));
                let words = from.cast::<MaybeUninit<u32>>();
                match const { width::<T>() } {
                    1 => asm!("st.shared.u8 [{}], {};", in(reg32) to, in(reg16) *from,
                        options(nostack)),
                    2 => asm!("st.shared.b16 [{}], {};", in(reg32) to,
                        in(reg16) *from.cast::<MaybeUninit<u16>>(), options(nostack)),
                    4 => asm!("st.shared.b32 [{}], {};", in(reg32) to, in(reg32) *words,
                        options(nostack)),
                    8 => asm!("st.shared.v2.b32 [{}], {{{}, {}}};", in(reg32) to,
                        in(reg32) *words, in(reg32) *words.add(1), options(nostack)),
                    _ => asm!("st.shared.v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg32) to,
                        in(reg32) *words, in(reg32) *words.add(1), in(reg32) *words.add(2),
                        in(reg32) *words.add(3), options(nostack)),
                }
            },
        );
    }
}

/// Only the CPU looks for races.
#[inline(always)]
pub(crate) fn note_access(_at: Shared, _index: u32, _access: Access) {}

#[inline(always)]
pub(crate) fn note_warp_sync() {}
