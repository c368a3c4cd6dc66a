//! Builds the kernels of the examples, tests and benchmarks for the GPU.

use std::error::Error;

/// Each kernel crate's name and directory.
const KERNEL_CRATES: [(&str, &str); 4] = [
    ("bench-kernels", "benches/kernels"),
    ("caps-kernels", "examples/spherical_caps/kernels"),
    ("example-kernels", "examples/kernels"),
    ("test-kernels", "tests/kernels"),
];

fn main() -> Result<(), Box<dyn Error>> {
    // Tests that need the reference data are then reported as ignored without it.
    println!("cargo::rerun-if-env-changed=WARPVEC_DATA");
    println!("cargo::rustc-check-cfg=cfg(has_data)");
    if std::env::var_os("WARPVEC_DATA").is_some() {
        println!("cargo::rustc-cfg=has_data");
    }
    KERNEL_CRATES.into_iter().try_for_each(|(name, directory)| build(name, directory))
}

#[cfg(not(feature = "rust-cuda"))]
fn build(name: &str, directory: &str) -> Result<(), Box<dyn Error>> {
    // The package `spherical-caps` builds its own.
    if name == "caps-kernels" { Ok(()) } else { Ok(warpvec_build::build(directory)?) }
}

/// `cuda_builder` wants a `cdylib` that links `cuda_std`. One is made here around each kernel crate,
/// so that the crates themselves stay as they are for the other compiler.
#[cfg(feature = "rust-cuda")]
fn build(name: &str, directory: &str) -> Result<(), Box<dyn Error>> {
    use std::{env, fs, path::PathBuf};

    let (out_dir, library) = (PathBuf::from(env::var("OUT_DIR")?), name.replace('-', "_"));
    let (shell, source) =
        (out_dir.join(name), PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join(directory));
    // `cuda_std` takes the newest glam, and does not ask for the integer vectors that it uses.
    let manifest = format!(
        "package = {{ name = \"{name}-shell\", edition = \"2024\" }}\n\
         lib = {{ path = \"lib.rs\", crate-type = [\"cdylib\"] }}\n\
         workspace = {{}}\n\
         [dependencies]\n\
         {name} = {{ path = {source:?} }}\n\
         cuda_std = \"0.2.2\"\n\
         glam = {{ version = \">=0.34\", default-features = false, features = [\"u32\", \"usize\"] }}\n"
    );
    let root = format!("extern crate cuda_std;\nextern crate {library};\n");
    fs::create_dir_all(&shell)?;
    for (file, text) in [(shell.join("Cargo.toml"), manifest), (shell.join("lib.rs"), root)] {
        // `cuda_builder` has Cargo watch the shell, so writing it again would rebuild for ever.
        if !fs::read_to_string(&file).is_ok_and(|old| old == text) {
            fs::write(file, text)?;
        }
    }

    println!("cargo::rerun-if-changed={directory}");
    println!("cargo::rerun-if-changed=gpu");
    cuda_builder::CudaBuilder::new(&shell)
        .arch(cuda_builder::NvvmArch::Compute75)
        .release(true)
        .copy_to(out_dir.join(format!("{library}.ptx")))
        .build()
        .map_err(|error| format!("cuda_builder cannot build {name}: {error:?}"))?;
    Ok(())
}
