//! The views of a `DeviceMap`.

mod aggregate;
mod raw;
mod shared;
mod table;
mod views;

pub use aggregate::{Aggregate, Max, Min, Sum};
pub use raw::RawMap;
pub use shared::SharedAggregator;
pub use table::{home_slot, slots_for};
pub use views::{Aggregator, Map, MapInserter};
