//! The angle of a point, without a branch.
//!
//! `libm` picks among five ranges and many special cases, and a warp runs every one that any of its
//! lanes takes. Here all lanes evaluate one polynomial, on the ratio of the smaller coordinate to the
//! larger.

use super::maths::{fma_f32, fma_f64};

/// The coefficients are a Chebyshev fit of `(atan(t) / t - 1) / t²` in `t²`, for `t` from 0 to 1, with
/// the highest power first. Its error is a quarter of the last bit.
macro_rules! atan2 {
    ($name:ident, $float:ident, $fma:ident, [$first:literal $(, $coefficient:literal)*]) => {
        #[inline(always)]
        pub(crate) fn $name(y: $float, x: $float) -> $float {
            use core::$float::consts::{FRAC_PI_2, PI};

            let is_steep = y.abs() > x.abs();
            let (small, large) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
            // Two zeros or two infinities have no ratio, but do have an angle.
            let is_even = small == large;
            let t = if is_even { $float::from(small != 0.0) } else { small } / if is_even { 1.0 } else { large };
            let (square, sum) = (t * t, $first);
            $(let sum = $fma(sum, square, $coefficient);)*
            let in_octant = $fma(sum * square, t, t);
            let in_quadrant = if is_steep { FRAC_PI_2 - in_octant } else { in_octant };
            if x.is_sign_negative() { PI - in_quadrant } else { in_quadrant }.copysign(y)
        }
    };
}

atan2! {
    atan2_f32, f32, fma_f32,
    [
        -0.0023869972, 0.013507771, -0.03587154, 0.06250169, -0.0865688, 0.110337645, -0.14278568,
        0.1999974, -0.3333333
    ]
}

atan2! {
    atan2_f64, f64, fma_f64,
    [
        1.806195461861215e-5, -0.00019996189377901382, 0.0010496035084968515,
        -0.0034958859739163094, 0.008368931178450162, -0.015535152475414177, 0.023696731580048622,
        -0.031277189066996385, 0.03749486812535247, -0.04260356632601652, 0.04737749579527779,
        -0.052579733342841106, 0.05881506877793656, -0.06666564699289104, 0.07692298971033217,
        -0.09090908590891934, 0.11111111093490827, -0.14285714285384132, 0.1999999999999753,
        -0.3333333333333333
    ]
}
