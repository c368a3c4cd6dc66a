//! Keeps a running average of the total length of each frame's lines. Each frame is one launch, the
//! average stays on the device, and its bits are the same on every run.
//!
//! The kernel is in `kernels/src/last_block_sum.rs`.

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::last_block_sum::{BLEND, blend_total_length};
use glam::Vec3;
use warpvec::{Device, DeviceCell, DeviceVec, Kernels, include_kernels, over};

const FRAMES: usize = 8;
const LINES: usize = 50_000;

type Frame = Vec<[Vec3; 2]>;

#[derive(Parser)]
struct Options {
    /// Where to run: auto, cpu, cpu:SEED, cuda or cuda:N [default: cuda if built with `gpu`, or else cpu]
    #[arg(long)]
    device: Option<Device>,
}

fn main() -> Result<()> {
    if let Some(device) = Options::parse().device {
        device.set_default();
    }
    let kernels = Kernels::load(include_kernels!(example_kernels))?.strict();

    let mut random = fastrand::Rng::with_seed(1);
    let mut point = || Vec3::new(random.f32(), random.f32(), random.f32());
    let frames: Vec<Frame> =
        (0..FRAMES).map(|_| (0..LINES).map(|_| [point(), point()]).collect()).collect();

    let found = running_average(&kernels, &frames)?;
    println!("{}: the average is {found} after {FRAMES} frames of {LINES} lines", kernels.device());

    let mut expected = 0.0;
    for frame in &frames {
        let total: f64 = frame.iter().map(|&[from, to]| f64::from(from.distance(to))).sum();
        expected += f64::from(BLEND) * (total - expected);
    }
    // The host adds in another order and precision.
    ensure!((f64::from(found) / expected - 1.0).abs() < 1e-5, "the host's average is {expected}");

    let again = running_average(&kernels, &frames)?;
    ensure!(again.to_bits() == found.to_bits(), "a second run gave {again}");
    Ok(())
}

fn running_average(kernels: &Kernels, frames: &[Frame]) -> Result<f32> {
    let mut average = DeviceCell::new(0.0)?;
    for frame in frames {
        let lines = DeviceVec::from_slice(frame)?;
        kernels.launch(blend_total_length, over(&lines), (&lines, &mut average))?;
    }
    Ok(average.get()?)
}
