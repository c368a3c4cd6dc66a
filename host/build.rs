//! Tells `warpvec-build`, in the build script of a dependent, whether there is a GPU to build for.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=cuda={}", u8::from(cfg!(feature = "gpu")));
}
