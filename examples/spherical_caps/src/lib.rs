//! Where overlapping spheres cut each other, and the exact exposed area of each, on a GPU or the CPU.
//!
//! ```
//! use spherical_caps::{Caps, Device, Sphere};
//!
//! let spheres = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.5, 0.8, 0.0]].map(|centre| Sphere { centre, radius: 1.0 });
//! let mut caps = Caps::new(&Device::auto())?;
//! caps.set(&spheres)?;
//! println!("exposed: {:?}", caps.areas()?);
//! caps.vertices(.., |sphere, vertices| {
//!     // Two circles, each with both of its crossings.
//!     assert_eq!(vertices.len(), 4, "on sphere {sphere}");
//! })?;
//! # Ok::<(), spherical_caps::Error>(())
//! ```
//!
//! The feature `gpu` adds the GPU, and needs only `rust-src` to build. Turn off the default features to leave out
//! the command's dependencies.

mod caps;
mod cluster;
#[cfg(feature = "command")]
mod command;
mod engine;
mod pipeline;
#[cfg(test)]
mod tests;

pub use caps::{Caps, Error, Precision, Sphere, Vertex};
pub use warpvec::Device;

/// For the command's `main`, and the benchmarks.
#[doc(hidden)]
pub mod __private {
    pub use crate::cluster::generate;
    #[cfg(feature = "command")]
    pub use crate::command::main as run_command;
    pub use crate::engine::CODE;
    pub use crate::pipeline::*;
}
