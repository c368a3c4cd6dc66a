//! A push is right anywhere in a kernel.

use std::collections::BTreeMap;

use test_kernels::append::Fan;
use test_kernels::divergence::*;
use warpvec::{DeviceVec, Sum};

use crate::harness::geometry::{AWKWARD, Exact};
use crate::harness::{On, Result, assert_same, sorted, tests};

tests! {
    [cpu seeded cuda]:
        lanes_at_one_call_site_each_reach_their_own_container,
        pushes_arrive_once_when_other_lanes_have_returned,
        a_barrier_between_two_branches_on_one_condition_holds,
        a_reduction_between_two_branches_on_one_condition_is_right;
}

fn lanes_at_one_call_site_each_reach_their_own_container(on: &On) -> Result {
    for launch in AWKWARD {
        let threads = launch.threads();
        let make = || -> Result<_> {
            Ok((
                on.room(3 * threads)?,
                on.room(STAGED_COPIES * threads)?,
                on.rows(1, threads)?,
                on.map(threads)?,
            ))
        };
        let (mut even, mut odd) = (make()?, make()?);
        let args = (
            &mut even.0,
            &mut odd.0,
            &mut even.1,
            &mut odd.1,
            &mut even.2,
            &mut odd.2,
            &mut even.3,
            &mut odd.3,
        );
        on.launch(split_by_lane, launch.shape(), args)?;
        for (first, (direct, staged, rows, map)) in (0..).zip([even, odd]) {
            let ids = (first..threads as u32).step_by(2);
            let copies = |count| Vec::from_iter(ids.clone().flat_map(|id| vec![id; count]));
            assert_same(&sorted(direct.to_vec()?), &copies(3), ("direct", launch));
            assert_same(&sorted(staged.to_vec()?), &copies(STAGED_COPIES), ("staged", launch));
            assert_same(&sorted(rows.read_row(0)?), &copies(1), ("rows", launch));
            assert_same(&map.to_vec()?, &Vec::from_iter(ids.map(|id| (id, id))), ("map", launch));
        }
    }
    Ok(())
}

fn pushes_arrive_once_when_other_lanes_have_returned(on: &On) -> Result {
    let fan = Fan::up_to(on.sized(12, 40));
    for launch in AWKWARD {
        let expected = Vec::from_iter(
            (0..launch.threads() as u32).flat_map(|id| outputs_before_leaving(id, fan)),
        );
        let total = expected.len();
        let (mut direct, mut staged, mut rows, mut counts) =
            (on.room(total)?, on.room(total)?, on.rows(3, total)?, on.map(7)?);
        on.launch(
            push_until_leaving,
            launch.shape(),
            (fan, &mut direct, &mut staged, &mut rows, &mut counts),
        )?;

        assert_same(&sorted(direct.to_vec()?), &expected, ("direct", launch));
        assert_same(&sorted(staged.to_vec()?), &expected, ("staged", launch));
        for (row, items) in (0..).zip(rows.to_vecs()?) {
            let own = Vec::from_iter(expected.iter().copied().filter(|item| item % 3 == row));
            assert_same(&sorted(items), &own, ("rows", launch));
        }
        let mut model = BTreeMap::new();
        expected.iter().for_each(|item| model.entry(item % 7).or_insert(Sum(0)).0 += 1);
        assert_eq!(counts.to_vec()?, Vec::from_iter(model), "{launch:?}");
    }
    Ok(())
}

/// Checks that each thread reported `expected(id)`, from the arm that it should have taken.
fn assert_arms(
    launch: Exact,
    arms: [DeviceVec<(u32, u32)>; 2],
    expected: impl Fn(usize) -> usize,
) -> Result {
    for (is_first, arm) in [true, false].into_iter().zip(arms) {
        let ids = (0..launch.threads()).filter(|&id| takes_first_arm(id) == is_first);
        let reports = Vec::from_iter(ids.map(|id| (id as u32, expected(id) as u32)));
        assert_same(&sorted(arm.to_vec()?), &reports, (is_first, launch));
    }
    Ok(())
}

/// A barrier that was copied fails only some threads, so the last launch has many.
fn launches(on: &On) -> impl Iterator<Item = Exact> {
    AWKWARD.into_iter().chain([Exact::line(on.sized(2, 128), 256)])
}

fn a_barrier_between_two_branches_on_one_condition_holds(on: &On) -> Result {
    for launch in launches(on) {
        let (threads, block) = (launch.threads(), launch.block_threads());
        let (mut posts, mut first, mut second) =
            (on.filled(threads, 0)?, on.room(threads)?, on.room(threads)?);
        on.launch(barrier_between_branches, launch.shape(), (&mut posts, &mut first, &mut second))?;
        assert_arms(launch, [first, second], |id| {
            id / block * block + (block - 1 - id % block) + 1
        })?;
    }
    Ok(())
}

fn a_reduction_between_two_branches_on_one_condition_is_right(on: &On) -> Result {
    for launch in launches(on) {
        let (threads, block) = (launch.threads(), launch.block_threads());
        let (mut first, mut second, mut before) =
            (on.room(threads)?, on.room(threads)?, on.room(threads)?);
        on.launch(reduce_between_branches, launch.shape(), (&mut first, &mut second, &mut before))?;
        let mut counts = vec![0; threads / block];
        (0..threads).filter(|&id| takes_first_arm(id)).for_each(|id| counts[id / block] += 1);
        assert_arms(launch, [first, second], |id| counts[id / block])?;
    }
    Ok(())
}
