//! Takes a `Vec<Vec<i32>>` to the device, adds a label to every item, and brings it back.
//!
//! The kernel is in `kernels/src/jagged_labels.rs`.

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::jagged_labels::add_label;
use warpvec::{Device, DevicePacked, Kernels, include_kernels, over};

const LABEL: i32 = 1;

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

    label(&kernels, "equal rows", &vec![vec![1; 28]; 47])?;
    label(&kernels, "unequal rows", &Vec::from_iter((0..47).map(|row| vec![1; row % 6 * row])))
}

fn label(kernels: &Kernels, case: &str, rows: &[Vec<i32>]) -> Result<()> {
    let longest = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut packed = DevicePacked::from_slices(rows)?;
    let shape = over((longest, rows.len())).with_block((32, 4));
    kernels.launch(add_label, shape, (&mut packed, LABEL))?;
    let found = packed.to_vecs()?;

    println!(
        "{}, {case}: {} rows, {} of them empty; {} of {} items are 2",
        kernels.device(),
        found.len(),
        found.iter().filter(|row| row.is_empty()).count(),
        found.iter().flatten().filter(|&&item| item == 2).count(),
        packed.total_len()?,
    );
    let expected: Vec<Vec<i32>> =
        rows.iter().map(|row| row.iter().map(|item| item + LABEL).collect()).collect();
    ensure!(found == expected, "{case}: the items differ from the host's");
    Ok(())
}
