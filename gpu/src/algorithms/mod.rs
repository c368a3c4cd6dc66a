//! The kernels that the host's own operations launch.
//!
//! They are compiled into each kernel crate, so that the host crate needs no GPU toolchain.

mod bits;
mod carry;
mod chores;
mod copy;
mod exports;
mod map;
mod offsets;
mod pack;
mod partition;
mod routine;
mod row_kernels;
mod row_sort;
mod scan;
mod select;
mod settle;
mod shares;
mod sort;
mod tile;
mod vec_kernels;

pub use bits::{ListOnes, VisitWords};
pub use chores::{Chore, Chores, Condition};
pub use copy::{CopyRange, Fill};
pub use map::{CopyEntries, FillMap, GroupByKey, GroupPass, PadMap, Rehash, Sweep};
pub use offsets::Offsets;
pub use pack::PackItems;
pub use partition::{CountBuckets, Pairs, Partition, ScatterPairs};
pub use routine::{Job, Routine};
pub use row_kernels::RowKernels;
pub use row_sort::{RowSort, SortLongRows, SortShortRows};
pub use scan::{Reduce, Scan};
pub use select::{Dedup, Retain, RunLengths, Selection};
pub use settle::Settle;
#[cfg(loom)]
pub use shares::Shares;
pub use sort::{
    CountDigits, Merge, MoveByDigit, RadixRows, Sort, SortRowsByRadix, Tally, TallyStep,
};
pub use tile::tile_len;
pub use vec_kernels::{RetainKernels, ScanKernels, SortKernels, apply_to, apply_to_both};
