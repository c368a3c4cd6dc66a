//! Warps and blocks as teams: what is dealt to them, and what they agree on.

use test_kernels::teams::*;
use warpvec::{Shape, SortKey, over};

use crate::harness::geometry::shapes;
use crate::harness::{On, Result, assert_fails, sorted, tests};

tests! {
    [cpu seeded cuda]:
        every_index_goes_to_one_team_in_every_shape,
        rows_are_dealt_whole_to_warps,
        votes_shuffles_and_reductions_match_the_host,
        bits_are_combined_atomically;
    [cpu seeded]:
        a_shuffle_from_a_lane_that_is_not_there_fails,
        a_team_that_appends_to_two_vectors_at_once_fails;
}

fn every_index_goes_to_one_team_in_every_shape(on: &On) -> Result {
    for len in [0, 1, 70] {
        let dealt = [over(len).per_warp(), over(len).per_block()];
        for shape in shapes(len).chain(dealt).chain(dealt.map(|shape| shape.with_block((7, 5)))) {
            let mut visits = on.filled(5 * len, 0)?;
            on.launch(visit_by_teams, shape, (len, &mut visits))?;
            assert_eq!(visits.to_vec()?, vec![1; 5 * len], "{shape:?}");
        }
    }
    Ok(())
}

fn rows_are_dealt_whole_to_warps(on: &On) -> Result {
    let rows = Vec::from_iter([0, 1, 33, 100].map(|len| Vec::from_iter(1..=len)));
    let (rows, mut sums) = (on.rows_of(&rows, 0)?, on.room(4)?);
    on.launch(sum_rows_by_warps, over(&rows).per_warp(), (&rows, &mut sums))?;
    assert_eq!(sorted(sums.to_vec()?), [(0, 0), (1, 1), (2, 561), (3, 5050)]);
    Ok(())
}

fn votes_shuffles_and_reductions_match_the_host(on: &On) -> Result {
    let mut rng = fastrand::Rng::with_seed(0);
    for threads in [1, 5, 32, 33, 100] {
        // The second warp is all below the bar, and the third all above it.
        let key = |thread: usize| [rng.f32(), 0.25, 0.75, rng.f32()][thread / 32];
        let keys = Vec::from_iter((0..threads).map(key));
        let mut verdicts = on.room(threads)?;
        on.launch(confer, Shape::new(1, threads as u32), (&on.vec(&keys)?, &mut verdicts))?;

        let least = |threads: std::ops::Range<usize>| {
            threads.map(|thread| (keys[thread], thread as u32)).min_by(SortKey::key_cmp).unwrap()
        };
        assert_eq!(verdicts.len()?, threads);
        for (thread, found) in verdicts.to_vec()? {
            let first = thread as usize / 32 * 32;
            let warp = first..threads.min(first + 32);
            let low = Vec::from_iter(warp.clone().filter(|&thread| keys[thread] < 0.5));
            let (mirror, (key, holder)) = (warp.end - 1 - thread as usize % 32, least(0..threads));
            let expected = Verdicts {
                ballot: low.iter().map(|thread| 1 << (thread - first)).sum(),
                any: !low.is_empty(),
                all: low.len() == warp.len(),
                mirrored: (keys[mirror].into(), mirror as u8),
                least_in_warp: least(warp),
                least_in_block: (key.into(), holder),
            };
            assert_eq!(found, expected, "thread {thread} of {threads}");
        }
    }
    Ok(())
}

fn bits_are_combined_atomically(on: &On) -> Result {
    macro_rules! check {
        ($type:ty) => {{
            let input =
                Vec::<$type>::from_iter((0..301).map(|i| 6 | 1 << (i % (<$type>::BITS - 1) + 1)));
            let mut words = on.vec(&[0, !0, 0])?;
            on.launch(combine_bits::<$type>(), over(301), (&on.vec(&input)?, &mut words))?;
            assert_eq!(words.to_vec()?, [!1, 6, input.iter().fold(0, |all, bits| all ^ bits)]);
        }};
    }
    check!(u32);
    check!(i64);
    Ok(())
}

fn a_shuffle_from_a_lane_that_is_not_there_fails(on: &On) -> Result {
    on.launch(shuffle_from, Shape::new(1, 5), (4,))?;
    let launched = on.launch(shuffle_from, Shape::new(1, 5), (5,));
    assert_fails(on, launched, "shuffle_from", "no lane 5: the warp has 5");
    Ok(())
}

fn a_team_that_appends_to_two_vectors_at_once_fails(on: &On) -> Result {
    let launched =
        on.launch(extend_at_odds, Shape::new(1, 2), (&mut on.room(8)?, &mut on.room(8)?));
    assert_fails(on, launched, "extend_at_odds", "differ in the container");
    Ok(())
}
