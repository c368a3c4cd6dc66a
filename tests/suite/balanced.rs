//! Visiting the items of chosen rows, however unequal those are.

use std::collections::HashMap;

use proptest::collection::vec;
use proptest::prop_oneof;
use test_kernels::balanced::{list_visits, sum_visits, visit_wrongly};
use test_kernels::refusals::{Refused, offer_to_packed};
use warpvec::{DeviceVec, Shape, over};

use crate::harness::geometry::shapes;
use crate::harness::{On, Result, assert_fails, assert_same, need, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        each_item_of_each_chosen_row_is_visited_once_in_any_shape,
        any_rows_are_visited_as_often_as_they_are_named,
        a_replay_starts_with_an_empty_list,
        a_panic_or_a_missing_row_ends_the_launch,
        a_thread_that_makes_no_call_fails_the_launch,
        a_fault_of_the_rows_is_passed_on;
    [seeded cuda]: one_long_row_is_shared_by_all_threads;
    [cpu seeded]: blocks_that_disagree_fail_the_launch;
}

const NO_CULPRIT: u32 = u32::MAX;

/// Rows of these lengths, in which no two items are equal.
fn rows_of(lens: &[u32]) -> Vec<Vec<u32>> {
    let mut items = 0..;
    Vec::from_iter(lens.iter().map(|&len| Vec::from_iter(items.by_ref().take(len as usize))))
}

/// The row, item and thread of each visit, once they are checked.
fn visits(
    on: &On,
    shape: Shape,
    rows: &[Vec<u32>],
    chosen: &[u32],
) -> Result<Vec<(u32, u32, u32)>> {
    let expected =
        chosen.iter().flat_map(|&row| rows[row as usize].iter().map(move |&item| (row, item)));
    let expected = sorted(expected);
    let mut output = on.room(expected.len())?;
    on.launch(list_visits, shape, (&on.packed(rows)?, &on.vec(chosen)?, NO_CULPRIT, &mut output))?;
    let visits = sorted(output.to_vec()?);
    assert_same(
        &Vec::from_iter(visits.iter().map(|&(row, item, _)| (row, item))),
        &expected,
        shape,
    );
    Ok(visits)
}

fn each_item_of_each_chosen_row_is_visited_once_in_any_shape(on: &On) -> Result {
    let rows = rows_of(&[0, 1, 255, 256, 257, 0, 3, 1025, 31, 32, 33, 2]);
    let chosen =
        Vec::from_iter((0..100).map(|k| if k < 12 { k } else { [0, 1, 6, 11, 9][k as usize % 5] }));
    for shape in shapes(chosen.len()) {
        visits(on, shape, &rows, &chosen)?;
        visits(on, shape, &rows, &[])?;
    }
    // The list has no room for so many chunks.
    visits(on, Shape::new(3, 40), &rows, &[7; 9]).map(drop)
}

fn any_rows_are_visited_as_often_as_they_are_named(on: &On) -> Result {
    let lens = vec(prop_oneof![8 => 0..6_u32, 1 => 200..on.sized(600, 5000_u32)], 1..30);
    property(on, (lens, vec(0..1000_u32, 0..on.sized(40, 3000))), |(lens, picks)| {
        let rows = Vec::from_iter(
            rows_of(&lens).iter().map(|row| Vec::from_iter(row.iter().map(|&n| [n as u8; 3]))),
        );
        let chosen = Vec::from_iter(picks.iter().map(|pick| pick % lens.len() as u32));
        let (mut sums, mut expected) = (on.filled(rows.len(), 0)?, vec![0; rows.len()]);
        on.launch(
            sum_visits,
            over(chosen.len()),
            (&on.packed(&rows)?, &on.vec(&chosen)?, &mut sums),
        )?;
        for row in chosen.into_iter().map(|row| row as usize) {
            expected[row] += rows[row].iter().map(|item| u32::from(item[2])).sum::<u32>();
        }
        assert_eq!(sums.to_vec()?, expected);
        Ok(())
    })
}

fn a_replay_starts_with_an_empty_list(on: &On) -> Result {
    let chosen = Vec::from_iter((0..500).map(|k| if k == 77 { 1 } else { k % 2 * 2 }));
    let on_device = on.vec(&chosen)?;
    for (longest, shape) in
        [256, 257].into_iter().flat_map(|len| shapes(500).map(move |shape| (len, shape)))
    {
        let rows = rows_of(&[3, longest, 0]);
        let (packed, mut output) = (on.packed(&rows)?, on.room(2000)?);
        let recording = on.record(|kernels, output: &mut DeviceVec<_>| {
            output.clear()?;
            kernels.launch(list_visits, shape, (&packed, &on_device, NO_CULPRIT, output))
        });
        (0..2).try_for_each(|_| recording.replay(&mut output))?;
        let expected =
            chosen.iter().flat_map(|&row| rows[row as usize].iter().map(move |&item| (row, item)));
        assert_same(
            &sorted(output.to_vec()?.into_iter().map(|(row, item, _)| (row, item))),
            &sorted(expected),
            shape,
        );
    }
    Ok(())
}

fn one_long_row_is_shared_by_all_threads(on: &On) -> Result {
    let (rows, mut counts) = (rows_of(&[2, 8 * 1024, 1]), HashMap::new());
    for (.., thread) in visits(on, Shape::new(4, 64), &rows, &[0, 1, 2])? {
        *counts.entry(thread).or_insert(0) += 1;
    }
    assert!(
        counts.len() == 256 && counts.values().all(|count| (32..=33).contains(count)),
        "{counts:?}"
    );
    Ok(())
}

fn a_panic_or_a_missing_row_ends_the_launch(on: &On) -> Result {
    let packed = on.packed(&rows_of(&[5, 1000]))?;
    for (chosen, culprit, reason) in [
        ([0, 1], 2, "this one is wrong"),
        ([0, 1], 700, "this one is wrong"),
        ([1, 2], NO_CULPRIT, "there is no row 2"),
    ] {
        let mut output = on.room(2000)?;
        let launched = on.launch(
            list_visits,
            Shape::new(4, 64),
            (&packed, &on.vec(&chosen)?, culprit, &mut output),
        );
        assert_fails(on, launched, "list_visits", reason);
        assert!(output.check().is_err());
    }
    Ok(())
}

fn a_thread_that_makes_no_call_fails_the_launch(on: &On) -> Result {
    let (packed, chosen) = (on.packed(&rows_of(&[5, 1000]))?, on.numbers(2)?);
    let launched = on.launch(visit_wrongly, Shape::new(2, 32), (&packed, &chosen, 37, usize::MAX));
    assert_fails(on, launched, "visit_wrongly", "without using its `Balanced`");
    Ok(())
}

fn blocks_that_disagree_fail_the_launch(on: &On) -> Result {
    let (packed, chosen) = (on.packed(&rows_of(&[5, 1000]))?, on.numbers(2)?);
    let launched = on.launch(visit_wrongly, Shape::new(2, 32), (&packed, &chosen, usize::MAX, 1));
    assert_fails(on, launched, "visit_wrongly", "different numbers of rows");
    Ok(())
}

fn a_fault_of_the_rows_is_passed_on(on: &On) -> Result {
    let (mut packed, mut output) = (on.packed(&[[1]])?, on.room(9)?);
    on.launch(offer_to_packed, over(5), (5, Refused::Skip, &mut packed, &mut on.room(5)?))?;
    on.launch(list_visits, over(1), (&packed, &on.numbers(1)?, NO_CULPRIT, &mut output))?;
    assert_eq!(need(output.len()), (6, 1));
    Ok(())
}
