//! A fault reaches the end of a pipeline, and names where it arose.

use std::thread;

use test_kernels::append::Fan;
use test_kernels::collectives::scale_by_cell;
use test_kernels::packed::list_packed;
use test_kernels::pipeline::*;
use test_kernels::rows::{NumberRows, list_rows};
use warpvec::{DevicePacked, DeviceRows, DeviceVec, PendingCheck, Shape, over};

use crate::harness::row_items::{RowItem, RowWay};
use crate::harness::ways::Way;
use crate::harness::{On, Result, need, overflow, tests};

tests! {
    [cpu seeded cuda]:
        an_overflow_in_the_first_of_three_stages_fails_the_last,
        an_overflow_at_one_step_of_a_loop_is_reported_after_it,
        every_view_that_writes_inherits_a_fault,
        views_that_change_in_place_pass_their_fault_on,
        a_fault_passes_through_grouping_and_packed_rows,
        a_fault_passes_through_a_cell,
        a_fault_passes_through_a_launch_of_no_threads,
        the_first_fault_is_the_one_reported,
        clearing_resets_only_its_own_container,
        packing_refuses_a_source_that_has_a_fault,
        a_later_check_tells_of_the_work_before_it,
        many_later_checks_can_be_pending_or_dropped;
}

const ONE: Fan = Fan::exactly(1);

/// A vector named `source` that was offered 50 items and holds 10.
fn overflowed(on: &On) -> Result<DeviceVec<u32>> {
    let mut source = on.room(10)?.named("source");
    Way::Push.launch(on, over(50), &on.numbers(50)?, ONE, &mut source)?;
    Ok(source)
}

/// Rows named `source`, of which one was offered 50 items and holds 10.
fn overflowed_rows(on: &On) -> Result<DeviceRows<u32>> {
    let mut source = on.rows(2, 10)?.named("source");
    u32::add(on, RowWay::Push, over(50), &on.vec(&[(1, 0); 50])?, &mut source)?;
    Ok(source)
}

#[track_caller]
fn assert_blames_source<T>(result: warpvec::Result<T>) {
    let error = overflow(result);
    assert!(error.container.contains("`source`") && error.read.is_some(), "{error:?}");
    assert_eq!((error.required, error.capacity), (50, 10));
}

fn an_overflow_in_the_first_of_three_stages_fails_the_last(on: &On) -> Result {
    let input = on.numbers(50)?;
    for way in Way::ALL {
        let (mut first, mut second, mut third) =
            (on.room(10)?.named("source"), on.room(50)?, on.room(50)?.named("result"));
        way.launch(on, over(&input), &input, ONE, &mut first)?;
        way.launch(on, over(&first), &first, ONE, &mut second)?;
        way.launch(on, over(&second), &second, ONE, &mut third)?;
        drop((first, second));
        assert_blames_source(third.to_vec());
        let message = third.check().unwrap_err().to_string();
        assert!(message.contains("`result`") && message.contains("`source`"), "{message}");
        assert_eq!(third.partial_len()?, 10, "{way:?}");
    }
    Ok(())
}

fn an_overflow_at_one_step_of_a_loop_is_reported_after_it(on: &On) -> Result {
    let names = ["vec", "rows", "map", "arena"];
    for culprit in [None, Some(0), Some(1), Some(2), Some(3)] {
        let (mut vec, mut rows) = (on.room(10)?.named(names[0]), on.rows(1, 10)?.named(names[1]));
        let (mut map, mut arena) = (on.map(10)?.named(names[2]), on.arena(10)?.named(names[3]));
        let mut total = on.cell(0)?;
        for step in 1..=100 {
            let counts =
                [0, 1, 2, 3].map(|kind| if step == 17 && culprit == Some(kind) { 50 } else { 10 });
            vec.clear()?;
            rows.clear()?;
            map.clear()?;
            arena.clear()?;
            on.launch(
                fill_each_kind,
                Shape::new(1, 16),
                (counts, &mut vec, &mut rows, &mut map, &mut arena),
            )?;
            on.launch(count_each_kind, Shape::new(1, 1), (&vec, &rows, &map, &arena, &mut total))?;
        }
        if let Some(kind) = culprit {
            let error = overflow(total.get());
            assert!(error.container.contains(&format!("`{}`", names[kind])), "{error:?}");
            assert_eq!((error.required, error.capacity), (50, 10));
        } else {
            assert_eq!(total.get()?, 100 * 30);
        }
    }
    Ok(())
}

fn every_view_that_writes_inherits_a_fault(on: &On) -> Result {
    let source = overflowed(on)?;
    let (vec, rows, packed) = (|| on.numbers(1), || on.rows(1, 1), || on.packed(&[[1]]));
    let (mut vecs, mut rows, mut cell) =
        ([vec()?, vec()?, vec()?, vec()?], [rows()?, rows()?, rows()?], on.cell(0)?);
    let ([a, b, c, d], [e, f, g]) = (&mut vecs, &mut rows);
    on.launch(read_into_vectors_and_rows, over(1), (&source, a, b, c, d, e, f, g, &mut cell))?;
    vecs.iter().for_each(|vec| assert_blames_source(vec.to_vec()));
    rows.iter().for_each(|rows| assert_blames_source(rows.to_vecs()));
    assert_blames_source(cell.get());

    let (mut packed, mut map, mut sums, mut arena) =
        ([packed()?, packed()?, packed()?], on.map(1)?, [on.map(1)?, on.map(1)?], on.arena(1)?);
    let ([a, b, c], [d, e]) = (&mut packed, &mut sums);
    on.launch(read_into_other_kinds, over(1), (&source, a, b, c, &mut map, d, e, &mut arena))?;
    packed.iter().for_each(|packed| assert_blames_source(packed.to_vecs()));
    sums.iter().for_each(|sums| assert_blames_source(sums.to_vec()));
    assert_blames_source(map.to_vec());
    assert_blames_source(arena.to_host());
    Ok(())
}

