//! The hash map, by each of its views.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

use proptest::collection::vec;
use proptest::prelude::*;
use test_kernels::append::scramble;
use test_kernels::map::*;
use warpvec::{DeviceMap, Max, Min, Shape, Sum, over};
use warpvec_gpu::{Compiled, Number};

use crate::harness::geometry::{any_shape, shapes};
use crate::harness::{On, Result, assert_same, need, overflow, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        no_key_is_reserved,
        every_lane_can_use_one_key,
        every_shape_of_block_gives_the_same_entries,
        exactly_the_capacity_is_no_overflow_however_often_keys_repeat,
        a_full_map_hands_new_values_back_and_reports_its_need,
        a_full_map_still_takes_the_keys_that_it_has,
        looking_up_an_absent_key_in_a_full_map_returns,
        a_map_of_no_capacity_reports_its_need,
        aggregating_into_a_full_map_is_an_overflow,
        keys_that_a_blocks_table_has_no_room_for_reach_the_map,
        a_later_launch_adds_to_the_aggregates_that_are_there,
        a_cleared_map_forgets_its_overflow_and_its_values,
        the_hosts_entries_can_be_looked_up_and_outlast_growth,
        any_keys_match_a_std_map;
}

/// Keys are equal if their bits are.
trait Key: Number + Debug {
    fn bits(self) -> u64;
}

impl Key for u32 {
    fn bits(self) -> u64 {
        self.into()
    }
}

impl Key for f64 {
    fn bits(self) -> u64 {
        self.to_bits()
    }
}

fn by_bits<K: Key, V>(entries: Vec<(K, V)>) -> Vec<(u64, V)> {
    let mut entries = Vec::from_iter(entries.into_iter().map(|(key, value)| (key.bits(), value)));
    entries.sort_by_key(|entry| entry.0);
    entries
}

fn insert<K: Key>(
    on: &On,
    shape: Shape,
    keys: &[K],
    map: &mut DeviceMap<K, u32>,
) -> Result<Vec<Insertion>>
where
    insert_keys<K>: Compiled,
{
    let mut outcomes = on.filled(keys.len(), Insertion::NotTried)?;
    on.launch(insert_keys::<K>(), shape, (&on.vec(keys)?, map, &mut outcomes))?;
    Ok(outcomes.to_vec()?)
}

/// The results are marked if the map has overflowed, so they are read in part.
fn get<K: Key>(on: &On, keys: &[K], map: &DeviceMap<K, u32>) -> Result<Vec<Option<u32>>>
where
    look_up<K>: Compiled,
{
    let mut found = on.filled(keys.len(), (true, u32::MAX))?;
    on.launch(look_up::<K>(), over(keys.len()), (&on.vec(keys)?, map, &mut found))?;
    Ok(found.partial_to_vec()?.into_iter().map(|(has, value)| has.then_some(value)).collect())
}

fn aggregate<K: Key>(
    on: &On,
    shared: bool,
    shape: Shape,
    keys: &[K],
    map: &mut DeviceMap<K, Tally>,
) -> Result
where
    tally<K>: Compiled,
    tally_shared<K>: Compiled,
{
    let records = on.vec(&records(keys))?;
    if shared {
        Ok(on.launch(tally_shared::<K>(), shape, (&records, map))?)
    } else {
        Ok(on.launch(tally::<K>(), shape, (&records, map))?)
    }
}

fn records<K: Copy>(keys: &[K]) -> Vec<(K, i16)> {
    (0..).zip(keys).map(|(i, &key)| (key, scramble(i) as i16)).collect()
}

fn tallies<K: Key>(records: &[(K, i16)]) -> Vec<(u64, Tally)> {
    let mut groups = BTreeMap::<u64, Vec<i64>>::new();
    records
        .iter()
        .for_each(|&(key, value)| groups.entry(key.bits()).or_default().push(value.into()));
    let tally_of = |values: Vec<i64>| {
        let (least, most) =
            values.iter().fold((values[0], values[0]), |(a, b), &x| (a.min(x), b.max(x)));
        (
            Sum(values.len() as u32),
            Sum(values.iter().sum::<i64>() as f64),
            Min(least),
            Max(most as f32),
        )
    };
    groups.into_iter().map(|(key, values)| (key, tally_of(values))).collect()
}

