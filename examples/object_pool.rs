//! Constructs particles in a kernel, each with a run of values whose length is known only there.
//! A second kernel and the host both read the runs through the same handles.
//!
//! The kernels are in `kernels/src/object_pool.rs`.

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::object_pool::{Particle, construct, steps_to_one, sum_values};
use warpvec::{Device, DeviceArena, DeviceVec, Kernels, include_kernels, over};

const PARTICLES: usize = 10_000;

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

    // The host cannot know how much the pool needs, and leaves that to `launch_growing`.
    let mut pool = DeviceArena::with_capacity(0)?;
    let mut particles = DeviceVec::with_capacity(PARTICLES)?;
    let mut sums = DeviceVec::filled(PARTICLES, 0)?;
    kernels.launch_growing(construct, over(PARTICLES), (PARTICLES, &mut pool, &mut particles))?;
    kernels.launch(sum_values, over(&sums), (&particles, &pool, &mut sums))?;
    println!("{}: {} particles own {} values", kernels.device(), particles.len()?, pool.len()?);

    // Particles are pushed in no particular order.
    let mut found = Vec::from_iter(particles.to_vec()?.into_iter().zip(sums.to_vec()?));
    found.sort_by_key(|(particle, _)| particle.id);
    let ids = found.iter().map(|(particle, _)| particle.id);
    ensure!(ids.eq(1..=PARTICLES as u64), "a particle is missing or doubled");

    let pool = pool.to_host()?;
    for (Particle { id, values }, sum) in found {
        if id <= 4 {
            println!("  particle {id}: {:?} sums to {sum}", &pool[values]);
        }
        let expected = Vec::from_iter((0..).step_by(2).take(steps_to_one(id)));
        ensure!(pool[values] == expected, "particle {id} should have {expected:?}");
        ensure!(sum == expected.iter().sum::<u32>(), "the kernel's sum for particle {id} is {sum}");
    }
    Ok(())
}
