//! What the tests of several subjects stand on.

pub mod back_ends;
pub mod compare;
pub mod failure;
pub mod geometry;
pub mod guarded;
pub mod heap;
pub mod on;
pub mod overflow;
pub mod property;
pub mod row_items;
pub mod subprocess;
pub mod ways;

pub(crate) use back_ends::tests;
pub use compare::{assert_same, sorted};
pub use failure::assert_fails;
pub use on::On;
pub use overflow::{need, overflow};
pub use property::property;

/// What a test's body returns.
pub type Result<T = ()> = anyhow::Result<T>;
