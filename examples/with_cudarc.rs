//! Adds warpvec to a program that has its context, stream and data in `cudarc`. It needs a GPU:
//!
//! ```text
//! cargo run --release --features cudarc --example with_cudarc
//! ```
//!
//! The kernels are in `kernels/src/with_cudarc.rs`.

use anyhow::{Context, Result, ensure};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use example_kernels::with_cudarc::keep_high;
use warpvec::{Code, Device, DeviceVec, Kernels, Stream, include_kernels, over};

const CODE: Code = include_kernels!(example_kernels);
const LIMIT: f32 = 900.0;

fn main() -> Result<()> {
    // What the program had before.
    let context = CudaContext::new(0)?;
    let theirs = context.default_stream();
    let mut random = fastrand::Rng::with_seed(1);
    let on_host = Vec::from_iter((0..100_000).map(|_| random.f32() * 1000.0));
    let (readings, mut high) = (theirs.clone_htod(&on_host)?, theirs.null::<f32>()?);

    let stream = Stream::from_cudarc(&theirs, &Device::from_cudarc(&context)?)?;
    let kernels = Kernels::load_in(CODE, &stream.device())?.strict();

    // warpvec launches on `cudarc`'s slices, and grows the one that is too small.
    DeviceVec::with_cudarc(&readings, &stream, |readings| {
        DeviceVec::with_cudarc_mut(&mut high, &stream, |high| {
            kernels.launch_growing(keep_high, over(readings), (readings, LIMIT, high))
        })
    })?;
    let expected = Vec::from_iter(on_host.into_iter().filter(|&reading| reading > LIMIT));
    ensure!(theirs.clone_dtoh(&high)? == expected, "the host keeps other readings");

    // `cudarc` launches on warpvec's vectors.
    let ptx = CODE.ptx_of("push_odd").context("the kernel crate lacks `push_odd`")?;
    let push_odd = context.load_module(ptx.into())?.load_function("push_odd")?;
    let mut input = DeviceVec::from_slice_in(&expected, &stream.device())?;
    let mut odd = DeviceVec::<u32>::with_capacity_in(expected.len(), &stream.device())?;
    let twins = (input.as_raw_mut(&stream)?, odd.as_raw_mut(&stream)?);
    let shape = LaunchConfig::for_num_elems(expected.len() as u32);
    // SAFETY: these are the kernel's parameters, and the twins were made for this stream.
    unsafe { theirs.launch_builder(&push_odd).arg(&twins.0).arg(&twins.1).launch(shape) }?;

    let odd = odd.len()?;
    println!("{}: {} readings are high, and {odd} of those odd", stream.device(), high.len());
    let on_host = expected.iter().filter(|&&reading| reading as u32 % 2 == 1).count();
    ensure!(odd == on_host, "the host counts {on_host}");
    Ok(())
}
