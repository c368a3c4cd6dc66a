//! Finds the contacts among moving boxes, lists them in order for each body, and moves each body by
//! its own list. No two threads write one body, so every run gives the same bytes.
//!
//! The kernels are in `kernels/src/collisions.rs`.

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::collisions::{Body, TIME_STEP, find_contacts, list_contacts, move_bodies};
use glam::Vec3;
use warpvec::{Device, DeviceRows, DeviceVec, Kernels, include_kernels, over};

const BODIES: usize = 1_000;
const STEPS: usize = 10;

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
    let mut vector = || Vec3::new(random.f32(), random.f32(), random.f32());
    let start = Vec::from_iter((0..BODIES).map(|_| Body {
        centre: vector() * 16.0,
        half_size: vector() * 0.5 + 0.25,
        velocity: vector() - 0.5,
    }));

    let expected = simulate_on_host(&start);
    for run in 1..=2 {
        let (bodies, contacts) = simulate(&kernels, &start)?;
        println!(
            "{}, run {run}: {contacts} contacts in {STEPS} steps; box 0 of {BODIES} ends at {}",
            kernels.device(),
            bodies[0].centre,
        );
        // The sums are made in the host's order, so not even the last bit may differ.
        ensure!((bodies, contacts) == expected, "the boxes moved differently on the host");
    }
    Ok(())
}

/// The bodies after the last step, and the number of contacts on the way.
fn simulate(kernels: &Kernels, start: &[Body]) -> Result<(Vec<Body>, usize)> {
    let mut bodies = DeviceVec::from_slice(start)?;
    // These capacities are guesses, which `launch_growing` corrects.
    let mut contacts = DeviceVec::with_capacity(100)?;
    let mut lists = DeviceRows::with_capacity(BODIES, 2)?;
    let mut count = 0;
    for _ in 0..STEPS {
        contacts.clear()?;
        lists.clear()?;
        kernels.launch_growing(find_contacts, over((BODIES, BODIES)), (&bodies, &mut contacts))?;
        kernels.launch_growing(list_contacts, over(&contacts), (&contacts, &mut lists))?;
        kernels.launch(move_bodies, over(&bodies), (&mut bodies, &lists, &contacts))?;
        count += contacts.len()?;
    }
    Ok((bodies.to_vec()?, count))
}

fn simulate_on_host(start: &[Body]) -> (Vec<Body>, usize) {
    let (mut bodies, mut count) = (start.to_vec(), 0);
    for _ in 0..STEPS {
        for a in 0..BODIES {
            for b in a + 1..BODIES {
                if let Some(push) = bodies[a].push_on(&bodies[b]) {
                    bodies[a].velocity -= push;
                    bodies[b].velocity += push;
                    count += 1;
                }
            }
        }
        for body in &mut bodies {
            body.centre += body.velocity * TIME_STEP;
        }
    }
    (bodies, count)
}
