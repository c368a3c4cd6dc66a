//! Far more blocks than a device holds at once, in work where blocks depend on each other.

use test_kernels::append::{Fan, scramble};
use test_kernels::collectives::{compose, compose_all};
use test_kernels::rows::NumberRows;
use warpvec::{DevicePacked, Shape, over};

use crate::harness::ways::Way;
use crate::harness::{On, Result, assert_same, sorted, tests};

tests! {
    [cpu cuda]:
        an_ordered_append_ends_with_the_same_result_twice,
        a_last_block_step_ends_with_the_same_result_twice,
        the_offsets_of_millions_of_rows_are_exact,
        one_huge_row_is_sorted;
    [cuda]:
        pairs_are_grouped_in_four_passes;
}

/// An H100 holds 4,224 blocks.
fn blocks(on: &On) -> u32 {
    if on.is_gpu() { 100_000 } else { 5000 }
}

fn an_ordered_append_ends_with_the_same_result_twice(on: &On) -> Result {
    let (inputs, fan) = (blocks(on) as usize * 100, Fan::up_to(2));
    let (input, mut output) = (on.numbers(inputs)?, on.room(2 * inputs)?);
    for way in [Way::Ordered, Way::OrderedRuns] {
        let expected = way.model(inputs, fan);
        for shape in [Shape::new(blocks(on), 32), Shape::new(blocks(on), 32), over(&input)] {
            output.clear()?;
            way.launch(on, shape, &input, fan, &mut output)?;
            assert_same(&output.to_vec()?, &expected, (way, shape));
        }
    }
    Ok(())
}

fn a_last_block_step_ends_with_the_same_result_twice(on: &On) -> Result {
    let values = Vec::from_iter((0..blocks(on) * 40).map(|i| [scramble(i) | 1, i]));
    let (input, mut running, mut expected) = (on.vec(&values)?, on.cell([1, 0])?, [1, 0]);
    for _ in 0..2 {
        on.launch(compose_all, Shape::new(blocks(on), 40), (&input, &mut running))?;
        expected = values.iter().copied().fold(expected, compose);
        assert_eq!(running.get()?, expected);
    }
    Ok(())
}

/// Where each row starts, and where they all end.
fn offsets_of(lens: &[u32]) -> Vec<usize> {
    let ends = lens.iter().scan(0, |end, &len| {
        *end += len as usize;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

fn the_offsets_of_millions_of_rows_are_exact(on: &On) -> Result {
    let lens = Vec::from_iter((0..blocks(on) * 200).map(|row| scramble(row) % 3));
    let packed = DevicePacked::from_lens(on, &on.vec(&lens)?, ())?;
    assert_same(&packed.offsets()?, &offsets_of(&lens), ());
    Ok(())
}

fn one_huge_row_is_sorted(on: &On) -> Result {
    let row = Vec::from_iter((0..blocks(on) * 30).map(scramble));
    let mut packed = on.packed(&[&row])?;
    on.sort_rows(NumberRows, &mut packed)?;
    assert_same(&packed.items()?, &sorted(row), ());
    Ok(())
}

fn pairs_are_grouped_in_four_passes(on: &On) -> Result {
    let rows = (1 << 24) + 1;
    let pairs = Vec::from_iter((0..3_000_000).map(|i| (scramble(i), i)).chain([(rows - 1, 0)]));
    let mut packed = on.empty_packed(rows as usize)?;
    on.group_sorted(NumberRows, &on.vec(&pairs)?, &mut packed)?;
    let mut lens = vec![0; rows as usize];
    pairs.iter().for_each(|&(row, _)| lens[row as usize] += 1);
    assert_same(&packed.offsets()?, &offsets_of(&lens), "offsets");
    assert_same(
        &packed.items()?,
        &Vec::from_iter(sorted(pairs).into_iter().map(|pair| pair.1)),
        "items",
    );
    Ok(())
}
