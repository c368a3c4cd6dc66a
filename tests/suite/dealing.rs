//! Whatever a kernel can see of how indices are dealt is the same on every back end.

use proptest::sample::select;
use test_kernels::dealing::*;
use warpvec::{Device, Shape, over};

use crate::harness::back_ends::load;
use crate::harness::geometry::{Exact, any_exact};
use crate::harness::{On, Result, assert_same, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        a_warp_has_neighbouring_indices,
        vectors_of_two_lengths_zip_by_index,
        a_warp_to_each_item_has_all_its_lanes,
        a_shape_that_is_spelled_out_is_strided,
        an_ordered_append_takes_any_slice_of_its_input;
    [seeded cuda]:
        any_mix_of_views_and_collectives_agrees_with_the_cpu;
}

fn a_warp_has_neighbouring_indices(on: &On) -> Result {
    let rows = on.sized(100, 5_000);
    let (input, mut sums) = (on.numbers(32 * rows)?, on.filled(rows, 0)?);
    on.launch(sum_rows_of_32, over(32 * rows), (&input, &mut sums))?;
    assert_eq!(sums.to_vec()?, Vec::from_iter((0..rows as u32).map(|row| 1024 * row + 496)));
    Ok(())
}

fn vectors_of_two_lengths_zip_by_index(on: &On) -> Result {
    for (few, many) in
        [(20_000, 30_000), (5, 30_000), on.sized((9_000, 9_001), (9_000_000, 9_500_000))]
    {
        let (mut short, mut long) = (on.filled(few, 0)?, on.filled(many, 0)?);
        on.launch(zip_indices, over(many), (&mut short, &mut long))?;
        let indices = Vec::from_iter(0..few as u32);
        assert!(short.to_vec()? == indices && long.read(..few)? == indices, "{few} and {many}");
    }
    Ok(())
}

fn a_warp_to_each_item_has_all_its_lanes(on: &On) -> Result {
    let mut sums = on.filled(300, 0)?;
    on.launch(add_by_three_lanes, over(&sums).per_warp(), (&mut sums,))?;
    assert_eq!(sums.to_vec()?, [6; 300]);
    Ok(())
}

fn a_shape_that_is_spelled_out_is_strided(on: &On) -> Result {
    let mut turns = on.filled(1000, 0)?;
    on.launch(number_own_indices, Shape::new(3, 10), (&mut turns,))?;
    assert_eq!(turns.to_vec()?, Vec::from_iter((0..1000).map(|i| i / 30)));
    Ok(())
}

fn an_ordered_append_takes_any_slice_of_its_input(on: &On) -> Result {
    let count = on.sized(300, 300_000);
    let arrays = Vec::from_iter((0..count).map(|i| std::array::from_fn(|k| 16 * i + k as u32)));
    let (input, mut output) = (on.vec(&arrays)?, on.room(8 * count as usize)?);
    on.launch(keep_odd_parts, over(&input), (&input, &mut output))?;
    assert!(output.to_vec()? == Vec::from_iter((1..16 * count).step_by(2)));

    output.clear()?;
    let value = on.cell(std::array::from_fn(|k| k as u32))?;
    on.launch(keep_odd_of_value, Shape::new(2, 1), (&value, &mut output))?;
    assert_eq!(output.to_vec()?, Vec::from_iter((1..1000).step_by(2)));
    Ok(())
}

type Mix = ([Source; 2], [Collective; 2]);

/// What each thread made of a mix, and which thread took each item of a tile.
type Observed = (Vec<u32>, Vec<(u32, u32)>);

fn observe(on: &On, mix: Mix, exact: Exact, len: usize) -> Result<Observed> {
    let (input, mut digests, mut takers) =
        (on.numbers(len)?, on.filled(exact.threads(), 0)?, on.room(len)?);
    // Each has a length of its own.
    let (mut items, mut rows, mut packed) =
        (on.numbers(len + 9)?, on.rows(len / 2, 1)?, on.empty_packed(len / 3)?);
    on.launch(
        digest_dealing,
        exact.shape(),
        (mix, &input, &mut items, &mut rows, &mut packed, &mut digests),
    )?;
    on.launch(name_takers, exact.shape(), (&input, &mut takers))?;
    Ok((digests.to_vec()?, sorted(takers.to_vec()?)))
}

fn any_mix_of_views_and_collectives_agrees_with_the_cpu(on: &On) -> Result {
    use Collective::*;
    use Source::*;
    let source = || {
        select(vec![
            GridStride,
            GridStride2d,
            ForEach,
            ItemsMut,
            RowsMut,
            PackedMut,
            WarpGridStride,
            WarpStride,
            BlockGridStride,
            BlockStride,
        ])
    };
    let collective = || select(vec![WarpReduce, WarpScan, Ballot, Mirror, BlockReduce, BlockScan]);
    let mix = ([source(), source()], [collective(), collective()]);
    let cpu = On::new(load(&Device::cpu())?, None);
    property(on, (mix, any_exact(), 0..5000_usize), |(mix, exact, len)| {
        let (found, expected) = (observe(on, mix, exact, len)?, observe(&cpu, mix, exact, len)?);
        assert_same(&found.0, &expected.0, "the digests");
        assert_same(&found.1, &expected.1, "the takers");
        Ok(())
    })
}
