//! The library's interface.

use std::fmt;
use std::ops::{Bound, ControlFlow, RangeBounds};

use warpvec::Device;

use crate::engine::{Engine, EngineOf};

/// Keeps squared distances finite in `f32`.
pub(crate) const MAX_MAGNITUDE: f64 = 1e15;

/// A sphere. For a solvent-accessible surface, its radius includes the probe's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sphere {
    /// Its x, y and z.
    pub centre: [f64; 3],
    /// One of radius 0 has no surface, and covers none.
    pub radius: f64,
}

/// A point where two circles of a sphere cross, as one of them lists it. Each circle is the rim of the cap that a
/// neighbour covers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Vertex {
    /// The neighbour whose circle this is.
    pub cap: usize,
    /// The angle on that circle, anticlockwise about the direction to the neighbour, from 0 to below 2π.
    pub theta: f64,
    /// The neighbour whose circle crosses it.
    pub other: usize,
    /// Where it is.
    pub point: [f64; 3],
    /// Whether no third cap covers it.
    pub is_exposed: bool,
}

/// The precision of all that follows the subtraction of centres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// An area is right to 2e-5 of its sphere's whole surface.
    F32,
    /// It is right to 1e-9.
    #[default]
    F64,
}

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A sphere is not one.
    #[error(
        "sphere {index} is {sphere:?}; its numbers must be finite and within ±1e15, and its radius not negative"
    )]
    #[non_exhaustive]
    BadSphere {
        /// Its place in the input.
        index: usize,
        /// Its numbers.
        sphere: Sphere,
    },
    /// A sphere was asked for that is not there, or there are more than 32 bits can number.
    #[error("sphere {index} is out of range: there can be only {limit}")]
    #[non_exhaustive]
    OutOfRange {
        /// Its place.
        index: usize,
        /// The first place that is out of range.
        limit: usize,
    },
    /// The host has not enough memory.
    #[error("there is not enough memory for so many spheres")]
    OutOfMemory(#[from] std::collections::TryReserveError),
    /// The device has failed, or has not enough memory.
    #[error(transparent)]
    Device(#[from] warpvec::Error),
}

/// Measures one set of spheres after another.
///
/// It keeps its memory, on the device and on the host. So a frame that has as many spheres as the last, and is no more
/// crowded than an earlier one, makes no new buffer.
pub struct Caps {
    pub(crate) engine: Box<dyn Engine>,
    vertices: Vec<Vertex>,
}

impl Caps {
    /// One that works in `f64`, and has no spheres as yet.
    ///
    /// # Errors
    ///
    /// If the device cannot load the kernels.
    pub fn new(device: &Device) -> Result<Self, Error> {
        Self::with_precision(device, Precision::default())
    }

    /// As [`new`](Self::new), in any precision.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn with_precision(device: &Device, precision: Precision) -> Result<Self, Error> {
        let engine: Box<dyn Engine> = match precision {
            Precision::F32 => Box::new(EngineOf::<f32>::new(device)?),
            Precision::F64 => Box::new(EngineOf::<f64>::new(device)?),
        };
        Ok(Self { engine, vertices: Vec::new() })
    }

    /// Takes these spheres in place of the last. They are numbered from 0.
    ///
    /// # Errors
    ///
    /// If one is not a sphere, and the last then stay. If memory is short, and there then are none.
    pub fn set(&mut self, spheres: &[Sphere]) -> Result<(), Error> {
        // A probe may have been added to the largest radius.
        let is_sound = |&Sphere { centre, radius }: &Sphere| {
            centre.iter().all(|x| x.abs() <= MAX_MAGNITUDE)
                && (0.0..=2.0 * MAX_MAGNITUDE).contains(&radius)
        };
        if let Some(index) = spheres.iter().position(|sphere| !is_sound(sphere)) {
            return Err(Error::BadSphere { index, sphere: spheres[index] });
        }
        let limit = u32::MAX as usize / 2;
        if spheres.len() > limit {
            return Err(Error::OutOfRange { index: limit, limit });
        }
        self.engine.set(spheres)
    }

    /// The area of each sphere that no other covers.
    ///
    /// # Errors
    ///
    /// If memory is short, or the device fails.
    pub fn areas(&mut self) -> Result<&[f64], Error> {
        self.engine.areas(&mut drop)
    }

    /// Calls `visit` with each of `spheres` in turn and its vertices, in order of `cap`, `theta` and `other`. Each
    /// vertex is there twice, once for each of its circles.
    ///
    /// # Errors
    ///
    /// If the range passes the last sphere, memory is short, or the device fails.
    pub fn vertices(
        &mut self,
        spheres: impl RangeBounds<usize>,
        mut visit: impl FnMut(usize, &[Vertex]),
    ) -> Result<(), Error> {
        let limit = self.engine.spheres().len();
        let start = match spheres.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match spheres.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => limit,
        };
        if end > limit {
            return Err(Error::OutOfRange { index: end - 1, limit });
        }
        self.engine.for_each_batch(start..end, &mut |batch| {
            let listing = batch.read()?;
            for sphere in listing.spheres() {
                listing.vertices(sphere, &mut self.vertices);
                visit(sphere, &self.vertices);
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}

impl fmt::Debug for Caps {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Caps({} spheres)", self.engine.spheres().len())
    }
}
