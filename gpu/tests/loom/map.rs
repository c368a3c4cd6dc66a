//! Inserting and aggregating into a hash map.

use warpvec_gpu::__private::{home_slot, slots_for};
use warpvec_gpu::prelude::*;

use crate::launch::{launch, outcomes, outcomes_within, raw, report};
use crate::storage::{Container, UNWRITTEN};

const VACANT: u32 = u32::MAX;

/// Each block's value is its number. It reports whether its key was new.
#[kernel]
fn insert(at: Position, keys: [u32; 3], map: MapInserter<u32, u32>) {
    report(&at, map.insert(keys[at.index()], at.index() as u32).ok().map(usize::from));
}

/// Each value is a bit of its own, so a sum shows which arrived.
#[kernel]
fn add(at: Position, keys: [[u32; 2]; 2], map: Aggregator<u32, Sum<u32>>) {
    for (k, key) in keys[at.index()].into_iter().enumerate() {
        report(&at, map.aggregate(key, Sum(1 << (2 * at.index() + k))).ok().map(|()| k));
    }
}

#[kernel]
fn add_through_shared(at: Position, key: u32, map: SharedAggregator<u32, Sum<u32>>) {
    map.aggregate(key, Sum(1 << at.index()));
    map.aggregate(key, Sum(4 << at.index()));
}

fn empty(capacity: usize, value: u32) -> Container<u32, u32> {
    let slots = slots_for(capacity).unwrap();
    Container::new(0, &vec![VACANT; slots + 1], &vec![value; slots + 1], capacity, slots)
}

/// Keys whose searches all start at the last slot of a table for `capacity`, and so wrap round.
fn colliding(capacity: usize) -> [u32; 3] {
    let slots = slots_for(capacity).unwrap();
    let mut keys = (0_u32..).filter(|&key| home_slot(key, slots).0 == slots - 1);
    [(); 3].map(|()| keys.next().unwrap())
}

/// The entries in the order of their keys.
fn entries(map: &Container<u32, u32>) -> Vec<(u32, u32)> {
    let slots = map.index.items().iter().zip(map.slots.items()).enumerate();
    let taken = slots.filter(|(_, (key, _))| **key != VACANT);
    let mut entries = Vec::from_iter(
        taken.map(|(slot, (&key, &value))| (if slot == map.extent { VACANT } else { key }, value)),
    );
    entries.sort_unstable();
    entries
}

/// The block whose value the map keeps, when three insert `key`.
fn winners(key: u32, capacity: usize) -> Vec<u32> {
    outcomes_within(2, move || {
        let mut map = empty(capacity, UNWRITTEN);
        // SAFETY: a map from `u32` to `u32`.
        let reports = unsafe { launch(insert, 3, raw!([key; 3], map.raw())) };
        let [(stored, winner)] = entries(&map)[..] else { panic!("{:?}", entries(&map)) };
        for (block, is_new) in (0..).zip(reports) {
            assert_eq!(is_new, [Some(usize::from(block == winner))]);
        }
        assert_eq!((stored, map.header().need, map.header().aside), (key, 1, 0));
        winner
    })
}

#[test]
fn one_of_the_threads_that_insert_a_key_wins_it() {
    assert_eq!(winners(5, 2), [0, 1, 2]);
}

#[test]
fn no_thread_is_refused_the_key_that_took_the_last_place() {
    assert_eq!(winners(5, 1), [0, 1, 2]);
}

#[test]
fn the_key_that_looks_like_a_vacant_slot_is_won_like_any_other() {
    assert_eq!(winners(VACANT, 1), [0, 1, 2]);
}

#[test]
fn colliding_keys_each_get_a_slot() {
    let keys = colliding(3);
    let tables = outcomes_within(2, move || {
        let mut map = empty(3, UNWRITTEN);
        // SAFETY: a map from `u32` to `u32`.
        let reports = unsafe { launch(insert, 3, raw!(keys, map.raw())) };
        assert_eq!(reports, [[Some(1)]; 3]);
        assert_eq!(entries(&map), Vec::from_iter(keys.into_iter().zip(0..)));
        assert_eq!((map.header().need, map.header().aside), (3, 0));
        map.index.items().to_vec()
    });
    assert_eq!(tables.len(), 6);
}

#[test]
fn a_map_that_is_offered_too_many_keys_counts_them_all() {
    let keys = colliding(1);
    let stored = outcomes_within(2, move || {
        let mut map = empty(1, UNWRITTEN);
        // SAFETY: a map from `u32` to `u32`.
        let reports = unsafe { launch(insert, 3, raw!(keys, map.raw())) };
        let accepted =
            keys.into_iter().zip(0..).filter(|&(_, block)| reports[block as usize] == [Some(1)]);
        let stored = entries(&map);
        assert_eq!(stored, Vec::from_iter(accepted));
        assert_eq!((map.header().need, map.header().aside), (3, 3 - stored.len() as u64));
        stored.len()
    });
    // Two that both saw room fill the table, and the third then searches all of it.
    assert_eq!(stored, [1, 2]);
}

#[test]
fn aggregates_that_fill_the_map_exactly_lose_no_value() {
    let [a, b, _] = colliding(2);
    let tables = outcomes_within(4, move || {
        let mut map = empty(2, 0);
        // SAFETY: a map from `u32` to a sum, whose vacant slots hold zero.
        let reports = unsafe { launch(add, 2, raw!([[a, b], [b, a]], map.raw())) };
        assert_eq!(reports, [[Some(0), Some(1)]; 2]);
        assert_eq!(entries(&map), [(a, 0b1001), (b, 0b0110)]);
        assert_eq!((map.header().need, map.header().aside), (2, 0));
        map.index.items().to_vec()
    });
    assert_eq!(tables.len(), 2);
}

#[test]
fn the_tables_of_two_blocks_merge_into_the_last_place() {
    let results = outcomes(|| {
        let mut map = empty(1, 0);
        // SAFETY: a map from `u32` to a sum, whose vacant slots hold zero.
        unsafe { launch(add_through_shared, 2, raw!(5, map.raw())) };
        (entries(&map), map.header().need)
    });
    assert_eq!(results, [(vec![(5, 0b1111)], 1)]);
}
