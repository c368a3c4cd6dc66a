//! Molecular dynamics with neighbour lists. Half way through, the box is squeezed and the lists overflow; the step is
//! undone, and the run goes on with longer ones.
//!
//! The kernels are in `kernels/src/molecular_dynamics.rs`.

mod system;

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::molecular_dynamics::{CUTOFF, Space, TIME_STEP};
use glam::Vec3;
use warpvec::{Device, Kernels, include_kernels};

const STEPS: usize = 20;

#[derive(Parser)]
struct Options {
    /// Where to run: auto, cpu, cpu:SEED, cuda or cuda:N [default: cuda if built with `gpu`, or else cpu]
    #[arg(long)]
    device: Option<Device>,
    /// The lattice's cells along a side, of four particles each. Up to 10, the host checks the result
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u32).range(1..=512))]
    cells: u32,
}

fn main() -> Result<()> {
    let Options { device, cells } = Options::parse();
    device.inspect(Device::set_default);
    let kernels = Kernels::load(include_kernels!(example_kernels))?.strict();

    let (positions, side) = system::lattice(cells);
    let (wide, narrow) =
        (system::space(side, positions.len())?, system::space(0.88 * side, positions.len())?);
    let space = |step| if step < STEPS / 2 { wide } else { narrow };
    let mut system = system::System::new(&positions, wide, &kernels.device())?;
    system.run(&kernels, STEPS, space)?;

    let velocities = system.velocities.to_vec()?;
    let energy: f64 = velocities.iter().map(|v| f64::from(v.length_squared()) / 2.0).sum();
    let (device, len, room) = (kernels.device(), positions.len(), system.lists.capacity());
    println!("{device}: {len} particles end with kinetic energy {energy:.5e}, and lists of {room}");
    if cells <= 10 {
        let mut both = velocities.iter().zip(run_on_host(positions, space));
        ensure!(both.all(|(a, b)| a.abs_diff_eq(b, 1e-3)), "the host found other velocities");
    }
    Ok(())
}

/// The velocities at the end, from the forces between all pairs.
fn run_on_host(mut positions: Vec<Vec3>, space: impl Fn(usize) -> Space) -> Vec<Vec3> {
    let mut velocities = vec![Vec3::ZERO; positions.len()];
    for (side, next) in (0..STEPS).map(|step| (space(step).side, space(step + 1).side)) {
        for (velocity, &own) in velocities.iter_mut().zip(&positions) {
            let offsets =
                positions.iter().map(|&other| own - other - ((own - other) / side).round() * side);
            for (offset, r) in
                offsets.map(|d| (d, d.length())).filter(|&(_, r)| r > 0.0 && r < CUTOFF)
            {
                *velocity += offset * (48.0 * r.powi(-14) - 24.0 * r.powi(-8)) * TIME_STEP;
            }
        }
        positions
            .iter_mut()
            .zip(&velocities)
            .for_each(|(at, &v)| *at = (*at + v * TIME_STEP) * (next / side));
    }
    velocities
}
