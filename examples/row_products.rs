//! Multiplies two 3x3 matrices for each of many points. Each component of the matrices lies in a
//! row of its own, so that accesses coalesce.
//!
//! The kernel is in `kernels/src/row_products.rs`.

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::row_products::multiply_matrices;
use warpvec::{Device, DevicePacked, Kernels, include_kernels, over};

const POINTS: usize = 60_000;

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
    let mut matrices = || -> [Vec<f32>; 9] {
        std::array::from_fn(|_| (0..POINTS).map(|_| random.f32()).collect())
    };
    let (a, b) = (matrices(), matrices());

    let (left, right) = (DevicePacked::from_slices(&a)?, DevicePacked::from_slices(&b)?);
    let mut products = DevicePacked::from_slices(&vec![vec![0.0; POINTS]; 9])?;
    kernels.launch(multiply_matrices, over(POINTS), (&left, &right, &mut products))?;
    let products = products.to_vecs()?;

    let first = Vec::from_iter(products.iter().map(|component| component[0]));
    println!("{}: {POINTS} products, of which the first is {first:.3?}", kernels.device());
    for (component, values) in products.iter().enumerate() {
        let (row, column) = (component % 3, component / 3);
        for (point, found) in values.iter().enumerate() {
            let expected: f32 =
                (0..3).map(|k| a[3 * k + row][point] * b[3 * column + k][point]).sum();
            // A compiler for the GPU may fuse each product with its sum, and so round less.
            ensure!((found - expected).abs() < 1e-5, "point {point} has {found}, not {expected}");
        }
    }
    Ok(())
}
