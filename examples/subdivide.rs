//! Covers a quarter of a disc with the squares of a quadtree, in one launch that makes its own work. It then
//! sorts them, and counts those of each size.
//!
//! The kernels are in `kernels/src/subdivide.rs`.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::subdivide::{BySide, LargestFirst, Overlap, Square, subdivide};
use warpvec::{Device, DeviceVec, Kernels, include_kernels, over};

#[derive(Parser)]
struct Options {
    /// Where to run: auto, cpu, cpu:SEED, cuda or cuda:N [default: cuda if built with `gpu`, or else cpu]
    #[arg(long)]
    device: Option<Device>,
    /// The disc's radius, in the smallest squares
    #[arg(long, default_value_t = 5_000, value_parser = clap::value_parser!(u32).range(1..=1 << 30))]
    radius: u32,
}

fn main() -> Result<()> {
    let Options { device, radius } = Options::parse();
    if let Some(device) = device {
        device.set_default();
    }
    let kernels = Kernels::load(include_kernels!(example_kernels))?.strict();

    let root = Square { corner: [0, 0], side: radius.next_power_of_two() };
    // Neither has room for the work, which `launch_growing` corrects.
    let (mut squares, mut inside) = (DeviceVec::from_slice(&[root])?, DeviceVec::with_capacity(0)?);
    kernels.launch_growing(subdivide, over(&squares), (radius, &mut squares, &mut inside))?;
    kernels.sort(LargestFirst, &mut inside)?;
    let mut sizes = DeviceVec::with_capacity(u32::BITS as usize)?;
    kernels.run_lengths(BySide, &inside, &mut sizes)?;

    let mut area = 0.0;
    for (Square { side, .. }, count) in sizes.to_vec()? {
        println!("{count:>9} of side {side}");
        area += count as f64 * (f64::from(side) / f64::from(radius)).powi(2);
    }
    println!(
        "{}: they cover {area:.6} of a unit square, so pi is at least {:.6}",
        kernels.device(),
        4.0 * area
    );

    let mut expected = Vec::new();
    subdivide_on_host(root, radius, &mut expected);
    expected.sort_by_key(|square| (Reverse(square.side), square.corner));
    ensure!(inside.to_vec()? == expected, "the host found other squares");
    Ok(())
}

fn subdivide_on_host(square: Square, radius: u32, inside: &mut Vec<Square>) {
    match square.overlap(radius) {
        Overlap::Inside => inside.push(square),
        Overlap::Edge => square
            .quarters()
            .into_iter()
            .for_each(|quarter| subdivide_on_host(quarter, radius, inside)),
        Overlap::Outside => {}
    }
}
