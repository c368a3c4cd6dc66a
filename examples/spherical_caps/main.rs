//! Finds where overlapping spheres cut each other, in order round each circle, and the exposed area
//! of each sphere. `docs/spherical-caps.md` is its manual.
//!
//! This folder is also the package `spherical-caps`. `kernels/` has the geometry and the kernels,
//! `src/pipeline/` the containers and launches, and `src/command/` the files and options.

fn main() -> std::process::ExitCode {
    spherical_caps::__private::run_command()
}
