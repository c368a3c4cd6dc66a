//! A vector in space. glam's are not generic over their precision, and these kernels are.

use core::ops::{Add, Mul, Sub};

use warpvec_gpu::prelude::*;

/// `a * b + c`. On the GPU that is one instruction; a CPU build would call a function to fuse it.
#[inline(always)]
pub fn multiply_add<R: Real>(a: R, b: R, c: R) -> R {
    if cfg!(target_arch = "nvptx64") { a.mul_add(b, c) } else { a * b + c }
}

/// Three coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain, AnyBits, SortKey)]
#[repr(C)]
pub struct Vector<R>(pub [R; 3]);

impl<R: Real> Vector<R> {
    /// The dot product.
    #[inline(always)]
    pub fn dot(self, Self([x, y, z]): Self) -> R {
        multiply_add(self.0[2], z, multiply_add(self.0[1], y, self.0[0] * x))
    }

    /// `self + other * factor`.
    #[inline(always)]
    pub fn plus(self, other: Self, factor: R) -> Self {
        let along = |axis: usize| multiply_add(other.0[axis], factor, self.0[axis]);
        Self([along(0), along(1), along(2)])
    }

    /// The nearest vector in another precision.
    #[inline(always)]
    pub fn cast<To: Real>(self) -> Vector<To> {
        let cast = |axis: usize| To::from_f64(self.0[axis].to_f64());
        Vector([cast(0), cast(1), cast(2)])
    }
}

impl<R: Real> Add for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl<R: Real> Sub for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl<R: Real> Mul<R> for Vector<R> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: R) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}
