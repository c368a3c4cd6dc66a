//! The geometry and kernels of spherical_caps.

#![no_std]

warpvec_gpu::kernel_crate!();
