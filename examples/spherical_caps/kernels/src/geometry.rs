//! Spheres, the caps that they cut from each other, and where one cap covers another's circle.

use bytemuck::cast;
use warpvec_gpu::prelude::*;

use crate::vector::{Vector, multiply_add};

/// A sphere, whose radius includes the probe. One of radius 0 has no surface and cuts no cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C, align(16))]
pub struct Sphere {
    /// Always `f64`, so that differences are accurate far from the origin.
    pub centre: Vector<f64>,
    /// Not negative.
    pub radius: f64,
}

impl Sphere {
    /// Whether `other` covers any of this sphere's surface. A copy of it does not.
    #[inline(always)]
    pub fn is_cut_by(&self, other: &Sphere) -> bool {
        let offset = other.centre - self.centre;
        let (sum, excess) = (self.radius + other.radius, self.radius - other.radius);
        offset.dot(offset) < sum * sum && (excess < 0.0 || offset.dot(offset) > excess * excess)
    }

    /// Whether a sphere that [cuts](Self::is_cut_by) this one covers all of it.
    #[inline(always)]
    pub fn is_engulfed_by(&self, other: &Sphere) -> bool {
        let (offset, excess) = (other.centre - self.centre, other.radius - self.radius);
        offset.dot(offset) <= excess * excess
    }

    /// How far from the centre, toward a sphere that [cuts](Self::is_cut_by) this one, lies the plane
    /// in which they meet.
    #[inline(always)]
    pub fn distance_to_plane(&self, other: &Sphere) -> f64 {
        let (offset, excess) = (other.centre - self.centre, other.radius - self.radius);
        let square = offset.dot(offset);
        (square - excess * (other.radius + self.radius)) * square.rsqrt() / 2.0
    }

    /// What a sphere that [cuts](Self::is_cut_by) this one covers of it, unless that rounds to
    /// nothing.
    #[inline(always)]
    pub fn cap_from<R: Real>(&self, other: &Sphere) -> Option<Cap<R>> {
        if self.is_engulfed_by(other) {
            return Some(Cap::new(-1.0, Vector([0.0, 0.0, 1.0])));
        }
        let offset = other.centre - self.centre;
        let (square, excess) = (offset.dot(offset), other.radius - self.radius);
        let inverse = 1.0 / square.sqrt();
        let height =
            (square - excess * (other.radius + self.radius)) * inverse / (2.0 * self.radius);
        // One that is not engulfed keeps a circle, so that it is like any other cap.
        let cap = Cap::new(height.max(R::EPSILON.to_f64() - 1.0), offset * inverse);
        (cap.height() < R::ONE).then_some(cap)
    }
}

/// The points `u` of the unit sphere with `axis · u > height`. Larger caps sort first.
#[derive(Clone, Copy, Debug, PartialEq, Plain, AnyBits)]
#[repr(C, align(16))]
pub struct Cap<R> {
    /// The height less 1. A small cap's area is in these digits, which the height itself would lose.
    pub dip: R,
    /// A unit vector toward the neighbour.
    pub axis: Vector<R>,
}

/// By the bits of the numbers, which is several times cheaper than by their values. A dip is
/// negative, so its bits grow with the cap.
impl<R: Real> SortKey for Cap<R> {
    const GREATEST: Self = Self { dip: R::ZERO, axis: Vector([R::ZERO; 3]) };

    #[inline(always)]
    fn precedes(&self, other: &Self) -> bool {
        let words = |cap: &Self| {
            let (dip, [x, y, z]) = (cap.dip, cap.axis.0);
            match size_of::<R>() {
                4 => (cast::<_, u64>([x, dip]), cast::<_, u64>([y, z]), 0, 0),
                _ => (cast::<_, u64>(dip), cast(x), cast::<_, u64>(y), cast::<_, u64>(z)),
            }
        };
        words(other).precedes(&words(self))
    }
}

