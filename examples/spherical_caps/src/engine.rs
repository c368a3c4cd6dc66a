//! The pipeline in either precision, behind one interface.

use std::ops::{ControlFlow, Range};

use caps_kernels::geometry;
use caps_kernels::listing::{join_lists, list_circles};
use caps_kernels::vector::Vector;
use caps_kernels::vertices::count_exposed;
use warpvec::{Code, Device, DeviceVec, KernelSet, Kernels, include_kernels};
use warpvec_gpu::{Compiled, Real};

use crate::pipeline::{self, Areas, Float, Grid, Limits, Lists, Vertices, refill};
use crate::{Error, Sphere, Vertex};

/// The kernels, for a GPU.
pub const CODE: Code = include_kernels!(caps_kernels);

pub type Visit<'a> = dyn FnMut(&mut dyn Batch) -> Result<ControlFlow<()>, Error> + 'a;

pub trait Engine: Send {
    fn set(&mut self, spheres: &[Sphere]) -> Result<(), Error>;

    fn spheres(&self) -> &[geometry::Sphere];

    /// Compiles the kernels of the areas, and builds the grid. It is done anyway when it is needed.
    fn prepare_areas(&mut self) -> Result<(), Error>;

    /// `progress` is told the size of each batch.
    fn areas(&mut self, progress: &mut dyn FnMut(usize)) -> Result<&[f64], Error>;

    /// Builds the vertices of `spheres`, and shows `visit` each batch until it says to stop.
    fn for_each_batch(&mut self, spheres: Range<usize>, visit: &mut Visit) -> Result<(), Error>;
}

/// The vertices of some spheres, on the device.
pub trait Batch {
    fn read(&mut self) -> Result<&dyn Listing, Error>;

    #[cfg(feature = "command")]
    fn counts(&self) -> Result<Counts, Error>;
}

/// The host's copy of a batch.
pub trait Listing: Sync {
    fn spheres(&self) -> Range<usize>;

    /// Replaces `vertices` with those of a sphere, in order.
    fn vertices(&self, sphere: usize, vertices: &mut Vec<Vertex>);

    /// The spheres that cut a cap from one.
    #[cfg(feature = "command")]
    fn neighbours(&self, sphere: usize) -> Vec<usize>;
}

#[cfg(feature = "command")]
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub spheres: usize,
    pub caps: usize,
    pub vertices: usize,
    pub exposed: usize,
}

pub struct EngineOf<R: Float> {
    kernels: Kernels,
    limits: Limits,
    spheres: Vec<geometry::Sphere>,
    on_device: DeviceVec<geometry::Sphere>,
    grid: Grid,
    has_grid: bool,
    areas: Areas<R>,
    areas_read: Vec<f64>,
    vertices: Vertices<R>,
    lists: Lists<R>,
    /// Those of the areas and of the vertices, until they are compiled.
    sets: [Option<KernelSet>; 2],
}

