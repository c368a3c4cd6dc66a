//! Loading kernels and launching them.

mod args;
mod code;
mod containers;
mod fitted;
mod growing;
mod kernels;
mod known;
mod ptx;
mod retry;
mod set;
mod setback;
mod shape;

pub use args::{Arg, Args, SharedLen};
pub use code::Code;
pub use containers::{Containers, Member};
pub use kernels::Kernels;
pub use set::KernelSet;
pub use shape::{Dimensions, Shape, Work, over};

pub(crate) use args::{Lending, Loan, lends};
#[cfg(feature = "gpu")]
pub(crate) use ptx::{Part, Ptx};
pub(crate) use shape::Extent;
