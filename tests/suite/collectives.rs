//! Reductions and scans over a warp, a block and a whole launch.

use test_kernels::append::scramble;
use test_kernels::collectives::*;
use warpvec::{Device, Shape, over};

use crate::harness::back_ends::load;
use crate::harness::geometry::{AWKWARD, Exact, any_exact};
use crate::harness::{On, Result, assert_same, property, tests};

tests! {
    [cpu seeded cuda]:
        warps_and_blocks_combine_in_the_order_of_their_threads,
        any_shape_scans_as_a_loop_does,
        a_shuffle_fetches_the_lane_that_it_names,
        a_block_reduces_values_of_64_bytes,
        the_last_block_combines_in_order_on_each_launch,
        the_last_block_combines_more_blocks_than_it_has_threads,
        every_thread_reads_the_cell_from_before_the_step,
        the_next_launch_reads_the_cell_with_no_wait;
    [seeded cuda]:
        a_sum_of_floats_has_the_same_bits_on_every_run_and_back_end;
}

fn maps(count: usize) -> Vec<Affine> {
    (0..count as u32).map(|i| [scramble(i) | 1, scramble(!i)]).collect()
}

/// What each thread of one warp or block should get.
fn scans_of(values: &[Affine]) -> Vec<Scans> {
    let total = values.iter().copied().reduce(compose).expect("a group has a thread");
    let mut before = None;
    let scans = (0..).zip(values).map(|(rank, &value)| {
        let inclusive = before.map_or(value, |before| compose(before, value));
        let exclusive = before.replace(inclusive).unwrap_or(NOTHING);
        Scans { rank, size: values.len() as u32, total, inclusive, exclusive }
    });
    scans.collect()
}

fn assert_scans(on: &On, launch: Exact) -> Result {
    let values = maps(launch.threads());
    let (input, mut results) = (on.vec(&values)?, on.filled(values.len(), Scans::default())?);
    let blocks = values.chunks(launch.block_threads());

    on.launch(scan_warps, launch.shape(), (&input, &mut results))?;
    let expected =
        Vec::from_iter(blocks.clone().flat_map(|block| block.chunks(32)).flat_map(scans_of));
    assert_same(&results.to_vec()?, &expected, ("warps", launch));

    on.launch(scan_blocks, launch.shape(), (&input, &mut results))?;
    assert_same(&results.to_vec()?, &Vec::from_iter(blocks.flat_map(scans_of)), ("blocks", launch));
    Ok(())
}

fn assert_last_block(on: &On, launch: Exact) -> Result {
    let values = maps(launch.threads());
    let (input, mut running) = (on.vec(&values)?, on.cell([3, 4])?);
    on.launch(compose_all, launch.shape(), (&input, &mut running))?;
    on.launch(compose_all, launch.shape(), (&input, &mut running))?;
    assert_eq!(running.get()?, values.repeat(2).into_iter().fold([3, 4], compose), "{launch:?}");
    Ok(())
}

fn warps_and_blocks_combine_in_the_order_of_their_threads(on: &On) -> Result {
    AWKWARD
        .into_iter()
        .chain([Exact::line(1, 1024)])
        .try_for_each(|launch| assert_scans(on, launch))
}

fn any_shape_scans_as_a_loop_does(on: &On) -> Result {
    property(on, any_exact(), |launch| {
        assert_scans(on, launch).and_then(|()| assert_last_block(on, launch))
    })
}

fn a_shuffle_fetches_the_lane_that_it_names(on: &On) -> Result {
    for launch in AWKWARD {
        let ids = Vec::from_iter(0..launch.threads());
        let mut results = on.filled(ids.len(), (0, 0))?;
        on.launch(reverse_warps, launch.shape(), (&mut results,))?;
        let warps = ids.chunks(launch.block_threads()).flat_map(|block| block.chunks(32));
        let expected =
            warps.flat_map(|warp| warp.iter().rev().map(|&id| (id, (id - warp[0]) as u8)));
        assert_same(&results.to_vec()?, &Vec::from_iter(expected), launch);
    }
    Ok(())
}

fn a_block_reduces_values_of_64_bytes(on: &On) -> Result {
    let launch = Exact::line(2, 225);
    let mut results = on.filled(launch.threads(), [0; 8])?;
    on.launch(sum_wide, launch.shape(), (&mut results,))?;
    let expected = [0..225, 225..450].map(|ids| {
        let sum: u64 = ids.sum();
        [std::array::from_fn(|k| sum << k); 225]
    });
    assert_same(&results.to_vec()?, &expected.concat(), ());
    Ok(())
}

fn the_last_block_combines_in_order_on_each_launch(on: &On) -> Result {
    AWKWARD
        .into_iter()
        .chain([Exact::line(1, 1)])
        .try_for_each(|launch| assert_last_block(on, launch))
}

fn the_last_block_combines_more_blocks_than_it_has_threads(on: &On) -> Result {
    [(34, 33), (100, 33), (1001, 2)]
        .into_iter()
        .try_for_each(|(blocks, threads)| assert_last_block(on, Exact::line(blocks, threads)))
}

fn every_thread_reads_the_cell_from_before_the_step(on: &On) -> Result {
    let mut cell = on.cell(3)?;
    for _ in 0..3 {
        on.launch(sum_old_values, Shape::new(20, 50), (&mut cell,))?;
    }
    assert_eq!(cell.get()?, 3 * 1000_u64.pow(3));
    Ok(())
}

fn the_next_launch_reads_the_cell_with_no_wait(on: &On) -> Result {
    let (mut cell, mut values) = (on.cell(0)?, on.vec(&[1, 2, 3])?);
    cell.set(2)?;
    on.launch(sum_old_values, Shape::new(2, 5), (&mut cell,))?;
    on.launch(scale_by_cell, over(&values), (&cell, &mut values))?;
    assert_eq!(values.to_vec()?, [20, 40, 60]);
    Ok(())
}

fn a_sum_of_floats_has_the_same_bits_on_every_run_and_back_end(on: &On) -> Result {
    // Magnitudes far apart make the sum depend on its grouping.
    let values =
        Vec::from_iter((0..5000).map(|i| (scramble(i) as f32 - 8e6) * 0.1_f32.powi(i as i32 % 9)));
    let sum_on = |on: &On| -> Result<u32> {
        let mut total = on.cell(0.0)?;
        on.launch(sum_floats, Shape::new(9, 70), (&on.vec(&values)?, &mut total))?;
        Ok(total.get()?.to_bits())
    };
    // A seeded CPU deals items as the GPU does.
    let elsewhere = sum_on(&On::new(load(&Device::cpu_seeded(99))?, Some(99)))?;
    assert_eq!([sum_on(on)?, sum_on(on)?], [elsewhere; 2]);
    let [exact, scale] = [|x| x, f64::abs]
        .map(|term: fn(f64) -> f64| values.iter().map(|&x| term(x.into())).sum::<f64>());
    assert!((f64::from(f32::from_bits(elsewhere)) - exact).abs() < scale * 1e-6);
    Ok(())
}
