//! The arena, and its handles on both sides.

use proptest::prelude::*;
use test_kernels::append::Fan;
use test_kernels::arena::*;
use warpvec::{DeviceArena, DeviceVec, Error, Handle, Shape, over};

use crate::harness::geometry::{any_shape, shapes};
use crate::harness::{On, Result, assert_same, need, property, tests};

tests! {
    [cpu seeded cuda]:
        every_shape_of_block_gives_runs_that_both_sides_read,
        a_full_arena_refuses_whole_runs_and_reports_its_need,
        empty_runs_fit_in_an_arena_of_no_capacity,
        handles_outlast_the_arenas_growth,
        a_handle_is_refused_by_other_arenas_and_after_a_clear,
        any_runs_match_std_vectors;
}

type Handles = DeviceVec<Handle<u32>>;

fn total(runs: usize, fan: Fan) -> usize {
    (0..runs as u32).map(|run| fan.outputs(run).len()).sum()
}

fn allocate(
    on: &On,
    shape: Shape,
    runs: usize,
    fan: Fan,
    arena: &mut DeviceArena<u32>,
) -> Result<Handles> {
    let mut handles = on.filled(runs, Handle::default())?;
    on.launch(allocate_runs, shape, (&mut handles, fan, arena))?;
    Ok(handles)
}

fn sums(on: &On, handles: &Handles, arena: &DeviceArena<u32>) -> Result<DeviceVec<i64>> {
    let mut sums = on.filled(handles.capacity(), 0)?;
    on.launch(sum_runs, over(&sums), (handles, arena, &mut sums))?;
    Ok(sums)
}

fn sum_of(run: usize, fan: Fan) -> i64 {
    fan.outputs(run as u32).map(i64::from).sum()
}

fn assert_runs(on: &On, handles: &Handles, fan: Fan, arena: &DeviceArena<u32>) -> Result {
    let (found, copy) = (handles.to_vec()?, arena.to_host()?);
    for (run, &handle) in (0..).zip(&found) {
        let expected = Vec::from_iter(fan.outputs(run));
        assert_eq!((&copy[handle], handle.len()), (&expected[..], expected.len()), "run {run}");
    }
    if let Some(&last) = found.last() {
        assert_eq!(arena.read(last)?, copy[last]);
    }
    let expected = Vec::from_iter((0..found.len()).map(|run| sum_of(run, fan)));
    assert_same(&sums(on, handles, arena)?.to_vec()?, &expected, "the kernel's sums");
    Ok(())
}

fn assert_allocates(on: &On, shape: Shape, runs: usize, fan: Fan) -> Result {
    let mut arena = on.arena(total(runs, fan))?;
    let handles = allocate(on, shape, runs, fan, &mut arena)?;
    assert_eq!(arena.len()?, arena.capacity(), "{shape:?}");
    assert_runs(on, &handles, fan, &arena)
}

fn every_shape_of_block_gives_runs_that_both_sides_read(on: &On) -> Result {
    shapes(500).try_for_each(|shape| assert_allocates(on, shape, 500, Fan::up_to(9)))
}

fn a_full_arena_refuses_whole_runs_and_reports_its_need(on: &On) -> Result {
    let (fan, mut arena) = (Fan::exactly(7), on.arena(100)?);
    let handles = allocate(on, over(200), 200, fan, &mut arena)?;
    let granted =
        Vec::from_iter(handles.to_vec()?.into_iter().filter(|&handle| handle != Handle::default()));
    assert_eq!(granted.len(), 14);
    assert_eq!(
        [need(arena.len()), need(arena.to_host()), need(arena.read(granted[0]))],
        [(1400, 100); 3]
    );

    let found = sums(on, &handles, &arena)?.partial_to_vec()?;
    let whole = found.iter().enumerate().filter(|&(run, &sum)| sum == sum_of(run, fan));
    assert_eq!((whole.count(), found.iter().filter(|&&sum| sum == -1).count()), (14, 186));

    arena.clear()?;
    assert!(arena.is_empty()?);
    assert_runs(
        on,
        &allocate(on, over(100), 100, Fan::exactly(1), &mut arena)?,
        Fan::exactly(1),
        &arena,
    )
}

fn empty_runs_fit_in_an_arena_of_no_capacity(on: &On) -> Result {
    assert_allocates(on, over(40), 40, Fan::exactly(0))
}

fn handles_outlast_the_arenas_growth(on: &On) -> Result {
    let (fan, mut arena) = (Fan::up_to(5), on.arena(0)?);
    let (mut first, mut second) =
        (on.filled(30, Handle::default())?, on.filled(300, Handle::default())?);
    on.launch_growing(allocate_runs, over(&first), (&mut first, fan, &mut arena))?;
    on.launch_growing(allocate_runs, over(&second), (&mut second, fan, &mut arena))?;
    assert_eq!(arena.len()?, total(30, fan) + total(300, fan));
    assert_runs(on, &first, fan, &arena)?;
    assert_runs(on, &second, fan, &arena)
}

fn a_handle_is_refused_by_other_arenas_and_after_a_clear(on: &On) -> Result {
    let (fan, mut arena, mut other) = (Fan::exactly(2), on.arena(6)?, on.arena(6)?);
    let stale = allocate(on, over(3), 3, fan, &mut arena)?;
    arena.clear()?;
    allocate(on, over(3), 3, fan, &mut arena)?;
    let foreign = allocate(on, over(3), 3, fan, &mut other)?;
    for handles in [stale, foreign, on.filled(3, Handle::default())?] {
        let handle = handles.to_vec()?[0];
        assert!(matches!(arena.read(handle), Err(Error::ForeignHandle { .. })));
        assert_eq!(arena.to_host()?.get(handle), None);
        assert_eq!(sums(on, &handles, &arena)?.to_vec()?, [-1; 3]);
    }
    Ok(())
}

fn any_runs_match_std_vectors(on: &On) -> Result {
    let cases = (any_shape(), 0..300_usize, (0..40_u32).prop_map(Fan::up_to));
    property(on, cases, |(shape, runs, fan)| assert_allocates(on, shape, runs, fan))
}
