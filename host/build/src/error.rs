//! Why a build failed.

use std::fmt;
use std::io;
use std::path::PathBuf;

/// Why the kernels could not be built.
///
/// Its `Debug` form is its message, so a build script's `main` can return it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It was not called from the build script of a package that depends on `warpvec`.
    #[error(
        "call `warpvec_build` from the build script of a package that has `warpvec` in its [dependencies]"
    )]
    NotInBuildScript,

    /// The toolchain lacks the source of `core`, which is compiled for the GPU.
    #[error("building for the GPU needs Rust's source in {}; install it with `rustup component add rust-src`", .expected.display())]
    #[non_exhaustive]
    NoRustSource {
        /// Where it should be.
        expected: PathBuf,
    },

    /// The path or the dependency is not that of a library crate.
    #[error("{} is not a kernel crate: {reason}", .path.display())]
    #[non_exhaustive]
    NotAKernelCrate {
        /// The path or the name that was given.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },

    /// Cargo could not settle or fetch the crate's dependencies.
    #[error("Cargo cannot prepare kernel crate `{name}` for the GPU:\n{reason}")]
    #[non_exhaustive]
    Unresolved {
        /// The crate.
        name: String,
        /// What Cargo said.
        reason: String,
    },

    /// The vendored sources lack the standard library's dependencies, which Cargo wants even to build `core`.
    #[error(
        "{reason}\nthe GPU's build of `core` needs the standard library's dependencies among the vendored crates; \
         add them with `RUSTC_BOOTSTRAP=1 cargo vendor --sync {}`",
        .library.display()
    )]
    #[non_exhaustive]
    NotVendored {
        /// The standard library's manifest.
        library: PathBuf,
        /// What Cargo said.
        reason: String,
    },

    /// The outer build's workspace was not found, and so neither were its versions.
    #[error(
        "cannot find the workspace that is being built, whose versions the GPU must share; set WARPVEC_WORKSPACE to its \
         folder, or to {} if that package is what you are building",
        .package.display()
    )]
    #[non_exhaustive]
    NoWorkspace {
        /// The calling package.
        package: PathBuf,
    },

    /// The GPU would run another version of a dependency than the host.
    #[error(
        "the host has `{package}` {on_host}, and the GPU would have {on_gpu}; make the kernel crate a member of the \
         workspace in {}, and put any [patch] in that workspace's Cargo.toml, or set WARPVEC_WORKSPACE if another \
         workspace is being built",
        .workspace.display()
    )]
    #[non_exhaustive]
    TwoSources {
        /// The dependency.
        package: String,
        /// Its version and source in the outer build.
        on_host: String,
        /// Those in the GPU's.
        on_gpu: String,
        /// The outer build's workspace.
        workspace: PathBuf,
    },

    /// The compiler refused the crate, and has said why.
    #[error(
        "kernel crate `{name}` does not compile for the GPU; the compiler's messages are above"
    )]
    #[non_exhaustive]
    DoesNotCompile {
        /// The crate.
        name: String,
    },

    /// The crate calls functions that do not exist on the GPU.
    #[error(
        "kernel crate `{name}` calls {}, which the GPU does not have; these come from `extern` blocks, \
         or from operations that need a runtime library, such as dividing 128-bit integers",
        .functions.join(", ")
    )]
    #[non_exhaustive]
    Undefined {
        /// The crate.
        name: String,
        /// Their symbols.
        functions: Vec<String>,
    },

    /// A file or a program could not be used.
    #[error("cannot {action}: {cause}")]
    #[non_exhaustive]
    Io {
        /// What was being done.
        action: String,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn io(action: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action: action.to_string(), cause }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
