//! The tests' kernels, in a module for each subject of the suite.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]
#![allow(missing_docs, reason = "the test that launches a kernel says what it is for")]

pub mod append;
pub mod arena;
pub mod atomics;
pub mod balanced;
pub mod bare;
pub mod bit_set;
pub mod collectives;
pub mod dealing;
pub mod divergence;
pub mod elements;
pub mod indexed;
pub mod inline_vec;
pub mod interleaved;
pub mod large;
pub mod map;
pub mod maths;
pub mod mismatch;
pub mod misuse;
pub mod packed;
pub mod panics;
pub mod pipeline;
pub mod print;
pub mod recording;
pub mod refusals;
pub mod retry;
pub mod rows;
pub mod shapes;
pub mod shared_array;
pub mod shared_vec;
pub mod spinning;
pub mod taking;
pub mod teams;
pub mod whole;

warpvec_gpu::kernel_crate!();
