//! The kernels that the host's own operations launch.
//!
//! They are compiled into each kernel crate, so that the host crate needs no GPU toolchain.

mod exports;
mod pack;
mod pad;
mod partition;
mod routine;
mod scan;
mod settle;
mod sort;

pub use exports::RowKernels;
pub use pack::PackItems;
pub use pad::PadMap;
pub use partition::{CountBuckets, Pairs, Partition, Scatter};
pub use routine::{Job, Routine};
pub use scan::Scan;
pub use settle::Settle;
pub use sort::{RowSort, SortLongRows, SortShortRows};
