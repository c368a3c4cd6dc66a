//! Reading a batch's lists on the host.

use std::ops::Range;

use caps_kernels::neighbours::Neighbour;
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
    neighbours: Vec<Vec<Neighbour>>,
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

    /// The circles of the sphere at an input position, by neighbour, each with its list.
    pub fn circles(&self, sphere: usize) -> Vec<(u32, &[Crossing<R>])> {
        let i = sphere - self.spheres.start;
        let lists = self.offsets[i * self.lists_each..].windows(2);
        let lists = lists.map(|ends| &self.crossings[ends[0]..ends[1]]);
        let mut circles = Vec::from_iter(self.neighbours[i].iter().map(|n| n.position).zip(lists));
        circles.sort_unstable_by_key(|&(neighbour, _)| neighbour);
        circles
    }

    /// The entries of that sphere, by cap, theta and other.
    pub fn entries(&self, sphere: usize) -> Vec<Entry<R>> {
        let mut entries = Vec::new();
        for (cap, list) in self.circles(sphere) {
            entries.extend(list.iter().map(|&Crossing { theta, vertex }| {
                let vertex = self.pool[vertex as usize / 2].0[vertex as usize % 2];
                let [a, b] = vertex.neighbours;
                Entry { sphere, cap, theta, other: if a == cap { b } else { a }, vertex }
            }));
        }
        // The device breaks ties by place in the pool, which differs from run to run.
        for ties in entries.chunk_by_mut(|a, b| (a.cap, a.theta) == (b.cap, b.theta)) {
            ties.sort_by(|a, b| (a.other, a.vertex.point).key_cmp(&(b.other, b.vertex.point)));
        }
        entries
    }
}
