use warpvec::{DeviceRows, DeviceVec, Kernels, over};
use warpvec_gpu::prelude::*;

#[kernel]
fn no_instances<T: Plain>(_input: Items<T>) {}

#[kernel(instances(<u32>))]
fn only_u32<T: Plain>(_input: Items<T>) {}

fn unlisted_instance(kernels: &Kernels, input: &DeviceVec<f32>) {
    let _ = kernels.launch(only_u32::<f32>(), over(input), (input,));
}

fn no_row_kernels(kernels: &Kernels, rows: &mut DeviceRows<f32>) {
    let _ = kernels.sort_rows((), rows);
}

warpvec_gpu::row_kernels!(NumberRows: u32);

fn row_kernels_of_another_item(kernels: &Kernels, rows: &mut DeviceRows<f32>) {
    let _ = kernels.sort_rows(NumberRows, rows);
}

fn main() {}
