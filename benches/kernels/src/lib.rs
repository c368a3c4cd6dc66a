//! The benchmarks' kernels.

#![no_std]

pub mod anywhere;
pub mod by_row;
pub mod check;
pub mod inputs;
pub mod maps;
pub mod on_chip;
pub mod timed;
pub mod whole;

warpvec_gpu::kernel_crate!();