impl<R: Real> Cap<R> {
    /// A cap that covers nothing.
    pub const EMPTY: Self = Self { dip: R::ONE, axis: Vector([R::ZERO; 3]) };

    /// The cap beyond `height`, which is from -1 to below 1, along a unit vector.
    #[inline(always)]
    pub fn new(height: f64, axis: Vector<f64>) -> Self {
        Self { dip: R::from_f64(height - 1.0), axis: axis.cast() }
    }

    /// How far along the axis its plane lies.
    #[inline(always)]
    pub fn height(&self) -> R {
        self.dip + R::ONE
    }

    /// Whether it covers a point of the unit sphere.
    #[inline(always)]
    pub fn covers(&self, point: Vector<R>) -> bool {
        self.axis.dot(point) > self.height()
    }

    #[inline(always)]
    fn radius_squared(&self) -> R {
        (R::ONE - self.height()) * (R::ONE + self.height())
    }

    /// Whether it lies inside `other` by more than rounding could explain.
    #[inline(always)]
    pub fn is_inside(&self, other: &Self) -> bool {
        // The cosine of the angle between the axes must exceed that between the two apertures.
        let lead = self.axis.dot(other.axis)
            - multiply_add(self.height(), other.height(), R::EPSILON * R::from_f64(16.0));
        let other_squared = multiply_add(-other.height(), other.height(), R::ONE);
        (other.dip < self.dip) & (lead * lead.abs() > self.radius_squared() * other_squared)
    }

    /// Whether the two circles cross, as [`Circle::covered_by`] has it.
    #[inline(always)]
    pub fn crosses(&self, other: &Self, is_earlier: bool) -> bool {
        Circle::of(*self).covered_by(other, is_earlier).crosses
    }

    /// Whether the axes are near enough to parallel that snapping is worth a look.
    #[inline(always)]
    pub fn is_aligned_with(&self, other: &Self) -> bool {
        self.axis.dot(other.axis).abs() > R::ONE - R::EPSILON * R::from_f64(16.0)
    }

    /// The same cap on exactly the axis of `other`, or its opposite, if they differ only by rounding.
    /// Circles that should coincide then do, and cannot cross at an angle that is all noise.
    #[inline(always)]
    pub fn snapped_to(&self, other: &Self) -> Option<Self> {
        let axis = other.axis * R::ONE.copysign(self.axis.dot(other.axis));
        let (gap, tolerance) = (axis - self.axis, R::EPSILON * R::from_f64(8.0));
        (gap.dot(gap) <= tolerance * tolerance).then_some(Self { axis, ..*self })
    }
}

/// A direction in the plane of a circle, of any length: multiples of its `e1` and `e2`.
#[derive(Clone, Copy, Debug)]
pub struct Direction<R>(pub R, pub R);

impl<R: Real> Direction<R> {
    /// The angle from `e1`, from 0 to below 2π.
    #[inline(always)]
    pub fn theta(self) -> R {
        let angle = self.1.atan2(self.0);
        let theta = (angle + if angle < R::ZERO { R::TAU } else { R::ZERO }).abs();
        if theta < R::TAU { theta } else { R::ZERO }
    }

    /// The same direction, of length 1.
    #[inline(always)]
    pub fn unit(self) -> Self {
        let inverse = R::ONE / (self.0 * self.0 + self.1 * self.1).sqrt();
        Self(self.0 * inverse, self.1 * inverse)
    }
}

/// How much of a circle a cap covers.
///
/// It is not an enum, so that lanes with different verdicts need not part.
#[derive(Clone, Copy, Debug)]
pub struct Cover<R> {
    /// Whether the two circles cross. If not, `from` and `to` mean nothing.
    pub crosses: bool,
    /// Where the circle, going anticlockwise, enters the cap.
    pub from: Direction<R>,
    /// Where it leaves.
    pub to: Direction<R>,
    /// Whether the cap covers more than half of the circle, and so all of it if they do not cross.
    pub is_most: bool,
}

