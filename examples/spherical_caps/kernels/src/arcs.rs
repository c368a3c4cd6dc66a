//! The exposed arcs of a circle, and the area that they bound.
//!
//! Each arc adds its own term to the area, so none has to be chained to the next into a loop. That
//! is the step which fails where several circles meet in a point.

use warpvec_gpu::prelude::*;

use crate::geometry::{Cap, Circle, Cover, Direction};
use crate::vector::{Vector, multiply_add};

/// The arcs that a thread holds at once. A protein's circles seldom need more, and one that does is
/// done a part at a time.
const ARCS_HELD: usize = 8;

/// An arc, anticlockwise between two *turns*. A turn rises from -2 to 2 as the angle does from -π to
/// π, and needs no `atan2`.
#[derive(Clone, Copy, Debug)]
pub struct Arc<R>(R, R);

impl<R: Real> Arc<R> {
    #[inline(always)]
    fn covered(Cover { from, to, .. }: Cover<R>) -> Self {
        let (from_size, to_size) = (from.0.abs() + from.1.abs(), to.0.abs() + to.1.abs());
        // The floor matters only if the circles do not cross, where a zero would slow the GPU.
        let inverse = R::ONE
            / (from_size * to_size).max(R::from_f64(if size_of::<R>() == 4 {
                1e-37
            } else {
                1e-300
            }));
        let turn = |Direction(x, y): Direction<R>, scale: R| {
            multiply_add(-x, scale, R::ONE).max(R::ZERO).copysign(y)
        };
        Self(turn(from, inverse * to_size), turn(to, inverse * from_size))
    }

    #[inline(always)]
    fn has_length(self) -> bool {
        self.0 < self.1
    }

    /// Where it starts and ends.
    #[inline(always)]
    pub fn ends(self) -> (Direction<R>, Direction<R>) {
        (direction(self.0), direction(self.1))
    }
}

#[inline(always)]
fn direction<R: Real>(turn: R) -> Direction<R> {
    let x = R::ONE - turn.abs();
    Direction(x, (R::ONE - x.abs()).copysign(turn))
}

/// Takes what `cover` hides out of `arcs`.
#[inline(always)]
fn remove<R: Real>(
    arcs: &mut InlineVec<Arc<R>, ARCS_HELD>,
    cover: Cover<R>,
) -> Result<(), Full<Arc<R>>> {
    let (Arc(from, to), far) = (Arc::covered(cover), R::from_f64(2.0));
    // Rounding can swap ends that are close, but a cover that truly passes π has them far apart.
    let wraps = from - to > if cover.is_most { -R::ONE } else { R::ONE };
    let (from, to) = if cover.crosses { (from, to) } else { (far, far) };
    let wraps = if cover.crosses { wraps } else { cover.is_most };
    // What is left lies in one stretch up to `from`, and unless the cover wraps, in one from `to` on.
    let stretches = [
        Arc(if wraps { to } else { -far }, from),
        Arc(if wraps { far } else { to.max(from) }, far),
    ];

    let (mut kept, mut split) = (0_u32, None);
    for index in 0..arcs.len().min(ARCS_HELD) as u32 {
        let Arc(start, end) = arcs[index as usize];
        let clip = |Arc(low, high): Arc<R>| Arc(start.max(low), end.min(high));
        let (before, after) = (clip(stretches[0]), clip(stretches[1]));
        arcs[kept.min(index) as usize] = if before.has_length() { before } else { after };
        kept += u32::from(before.has_length() | after.has_length());
        if before.has_length() & after.has_length() {
            split = Some(after);
        }
    }
    arcs.truncate(kept as usize);
    split.map_or(Ok(()), |arc| arcs.push(arc))
}

/// Calls `visit` with each arc of circle `own` that no other of `caps` covers.
#[inline(always)]
pub fn for_each_exposed_arc<R: Real>(caps: &[Cap<R>], own: usize, mut visit: impl FnMut(Arc<R>)) {
    let (circle, two) = (Circle::of(caps[own]), R::from_f64(2.0));
    let (mut start, mut width, mut arcs) = (-two, two + two, InlineVec::new());
    while start < two {
        let end = two.min(start + width);
        arcs.clear();
        let (mut fits, mut k) = (arcs.push(Arc(start, end)).is_ok(), 0);
        while k < caps.len() && fits && !arcs.is_empty() {
            // A cap that is not earlier covers nothing of an identical one, and so of itself.
            fits = remove(&mut arcs, circle.covered_by(&caps[k], k < own)).is_ok();
            k += 1;
        }
        if fits {
            arcs.iter().for_each(|&arc| visit(arc));
            (start, width) = (end, width * two);
        } else {
            width /= two;
        }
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
    pub fn term(&self, circle: &Circle<R>, arc: Arc<R>) -> R {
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
        let (from, to) = arc.ends();
        primitive(to) - primitive(from)
    }
}
