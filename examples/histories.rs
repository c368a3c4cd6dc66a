//! Keeps up to ten samples inside each object: uploads them, appends in a kernel and reads them
//! back, on every device.
//!
//! The kernel is in `kernels/src/histories.rs`.

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::histories::{KEPT, Object, Sample, advanced, append_samples};
use warpvec::{Device, DeviceVec, Kernels, include_kernels, over};

const OBJECTS: usize = 1_000;
const STEPS: usize = 3;
/// Products with a power of two are exact, so every device gives the host's bits.
const STEP: f64 = 0.25;

#[derive(Parser)]
struct Options {
    /// Where to run: auto, cpu, cpu:SEED, cuda or cuda:N [default: each device in turn]
    #[arg(long)]
    device: Option<Device>,
}

fn main() -> Result<()> {
    let devices = match Options::parse().device {
        Some(device) => vec![Ok(device)],
        None => Device::all()?,
    };

    // Every length from empty to full.
    let mut random = fastrand::Rng::with_seed(1);
    let mut sample = || std::array::from_fn(|_| random.f64());
    let histories: Vec<Vec<Sample>> =
        (0..OBJECTS).map(|i| (0..i % (KEPT + 1)).map(|_| sample()).collect()).collect();

    for device in devices {
        match device {
            Ok(device) => track(&device, &histories)?,
            Err(why) => eprintln!("skipped: {why}"),
        }
    }
    Ok(())
}

fn track(device: &Device, histories: &[Vec<Sample>]) -> Result<()> {
    let object = |(id, history): (u32, &Vec<Sample>)| Object {
        id,
        history: history.iter().copied().collect(),
    };
    let objects = Vec::from_iter((0..).zip(histories).map(object));

    let kernels = Kernels::load_in(include_kernels!(example_kernels), device)?.strict();
    let mut objects = DeviceVec::from_slice_in(&objects, device)?;
    for _ in 0..STEPS {
        kernels.launch(append_samples, over(&objects), (&mut objects, STEP))?;
    }
    let objects = objects.to_vec()?;

    let samples: usize = objects.iter().map(|object| object.history.len()).sum();
    println!("{device} ({}): {} objects hold {samples} samples", device.model(), objects.len());
    ensure!(objects.len() == histories.len(), "{} objects went up", histories.len());
    for Object { id, history } in objects {
        let mut all = histories[id as usize].clone();
        for _ in 0..STEPS {
            all.extend(all.last().map(|&latest| advanced(latest, STEP)));
        }
        let latest = &all[all.len().saturating_sub(KEPT)..];
        ensure!(*history == *latest, "the history of object {id} differs from the host's");
    }
    Ok(())
}
