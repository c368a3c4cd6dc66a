//! Every function of `Real`.

use warpvec_gpu::prelude::*;

#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C)]
pub struct Results<R: Copy> {
    /// Those that give the same bits on every back end.
    pub exact: [R; 12],
    pub close: [R; 17],
}

/// On a concrete type under `std` the same text calls std's methods, which gives the tests their model.
#[macro_export]
macro_rules! results_of {
    ($x:expr, $y:expr, $z:expr) => {{
        let (x, y, z) = ($x, $y, $z);
        $crate::maths::Results {
            exact: [
                x + y,
                x * y,
                x / y,
                x.abs(),
                x.copysign(y),
                x.sqrt(),
                x.mul_add(y, z),
                x.floor(),
                x.ceil(),
                x.round(),
                x.trunc(),
                // Zeros of either sign tie, and the sum hides which was chosen.
                x.min(y) + x.max(z).abs(),
            ],
            close: [
                x.cbrt(),
                x.hypot(y),
                x.sin(),
                x.cos(),
                x.tan(),
                x.asin(),
                x.acos(),
                x.atan(),
                x.atan2(y),
                x.tanh(),
                x.exp(),
                x.exp2(),
                x.ln(),
                x.log2(),
                x.log10(),
                x.powf(y),
                warpvec_gpu::Real::rsqrt(x),
            ],
        }
    }};
}

#[kernel(instances(<f32>, <f64>))]
pub fn evaluate<R: Real>(arguments: Items<[R; 3]>, results: ItemsMut<Results<R>>) {
    for (i, results) in results {
        let [x, y, z] = arguments[i];
        *results = results_of!(x, y, z);
    }
}
