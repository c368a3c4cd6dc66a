//! Floating-point maths for `no_std` kernels.

use core::fmt::Debug;
use core::iter::Sum;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::Pod;

use crate::{AnyBits, SortKey, arch};

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

macro_rules! real {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $single:path, $double:path;)*) => {
        /// The maths of `f32` and `f64` that `core` lacks, under std's names, and a bound for
        /// kernels that work in either precision.
        ///
        /// Arithmetic, `sqrt`, `mul_add` and rounding give the same bits on every back end. The
        /// other functions may differ in the last bits.
        ///
        /// ```
        /// use warpvec_gpu::Real;
        ///
        /// fn length<R: Real>(x: R, y: R) -> R {
        ///     (x * x + y * y).sqrt()
        /// }
        /// assert_eq!(length(3.0_f32, 4.0), 5.0);
        /// ```
        pub trait Real:
            sealed::Sealed + AnyBits + SortKey + Pod + Debug + Default + PartialOrd + Sum + Neg<Output = Self>
            + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
            + AddAssign + SubAssign + MulAssign + DivAssign
        {
            /// 0.
            const ZERO: Self;
            /// 1.
            const ONE: Self;
            /// Half a turn, in radians.
            const PI: Self;
            /// A whole turn, in radians.
            const TAU: Self;
            /// The step from 1 to the next value.
            const EPSILON: Self;

            /// The nearest value to `value`.
            fn from_f64(value: f64) -> Self;
            /// The same value, exactly.
            fn to_f64(self) -> f64;

            $($(#[$doc])* #[must_use] fn $name(self $(, $argument: Self)*) -> Self;)*
        }

        real!(@impl f32, $($name($($argument),*) = $single;)*);
        real!(@impl f64, $($name($($argument),*) = $double;)*);
    };
    (@impl $float:ident, $($name:ident($($argument:ident),*) = $function:path;)*) => {
        impl Real for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const PI: Self = core::$float::consts::PI;
            const TAU: Self = core::$float::consts::TAU;
            const EPSILON: Self = $float::EPSILON;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            $(#[inline(always)]
            fn $name(self $(, $argument: Self)*) -> Self {
                $function(self $(, $argument)*)
            })*
        }
    };
}

real! {
    /// The magnitude.
    abs() = f32::abs, f64::abs;
    /// The magnitude of `self` with the sign of `sign`.
    copysign(sign) = f32::copysign, f64::copysign;
    /// The smaller, ignoring NaN.
    min(other) = f32::min, f64::min;
    /// The larger, ignoring NaN.
    max(other) = f32::max, f64::max;
    /// The square root.
    sqrt() = arch::sqrt_f32, arch::sqrt_f64;
    /// The reciprocal of the square root, which a GPU finds several times faster than either.
    rsqrt() = arch::rsqrt_f32, arch::rsqrt_f64;
    /// `self * factor + term`, rounded once.
    mul_add(factor, term) = arch::fma_f32, arch::fma_f64;
    /// The nearest integer at or below.
    floor() = arch::floor_f32, arch::floor_f64;
    /// The nearest integer at or above.
    ceil() = arch::ceil_f32, arch::ceil_f64;
    /// The nearest integer, with halves rounded away from zero.
    round() = libm::roundf, libm::round;
    /// The integer part.
    trunc() = libm::truncf, libm::trunc;
    /// The cube root.
    cbrt() = libm::cbrtf, libm::cbrt;
    /// The distance of `(self, other)` from the origin, without overflow on the way.
    hypot(other) = libm::hypotf, libm::hypot;
    /// The sine of an angle in radians.
    sin() = libm::sinf, libm::sin;
    /// The cosine of an angle in radians.
    cos() = libm::cosf, libm::cos;
    /// The tangent of an angle in radians.
    tan() = libm::tanf, libm::tan;
    /// The arcsine, in radians.
    asin() = libm::asinf, libm::asin;
    /// The arccosine, in radians.
    acos() = libm::acosf, libm::acos;
    /// The arctangent, in radians.
    atan() = libm::atanf, libm::atan;
    /// The angle of the point `(x, self)`, from -π to π.
    atan2(x) = arch::atan2_f32, arch::atan2_f64;
    /// The hyperbolic tangent.
    tanh() = libm::tanhf, libm::tanh;
    /// e to the power of `self`.
    exp() = libm::expf, libm::exp;
    /// 2 to the power of `self`.
    exp2() = libm::exp2f, libm::exp2;
    /// The natural logarithm.
    ln() = libm::logf, libm::log;
    /// The logarithm to base 2.
    log2() = libm::log2f, libm::log2;
    /// The logarithm to base 10.
    log10() = libm::log10f, libm::log10;
    /// `self` to the power of `exponent`.
    powf(exponent) = libm::powf, libm::pow;
}
