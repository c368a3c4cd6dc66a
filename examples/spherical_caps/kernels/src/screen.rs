//! A quick proof that a circle is wholly covered, as four in five of a protein's are.
//!
//! It marks off the 32 sectors of the circle that each cap covers entirely. Each cap is first shrunk
//! by far more than any rounding, so `f32` serves in either precision, and a doubt only costs time.

use warpvec_gpu::prelude::*;

use crate::geometry::{Cap, Circle};
use crate::vector::{Vector, multiply_add};

const MARGIN: f32 = 1e-5;

/// The sectors before `position`, which is from 0 to 32 and is rounded to the nearest.
#[inline(always)]
fn sectors_before(position: f32) -> u32 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    !(u64::MAX << ((position + ROUNDER).to_bits() % 64)) as u32
}

/// Whether `caps` certainly leave nothing of the circle of `own`.
#[inline(always)]
pub fn is_surely_covered<R: Real>(own: Cap<R>, caps: &[Cap<R>]) -> bool {
    let circle = Circle::of(own);
    let centre: Vector<f32> = (own.axis * own.height()).cast();
    let (e1, e2) = ((circle.e1 * circle.radius()).cast(), (circle.e2 * circle.radius()).cast());

    let mut covered = 0;
    for &cap in caps {
        // The shrunken cap covers the angles where `a cos + b sin > w`.
        let axis = cap.axis.cast::<f32>();
        let (a, b, w) = (
            axis.dot(e1),
            axis.dot(e2),
            cap.dip.to_f64() as f32 + (1.0 + MARGIN) - axis.dot(centre),
        );
        let half_squared = multiply_add(a, a, multiply_add(b, b, -w * w));
        let (crosses, is_most) = (half_squared > MARGIN * MARGIN, w < 0.0);
        let h = half_squared.max(MARGIN * MARGIN).sqrt();

        // Its ends, as in `arcs`, but in sectors from -16 to 16.
        let (ah, bh) = (a * h, b * h);
        let from = (multiply_add(a, w, bh), multiply_add(b, w, -ah));
        let to = (multiply_add(a, w, -bh), multiply_add(b, w, ah));
        let (from_size, to_size) = (from.0.abs() + from.1.abs(), to.0.abs() + to.1.abs());
        let scale = -8.0 * (1.0 / multiply_add(from_size, to_size, 1e-36));
        let position = |(x, y): (f32, f32), other_size: f32| {
            multiply_add(x * other_size, scale, 8.0).copysign(y)
        };
        let (from, to) = (position(from, to_size), position(to, from_size));

        let (after, before) = (!sectors_before(from + 16.5), sectors_before((to + 15.5).max(0.0)));
        let wraps = from - to > if is_most { -8.0 } else { 8.0 };
        let part = if wraps { after | before } else { after & before };
        let whole = if is_most & (half_squared <= 0.0) { u32::MAX } else { 0 };
        covered |= if crosses { part } else { whole };
        if covered == u32::MAX {
            return true;
        }
    }
    false
}
