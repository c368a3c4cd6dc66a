//! The search, as the benchmark times it, and its graphs.

use example_kernels::bfs::{Neighbours, expand, grid, rmat, start};
use warpvec::{Containers, DevicePacked, DeviceVec, Kernels, Recording, Result, over};

#[derive(Containers)]
pub struct Search {
    pub distances: DeviceVec<u32>,
    frontier: DeviceVec<u32>,
    next: DeviceVec<u32>,
}

/// One level of any search of `graph`.
pub fn record_level<'a>(kernels: &Kernels, graph: &'a DevicePacked<u32>) -> Recording<'a, Search> {
    kernels.record(move |kernels, Search { distances, frontier, next }| {
        next.clear()?;
        kernels.launch(expand, over(&*frontier), (graph, &*frontier, distances, &mut *next))?;
        std::mem::swap(frontier, next);
        Ok(())
    })
}

impl Search {
    pub fn new(vertices: usize) -> Result<Self> {
        let (frontier, next) =
            (DeviceVec::with_capacity(vertices)?, DeviceVec::with_capacity(vertices)?);
        Ok(Self { distances: DeviceVec::filled(vertices, 0)?, frontier, next })
    }

    /// Finds the distances from `root`, and returns the number of levels.
    pub fn run(
        &mut self,
        kernels: &Kernels,
        level: &mut Recording<Self>,
        root: u32,
    ) -> Result<usize> {
        kernels.launch(
            start,
            over(&self.distances),
            (root, &mut self.distances, &mut self.frontier),
        )?;
        level.repeat_until_empty(self, |search| &search.frontier)
    }
}

/// The neighbours of each of 2^`bits` vertices.
pub fn graph(kernels: &Kernels, is_grid: bool, bits: u32) -> Result<DevicePacked<u32>> {
    let (mut arcs, mut graph) = (DeviceVec::with_capacity(0)?, DevicePacked::with_rows(1 << bits)?);
    if is_grid {
        kernels.launch_growing(grid, over(1 << bits), (bits, &mut arcs))?;
    } else {
        kernels.launch_growing(rmat, over(16 << bits), (bits, &mut arcs))?;
    }
    kernels.group_sorted(Neighbours, &arcs, &mut graph).map(|()| graph)
}
