//! Inserting, aggregating and looking up by key.

use warpvec_gpu::Number;
use warpvec_gpu::prelude::*;

/// What an insertion told its thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Plain)]
#[repr(u32)]
pub enum Insertion {
    NotTried,
    First,
    Later,
    HandedBack(u32),
}

/// Gives each key its index as its value.
#[kernel(instances(<u32>, <f64>))]
pub fn insert_keys<K: Number>(
    keys: Items<K>,
    map: MapInserter<K, u32>,
    outcomes: ItemsMut<Insertion>,
) {
    for (i, outcome) in outcomes {
        *outcome = match map.insert(keys[i], i as u32) {
            Ok(true) => Insertion::First,
            Ok(false) => Insertion::Later,
            Err(Full(value)) => Insertion::HandedBack(value),
        };
    }
}

#[kernel(instances(<u32>, <f64>))]
pub fn look_up<K: Number>(keys: Items<K>, map: Map<K, u32>, found: ItemsMut<(bool, u32)>) {
    for (i, found) in found {
        *found = (map.contains_key(keys[i]), map.get(keys[i]).copied().unwrap_or(0));
    }
}

pub type Tally = (Sum<u32>, Sum<f64>, Min<i64>, Max<f32>);

/// The floats are whole numbers, whose sum is exact in any order.
#[inline(always)]
fn tally_of(value: i16) -> Tally {
    (Sum(1), Sum(value.into()), Min(value.into()), Max(value.into()))
}

#[kernel(instances(<u32>, <f64>))]
pub fn tally<K: Number>(thread: Thread, records: Items<(K, i16)>, map: Aggregator<K, Tally>) {
    for i in thread.grid_stride(records.len()) {
        let _ = map.aggregate(records[i].0, tally_of(records[i].1));
    }
}

#[kernel(instances(<u32>, <f64>))]
pub fn tally_shared<K: Number>(
    thread: Thread,
    records: Items<(K, i16)>,
    map: SharedAggregator<K, Tally>,
) {
    for i in thread.grid_stride(records.len()) {
        map.aggregate(records[i].0, tally_of(records[i].1));
    }
}
