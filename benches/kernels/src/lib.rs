//! The benchmarks' kernels.

#![no_std]

pub mod check;
pub mod inputs;
pub mod on_chip;
pub mod timed;

warpvec_gpu::kernel_crate!();
