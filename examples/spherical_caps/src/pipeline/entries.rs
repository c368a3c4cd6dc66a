//! Reading a batch's lists on the host.

use std::collections::TryReserveError;
use std::ops::Range;

use caps_kernels::listing::{NOBODY, join_lists, list_circles};
use caps_kernels::vector::Vector;
use caps_kernels::vertices::{Crossing, Vertex, VertexPair};
use warpvec::{Device, DeviceVec, SortKey, over};
use warpvec_gpu::{Compiled, Real};

use super::Batch;
use crate::Error;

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

/// The host's copy of a batch. Its memory is kept from one batch to the next.
pub struct Lists<R: Real> {
    pub spheres: Range<usize>,
    pool: Vec<VertexPair<R>>,
    /// The lists, end to end.
    crossings: Vec<Crossing<R>>,
    /// A neighbour, and where its list is. Each sphere has `slots_each`, in order, of which the last are nobody's.
    circles: Vec<(u32, Range<usize>)>,
    slots_each: usize,
    lens: Vec<(u32, u32)>,
    lens_on_device: DeviceVec<(u32, u32)>,
    crossings_on_device: DeviceVec<Crossing<R>>,
}

/// Gives a buffer that is about to be overwritten this length.
pub fn refill<T: Clone>(buffer: &mut Vec<T>, len: usize, blank: T) -> Result<(), TryReserveError> {
    buffer.try_reserve(len.saturating_sub(buffer.len()))?;
    buffer.resize(len, blank);
    Ok(())
}

fn entry_of<R: Real>(
    pool: &[VertexPair<R>],
    sphere: usize,
    cap: u32,
    crossing: Crossing<R>,
) -> Entry<R> {
    let vertex = pool[crossing.vertex as usize / 2].0[crossing.vertex as usize % 2];
    let [a, b] = vertex.neighbours;
    Entry { sphere, cap, theta: crossing.theta, other: if a == cap { b } else { a }, vertex }
}

impl<R: Real> Lists<R> {
    pub fn new(device: &Device) -> warpvec::Result<Self> {
        Ok(Self {
            spheres: 0..0,
            pool: Vec::new(),
            crossings: Vec::new(),
            circles: Vec::new(),
            slots_each: 0,
            lens: Vec::new(),
            lens_on_device: DeviceVec::with_capacity_in(0, device)?,
            crossings_on_device: DeviceVec::with_capacity_in(0, device)?,
        })
    }

    /// Becomes a copy of a batch.
    pub fn read(&mut self, Batch { spheres, vertices, kernels }: &Batch<R>) -> Result<(), Error>
    where
        list_circles<R>: Compiled,
        join_lists<R>: Compiled,
    {
        let (slots, slots_each) = (vertices.lists.rows(), vertices.neighbours.capacity());
        self.lens_on_device.resize(slots, (0, 0))?;
        kernels.launch(
            list_circles::<R>(),
            over(slots),
            (&vertices.neighbours, slots_each, &vertices.lists, &mut self.lens_on_device),
        )?;
        // Each pair of vertices is on two lists.
        let pairs = vertices.pool.len()?;
        self.crossings_on_device.clear()?;
        self.crossings_on_device.reserve(4 * pairs)?;
        kernels.launch(
            join_lists::<R>(),
            over(slots),
            (&vertices.lists, &mut self.crossings_on_device),
        )?;

        let blank = Vertex { point: Vector([R::ZERO; 3]), neighbours: [0; 2], exposed: 0 };
        refill(&mut self.pool, pairs, VertexPair([blank; 2]))?;
        refill(&mut self.crossings, 4 * pairs, Crossing { theta: R::ZERO, vertex: 0 })?;
        refill(&mut self.lens, slots, (0, 0))?;
        refill(&mut self.circles, slots, (0, 0..0))?;
        vertices.pool.read_into(0, &mut self.pool)?;
        self.crossings_on_device.read_into(0, &mut self.crossings)?;
        self.lens_on_device.read_into(0, &mut self.lens)?;
        (self.spheres, self.slots_each) = (spheres.clone(), slots_each);
        self.put_in_order();
        Ok(())
    }

    fn put_in_order(&mut self) {
        let mut end = 0;
        for (circle, &(cap, len)) in self.circles.iter_mut().zip(&self.lens) {
            *circle = (cap, end..end + len as usize);
            end = circle.1.end;
            // The device breaks ties by place in the pool, which differs from run to run.
            let key = |&crossing: &Crossing<R>| {
                let Entry { other, vertex, .. } = entry_of(&self.pool, 0, cap, crossing);
                (other, vertex.point)
            };
            let ties = self.crossings[circle.1.clone()].chunk_by_mut(|a, b| a.theta == b.theta);
            ties.for_each(|ties| ties.sort_unstable_by(|a, b| key(a).key_cmp(&key(b))));
        }
        for circles in self.circles.chunks_mut(self.slots_each.max(1)) {
            circles.sort_unstable_by_key(|&(neighbour, _)| neighbour);
        }
    }

    /// The circles of the sphere at an input position, by neighbour, each with its list.
    pub fn circles(&self, sphere: usize) -> impl Iterator<Item = (u32, &[Crossing<R>])> {
        let slots =
            &self.circles[(sphere - self.spheres.start) * self.slots_each..][..self.slots_each];
        let circles = slots.iter().take_while(|&&(neighbour, _)| neighbour != NOBODY);
        circles.map(|(neighbour, list)| (*neighbour, &self.crossings[list.clone()]))
    }

    /// The entries of that sphere, by cap, theta and other.
    pub fn entries(&self, sphere: usize) -> impl Iterator<Item = Entry<R>> {
        self.circles(sphere).flat_map(move |(cap, list)| {
            list.iter().map(move |&crossing| entry_of(&self.pool, sphere, cap, crossing))
        })
    }
}
