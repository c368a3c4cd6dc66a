//! A launch that grows its containers gives what one with room from the start would.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use test_kernels::append::Fan;
use test_kernels::map::{Insertion, insert_keys, tally, tally_shared};
use test_kernels::retry::*;
use warpvec::{DeviceMap, Shape, Sum, over};

use crate::harness::geometry::any_shape;
use crate::harness::row_items::*;
use crate::harness::ways::Way;
use crate::harness::{On, Result, assert_same, need, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        every_way_to_append_grows_and_keeps_the_items_that_were_there,
        every_way_to_add_to_rows_grows_and_keeps_the_items_that_were_there,
        a_map_grows_and_tells_each_new_key_once,
        aggregates_count_each_record_once,
        what_a_kernel_changes_in_place_is_changed_once,
        needs_that_depend_on_each_other_are_all_met,
        a_need_that_shows_a_little_at_a_time_is_met,
        a_launch_that_fits_grows_nothing,
        an_argument_with_an_earlier_fault_is_refused,
        any_growing_append_matches_a_std_vector,
        any_growing_rows_match_std_vectors;
}

fn assert_grows(on: &On, way: Way, shape: Shape, there: &[u32], inputs: usize, fan: Fan) -> Result {
    let mut output = on.vec(there)?;
    output.reserve(10)?;
    way.launch_growing(on, shape, &on.numbers(inputs)?, fan, &mut output)?;
    let found = output.to_vec()?;
    assert_eq!(&found[..there.len()], there, "{way:?}");
    way.assert_complete(&found[there.len()..], inputs, fan, shape);
    Ok(())
}

fn every_way_to_append_grows_and_keeps_the_items_that_were_there(on: &On) -> Result {
    Way::ALL
        .into_iter()
        .try_for_each(|way| assert_grows(on, way, over(300), &[u32::MAX, 5, 0], 300, Fan::up_to(7)))
}

fn assert_rows_grow<T: RowItem>(on: &On, way: RowWay, shape: Shape, lens: &[usize]) -> Result {
    let there = pairs_with_lens::<T>(&Vec::from_iter((0..lens.len()).map(|row| row % 4)), 1);
    let (pairs, mut rows) =
        (pairs_with_lens::<T>(lens, 2), on.rows_of(&each_sorted(grouped(lens.len(), &there)), 0)?);
    T::add_growing(on, way, shape, &on.vec(&pairs)?, &mut rows)?;
    let found = if way.sorts() { rows.to_vecs()? } else { each_sorted(rows.to_vecs()?) };
    assert_same_rows(&found, &each_sorted(grouped(lens.len(), &[there, pairs].concat())), way);
    Ok(())
}

fn every_way_to_add_to_rows_grows_and_keeps_the_items_that_were_there(on: &On) -> Result {
    RowWay::ALL.into_iter().try_for_each(|way| {
        for_each_item!(assert_rows_grow(on, way, over(100), &[1, 0, 30, 60, 2]))
    })
}

fn a_map_grows_and_tells_each_new_key_once(on: &On) -> Result {
    // More keys than one growth makes room for.
    let (keys, mut outcomes) = (on.numbers(1500)?, on.filled(1500, Insertion::NotTried)?);
    let mut map = DeviceMap::from_slice_in(&[(5, 77), (u32::MAX, 88)], &on.device())?;
    on.launch_growing(insert_keys::<u32>(), over(&keys), (&keys, &mut map, &mut outcomes))?;
    let entries =
        (0..1500).map(|key| (key, if key == 5 { 77 } else { key })).chain([(u32::MAX, 88)]);
    assert_same(&map.to_vec()?, &Vec::from_iter(entries), "entries");
    let expected = (0..1500).map(|key| if key == 5 { Insertion::Later } else { Insertion::First });
    assert_same(&outcomes.to_vec()?, &Vec::from_iter(expected), "outcomes");
    Ok(())
}

fn aggregates_count_each_record_once(on: &On) -> Result {
    let records = |keys: u32| on.vec(&Vec::from_iter((0..3 * keys).map(|i| (i % keys, 0))));
    let mut map = on.map(0)?;
    on.launch_growing(tally::<u32>(), over(30), (&records(10)?, &mut map))?;
    on.launch_growing(tally_shared::<u32>(), over(300), (&records(100)?, &mut map))?;
    on.launch_growing(tally::<u32>(), over(1500), (&records(500)?, &mut map))?;
    let counts = Vec::from_iter(map.to_vec()?.into_iter().map(|(key, (count, ..))| (key, count.0)));
    let launches_with = |key| [10, 100, 500].into_iter().filter(|&keys| key < keys).count() as u32;
    assert_same(&counts, &Vec::from_iter((0..500).map(|key| (key, 3 * launches_with(key)))), ());
    Ok(())
}

