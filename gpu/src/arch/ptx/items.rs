//! Reading and writing whole items.
//!
//! LLVM moves a struct as bytes, and leaves any part of it that the kernel does not look at in local
//! memory. Moving it as words keeps it in registers, and each access as wide as its alignment allows.

use core::arch::asm;
use core::mem::MaybeUninit;

use crate::unroll::{MAX_UNROLLED, unrolled};

/// The words in each access to a `T`, or zero to leave it to the compiler: a scalar needs no help,
/// and a large item does not fit in registers anyway.
const fn width<T>() -> usize {
    match (size_of::<T>(), align_of::<T>()) {
        (size, align) if align < 4 || size > 4 * MAX_UNROLLED || (size <= align && size <= 8) => 0,
        (_, 4) => 1,
        (_, 8) => 2,
        _ => 4,
    }
}

const fn accesses<T>() -> usize {
    if width::<T>() == 0 { 0 } else { size_of::<T>() / (4 * width::<T>()) }
}

/// As `ptr::read`.
#[inline(always)]
pub(crate) unsafe fn read<T: Copy>(at: *const T) -> T {
    if const { width::<T>() == 0 } {
        // SAFETY: the caller's.
        return unsafe { at.read() };
    }
    let mut item = MaybeUninit::<T>::uninit();
    // SAFETY: the accesses are aligned, and together cover the caller's `T`.
    unsafe {
        unrolled!(i < accesses::<T>() => {
            let from = at.cast::<u32>().add(i * width::<T>());
            let to = item.as_mut_ptr().cast::<MaybeUninit<u32>>().add(i * width::<T>());
            match const { width::<T>() } {
                1 => asm!("ld.b32 {}, [{}];", lateout(reg32) *to, in(reg64) from, options(readonly, nostack)),
                2 => asm!("ld.v2.b32 {{{}, {}}}, [{}];", lateout(reg32) *to, lateout(reg32) *to.add(1),
                    in(reg64) from, options(readonly, nostack)),
                _ => asm!("ld.v4.b32 {{{}, {}, {}, {}}}, [{}];", lateout(reg32) *to, lateout(reg32) *to.add(1),
                    lateout(reg32) *to.add(2), lateout(reg32) *to.add(3), in(reg64) from, options(readonly, nostack)),
            }
        });
        item.assume_init()
    }
}

/// As `ptr::write`.
#[inline(always)]
pub(crate) unsafe fn write<T: Copy>(at: *mut T, item: T) {
    if const { width::<T>() == 0 } {
        // SAFETY: the caller's.
        return unsafe { at.write(item) };
    }
    // SAFETY: the accesses are aligned, and together cover the caller's `T`.
    unsafe {
        unrolled!(i < accesses::<T>() => {
            let from = (&raw const item).cast::<MaybeUninit<u32>>().add(i * width::<T>());
            let to = at.cast::<u32>().add(i * width::<T>());
            match const { width::<T>() } {
                1 => asm!("st.b32 [{}], {};", in(reg64) to, in(reg32) *from, options(nostack)),
                2 => asm!("st.v2.b32 [{}], {{{}, {}}};", in(reg64) to, in(reg32) *from, in(reg32) *from.add(1),
                    options(nostack)),
                _ => asm!("st.v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg64) to, in(reg32) *from,
                    in(reg32) *from.add(1), in(reg32) *from.add(2), in(reg32) *from.add(3), options(nostack)),
            }
        });
    }
}

/// The bits of `word`, or any in place of those that are padding.
#[inline(always)]
pub(crate) fn freeze(word: MaybeUninit<u32>) -> u32 {
    let bits;
    // SAFETY: copies a register.
    unsafe {
        asm!("mov.b32 {}, {};", lateout(reg32) bits, in(reg32) word, options(pure, nomem, nostack));
    }
    bits
}
