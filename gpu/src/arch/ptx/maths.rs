//! The maths that the GPU has an instruction for, and `libm` would do in software.

use core::arch::asm;

macro_rules! instruction {
    ($($name:ident($($argument:ident $hole:literal),*): $float:ty, $class:ident = $instruction:literal;)*) => {$(
        #[inline(always)]
        pub(crate) fn $name($($argument: $float),*) -> $float {
            let result: $float;
            // SAFETY: arithmetic on registers.
            unsafe {
                asm!(concat!($instruction, " {}", $($hole,)* ";"), lateout($class) result,
                    $(in($class) $argument,)* options(pure, nomem, nostack));
            }
            result
        }
    )*};
}

instruction! {
    sqrt_f32(x ", {}"): f32, reg32 = "sqrt.rn.f32";
    sqrt_f64(x ", {}"): f64, reg64 = "sqrt.rn.f64";
    rsqrt_f32(x ", {}"): f32, reg32 = "rsqrt.approx.f32";
    rsqrt_f64(x ", {}"): f64, reg64 = "rsqrt.approx.f64";
    fma_f32(x ", {}", y ", {}", z ", {}"): f32, reg32 = "fma.rn.f32";
    fma_f64(x ", {}", y ", {}", z ", {}"): f64, reg64 = "fma.rn.f64";
    floor_f32(x ", {}"): f32, reg32 = "cvt.rmi.f32.f32";
    floor_f64(x ", {}"): f64, reg64 = "cvt.rmi.f64.f64";
    ceil_f32(x ", {}"): f32, reg32 = "cvt.rpi.f32.f32";
    ceil_f64(x ", {}"): f64, reg64 = "cvt.rpi.f64.f64";
}

pub(crate) use {fma_f32 as quick_fma_f32, fma_f64 as quick_fma_f64};
