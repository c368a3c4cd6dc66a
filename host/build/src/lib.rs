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
//! It does nothing unless `warpvec` has its feature `gpu` on. With that, it needs the toolchain's
//! `rust-src` component, and no CUDA toolkit. It uses the stable compiler that builds the rest, and
//! unlocks its GPU target by setting `RUSTC_BOOTSTRAP` for the kernel crate's build alone.
//!
//! That build has a target directory of its own, inside `OUT_DIR`. Set `WARPVEC_BUILD_DIR` to share
//! one among profiles and packages, which saves compiling `core` for each.
//!
//! It has the versions and patches of the outer build, or refuses. It looks for that build's workspace around
//! the target directory, around the folder in which Cargo was started, and around the calling package. If it is
//! in none of those, set `WARPVEC_WORKSPACE` to its absolute path. `cargo install` keeps to a lock file only
//! with `--locked`.

mod cargo;
mod error;
mod files;
mod outer;
mod records;
mod source;

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

pub use error::Error;
use outer::{Outer, WORKSPACE_VARIABLE};
use source::{KernelCrate, Source};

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
    source: Source,
    features: Vec<String>,
    arch: u32,
    fuses: bool,
    has_lines: bool,
}

impl Builder {
    /// A build of the kernel crate in `directory`, which is relative to the calling package.
    pub fn new(directory: impl AsRef<Path>) -> Self {
        Self::of(Source::Directory(directory.as_ref().to_owned()))
    }

    /// A build of the kernel crate that the calling package has under this name in its `[dependencies]`, with
    /// the features that it has there. It can come from a registry, so the package can be published.
    ///
    /// ```no_run
    /// warpvec_build::Builder::dependency("my-kernels").build()?;
    /// # Ok::<(), warpvec_build::Error>(())
    /// ```
    pub fn dependency(name: impl Into<String>) -> Self {
        Self::of(Source::Dependency(name.into()))
    }

    fn of(source: Source) -> Self {
        Self { source, features: Vec::new(), arch: 75, fuses: false, has_lines: false }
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

    /// Whether the code names its source's files and lines, for ncu and compute-sanitizer to show. It stays
    /// optimised, and what is inlined has the line on which it was written, not that of the call. It is off by default.
    pub fn line_info(mut self, has_lines: bool) -> Self {
        self.has_lines = has_lines;
        self
    }

    /// Compiles the crate, and tells Cargo to do so again when one of its sources changes.
    ///
    /// # Errors
    ///
    /// If `rust-src` is missing, the crate does not compile for the GPU, or it would there have another
    /// version of a dependency than on the host.
    pub fn build(self) -> Result<(), Error> {
        let variable = |name| env::var_os(name).ok_or(Error::NotInBuildScript);
        let out_dir = PathBuf::from(variable("OUT_DIR")?);
        println!("cargo::rerun-if-env-changed=WARPVEC_BUILD_DIR");
        if variable("DEP_WARPVEC_CUDA")? != "1" {
            return Ok(());
        }

        println!("cargo::rerun-if-env-changed={WORKSPACE_VARIABLE}");
        cargo::rust_source()?;
        let place = Place::new(variable("CARGO_MANIFEST_DIR")?.into(), &out_dir)?;
        if matches!(self.source, Source::Dependency(_))
            && place.outer.as_ref().is_none_or(|outer| outer.is_the_authors(&out_dir))
        {
            return Err(Error::NoWorkspace { package: place.package_dir });
        }
        let kernels = KernelCrate::find(&self, &place)?;
        let built = kernels.compile(&self, &place)?;

        let functions = undefined_functions(&built.ptx);
        if !functions.is_empty() {
            return Err(Error::Undefined { name: kernels.name, functions });
        }
        for input in built.inputs.into_iter().chain([place.package_dir.join("Cargo.toml")]) {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        for variable in built.variables {
            println!("cargo::rerun-if-env-changed={variable}");
        }
        let output = out_dir.join(format!("{}.ptx", kernels.name));
        fs::write(&output, built.ptx).map_err(Error::io(format!("write {}", output.display())))
    }
}

/// Where a build happens.
struct Place {
    package_dir: PathBuf,
    build_dir: PathBuf,
    outer: Option<Outer>,
    /// Keeps other scripts that share the folder from replacing a shell or an archive.
    _lock: fs::File,
}

impl Place {
    fn new(package_dir: PathBuf, out_dir: &Path) -> Result<Self, Error> {
        let build_dir = env::var_os("WARPVEC_BUILD_DIR")
            .map_or_else(|| out_dir.join("warpvec-build"), PathBuf::from);
        let prepared = fs::create_dir_all(&build_dir).and_then(|()| {
            let lock = fs::File::create(build_dir.join("warpvec.lock"))?;
            // Like Cargo, it goes on where the file system has no locks.
            let _ = lock.lock();
            Ok((dunce::canonicalize(&build_dir)?, lock))
        });
        let (build_dir, _lock) =
            prepared.map_err(Error::io(format!("use {}", build_dir.display())))?;
        Ok(Self { outer: Outer::find(out_dir, &package_dir)?, package_dir, build_dir, _lock })
    }

    /// A folder in which Cargo finds the outer build's configuration, with its registries and vendored sources.
    fn configured_dir(&self) -> &Path {
        match &self.outer {
            Some(outer) if !self.package_dir.starts_with(&outer.root) => &outer.root,
            _ => &self.package_dir,
        }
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
