//! The meshing, as the benchmark times it, and its field.

use example_kernels::isosurface::{Grid, classify, emit, first_uses, gyroid, index, place, weld};
use glam::Vec3;
use warpvec::{Containers, DeviceMap, DeviceVec, Kernels, Min, Result, over};

#[derive(Containers)]
pub struct Mesh {
    pub vertices: DeviceVec<Vec3>,
    pub triangles: DeviceVec<[u32; 3]>,
    cubes: DeviceVec<(u32, u32)>,
    edges: DeviceVec<[u32; 1]>,
    indices: DeviceMap<u32, Min<u32>>,
}

impl Mesh {
    /// It has room for nothing. The first extraction finds out how much it needs.
    pub fn new() -> Result<Self> {
        Ok(Self {
            vertices: DeviceVec::with_capacity(0)?,
            triangles: DeviceVec::with_capacity(0)?,
            cubes: DeviceVec::with_capacity(0)?,
            edges: DeviceVec::with_capacity(0)?,
            indices: DeviceMap::with_capacity(0)?,
        })
    }

    /// Becomes the surface on which `field` is zero, with its vertices numbered by first use.
    pub fn extract(&mut self, kernels: &Kernels, grid: Grid, field: &DeviceVec<f32>) -> Result<()> {
        kernels.growing(self, |kernels, Self { vertices, triangles, cubes, edges, indices }| {
            vertices.clear()?;
            triangles.clear()?;
            cubes.clear()?;
            edges.clear()?;
            indices.clear()?;
            kernels.launch(classify, over(field), (grid, field, &mut *cubes))?;
            kernels.launch(emit, over(&*cubes), (grid, &*cubes, &mut *triangles))?;
            kernels.launch(index::<3>(), over(&*triangles), (&*triangles, &mut *indices))?;
            kernels.launch(first_uses, over(&*triangles), (&*triangles, &*indices, &mut *edges))?;
            // An edge comes no later in this list than among the corners, so its new index wins.
            kernels.launch(index::<1>(), over(&*edges), (&*edges, &mut *indices))?;
            kernels.launch(place, over(&*edges), (grid, field, &*edges, vertices))?;
            kernels.launch(weld, over(&*triangles), (&*indices, triangles))
        })
    }
}

/// A gyroid of four periods along each side.
pub fn field(kernels: &Kernels, grid: Grid) -> Result<DeviceVec<f32>> {
    let side = 1_usize << grid.0;
    let angles = (0..side).map(|i| 8.0 * std::f64::consts::PI * (i as f64 + 0.37) / side as f64);
    let waves = Vec::from_iter(angles.map(|angle| (angle.sin() as f32, angle.cos() as f32)));
    let mut field = DeviceVec::filled(side.pow(3), 0.0)?;
    kernels.launch(gyroid, over(&field), (grid, &DeviceVec::from_slice(&waves)?, &mut field))?;
    Ok(field)
}