/// Inserts, looks up and aggregates `keys`, in maps that have room for just as many as differ.
fn assert_maps<K: Key>(on: &On, shape: Shape, keys: &[K], absent: &[K]) -> Result
where
    insert_keys<K>: Compiled,
    look_up<K>: Compiled,
    tally<K>: Compiled,
    tally_shared<K>: Compiled,
{
    let expected = tallies(&records(keys));
    let (mut map, mut firsts) = (on.map(expected.len())?, HashMap::new());
    for ((i, key), outcome) in (0..).zip(keys).zip(insert(on, shape, keys, &mut map)?) {
        if outcome == Insertion::First {
            assert_eq!(firsts.insert(key.bits(), i), None, "{key:?} was new twice in {shape:?}");
        } else {
            assert_eq!(outcome, Insertion::Later, "{key:?} in {shape:?}");
        }
    }
    assert_eq!((map.len()?, firsts.len()), (expected.len(), expected.len()), "{shape:?}");
    assert_same(&by_bits(map.to_vec()?), &sorted(firsts.clone()), shape);
    let asked = [keys, absent].concat();
    let answers = Vec::from_iter(asked.iter().map(|key| firsts.get(&key.bits()).copied()));
    assert_same(&get(on, &asked, &map)?, &answers, shape);

    for shared in [false, true] {
        let mut map = on.map(expected.len())?;
        aggregate(on, shared, shape, keys, &mut map)?;
        assert_same(&by_bits(map.to_vec()?), &expected, (shared, shape));
    }
    Ok(())
}

fn distinct(count: u32) -> Vec<u32> {
    Vec::from_iter((0..count).map(|key| key.wrapping_mul(0x0101_0107)))
}

fn no_key_is_reserved(on: &On) -> Result {
    let numbers = [0, 1, 2, u32::MAX, u32::MAX - 1, 1 << 31];
    let [one, two, all_ones] = [1, 2, u64::MAX].map(f64::from_bits);
    let floats = [0.0, -0.0, one, two, all_ones, f64::NAN, f64::INFINITY, f64::MAX];
    assert_maps(on, over(60), &numbers.repeat(10), &[3])?;
    assert_maps(on, over(80), &floats.repeat(10), &[1.0])?;
    assert_maps(on, over(1), &[3], &numbers)?;
    assert_maps(on, over(1), &[1.0], &floats)
}

fn every_lane_can_use_one_key(on: &On) -> Result {
    [7, u32::MAX]
        .into_iter()
        .try_for_each(|key| assert_maps(on, Shape::new(3, 128), &[key; 384], &[0]))
}

fn every_shape_of_block_gives_the_same_entries(on: &On) -> Result {
    let keys = distinct(90).repeat(7);
    shapes(keys.len()).try_for_each(|shape| assert_maps(on, shape, &keys, &[5]))
}

fn exactly_the_capacity_is_no_overflow_however_often_keys_repeat(on: &On) -> Result {
    // The last free place goes to a key that other threads are inserting at that moment.
    [1, 2, 31, 64].into_iter().try_for_each(|count| {
        assert_maps(on, Shape::new(8, 64), &distinct(count).repeat(512 / count as usize), &[5])
    })
}

fn a_full_map_hands_new_values_back_and_reports_its_need(on: &On) -> Result {
    let (keys, mut map) = (distinct(1000), on.map(10)?);
    let mut stored = Vec::new();
    for ((i, &key), outcome) in (0..).zip(&keys).zip(insert(on, over(1000), &keys, &mut map)?) {
        if outcome == Insertion::First {
            stored.push((key, i));
        } else {
            assert_eq!(outcome, Insertion::HandedBack(i));
        }
    }
    assert_eq!([need(map.to_vec()), need(map.len())], [(1000, 10); 2]);
    assert!(stored.len() >= 10, "only {} were stored", stored.len());
    assert_eq!(map.partial_to_vec()?, sorted(stored));
    Ok(())
}

fn a_full_map_still_takes_the_keys_that_it_has(on: &On) -> Result {
    let (keys, mut map) = (distinct(16), on.map(16)?);
    insert(on, over(16), &keys, &mut map)?;
    assert_eq!(insert(on, over(16), &keys, &mut map)?, [Insertion::Later; 16]);
    assert_eq!(map.len()?, 16);
    assert_eq!(insert(on, over(1), &[5], &mut map)?, [Insertion::HandedBack(0)]);
    assert_eq!(need(map.len()), (17, 16));
    Ok(())
}

