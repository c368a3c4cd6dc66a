//! Objects that own memory which a kernel allocates.

use warpvec_gpu::prelude::*;

/// A particle, with a handle where host code would have a `Vec`.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Particle {
    /// Its number, from 1.
    pub id: u64,
    /// Its run in the arena.
    pub values: Handle<u32>,
}

/// The steps of the Collatz sequence from `n` to 1: a length that is known only by working it out.
pub fn steps_to_one(mut n: u64) -> usize {
    let mut steps = 0;
    while n > 1 {
        n = if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

/// Constructs `count` particles, each with a run of 0, 2, 4 and so on.
#[kernel]
pub fn construct(thread: Thread, count: usize, pool: Allocator<u32>, particles: Stage<Particle>) {
    for i in thread.grid_stride(count) {
        let id = i as u64 + 1;
        // The host learns of a full arena anyway.
        if let Ok(values) = pool.alloc_with(steps_to_one(id), |k| 2 * k as u32) {
            particles.push(Particle { id, values });
        }
    }
}

/// Adds up each particle's values.
#[kernel]
pub fn sum_values(particles: Items<Particle>, pool: Arena<u32>, sums: ItemsMut<u32>) {
    for (i, sum) in sums {
        *sum = pool[particles[i].values].iter().sum();
    }
}
