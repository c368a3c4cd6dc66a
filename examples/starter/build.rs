//! Compiles the kernel crate for the GPU, when the feature `gpu` is on.

fn main() -> Result<(), warpvec_build::Error> {
    warpvec_build::build("kernels")
}
