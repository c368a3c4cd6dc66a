//! The kernels, which are compiled once for the GPU and once for the CPU.

#![no_std]

use warpvec_gpu::prelude::*;

warpvec_gpu::kernel_crate!();

/// Pushes each even number of `input`, in no particular order.
#[kernel]
pub fn keep_even(thread: Thread, input: Items<u32>, output: Stage<u32>) {
    for i in thread.grid_stride(input.len()) {
        if input[i].is_multiple_of(2) {
            output.push(input[i]);
        }
    }
}
