//! The checks that every sphere passes, whatever the format.

use super::error::Problem;
use crate::Sphere;
use crate::caps::MAX_MAGNITUDE;

/// 3.2 GB of spheres: an endless input is refused before it fills the memory.
pub const MAX_SPHERES: usize = 100_000_000;

/// What messages call the four numbers of a sphere.
pub const QUANTITIES: [&str; 4] = ["x", "y", "z", "the radius"];

/// The sphere with these values of x, y, z and the radius.
pub fn checked(values: [f64; 4]) -> Result<Sphere, Problem> {
    for (quantity, value) in QUANTITIES.into_iter().zip(values) {
        if !value.is_finite() {
            return Err(Problem::NotFinite { quantity, value });
        }
        if value.abs() > MAX_MAGNITUDE {
            return Err(Problem::TooLarge { quantity, value, limit: MAX_MAGNITUDE });
        }
    }
    let [centre @ .., radius] = values;
    if radius < 0.0 {
        return Err(Problem::NegativeRadius(radius));
    }
    Ok(Sphere { centre, radius })
}

/// A list of checked spheres, no longer than `LIMIT`.
#[derive(Default)]
pub struct Spheres<const LIMIT: usize = MAX_SPHERES>(Vec<Sphere>);

impl<const LIMIT: usize> Spheres<LIMIT> {
    pub fn push(&mut self, values: [f64; 4]) -> Result<(), Problem> {
        if self.0.len() == LIMIT {
            return Err(Problem::TooManySpheres { limit: LIMIT });
        }
        self.0.try_reserve(1)?;
        self.0.push(checked(values)?);
        Ok(())
    }

    pub fn append(&mut self, other: Self) -> Result<(), Problem> {
        if self.0.is_empty() {
            *self = other;
        } else {
            self.0.try_reserve(other.0.len())?;
            self.0.extend(other.0);
        }
        Ok(())
    }

    pub fn into_vec(self) -> Vec<Sphere> {
        self.0
    }
}
