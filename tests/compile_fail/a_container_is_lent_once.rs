use warpvec::{DeviceVec, Kernels, over};
use warpvec_gpu::prelude::*;

#[kernel]
fn copy(_input: Items<u32>, _output: Pusher<u32>) {}

#[kernel]
fn split(_odd: Pusher<u32>, _even: Stage<u32>) {}

fn read_while_appending(kernels: &Kernels, mut numbers: DeviceVec<u32>) {
    let _ = kernels.launch(copy, over(1), (&numbers, &mut numbers));
}

fn lend_twice(kernels: &Kernels, mut numbers: DeviceVec<u32>) {
    let _ = kernels.launch(split, over(1), (&mut numbers, &mut numbers));
}

fn drop_before_the_launch(kernels: &Kernels, input: DeviceVec<u32>, mut output: DeviceVec<u32>) {
    let arguments = (&input, &mut output);
    drop(input);
    let _ = kernels.launch(copy, over(1), arguments);
}

fn main() {}