fn what_a_kernel_changes_in_place_is_changed_once(on: &On) -> Result {
    let mut flags = on.vec(&Vec::from_iter((0..1000).map(|i| i % 3 == 0)))?;
    let (mut all, mut few) = (on.vec(&[5000, 6000])?, on.vec(&[7000])?);
    few.reserve(50)?;
    let (mut visits, mut launches) = (on.cell(1)?, on.cell(0)?);
    let (mut owned, mut packed) = (on.rows_of(&[[1, 2]], 0)?, on.packed(&[[3, 4]])?);
    let mut counts = DeviceMap::from_slice_in(&[(0, Sum(2))], &on.device())?;
    let args = (
        &mut flags,
        &mut all,
        &mut few,
        &mut visits,
        &mut launches,
        &mut owned,
        &mut packed,
        &mut counts,
    );
    on.launch_growing(visit_once, over(1000), args)?;

    let visited = Vec::from_iter((0..1000).filter(|i| i % 3 != 0));
    let hundreds = visited.iter().copied().filter(|i| i % 100 == 0);
    assert_same(&flags.to_vec()?, &[true; 1000], "flags");
    assert_same(
        &sorted(all.to_vec()?),
        &[&visited[..], &[5000, 6000]].concat(),
        "the output that grew",
    );
    assert_same(
        &sorted(few.to_vec()?),
        &Vec::from_iter(hundreds.chain([7000])),
        "the output that fitted",
    );
    assert_eq!((visits.get()?, launches.get()?), (1 + visited.len() as u32, 1));
    assert_eq!((owned.read_row(0)?, packed.read_row(0)?), (vec![2, 3], vec![4, 5]));
    assert_eq!(counts.to_vec()?, [(0, Sum(2 + visited.len() as u32))]);
    Ok(())
}

fn needs_that_depend_on_each_other_are_all_met(on: &On) -> Result {
    let (mut vec, mut rows, mut map, mut arena, mut last) =
        (on.room(0)?, on.rows(3, 0)?, on.map(0)?, on.arena(0)?, on.room(0)?);
    on.launch_growing(
        chain_of_needs,
        over(300),
        (300, &mut vec, &mut rows, &mut map, &mut arena, &mut last),
    )?;
    let all = Vec::from_iter(0..300);
    assert_same(&sorted(vec.to_vec()?), &all, "vec");
    assert_same(&sorted(rows.to_vecs()?.concat()), &all, "rows");
    assert_same(&map.to_vec()?, &Vec::from_iter((0..300).zip(1..)), "map");
    assert_eq!(arena.len()?, 900);
    assert_same(&sorted(last.to_vec()?), &all, "last");
    Ok(())
}

fn a_need_that_shows_a_little_at_a_time_is_met(on: &On) -> Result {
    let mut output = on.room(0)?;
    on.launch_growing(push_until_refused, Shape::new(1, 2), (500, &mut output))?;
    assert_same(&sorted(output.to_vec()?), &Vec::from_iter(0..500), ());
    Ok(())
}

fn a_launch_that_fits_grows_nothing(on: &On) -> Result {
    let mut output = on.room(100)?;
    let address = output.as_ptr(on.stream())?;
    on.launch_growing(push_until_refused, over(100), (100, &mut output))?;
    assert_eq!(
        (output.len()?, output.capacity(), output.as_ptr(on.stream())?),
        (100, 100, address)
    );
    Ok(())
}

fn an_argument_with_an_earlier_fault_is_refused(on: &On) -> Result {
    let (mut faulty, mut clean, one) = (on.room(10)?, on.numbers(3)?, Fan::exactly(1));
    on.launch(push_until_refused, Shape::new(1, 50), (50, &mut faulty))?;
    assert_eq!(need(Way::Push.launch_growing(on, over(10), &faulty, one, &mut clean)), (50, 10));
    assert_eq!(need(Way::Push.launch_growing(on, over(3), &clean, one, &mut faulty)), (50, 10));
    assert_eq!((clean.to_vec()?, need(faulty.len())), (vec![0, 1, 2], (50, 10)));
    Ok(())
}

fn any_growing_append_matches_a_std_vector(on: &On) -> Result {
    let cases =
        (select(&Way::ALL[..]), any_shape(), vec(any::<u32>(), 0..20), 0..300_usize, 0..10_u32);
    property(on, cases, |(way, shape, there, inputs, most)| {
        assert_grows(on, way, shape, &there, inputs, Fan::up_to(most))
    })
}

fn any_growing_rows_match_std_vectors(on: &On) -> Result {
    let cases = (select(&RowWay::ALL[..]), any_shape(), vec(0..20_usize, 0..10));
    property(on, cases, |(way, shape, lens)| {
        for_each_item!(assert_rows_grow(on, way, shape, &lens))
    })
}
