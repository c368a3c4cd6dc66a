//! Compiles the kernel crate with Rust-CUDA.

use std::env;
use std::path::PathBuf;

use cuda_builder::{CudaBuilder, NvvmArch};

fn main() {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    // `cuda_builder` watches only the kernel crate's own folder.
    println!("cargo::rerun-if-changed=../../gpu");
    CudaBuilder::new("kernels")
        // warpvec's pushes use instructions that older cards lack.
        .arch(NvvmArch::Compute75)
        .copy_to(out_dir.join("kernels.ptx"))
        .build()
        .expect("the kernels compile");
}
