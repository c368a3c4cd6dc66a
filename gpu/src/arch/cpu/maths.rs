//! Correctly rounded operations, which agree bit for bit with the GPU's instructions.

macro_rules! from_std {
    ($($name:ident($($argument:ident),*): $float:ident = $method:ident;)*) => {$(
        #[inline(always)]
        pub(crate) fn $name($($argument: $float),*) -> $float {
            $float::$method($($argument),*)
        }
    )*};
}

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
