//! Reading and writing whole items.
//!
//! LLVM moves a struct as bytes, and leaves any part of it that the kernel does not look at in local
//! memory. Moving it as words keeps it in registers, and each access as wide as its alignment allows.

use core::arch::asm;
use core::mem::MaybeUninit;

use crate::arch::unroll::{MAX_UNROLLED, unrolled};

/// The words in each access to a `T`, or zero to leave it to the compiler: a scalar needs no help,
/// and a large item does not fit in registers anyway.
const fn width<T, const IN_ARRAY: bool>() -> usize {
    let (size, align) = (size_of::<T>(), align_of::<T>());
    if align < 4 || size > 4 * MAX_UNROLLED || (size <= align && size <= 8) {
        return 0;
    }
    match if IN_ARRAY { 1 << (size | 16).trailing_zeros() } else { align } {
        4 => 1,
        8 => 2,
        _ => 4,
    }
}

const fn accesses<T, const IN_ARRAY: bool>() -> usize {
    if width::<T, IN_ARRAY>() == 0 { 0 } else { size_of::<T>() / (4 * width::<T, IN_ARRAY>()) }
}

#[inline(always)]
unsafe fn load<T: Copy, const IN_ARRAY: bool>(at: *const T) -> T {
    if const { width::<T, IN_ARRAY>() == 0 } {
        // SAFETY: the address holds an aligned `T`, which nothing is writing.
        return unsafe { at.read() };
    }
    let mut item = MaybeUninit::<T>::uninit();
    // SAFETY: the accesses are aligned, and together cover the caller's `T`.
    unsafe {
        unrolled!(i < accesses::<T, IN_ARRAY>() => {
            let from = at.cast::<u32>().add(i * width::<T, IN_ARRAY>());
            let to = item.as_mut_ptr().cast::<MaybeUninit<u32>>().add(i * width::<T, IN_ARRAY>());
            match const { width::<T, IN_ARRAY>() } {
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

#[inline(always)]
unsafe fn store<T: Copy, const IN_ARRAY: bool>(at: *mut T, item: T) {
    if const { width::<T, IN_ARRAY>() == 0 } {
        // SAFETY: the address has aligned room for a `T`, which nothing else is accessing.
        return unsafe { at.write(item) };
    }
    // SAFETY: the accesses are aligned, and together cover the caller's `T`.
    unsafe {
        unrolled!(i < accesses::<T, IN_ARRAY>() => {
            let from = (&raw const item).cast::<MaybeUninit<u32>>().add(i * width::<T, IN_ARRAY>());
            let to = at.cast::<u32>().add(i * width::<T, IN_ARRAY>());
            match const { width::<T, IN_ARRAY>() } {
                1 => asm!("st.b32 [{}], {};", in(reg64) to, in(reg32) *from, options(nostack)),
                2 => asm!("st.v2.b32 [{}], {{{}, {}}};", in(reg64) to, in(reg32) *from, in(reg32) *from.add(1),
                    options(nostack)),
                _ => asm!("st.v4.b32 [{}], {{{}, {}, {}, {}}};", in(reg64) to, in(reg32) *from,
                    in(reg32) *from.add(1), in(reg32) *from.add(2), in(reg32) *from.add(3), options(nostack)),
            }
        });
    }
}

/// As `ptr::read`.
#[inline(always)]
pub(crate) unsafe fn read<T: Copy>(at: *const T) -> T {
    // SAFETY: the address holds an aligned `T`, which nothing is writing.
    unsafe { load::<T, false>(at) }
}

/// As `ptr::write`.
#[inline(always)]
pub(crate) unsafe fn write<T: Copy>(at: *mut T, item: T) {
    // SAFETY: the address has aligned room for a `T`, which nothing else is accessing.
    unsafe { store::<T, false>(at, item) }
}

/// As [`read`], for an item of an array that starts at a multiple of 16 bytes, as the slots of rows do.
/// A pair of words is then one access, whatever the type's own alignment.
#[inline(always)]
pub(crate) unsafe fn read_slot<T: Copy>(at: *const T) -> T {
    // SAFETY: the address is a slot of an allocation, and so as aligned as the item's size allows.
    unsafe { load::<T, true>(at) }
}

/// The same for [`write`].
#[inline(always)]
pub(crate) unsafe fn write_slot<T: Copy>(at: *mut T, item: T) {
    // SAFETY: the address is a slot of an allocation, which nothing else is accessing.
    unsafe { store::<T, true>(at, item) }
}

/// As [`write_slot`], for an item that the launch will probably not touch again. The cache then gives
/// it up before others.
#[inline(always)]
pub(crate) unsafe fn write_streaming<T: Copy>(at: *mut T, item: T) {
    let words = (&raw const item).cast::<MaybeUninit<u32>>();
    // SAFETY: the caller's, and the words are the item's.
    unsafe {
        match const { (size_of::<T>(), align_of::<T>()) } {
            (4, 4) => {
                asm!("st.global.cs.b32 [{}], {};", in(reg64) at, in(reg32) *words, options(nostack))
            }
            (8, 4..) => {
                asm!("st.global.cs.v2.b32 [{}], {{{}, {}}};", in(reg64) at, in(reg32) *words,
                in(reg32) *words.add(1), options(nostack))
            }
            _ => write_slot(at, item),
        }
    }
}

/// As [`write`], to device memory. The assembler then knows that it may move loads of shared memory past it.
#[inline(always)]
pub(crate) unsafe fn write_global<T: Copy>(at: *mut T, item: T) {
    const fn unit<T>() -> usize {
        if align_of::<T>() < 16 { align_of::<T>() } else { 16 }
    }
    const fn unrolled<T>() -> usize {
        if size_of::<T>() / unit::<T>() <= MAX_UNROLLED { size_of::<T>() / unit::<T>() } else { 0 }
    }
    #[inline(always)]
    unsafe fn store_unit<T>(to: *mut T, from: *const T, index: usize) {
        // SAFETY: the access is aligned, and inside both the item and its place.
        unsafe {
            let (to, from) = (to.byte_add(index * unit::<T>()), from.byte_add(index * unit::<T>()));
            let words = from.cast::<MaybeUninit<u64>>();
            match const { unit::<T>() } {
                1 => {
                    asm!("st.global.u8 [{}], {};", in(reg64) to, in(reg16) *from.cast::<MaybeUninit<u8>>(),
                    options(nostack))
                }
                2 => {
                    asm!("st.global.b16 [{}], {};", in(reg64) to, in(reg16) *from.cast::<MaybeUninit<u16>>(),
                    options(nostack))
                }
                4 => {
                    asm!("st.global.b32 [{}], {};", in(reg64) to, in(reg32) *from.cast::<MaybeUninit<u32>>(),
                    options(nostack))
                }
                8 => {
                    asm!("st.global.b64 [{}], {};", in(reg64) to, in(reg64) *words, options(nostack))
                }
                _ => asm!("st.global.v2.b64 [{}], {{{}, {}}};", in(reg64) to, in(reg64) *words,
                    in(reg64) *words.add(1), options(nostack)),
            }
        }
    }
    // SAFETY: the units together cover the `T` that `at` has room for.
    unsafe {
        unrolled!(index < unrolled::<T>() => { store_unit(at, &raw const item, index) });
        for index in unrolled::<T>()..size_of::<T>() / unit::<T>() {
            store_unit(at, &raw const item, index);
        }
    }
}

/// The same, where other threads may write the item too. PTX, unlike Rust, gives that a meaning: each word
/// is one that was stored.
pub(crate) use write_global as write_racing;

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
