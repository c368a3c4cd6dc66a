//! Transposes a matrix, and counts numbers by their low byte. In both, the threads of a block work
//! together in an array on the chip, in safe code. Try `--device cpu:1` with a `sync` taken out.
//!
//! The kernels are in `kernels/src/shared_tiles.rs`.

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::shared_tiles::{ROWS_AT_ONCE, TILE, histogram, transpose};
use warpvec::{Device, DeviceVec, Kernels, Shape, include_kernels, over};

// Neither is whole tiles.
const WIDTH: usize = 300;
const HEIGHT: usize = 170;
const NUMBERS: usize = 200_000;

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
    transpose_a_matrix(&kernels)?;
    count_low_bytes(&kernels)
}

fn transpose_a_matrix(kernels: &Kernels) -> Result<()> {
    let matrix: Vec<f32> = (0..WIDTH * HEIGHT).map(|i| i as f32).collect();
    let (input, mut output) =
        (DeviceVec::from_slice(&matrix)?, DeviceVec::filled(matrix.len(), 0.0)?);
    let tiles = (WIDTH.div_ceil(TILE) as u32, HEIGHT.div_ceil(TILE) as u32);
    let shape = Shape::new(tiles, (TILE as u32, ROWS_AT_ONCE as u32));
    kernels.launch(transpose, shape, (&input, WIDTH as u32, HEIGHT as u32, &mut output))?;

    let columns = (0..WIDTH).flat_map(|x| matrix[x..].iter().step_by(WIDTH));
    ensure!(output.to_vec()?.iter().eq(columns), "the host's transpose differs");
    println!("{}: transposed {HEIGHT} rows of {WIDTH}", kernels.device());
    Ok(())
}

fn count_low_bytes(kernels: &Kernels) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let numbers: Vec<u32> = (0..NUMBERS).map(|_| random.u32(..) & random.u32(..)).collect();
    let (input, mut bins) = (DeviceVec::from_slice(&numbers)?, DeviceVec::filled(256, 0)?);
    kernels.launch(histogram, over(&input), (&input, &mut bins))?;

    let (bins, mut expected) = (bins.to_vec()?, [0; 256]);
    numbers.iter().for_each(|&number| expected[number as usize % 256] += 1);
    ensure!(bins == expected, "the host's histogram differs");
    println!("{}: {} of {NUMBERS} numbers have a low byte of 0", kernels.device(), bins[0]);
    Ok(())
}
