//! Writing results.

mod sink;
pub mod svg;
pub mod tables;

pub use sink::{Sink, check_distinct, is_standard};
