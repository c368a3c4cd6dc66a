use warpvec_gpu::prelude::*;

#[kernel]
fn look_up(table: [u32; 2048], output: Stage<u32>) {
    output.push(table[7]);
}

fn main() {}
