//! The kernels of `evens`.

#![no_std]

use warpvec_gpu::prelude::*;

warpvec_gpu::kernel_crate!();

/// Keeps the even numbers, in their order.
#[kernel]
pub fn keep_even(input: Items<u32>, output: OrderedTiles<u32>) {
    output.filter(&input, |number| number.is_multiple_of(2));
}