/// Implements the engine for each precision, which spares a bound for each generic kernel.
macro_rules! engines {
    ($($real:ty),*) => {$(
        impl EngineOf<$real> {
            pub fn new(device: &Device) -> Result<Self, Error> {
                Ok(Self {
                    kernels: Kernels::load_in(CODE, device)?.strict(),
                    limits: Limits::for_device(device),
                    spheres: Vec::new(),
                    on_device: DeviceVec::with_capacity_in(0, device)?,
                    grid: Grid::for_spheres(0, device)?,
                    has_grid: false,
                    areas: Areas::for_spheres(0, device)?,
                    areas_read: Vec::new(),
                    vertices: Vertices::new(device)?,
                    lists: Lists::new(device)?,
                    sets: [Areas::<$real>::kernels(), Vertices::<$real>::kernels()].map(Some),
                })
            }
        }

        impl Engine for EngineOf<$real> {
            fn set(&mut self, spheres: &[Sphere]) -> Result<(), Error> {
                self.upload(spheres).inspect_err(|_| self.spheres.clear())
            }

            fn spheres(&self) -> &[geometry::Sphere] {
                &self.spheres
            }

            fn prepare_areas(&mut self) -> Result<(), Error> {
                self.prepare(AREAS)
            }

            fn areas(&mut self, progress: &mut dyn FnMut(usize)) -> Result<&[f64], Error> {
                refill(&mut self.areas_read, self.spheres.len(), 0.0)?;
                if !self.spheres.is_empty() {
                    self.prepare_areas()?;
                    self.areas.resize(self.spheres.len())?;
                    self.areas.measure(&self.kernels, &self.grid, self.limits, progress)?;
                    self.areas.areas.read_into(0, &mut self.areas_read)?;
                }
                Ok(&self.areas_read)
            }

            fn for_each_batch(&mut self, spheres: Range<usize>, visit: &mut Visit) -> Result<(), Error> {
                if spheres.is_empty() {
                    return Ok(());
                }
                self.prepare(VERTICES)?;
                let Self { kernels, limits, spheres: all, grid, vertices, lists, .. } = self;
                vertices.for_each_batch(kernels, grid, spheres, *limits, |batch| visit(&mut BatchOf { batch, lists, all }))
            }
        }
    )*};
}

engines!(f32, f64);

const AREAS: usize = 0;
const VERTICES: usize = 1;

impl<R: Float> EngineOf<R> {
    fn upload(&mut self, spheres: &[Sphere]) -> Result<(), Error> {
        self.has_grid = false;
        self.spheres.clear();
        self.spheres.try_reserve_exact(spheres.len())?;
        self.spheres.extend(
            spheres.iter().map(|&Sphere { centre, radius }| geometry::Sphere {
                centre: Vector(centre),
                radius,
            }),
        );
        self.on_device.clear()?;
        Ok(self.on_device.extend_from_slice(&self.spheres)?)
    }

    fn prepare(&mut self, set: usize) -> Result<(), Error> {
        self.sets[set].take().map_or(Ok(()), |set| self.kernels.compile(&set))?;
        if self.grid.spheres() != self.spheres.len() {
            self.grid = Grid::for_spheres(self.spheres.len(), &self.kernels.device())?;
        }
        if !self.has_grid {
            self.grid.fill(&self.kernels, &self.on_device)?;
            self.has_grid = true;
        }
        Ok(())
    }
}

struct BatchOf<'a, R: Real> {
    batch: pipeline::Batch<'a, R>,
    lists: &'a mut Lists<R>,
    all: &'a [geometry::Sphere],
}

impl<R: Real> Batch for BatchOf<'_, R>
where
    count_exposed<R>: Compiled,
    join_lists<R>: Compiled,
    list_circles<R>: Compiled,
{
    fn read(&mut self) -> Result<&dyn Listing, Error> {
        self.lists.read(&self.batch)?;
        Ok(self)
    }

    #[cfg(feature = "command")]
    fn counts(&self) -> Result<Counts, Error> {
        let pipeline::Batch { spheres, vertices, .. } = &self.batch;
        Ok(Counts {
            spheres: spheres.len(),
            caps: vertices.neighbours.lens()?.iter().sum(),
            vertices: 2 * vertices.pool.len()?,
            exposed: self.batch.exposed()?,
        })
    }
}

impl<R: Real> Listing for BatchOf<'_, R> {
    fn spheres(&self) -> Range<usize> {
        self.lists.spheres.clone()
    }

    fn vertices(&self, sphere: usize, vertices: &mut Vec<Vertex>) {
        let own = self.all[sphere];
        vertices.clear();
        vertices.extend(self.lists.entries(sphere).map(|entry| Vertex {
            cap: entry.cap as usize,
            theta: entry.theta.to_f64(),
            other: entry.other as usize,
            point: (own.centre + entry.vertex.point.cast() * own.radius).0,
            is_exposed: entry.vertex.exposed == 1,
        }));
    }

    #[cfg(feature = "command")]
    fn neighbours(&self, sphere: usize) -> Vec<usize> {
        self.lists.circles(sphere).map(|(neighbour, _)| neighbour as usize).collect()
    }
}
