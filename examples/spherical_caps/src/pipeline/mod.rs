//! The host's side of the computation: the containers, and the launches that fill them.

#![allow(missing_docs, reason = "it is public only to the benchmarks")]

mod areas;
mod batches;
mod entries;
mod grid;
mod vertices;

use caps_kernels::areas::{DoubleCapRows, SingleCapRows};
use caps_kernels::geometry::Cap;
use warpvec_gpu::{Real, RowKernels};

pub use areas::Areas;
pub use batches::Limits;
pub use batches::Room;
pub use entries::{Entry, Lists, refill};
pub use grid::Grid;
pub use vertices::{Batch, Vertices};

/// `f32` or `f64`, with the library's kernels for caps of that precision.
pub trait Float: Real {
    type CapRows: RowKernels<Item = Cap<Self>>;
    const CAP_ROWS: Self::CapRows;
}

impl Float for f32 {
    type CapRows = SingleCapRows;
    const CAP_ROWS: SingleCapRows = SingleCapRows;
}

impl Float for f64 {
    type CapRows = DoubleCapRows;
    const CAP_ROWS: DoubleCapRows = DoubleCapRows;
}
