//! The small examples' kernels, a module for each example.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]

pub mod bfs;
pub mod collisions;
pub mod hash_aggregate;
pub mod hash_join;
pub mod histories;
pub mod isosurface;
pub mod jagged_labels;
pub mod last_block_sum;
pub mod molecular_dynamics;
pub mod object_pool;
pub mod row_products;
pub mod segments;
pub mod shared_tiles;
pub mod subdivide;
pub mod with_cudarc;

warpvec_gpu::kernel_crate!();

/// Random number `index` of a `stream`, by SplitMix64.
pub fn random(stream: u64, index: u64) -> u64 {
    let z = ((stream << 40) + index).wrapping_add(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ z >> 31
}
