//! The host's side of the computation: the containers, and the launches that fill them.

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
#[cfg(test)]
pub use batches::Room;
pub use entries::{Entry, Lists};
pub use grid::Grid;
pub use vertices::{Batch, Vertices};

/// `f32` or `f64`, with the library's kernels for caps of that precision.
pub trait Precision: Real + ryu::Float {
    type CapRows: RowKernels<Item = Cap<Self>>;
    const CAP_ROWS: Self::CapRows;
}

impl Precision for f32 {
    type CapRows = SingleCapRows;
    const CAP_ROWS: SingleCapRows = SingleCapRows;
}

impl Precision for f64 {
    type CapRows = DoubleCapRows;
    const CAP_ROWS: DoubleCapRows = DoubleCapRows;
}
