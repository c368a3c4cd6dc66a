//! Writing results.

pub mod labelled;
mod place;
mod sink;
pub mod svg;
pub mod tables;

pub use place::{check_distinct, is_standard_output};
pub use sink::Sink;
