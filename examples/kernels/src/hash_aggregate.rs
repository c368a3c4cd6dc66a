//! A group-by, in device memory and through shared memory.

use warpvec_gpu::prelude::*;

/// A value, and the group that it belongs to.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Record {
    /// Any number: none is reserved.
    pub key: u64,
    /// What is aggregated.
    pub value: i32,
}

/// The count, sum, least and greatest of a group's values.
pub type Summary = (Sum<u32>, Sum<i64>, Min<i32>, Max<i32>);

fn summary_of(value: i32) -> Summary {
    (Sum(1), Sum(value.into()), Min(value), Max(value))
}

/// For few keys: each block groups its records in shared memory, and merges that into the map.
#[kernel]
pub fn group_few(thread: Thread, records: Items<Record>, groups: SharedAggregator<u64, Summary>) {
    for i in thread.grid_stride(records.len()) {
        groups.aggregate(records[i].key, summary_of(records[i].value));
    }
}

/// For many keys: each record goes straight to the map.
#[kernel]
pub fn group_many(thread: Thread, records: Items<Record>, groups: Aggregator<u64, Summary>) {
    for i in thread.grid_stride(records.len()) {
        // The host learns of a full map anyway.
        let _ = groups.aggregate(records[i].key, summary_of(records[i].value));
    }
}
