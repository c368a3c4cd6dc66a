//! The exposed arcs of a circle, and the area that they bound.
//!
//! Each arc adds its own term to the area, so none has to be chained to the next into a loop. That
//! is the step which fails where several circles meet in a point.

use warpvec_gpu::prelude::*;

use crate::geometry::{Cap, Circle, Cover, Direction};
use crate::vector::Vector;

/// The arcs that a thread holds at once. A protein's circles seldom need more, and one that does is
/// done a part at a time.
const ARCS_HELD: usize = 8;

/// A measure of angle that rises from -2 to 2 as the angle does from -π to π, and needs no `atan2`.
#[inline(always)]
fn turn<R: Real>(Direction(x, y): Direction<R>) -> R {
    (R::ONE - x / (x.abs() + y.abs())).copysign(y)
}

#[inline(always)]
fn direction<R: Real>(turn: R) -> Direction<R> {
    let x = R::ONE - turn.abs();
    Direction(x, (R::ONE - x.abs()).copysign(turn))
}

/// What no other cap covers of circle `own` between two turns.
#[inline(always)]
fn exposed_within<R: Real>(
    circle: &Circle<R>,
    caps: &[Cap<R>],
    own: usize,
    window: (R, R),
    arcs: &mut InlineVec<(R, R), ARCS_HELD>,
) -> Result<(), Full<(R, R)>> {
    arcs.clear();
    arcs.push(window)?;
    for (k, cap) in caps.iter().enumerate().filter(|&(k, _)| k != own) {
        match circle.covered_by(cap, k < own) {
            Cover::Nothing => {}
            Cover::All => arcs.clear(),
            Cover::Part { from, to, is_most } => {
                let (from, to) = (turn(from), turn(to));
                let wraps = if is_most { to - from < R::ONE } else { from - to > R::ONE };
                for index in (0..arcs.len()).rev() {
                    let (start, end) = arcs[index];
                    let before = (if wraps { start.max(to) } else { start }, end.min(from));
                    let after = (start.max(to).max(from), if wraps { start } else { end });
                    match (before.0 < before.1, after.0 < after.1) {
                        (false, false) => _ = arcs.swap_remove(index),
                        (false, true) => arcs[index] = after,
                        (true, false) => arcs[index] = before,
                        (true, true) => {
                            arcs[index] = before;
                            arcs.push(after)?;
                        }
                    }
                }
            }
        }
        if arcs.is_empty() {
            break;
        }
    }
    Ok(())
}

/// Calls `visit` with the ends of each arc of circle `own` that no other of `caps` covers. An arc
/// runs anticlockwise, and does not pass the angle π.
#[inline(always)]
pub fn for_each_exposed_arc<R: Real>(
    caps: &[Cap<R>],
    own: usize,
    mut visit: impl FnMut(&Circle<R>, Direction<R>, Direction<R>),
) {
    let (circle, last) = (Circle::of(caps[own]), R::from_f64(2.0));
    let (mut start, mut width, mut arcs) = (-last, last + last, InlineVec::new());
    while start < last {
        let end = last.min(start + width);
        if exposed_within(&circle, caps, own, (start, end), &mut arcs).is_err() {
            width /= last;
            continue;
        }
        for &(from, to) in &arcs {
            visit(&circle, direction(from), direction(to));
        }
        (start, width) = (end, width * last);
    }
}

/// The point from which the area is integrated. It must be far from every exposed arc.
#[derive(Clone, Copy)]
pub struct Pole<R> {
    point: Vector<R>,
    /// If so, the arcs' terms lack the area of a whole sphere.
    pub is_exposed: bool,
}

impl<R: Real> Pole<R> {
    /// Chooses a pole for `caps`, of which the first is the largest.
    #[inline(always)]
    pub fn among(caps: &[Cap<R>]) -> Self {
        // Lattices put circles through the coordinate axes, so these directions are not those.
        const DIRECTIONS: [[f64; 3]; 3] = [[0.36, 0.48, 0.8], [0.8, -0.6, 0.0], [0.48, 0.64, -0.6]];
        let Some(largest) = caps.first() else {
            return Self { point: Vector(DIRECTIONS[0]).cast(), is_exposed: true };
        };
        // No exposed arc enters the largest cap, so its centre will do unless it is small.
        let (mut best, mut clearance) = (largest.axis, -largest.dip);
        if clearance >= R::from_f64(0.1) {
            return Self { point: best, is_exposed: false };
        }
        for candidate in 0..6 {
            let point = (Vector(DIRECTIONS[candidate / 2]) * [1.0, -1.0][candidate % 2]).cast();
            let nearest = caps
                .iter()
                .map(|cap| (cap.axis.dot(point) - cap.height()).abs())
                .fold(R::ONE, R::min);
            if nearest > clearance {
                (best, clearance) = (point, nearest);
            }
        }
        Self { point: best, is_exposed: !caps.iter().any(|cap| cap.covers(best)) }
    }

    /// An arc's term in the area of the unit sphere.
    #[inline(always)]
    pub fn term(&self, circle: &Circle<R>, from: Direction<R>, to: Direction<R>) -> R {
        let (opposite, c, s) = (self.point * -R::ONE, circle.cap.height(), circle.radius());
        let (t, p1, p2) =
            (opposite.dot(circle.cap.axis), opposite.dot(circle.e1), opposite.dot(circle.e2));
        let side = R::ONE.copysign(c + t);
        let primitive = |end: Direction<R>| {
            let Direction(cos, sin) = end.unit();
            let g = (s * (p1 * sin - p2 * cos))
                .atan2(R::ONE + c * t + (c + t).abs() + s * (p1 * cos + p2 * sin));
            (circle.cap.dip + (R::ONE - side)) * end.1.atan2(end.0) + (side + side) * g
        };
        primitive(to) - primitive(from)
    }
}
