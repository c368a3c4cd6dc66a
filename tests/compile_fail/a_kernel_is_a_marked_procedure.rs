use warpvec::{Kernels, over};
use warpvec_gpu::prelude::*;

#[kernel]
fn returns_a_value(input: Items<u32>) -> u32 {
    input[0]
}

fn unmarked(_limit: u32) {}

fn launch_unmarked(kernels: &Kernels) {
    let _ = kernels.launch(unmarked, over(1), (5,));
}

fn main() {}
