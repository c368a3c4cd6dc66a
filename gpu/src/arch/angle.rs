//! The angle of a point, without a branch.
//!
//! `libm` picks among five ranges and many special cases, of which a warp runs every one that any of
//! its lanes takes, and a CPU mispredicts most. Here there is one polynomial, on the ratio of the
//! smaller coordinate to the larger.

use super::{CHAINS, quick_fma_f32, quick_fma_f64};
use crate::arch::unroll::unrolled;

/// The coefficients are a Chebyshev fit of `(atan(t) / t - 1) / t²` in `t²`, for `t` from 0 to 1, with
/// the highest power first. Its error is a quarter of the last bit.
macro_rules! atan2 {
    ($name:ident, $float:ident, $fma:ident, $coefficients:expr) => {
        #[inline(always)]
        pub(crate) fn $name(y: $float, x: $float) -> $float {
            use core::$float::consts::{FRAC_PI_2, PI};
            const COEFFICIENTS: &[$float] = &$coefficients;

            let is_steep = y.abs() > x.abs();
            let small = if is_steep { x.abs() } else { y.abs() };
            let large = if y.abs() < x.abs() || x.is_nan() { x.abs() } else { y.abs() };
            // Two zeros or two infinities have no ratio, but do have an angle.
            let (small, large) = if small == large { ((small != 0.0).into(), 1.0) } else { (small, large) };
            let t = small / large;

            // Term `k` goes to chain `k % CHAINS`, counted from the lowest power.
            let square = t * t;
            let mut stride = square;
            unrolled!(_doubling < CHAINS.ilog2() as usize => { stride *= stride });
            let mut chains = [0.0; CHAINS];
            unrolled!(i < COEFFICIENTS.len() => {
                let chain = &mut chains[(COEFFICIENTS.len() - 1 - i).rem_euclid(CHAINS)];
                *chain = if i < CHAINS { COEFFICIENTS[i] } else { $fma(*chain, stride, COEFFICIENTS[i]) };
            });
            let mut sum = chains[CHAINS - 1];
            unrolled!(k < CHAINS - 1 => { sum = $fma(sum, square, chains[CHAINS - 2 - k]) });

            // A choice between two sums would be a branch on the CPU, and one between constants is not.
            let reflected = |angle: $float, is_reflected: bool, twice_mirror: $float| {
                ($float::from(is_reflected) * twice_mirror - angle).abs()
            };
            let in_quadrant = reflected($fma(sum * square, t, t), is_steep, FRAC_PI_2);
            reflected(in_quadrant, x.is_sign_negative(), PI).copysign(y)
        }
    };
}

atan2! {
    atan2_f32, f32, quick_fma_f32,
    [
        -0.0023869972, 0.013507771, -0.03587154, 0.06250169, -0.0865688, 0.110337645, -0.14278568,
        0.1999974, -0.3333333
    ]
}

atan2! {
    atan2_f64, f64, quick_fma_f64,
    [
        1.806195461861215e-5, -0.00019996189377901382, 0.0010496035084968515,
        -0.0034958859739163094, 0.008368931178450162, -0.015535152475414177, 0.023696731580048622,
        -0.031277189066996385, 0.03749486812535247, -0.04260356632601652, 0.04737749579527779,
        -0.052579733342841106, 0.05881506877793656, -0.06666564699289104, 0.07692298971033217,
        -0.09090908590891934, 0.11111111093490827, -0.14285714285384132, 0.1999999999999753,
        -0.3333333333333333
    ]
}