/// The rim of a cap, with the frame in which its angles are measured: `e1 × e2 = axis`.
#[derive(Clone, Copy, Debug)]
pub struct Circle<R> {
    /// The cap.
    pub cap: Cap<R>,
    /// Where theta is 0.
    pub e1: Vector<R>,
    /// Where theta is π/2.
    pub e2: Vector<R>,
}

impl<R: Real> Circle<R> {
    /// The frame is that of Duff et al., "Building an Orthonormal Basis, Revisited" (2017).
    #[inline(always)]
    pub fn of(cap: Cap<R>) -> Self {
        let Vector([x, y, z]) = cap.axis;
        let sign = R::ONE.copysign(z);
        let k = -R::ONE / (sign + z);
        let e1 = Vector([R::ONE + sign * x * x * k, sign * x * y * k, -sign * x]);
        Self { cap, e1, e2: Vector([x * y * k, sign + y * y * k, -y]) }
    }

    /// The circle's radius.
    #[inline(always)]
    pub fn radius(&self) -> R {
        self.cap.radius_squared().sqrt()
    }

    /// The point of the unit sphere that lies on the circle in `direction`.
    #[inline(always)]
    pub fn point(&self, direction: Direction<R>) -> Vector<R> {
        let Direction(x, y) = direction;
        let scale = multiply_add(x, x, y * y).rsqrt() * self.radius();
        (self.cap.axis * self.cap.height()).plus(self.e1, x * scale).plus(self.e2, y * scale)
    }

    /// What `other` covers of the circle. Of two identical caps, the one that `is_earlier` covers
    /// the other's.
    ///
    /// It intersects with the difference of the two planes, which stays accurate when the axes are
    /// nearly parallel.
    #[inline(always)]
    pub fn covered_by(&self, other: &Cap<R>, is_earlier: bool) -> Cover<R> {
        let own = &self.cap;
        let sign = R::ONE.copysign(own.axis.dot(other.axis));
        let less_own = |theirs: R, ours: R| multiply_add(-sign, ours, theirs);
        let (Vector([x, y, z]), Vector([own_x, own_y, own_z])) = (other.axis, own.axis);
        let normal = Vector([less_own(x, own_x), less_own(y, own_y), less_own(z, own_z)]);
        let offset = less_own(other.height(), own.height());
        // The distance of the chord from a circle's centre, and half its length. Both are scaled by
        // the sine of the angle between the axes, which saves dividing by it.
        let distance = |height: R, along: R| multiply_add(-height, along, offset);
        // Both circles must agree on whether they cross, so both ask the smaller, in the same bits.
        let (own_size, other_size) = (own.height().abs(), other.height().abs());
        let asks_other = (other_size > own_size) | ((other_size == own_size) & is_earlier);
        let (own_along, other_along) = (normal.dot(own.axis), normal.dot(other.axis));
        let (height, along) =
            if asks_other { (other.height(), other_along) } else { (own.height(), own_along) };
        let (to_chord, sine_squared) =
            (distance(height, along), multiply_add(-along, along, normal.dot(normal)));
        let half_squared =
            multiply_add(-to_chord, to_chord, (R::ONE - height) * (R::ONE + height) * sine_squared);

        let crosses = half_squared > R::ZERO;
        // Numbers that mean nothing are kept ordinary, since the GPU takes longer over zeros.
        let h = if crosses { half_squared } else { R::ONE }.sqrt();
        let (w, a, b) =
            (distance(own.height(), own_along), normal.dot(self.e1), normal.dot(self.e2));
        Cover {
            crosses,
            from: Direction(multiply_add(a, w, b * h), multiply_add(b, w, -(a * h))),
            to: Direction(multiply_add(a, w, -(b * h)), multiply_add(b, w, a * h)),
            is_most: (w < R::ZERO) | ((w == R::ZERO) & (is_earlier | (sign < R::ZERO))),
        }
    }
}
