use warpvec::{DeviceRows, DeviceVec, Kernels, over};
use warpvec_gpu::prelude::*;

#[kernel]
fn keep(_thread: Thread, _input: Items<u32>, _limit: u32, _output: Stage<u32>) {}

fn wrong_items(kernels: &Kernels, input: &DeviceVec<f32>, output: &mut DeviceVec<u32>) {
    let _ = kernels.launch(keep, over(1), (input, 5, output));
}

fn wrong_value(kernels: &Kernels, input: &DeviceVec<u32>, output: &mut DeviceVec<u32>) {
    let _ = kernels.launch(keep, over(1), (input, 5_i64, output));
}

fn wrong_container(kernels: &Kernels, input: &DeviceRows<u32>, output: &mut DeviceVec<u32>) {
    let _ = kernels.launch(keep, over(1), (input, 5, output));
}

fn host_slice(kernels: &Kernels, input: &[u32], output: &mut DeviceVec<u32>) {
    let _ = kernels.launch(keep, over(1), (input, 5, output));
}

fn shared_output(kernels: &Kernels, input: &DeviceVec<u32>, output: &DeviceVec<u32>) {
    let _ = kernels.launch(keep, over(1), (input, 5, output));
}

fn too_few(kernels: &Kernels, input: &DeviceVec<u32>) {
    let _ = kernels.launch(keep, over(1), (input, 5_u32));
}

fn too_many(kernels: &Kernels, input: &DeviceVec<u32>, output: &mut DeviceVec<u32>) {
    let _ = kernels.launch(keep, over(1), (input, 5_u32, output, true));
}

fn main() {}
