//! The maths that the GPU does in its own way.

macro_rules! from_std {
    ($($name:ident($($argument:ident),*): $float:ident = $method:ident;)*) => {$(
        #[inline(always)]
        pub(crate) fn $name($($argument: $float),*) -> $float {
            $float::$method($($argument),*)
        }
    )*};
}

// These are correctly rounded, and so agree bit for bit with the GPU's instructions.
from_std! {
    sqrt_f32(x): f32 = sqrt;
    sqrt_f64(x): f64 = sqrt;
    fma_f32(x, y, z): f32 = mul_add;
    fma_f64(x, y, z): f64 = mul_add;
    floor_f32(x): f32 = floor;
    floor_f64(x): f64 = floor;
    ceil_f32(x): f32 = ceil;
    ceil_f64(x): f64 = ceil;
}

#[inline(always)]
pub(crate) fn rsqrt_f32(x: f32) -> f32 {
    x.sqrt().recip()
}

#[inline(always)]
pub(crate) fn rsqrt_f64(x: f64) -> f64 {
    x.sqrt().recip()
}

/// `a * b + c`, fused or not. Unless the build names a newer processor, to fuse it is a call.
#[inline(always)]
pub(crate) fn quick_fma_f32(a: f32, b: f32, c: f32) -> f32 {
    a * b + c
}

#[inline(always)]
pub(crate) fn quick_fma_f64(a: f64, b: f64, c: f64) -> f64 {
    a * b + c
}