fn views_that_change_in_place_pass_their_fault_on(on: &On) -> Result {
    for (mut items, mut atomics, mut rows) in [
        (overflowed(on)?, on.numbers(1)?, on.rows(1, 1)?),
        (on.numbers(1)?, overflowed(on)?, on.rows(1, 1)?),
        (on.numbers(1)?, on.numbers(1)?, overflowed_rows(on)?),
    ] {
        let mut output = on.room(1)?;
        on.launch(change_in_place, over(1), (&mut items, &mut atomics, &mut rows, &mut output))?;
        assert_blames_source(output.to_vec());
    }
    Ok(())
}

fn a_fault_passes_through_grouping_and_packed_rows(on: &On) -> Result {
    let source = overflowed_rows(on)?;
    for rows in [2, 300] {
        let (mut pairs, mut packed, mut listed) =
            (on.room(20)?, on.empty_packed(rows)?, on.room(20)?);
        on.launch(list_rows, over(&source), (&source, &mut pairs))?;
        on.group_sorted(NumberRows, &pairs, &mut packed)?;
        on.launch(list_packed, over(&packed), (&packed, &mut listed, &mut on.room(20)?))?;
        assert_blames_source(packed.to_vecs());
        assert_blames_source(listed.to_vec());
    }
    Ok(())
}

fn a_fault_passes_through_a_cell(on: &On) -> Result {
    let (mut cell, mut values) = (on.cell(1)?, on.vec(&[1])?);
    on.launch(read_into_cell, over(1), (&overflowed(on)?, &mut cell))?;
    on.launch(scale_by_cell, over(&values), (&cell, &mut values))?;
    assert_blames_source(values.to_vec());
    cell.set(2)?;
    assert_eq!(cell.get()?, 2);
    Ok(())
}

fn a_fault_passes_through_a_launch_of_no_threads(on: &On) -> Result {
    let source = overflowed(on)?;
    for way in Way::ALL {
        let mut output = on.room(10)?;
        way.launch(on, Shape::new(0, 32), &source, ONE, &mut output)?;
        assert_blames_source(output.to_vec());
    }
    Ok(())
}

fn the_first_fault_is_the_one_reported(on: &On) -> Result {
    let (source, later, mut output) =
        (overflowed(on)?, overflowed(on)?.named("later"), on.room(1)?);
    Way::Push.launch(on, over(&source), &source, ONE, &mut output)?;
    Way::Push.launch(on, over(&later), &later, ONE, &mut output)?;
    assert_blames_source(output.to_vec());
    Ok(())
}

fn clearing_resets_only_its_own_container(on: &On) -> Result {
    let (mut source, mut output) = (overflowed(on)?, on.room(10)?);
    Way::Push.launch(on, over(&source), &source, ONE, &mut output)?;
    output.clear()?;
    assert_eq!((output.len()?, need(source.len())), (0, (50, 10)));
    Way::Push.launch(on, over(&source), &source, ONE, &mut output)?;
    source.clear()?;
    assert_eq!(source.len()?, 0);
    assert_blames_source(output.len());
    Ok(())
}

fn packing_refuses_a_source_that_has_a_fault(on: &On) -> Result {
    assert_eq!(need(DevicePacked::from_lens(on, &overflowed(on)?, 0_u8)), (50, 10));
    assert_eq!(need(DevicePacked::from_rows(on, &overflowed_rows(on)?)), (50, 10));
    Ok(())
}

fn verdict(pending: &PendingCheck) -> warpvec::Result<()> {
    loop {
        match pending.poll() {
            Some(verdict) => return verdict,
            None => thread::yield_now(),
        }
    }
}

fn a_later_check_tells_of_the_work_before_it(on: &On) -> Result {
    let (input, mut source, mut output) =
        (on.numbers(50)?, on.room(10)?.named("source"), on.room(50)?);
    let before = source.check_later()?;
    Way::Stage.launch(on, over(&input), &input, ONE, &mut source)?;
    Way::Stage.launch(on, over(&source), &source, ONE, &mut output)?;
    let (after, inherited) = (source.check_later()?, output.check_later()?);
    source.clear()?;
    let cleared = source.check_later()?;
    drop((source, output));

    assert_eq!((verdict(&before), verdict(&cleared)), (Ok(()), Ok(())));
    assert_eq!([need(verdict(&after)), need(verdict(&after))], [(50, 10); 2]);
    assert_blames_source(verdict(&inherited));
    Ok(())
}

fn many_later_checks_can_be_pending_or_dropped(on: &On) -> Result {
    let (input, mut output, mut pending) = (on.numbers(3)?, on.room(0)?, Vec::new());
    for _ in 0..40 {
        drop(output.check_later()?);
        Way::Push.launch(on, over(&input), &input, ONE, &mut output)?;
        pending.push(output.check_later()?);
    }
    for (launches, pending) in (1..).zip(&pending) {
        assert_eq!(need(verdict(pending)), (3 * launches, 0));
    }
    Ok(())
}
