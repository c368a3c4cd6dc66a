//! The kernels that the host's own operations launch.
//!
//! They are compiled into each kernel crate, so that the host crate needs no GPU toolchain.

mod exports;
mod network;
mod pack;
mod pad;
mod partition;
mod routine;
mod scan;
mod sort;

pub use exports::RowKernels;
pub use pack::PackItems;
pub use pad::{PadMap, PadRows};
pub use partition::{CountBuckets, Pairs, Partition, Scatter};
pub use routine::{Job, Routine};
pub use scan::Scan;
pub use sort::{RowSort, SortLongRows, SortShortRows};
