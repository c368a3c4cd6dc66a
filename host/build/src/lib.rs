//! Compiles a warpvec kernel crate to PTX, from a build script.
//!
//! ```no_run
//! fn main() -> Result<(), warpvec_build::Error> {
//!     warpvec_build::build("kernels")
//! }
//! ```
//!
//! `warpvec::include_kernels!` then takes the result by the kernel crate's name.
//!
//! It does nothing unless `warpvec` has its feature `cuda` on. With that, it needs the toolchain's
//! `rust-src` component, and no CUDA toolkit. It uses the stable compiler that builds the rest, and
//! unlocks its GPU target by setting `RUSTC_BOOTSTRAP` for the kernel crate's build alone.
//!
//! That build has a target directory of its own, inside `OUT_DIR`. Set `WARPVEC_BUILD_DIR` to share
//! one among profiles and packages, which saves compiling `core` for each.

mod cargo;
mod error;
mod inputs;

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use cargo::KernelCrate;
pub use error::Error;

/// Compiles the kernel crate in `directory`, which is relative to the calling package.
///
/// # Errors
///
/// As for [`Builder::build`].
pub fn build(directory: impl AsRef<Path>) -> Result<(), Error> {
    Builder::new(directory).build()
}

/// A build with options.
///
/// ```no_run
/// warpvec_build::Builder::new("kernels").feature("double").arch(90).build()?;
/// # Ok::<(), warpvec_build::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is compiled until `build`"]
pub struct Builder {
    directory: PathBuf,
    features: Vec<String>,
    arch: u32,
    fuses: bool,
}

impl Builder {
    /// A build of the kernel crate in `directory`, which is relative to the calling package.
    pub fn new(directory: impl AsRef<Path>) -> Self {
        Self {
            directory: directory.as_ref().to_owned(),
            features: Vec::new(),
            arch: 75,
            fuses: false,
        }
    }

    /// Turns on a feature of the kernel crate. Give it the same ones as the host's dependency has.
    pub fn feature(mut self, feature: impl Into<String>) -> Self {
        self.features.push(feature.into());
        self
    }

    /// The oldest card to run on, such as 90 for `sm_90`. The default, 75, is the oldest that
    /// warpvec supports; the driver compiles it for any newer card.
    pub fn arch(mut self, compute_capability: u32) -> Self {
        self.arch = compute_capability;
        self
    }

    /// Whether `a * b + c` may become one instruction that rounds once, as it does by default in CUDA
    /// C++. That is faster, but the GPU's floats then differ from the CPU's in their last bits, and one
    /// expression may round differently in two places. It is off by default; `mul_add` fuses either way.
    pub fn fuse_multiply_add(mut self, fuses: bool) -> Self {
        self.fuses = fuses;
        self
    }

    /// Compiles the crate, and tells Cargo to do so again when one of its sources changes.
    ///
    /// # Errors
    ///
    /// If `rust-src` is missing, or the crate does not compile for the GPU.
    pub fn build(self) -> Result<(), Error> {
        let variable = |name| env::var_os(name).ok_or(Error::NotInBuildScript);
        let out_dir = PathBuf::from(variable("OUT_DIR")?);
        println!("cargo::rerun-if-env-changed=WARPVEC_BUILD_DIR");
        if variable("DEP_WARPVEC_CUDA")? != "1" {
            return Ok(());
        }

        cargo::check_rust_source()?;
        let kernels = KernelCrate::find(
            &PathBuf::from(variable("CARGO_MANIFEST_DIR")?).join(&self.directory),
        )?;
        let build_dir = env::var_os("WARPVEC_BUILD_DIR")
            .map_or_else(|| out_dir.join("warpvec-build"), PathBuf::from);
        let build_dir = std::path::absolute(&build_dir)
            .map_err(Error::io(format!("find {}", build_dir.display())))?;
        let built = kernels.compile(&self, &build_dir)?;

        let functions = undefined_functions(&built.ptx);
        if !functions.is_empty() {
            return Err(Error::Undefined { name: kernels.name, functions });
        }
        for input in built.inputs {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        for variable in built.variables {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        let output = out_dir.join(format!("{}.ptx", kernels.name));
        fs::write(&output, built.ptx).map_err(Error::io(format!("write {}", output.display())))
    }
}

/// What the driver would fail to link. It provides a few functions itself.
fn undefined_functions(ptx: &str) -> Vec<String> {
    let declarations = ptx.lines().filter(|line| line.starts_with(".extern .func"));
    let names = declarations
        .filter_map(|line| line.trim_end_matches(['(', ')', ';']).rsplit([' ', ')']).next());
    names
        .filter(|name| !["vprintf", "malloc", "free", "__assertfail"].contains(name))
        .map(str::to_owned)
        .collect()
}
