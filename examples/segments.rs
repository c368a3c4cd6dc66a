//! On two streams at once, sorts and sums segments, and subtracts two vectors that a thread makes
//! for itself.
//!
//! The kernels are in `kernels/src/segments.rs`.

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::segments::{Numbers, ones_less_threes, sort_and_sum};
use warpvec::{Device, DevicePacked, DeviceVec, Kernels, Stream, include_kernels, over};

/// The segments for each stream.
const INPUTS: [&[&[f64]]; 2] = [
    &[&[50.0, 9.5, 30.0, 8.1, 1.0], &[2.5, -4.0]],
    &[&[50.0, 20.5, 70.0, 8.1, 1.0], &[7.0, 7.0, 0.25]],
];

#[derive(Parser)]
struct Options {
    /// Where to run: auto, cpu, cpu:SEED, cuda or cuda:N [default: cuda if built with `gpu`, or else cpu]
    #[arg(long)]
    device: Option<Device>,
}

/// A stream, and the containers that its kernels work on.
struct Job {
    kernels: Kernels,
    segments: DevicePacked<f64>,
    sums: DeviceVec<f64>,
    differences: DeviceVec<Numbers>,
}

fn main() -> Result<()> {
    if let Some(device) = Options::parse().device {
        device.set_default();
    }
    let kernels = Kernels::load(include_kernels!(example_kernels))?.strict();

    let mut jobs = Vec::new();
    for input in INPUTS {
        jobs.push(Job {
            kernels: kernels.on(&Stream::new(&kernels.device())?)?,
            segments: DevicePacked::from_slices(input)?,
            sums: DeviceVec::filled(input.len(), 0.0)?,
            differences: DeviceVec::filled(input.len(), Numbers::new())?,
        });
    }

    // On a GPU a launch returns at once, so both streams are at work before anything is read.
    for Job { kernels, segments, sums, differences } in &mut jobs {
        kernels.launch(sort_and_sum, over(&*segments), (segments, sums))?;
        kernels.launch(ones_less_threes, over(&*differences), (differences, 10))?;
    }

    // Each read waits for the stream that wrote the container.
    for (stream, (job, input)) in jobs.iter().zip(INPUTS).enumerate() {
        println!("{}, stream {stream}:", kernels.device());
        let (segments, sums) = (job.segments.to_vecs()?, job.sums.to_vec()?);
        for (i, segment) in input.iter().enumerate() {
            println!("  {:?} sums to {}", segments[i], sums[i]);
            let mut sorted = segment.to_vec();
            sorted.sort_by(f64::total_cmp);
            ensure!(segments[i] == sorted, "the host sorts it to {sorted:?}");
            ensure!(sums[i] == sorted.iter().sum::<f64>(), "the host's sum differs");
        }
        let differences = job.differences.to_vec()?;
        println!("  ten ones less ten threes: {:?}", differences[0]);
        ensure!(
            differences.iter().all(|found| **found == [1.0 - 3.0; 10]),
            "a difference is wrong"
        );
    }
    Ok(())
}
