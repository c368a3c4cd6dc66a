//! Reading a batch's lists on the host.

use std::ops::Range;

use caps_kernels::vertices::{Crossing, Vertex, VertexPair};
use warpvec::{DevicePacked, Result, SortKey};
use warpvec_gpu::Real;

use super::Batch;

/// A vertex, as one of its two circles lists it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<R> {
    pub sphere: usize,
    /// The neighbour whose circle this is.
    pub cap: u32,
    pub theta: R,
    /// The neighbour whose circle it crosses.
    pub other: u32,
    pub vertex: Vertex<R>,
}

/// The host's copy of a batch.
pub struct Lists<R> {
    pub spheres: Range<usize>,
    /// For each sphere, those that cut it.
    pub neighbours: Vec<Vec<u32>>,
    pool: Vec<VertexPair<R>>,
    /// The lists, end to end. Each sphere has `lists_each`, of which the last are empty.
    crossings: Vec<Crossing<R>>,
    offsets: Vec<usize>,
    lists_each: usize,
}

impl<R: Real> Lists<R> {
    pub fn of(Batch { spheres, vertices, kernels }: &Batch<R>) -> Result<Self> {
        let lists = DevicePacked::from_rows(kernels, &vertices.lists)?;
        Ok(Self {
            spheres: spheres.clone(),
            neighbours: vertices.neighbours.to_vecs()?,
            pool: vertices.pool.to_vec()?,
            crossings: lists.items()?,
            offsets: lists.offsets()?,
            lists_each: vertices.neighbours.capacity(),
        })
    }

    /// The entries of the sphere at an input position, by cap, theta and other.
    pub fn entries(&self, sphere: usize) -> Vec<Entry<R>> {
        let i = sphere - self.spheres.start;
        let mut entries = Vec::new();
        for (&cap, ends) in
            self.neighbours[i].iter().zip(self.offsets[i * self.lists_each..].windows(2))
        {
            entries.extend(self.crossings[ends[0]..ends[1]].iter().map(
                |&Crossing { theta, vertex }| {
                    let vertex = self.pool[vertex as usize / 2].0[vertex as usize % 2];
                    let [a, b] = vertex.neighbours;
                    Entry { sphere, cap, theta, other: if a == cap { b } else { a }, vertex }
                },
            ));
        }
        // The device breaks ties by place in the pool, which differs from run to run.
        for ties in entries.chunk_by_mut(|a, b| (a.cap, a.theta) == (b.cap, b.theta)) {
            ties.sort_by(|a, b| (a.other, a.vertex.point).key_cmp(&(b.other, b.vertex.point)));
        }
        entries
    }
}
