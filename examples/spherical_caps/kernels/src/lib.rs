//! The geometry and kernels of `spherical_caps`. `docs/spherical-caps.md` gives the formulas.

#![no_std]

pub mod arcs;
pub mod areas;
pub mod copies;
pub mod crowded;
pub mod geometry;
pub mod grid;
pub mod listing;
pub mod neighbours;
mod screen;
pub mod vector;
pub mod vertices;

warpvec_gpu::kernel_crate!();
