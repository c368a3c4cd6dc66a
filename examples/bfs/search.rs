//! The search, as the benchmark times it, and its graphs.

use example_kernels::bfs::{Neighbours, by_edge, by_vertex, grid, rmat, start};
use warpvec::{Containers, DevicePacked, DeviceVec, Kernels, Recording, Result, over};

#[derive(Containers)]
pub struct Search {
    pub distances: DeviceVec<u32>,
    frontier: DeviceVec<u32>,
    next: DeviceVec<u32>,
}

/// One level of any search of `graph`.
pub fn record_level<'a>(
    kernels: &Kernels,
    graph: &'a DevicePacked<u32>,
    has_few_edges: bool,
) -> Recording<'a, Search> {
    kernels.record(move |kernels, Search { distances, frontier, next }| {
        next.clear()?;
        let (shape, args) = (over(&*frontier), (graph, &*frontier, distances, &mut *next));
        if has_few_edges {
            kernels.launch(by_vertex, shape, args)
        } else {
            kernels.launch(by_edge, shape, args)
        }?;
        std::mem::swap(frontier, next);
        Ok(())
    })
}

impl Search {
    pub fn new(vertices: usize) -> Result<Self> {
        let (frontier, next) = (DeviceVec::with_capacity(1024)?, DeviceVec::with_capacity(1024)?);
        Ok(Self { distances: DeviceVec::filled(vertices, 0)?, frontier, next })
    }

    /// Finds the distances from `root`, and returns the number of levels. The frontiers grow as need be.
    pub fn run(&mut self, kernels: &Kernels, level: &Recording<Self>, root: u32) -> Result<usize> {
        kernels.growing(self, |kernels, search| {
            let Self { distances, frontier, .. } = search;
            kernels.launch(start, over(&*distances), (root, distances, frontier))?;
            level.repeat_until_empty(search, |search| &search.frontier)
        })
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
