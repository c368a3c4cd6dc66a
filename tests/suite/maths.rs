//! A kernel's maths, against std's.

use test_kernels::maths::{Results, evaluate};
use test_kernels::results_of;
use warpvec::over;

use crate::harness::{On, Result, tests};

tests! {
    [cpu seeded cuda]:
        single_precision_matches_std,
        double_precision_matches_std;
}

/// Neither library rounds every function correctly, so their errors add.
const MOST_ULPS: u8 = 4;

macro_rules! assert_matches_std {
    ($on:expr, $float:ident) => {{
        let edges = [0.0, 0.5, 1.0, 2.5, 1e10, $float::MIN_POSITIVE / 4.0, $float::MAX, $float::INFINITY, $float::NAN];
        let edges = edges.map(|edge| [edge, -edge]).concat();
        let mut arguments = Vec::from_iter(edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y, 0.25])));
        let mut rng = fastrand::Rng::with_seed(0);
        for scale in [1e-3, 1.0, 30.0, 1e6].repeat(100) {
            arguments.push([(); 3].map(|()| ((rng.f64() * 2.0 - 1.0) * scale) as $float));
        }

        let mut results = $on.filled(arguments.len(), Results::default())?;
        $on.launch(evaluate::<$float>(), over(&results), (&$on.vec(&arguments)?, &mut results))?;
        for (found, [x, y, z]) in results.to_vec()?.into_iter().zip(arguments) {
            let expected = results_of!(x, y, z);
            let lists = [("exact", &found.exact[..], &expected.exact[..], 0), ("close", &found.close, &expected.close, MOST_ULPS)];
            for (list, found, expected, ulps) in lists {
                for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
                    // The payload of a NaN is the hardware's to choose.
                    let is_near = found.to_bits().abs_diff(expected.to_bits()) <= ulps.into();
                    assert!(
                        if expected.is_nan() { found.is_nan() } else { is_near && !found.is_nan() },
                        "{list}[{index}] of ({x:e}, {y:e}, {z:e}) is {found:e}, and std's is {expected:e}",
                    );
                }
            }
        }
        Ok(())
    }};
}

fn single_precision_matches_std(on: &On) -> Result {
    assert_matches_std!(on, f32)
}

fn double_precision_matches_std(on: &On) -> Result {
    assert_matches_std!(on, f64)
}
