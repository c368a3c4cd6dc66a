//! Compiles the kernels for the GPU, when the feature `gpu` is on.

fn main() -> Result<(), warpvec_build::Error> {
    // Tests that need the reference data are then reported as ignored without it.
    println!("cargo::rerun-if-env-changed=WARPVEC_DATA");
    println!("cargo::rustc-check-cfg=cfg(has_data)");
    if std::env::var_os("WARPVEC_DATA").is_some() {
        println!("cargo::rustc-cfg=has_data");
    }
    warpvec_build::build("kernels")
}
