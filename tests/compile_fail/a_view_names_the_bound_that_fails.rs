use warpvec_gpu::prelude::*;

#[kernel]
fn add_forces(_forces: Atomics<[f32; 3]>) {}

fn main() {}
