//! Names the kernel crate as a dependency, since a published package holds no other package's folder.

fn main() -> Result<(), warpvec_build::Error> {
    warpvec_build::Builder::dependency("evens-kernels").build()
}