fn looking_up_an_absent_key_in_a_full_map_returns(on: &On) -> Result {
    // Threads that race for the last places can take every slot of so small a table.
    let (keys, mut map) = (distinct(256), on.map(1)?);
    insert(on, Shape::new(1, 256), &keys, &mut map)?;
    overflow(map.check());
    let stored: HashMap<_, _> = map.partial_to_vec()?.into_iter().collect();
    assert_same(
        &get(on, &keys, &map)?,
        &Vec::from_iter(keys.iter().map(|key| stored.get(key).copied())),
        (),
    );
    assert_eq!(insert(on, over(1), &[5], &mut map.lossy())?, [Insertion::HandedBack(0)]);
    Ok(())
}

fn a_map_of_no_capacity_reports_its_need(on: &On) -> Result {
    assert_maps::<u32>(on, over(0), &[], &[0, u32::MAX])?;
    let mut map = on.map(0)?;
    insert(on, over(3), &[0, 9, u32::MAX], &mut map)?;
    assert_eq!((need(map.len()), map.partial_to_vec()?), ((3, 0), vec![]));
    Ok(())
}

fn aggregating_into_a_full_map_is_an_overflow(on: &On) -> Result {
    let keys = distinct(100).repeat(3);
    for shared in [false, true] {
        let mut map = on.map(99)?;
        aggregate(on, shared, over(keys.len()), &keys, &mut map)?;
        let (required, capacity) = need(map.to_vec());
        assert!(
            (100..=keys.len()).contains(&required) && capacity == 99,
            "{required} of {capacity}"
        );
    }
    Ok(())
}

fn keys_that_a_blocks_table_has_no_room_for_reach_the_map(on: &On) -> Result {
    assert_maps(on, Shape::new(1, 96), &distinct(1500).repeat(2), &[5])
}

fn a_later_launch_adds_to_the_aggregates_that_are_there(on: &On) -> Result {
    let (mut map, mut all) = (on.map(40)?, Vec::new());
    for (count, shared) in [(10, false), (40, true), (70, false), (100, true)] {
        let keys = distinct(count).repeat(2);
        map.reserve(count as usize - map.len()?)?;
        aggregate(on, shared, over(keys.len()), &keys, &mut map)?;
        all.extend(records(&keys));
        assert_same(&by_bits(map.to_vec()?), &tallies(&all), count);
    }
    Ok(())
}

fn a_cleared_map_forgets_its_overflow_and_its_values(on: &On) -> Result {
    let (many, few) =
        ([&[u32::MAX], &distinct(200)[..]].concat(), [&[u32::MAX], &distinct(19)[..]].concat());
    for shared in [false, true] {
        let mut map = on.map(20)?;
        aggregate(on, shared, over(many.len()), &many, &mut map)?;
        overflow(map.check());
        map.clear()?;
        assert_eq!((map.is_empty()?, map.to_vec()?), (true, vec![]));
        aggregate(on, shared, over(few.len()), &few, &mut map)?;
        assert_same(&by_bits(map.to_vec()?), &tallies(&records(&few)), shared);
    }
    Ok(())
}

fn the_hosts_entries_can_be_looked_up_and_outlast_growth(on: &On) -> Result {
    let mut map =
        DeviceMap::from_slice_in(&[(u32::MAX, 1), (0, 2), (u32::MAX, 3), (8, 4)], &on.device())?;
    for additional in [0, 100] {
        map.reserve(additional)?;
        assert!(map.capacity() >= 3 + additional);
        assert_eq!(map.to_vec()?, [(0, 2), (8, 4), (u32::MAX, 1)]);
        assert_eq!(get(on, &[8, u32::MAX, 5, 0], &map)?, [Some(4), Some(1), None, Some(2)]);
    }
    Ok(())
}

fn any_keys_match_a_std_map(on: &On) -> Result {
    // Keys that differ only in their high bits, or only in their low ones, upset a weak hash.
    let bits = prop_oneof![
        0..20_u64,
        (0..20_u64).prop_map(|key| key << 59),
        (0..20_u64).prop_map(|key| !key),
        any::<u64>()
    ];
    property(
        on,
        (any_shape(), any::<bool>(), vec(bits, 0..300), 0..8_usize),
        |(shape, wide, bits, absent)| {
            let absent = absent.min(bits.len());
            if wide {
                let keys = Vec::from_iter(bits.into_iter().map(f64::from_bits));
                assert_maps(on, shape, &keys[absent..], &keys[..absent])
            } else {
                let keys = Vec::from_iter(bits.into_iter().map(|bits| (bits | bits >> 32) as u32));
                assert_maps(on, shape, &keys[absent..], &keys[..absent])
            }
        },
    )
}
