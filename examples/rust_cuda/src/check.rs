//! Checking the kernel's vertices by another method: from angles, in double precision.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use kernels::{Cap, Vertex};

/// Well above the rounding of `f32`, and well below any distance between two vertices of a pair.
const TOLERANCE: f64 = 1e-4;

fn dot(a: [f32; 3], b: [f32; 3]) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| f64::from(a) * f64::from(b)).sum()
}

fn distance(a: [f32; 3], b: [f32; 3]) -> f64 {
    let difference = [0, 1, 2].map(|k| a[k] - b[k]);
    dot(difference, difference).sqrt()
}

/// For caps smaller than a hemisphere.
fn circles_cross(a: Cap, b: Cap) -> bool {
    let [radius_a, radius_b] = [a, b].map(|cap| f64::from(cap.height).acos());
    let apart = dot(a.axis, b.axis).acos();
    (radius_a - radius_b).abs() < apart && apart < radius_a + radius_b
}

/// Fails unless `vertices` are the two crossings of each pair of circles that cross, and no more.
pub fn vertices(caps: &[Cap], vertices: &[Vertex]) -> Result<()> {
    let mut by_pair = BTreeMap::<_, Vec<_>>::new();
    for vertex in vertices {
        by_pair.entry(vertex.caps.map(|cap| cap as usize)).or_default().push(vertex.position);
    }
    let pairs = (0..caps.len()).flat_map(|i| (i + 1..caps.len()).map(move |j| [i, j]));
    let crossing = pairs.filter(|&[i, j]| circles_cross(caps[i], caps[j]));
    ensure!(crossing.eq(by_pair.keys().copied()), "the kernel found other pairs than the host");

    for (pair, positions) in by_pair {
        let is_on_both_circles = |&point: &[f32; 3]| {
            let is_on = |cap: Cap| (dot(cap.axis, point) - f64::from(cap.height)).abs() < TOLERANCE;
            (dot(point, point) - 1.0).abs() < TOLERANCE && pair.iter().all(|&cap| is_on(caps[cap]))
        };
        ensure!(
            matches!(positions[..], [a, b] if distance(a, b) > TOLERANCE)
                && positions.iter().all(is_on_both_circles),
            "caps {pair:?} do not cross at {positions:?}"
        );
    }
    Ok(())
}
