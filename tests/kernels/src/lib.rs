//! The tests' kernels.

#![no_std]

warpvec_gpu::kernel_crate!();
