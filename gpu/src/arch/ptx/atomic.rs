//! Atomics, with their order and scope spelled out.
//!
//! `core`'s atomics lose their ordering on this target, or take system scope.

use core::arch::asm;

use super::shared::Shared;
use crate::arch::{Op, Order, Word};

/// Two words, each read as by a relaxed `Word::load`, in one request. Needs 16-byte alignment.
#[inline(always)]
pub(crate) unsafe fn load_two(at: *const u64) -> [u64; 2] {
    let (low, high);
    // SAFETY: the two words are live in device memory, and aligned to 16 bytes.
    unsafe {
        asm!("ld.relaxed.gpu.global.v2.b64 {{{}, {}}}, [{}];", lateout(reg64) low, lateout(reg64) high,
            in(reg64) at, options(nostack));
    }
    [low, high]
}

/// The same for four narrow words.
#[inline(always)]
pub(crate) unsafe fn load_four(at: *const u32) -> [u32; 4] {
    let (a, b, c, d);
    // SAFETY: the words are live and aligned, by the contract.
    unsafe {
        asm!("ld.relaxed.gpu.global.v4.b32 {{{}, {}, {}, {}}}, [{}];", lateout(reg32) a, lateout(reg32) b,
            lateout(reg32) c, lateout(reg32) d, in(reg64) at, options(nostack));
    }
    [a, b, c, d]
}

/// An acquire and release fence among all the threads of the launch.
#[inline(always)]
pub(crate) fn fence() {
    // SAFETY: only orders accesses.
    unsafe { asm!("fence.acq_rel.gpu;", options(nostack)) };
}

/// An acquire and release fence among the threads of the block.
#[inline(always)]
pub(crate) fn fence_block() {
    // SAFETY: only orders accesses.
    unsafe { asm!("fence.acq_rel.cta;", options(nostack)) };
}

/// One instruction of the form `result, [address], operands`.
macro_rules! access {
    ($class:ident, [$($instruction:expr),*], $address_class:ident $at:expr $(, $hole:literal $operand:expr)*) => {{
        let result;
        // SAFETY: `Word`'s contract makes the address valid.
        unsafe {
            asm!(concat!($($instruction,)* " {}, [{}]", $($hole,)* ";"), lateout($class) result,
                in($address_class) $at, $(in($class) $operand,)* options(nostack));
        }
        result
    }};
}

macro_rules! atom {
    ($op:expr, $bits:literal, $class:ident, $qualifiers:literal, $address_class:ident $at:expr, $value:expr) => {
        atom!(@match $op, $bits, $class, $qualifiers, $address_class $at, $value,
            Add ".add.u" FloatAdd ".add.f" Min ".min.u" Max ".max.u"
            SignedMin ".min.s" SignedMax ".max.s" And ".and.b" Or ".or.b" Xor ".xor.b" Swap ".exch.b")
    };
    (@match $op:expr, $bits:literal, $class:ident, $qualifiers:literal, $address_class:ident $at:expr, $value:expr,
        $($variant:ident $name:literal)*) => {
        match $op {
            $(Op::$variant => {
                access!($class, ["atom", $qualifiers, $name, $bits], $address_class $at, ", {}" $value)
            })*
        }
    };
}

macro_rules! word {
    ($word:ty, $bits:literal, $class:ident) => {
        impl Word for $word {
            const ALL_ONES: Self = Self::MAX;

            #[inline(always)]
            unsafe fn load(at: *const Self, order: Order) -> Self {
                match order {
                    Order::Relaxed => access!($class, ["ld.relaxed.gpu.global.b", $bits], reg64 at),
                    _ => access!($class, ["ld.acquire.gpu.global.b", $bits], reg64 at),
                }
            }

            #[inline(always)]
            unsafe fn store(at: *mut Self, value: Self, order: Order) {
                // SAFETY: `Word`'s contract makes the address valid.
                unsafe {
                    match order {
                        Order::Relaxed => asm!(concat!("st.relaxed.gpu.global.b", $bits, " [{}], {};"),
                            in(reg64) at, in($class) value, options(nostack)),
                        _ => asm!(concat!("st.release.gpu.global.b", $bits, " [{}], {};"),
                            in(reg64) at, in($class) value, options(nostack)),
                    }
                }
            }

            #[inline(always)]
            unsafe fn fetch(at: *mut Self, op: Op, value: Self, order: Order) -> Self {
                match order {
                    Order::Relaxed => atom!(op, $bits, $class, ".relaxed.gpu.global", reg64 at, value),
                    Order::Acquire => atom!(op, $bits, $class, ".acquire.gpu.global", reg64 at, value),
                    Order::Release => atom!(op, $bits, $class, ".release.gpu.global", reg64 at, value),
                    Order::AcqRel => atom!(op, $bits, $class, ".acq_rel.gpu.global", reg64 at, value),
                }
            }

            #[inline(always)]
            unsafe fn compare_and_swap(at: *mut Self, expected: Self, new: Self) -> Self {
                access!($class, ["atom.relaxed.gpu.global.cas.b", $bits], reg64 at, ", {}" expected, ", {}" new)
            }

            #[inline(always)]
            unsafe fn load_shared(at: Shared) -> Self {
                access!($class, ["ld.relaxed.cta.shared.b", $bits], reg32 at.0)
            }

            #[inline(always)]
            unsafe fn fetch_shared(at: Shared, op: Op, value: Self) -> Self {
                atom!(op, $bits, $class, ".relaxed.cta.shared", reg32 at.0, value)
            }

            #[inline(always)]
            unsafe fn compare_and_swap_shared(at: Shared, expected: Self, new: Self) -> Self {
                access!($class, ["atom.relaxed.cta.shared.cas.b", $bits], reg32 at.0, ", {}" expected, ", {}" new)
            }
        }
    };
}

word!(u32, 32, reg32);
word!(u64, 64, reg64);
