//! Boxes that push each other apart.

use glam::Vec3;
use warpvec_gpu::prelude::*;

/// The length of a step. Products with a power of two are exact, so the results are the same whether
/// or not a compiler fuses them with the sums that follow.
pub const TIME_STEP: f32 = 1.0 / 16.0;

/// A moving box, with its sides along the axes.
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Body {
    /// Where it is.
    pub centre: Vec3,
    /// From its centre to a corner.
    pub half_size: Vec3,
    /// How far it moves in a unit of time.
    pub velocity: Vec3,
}

impl Body {
    /// The shortest move that takes `other` out of this box, if they overlap.
    pub fn push_on(&self, other: &Self) -> Option<Vec3> {
        let offset = other.centre - self.centre;
        let depths = self.half_size + other.half_size - offset.abs();
        let least = depths.min_element();
        let axis = depths.cmpeq(Vec3::splat(least));
        (least > 0.0).then(|| Vec3::select(axis, depths.copysign(offset), Vec3::ZERO))
    }
}

/// Two bodies that overlap.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Contact {
    first: u32,
    second: u32,
    /// On the second. The first gets the opposite.
    push: Vec3,
}

/// An entry in a body's list. Contacts are numbered in a different order on each run, so the lists
/// go by the other body.
#[derive(Clone, Copy, Plain, SortKey)]
#[repr(C)]
pub struct Touch {
    other: u32,
    contact: u32,
}

/// Tests every pair of bodies.
#[kernel]
pub fn find_contacts(thread: Thread, bodies: Items<Body>, contacts: Stage<Contact>) {
    for (a, b) in thread.grid_stride_2d(bodies.len(), bodies.len()).filter(|(a, b)| a < b) {
        if let Some(push) = bodies[a].push_on(&bodies[b]) {
            contacts.push(Contact { first: a as u32, second: b as u32, push });
        }
    }
}

/// Enters each contact in the lists of both its bodies.
#[kernel]
pub fn list_contacts(thread: Thread, contacts: Items<Contact>, lists: SortedRows<Touch>) {
    for i in thread.grid_stride(contacts.len()) {
        let Contact { first, second, .. } = contacts[i];
        lists.insert_sorted(first as usize, Touch { other: second, contact: i as u32 });
        lists.insert_sorted(second as usize, Touch { other: first, contact: i as u32 });
    }
}

/// Moves each body. One thread adds up its pushes, in the order of its list.
#[kernel]
pub fn move_bodies(bodies: ItemsMut<Body>, lists: Rows<Touch>, contacts: Items<Contact>) {
    for (i, body) in bodies {
        for touch in &lists[i] {
            let contact = contacts[touch.contact as usize];
            body.velocity +=
                if touch.other == contact.first { contact.push } else { -contact.push };
        }
        body.centre += body.velocity * TIME_STEP;
    }
}
