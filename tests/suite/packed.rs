//! Packed rows: each way to make them, and each view.

use proptest::collection::vec;
use proptest::prelude::*;
use test_kernels::append::Fan;
use test_kernels::packed::*;
use warpvec::{DevicePacked, Error, Shape, over};

use crate::harness::geometry::{any_shape, shapes};
use crate::harness::{On, Result, assert_same, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        any_rows_come_back_as_they_went,
        counting_then_filling_builds_the_rows,
        rows_of_one_capacity_pack_without_their_free_slots,
        each_item_is_dealt_once_in_any_shape,
        each_column_is_dealt_once_in_any_shape,
        cleared_rows_are_all_empty,
        reading_a_row_that_does_not_exist_is_an_error;
}

fn jagged(rows: usize, fan: Fan) -> Vec<Vec<u32>> {
    (0..rows as u32).map(|row| fan.outputs(row).collect()).collect()
}

fn any_rows_come_back_as_they_went(on: &On) -> Result {
    property(on, (vec(vec(any::<u32>(), 0..9), 0..60), any_shape()), |(model, shape)| {
        let (packed, items) = (on.packed(&model)?, model.concat());
        let offsets = (0..=model.len()).map(|row| model[..row].iter().map(Vec::len).sum::<usize>());
        assert_eq!((packed.rows(), packed.total_len()?), (model.len(), items.len()));
        assert_eq!(packed.offsets()?, Vec::from_iter(offsets));
        assert_eq!((&packed.items()?, &packed.to_vecs()?), (&items, &model));
        if let Some(last) = model.last() {
            assert_eq!(&packed.read_row(model.len() - 1)?, last);
        }

        let (mut by_row, mut by_range) = (on.room(items.len())?, on.room(items.len())?);
        on.launch(list_packed, shape, (&packed, &mut by_row, &mut by_range))?;
        let pairs = sorted(
            (0..).zip(&model).flat_map(|(row, items)| items.iter().map(move |&item| (row, item))),
        );
        assert_same(&sorted(by_row.to_vec()?), &pairs, "by row");
        assert_same(&sorted(by_range.to_vec()?), &pairs, "by range");
        Ok(())
    })
}

/// Numbers of rows around the tile of the scan that finds their offsets.
const ROW_COUNTS: [usize; 6] = [0, 1, 2047, 2048, 2049, 6500];

fn counting_then_filling_builds_the_rows(on: &On) -> Result {
    for (rows, fan) in
        ROW_COUNTS.map(|rows| (rows, Fan::up_to(4))).into_iter().chain([(9, Fan::exactly(0))])
    {
        let mut lens = on.filled(rows, 0)?;
        on.launch(count_outputs, over(&lens), (fan, &mut lens))?;
        let mut packed = DevicePacked::from_lens(on, &lens, 7)?;
        on.launch(add_outputs, over(&packed), (fan, &mut packed))?;
        let mut expected = jagged(rows, fan);
        expected.iter_mut().flatten().for_each(|item| *item += 7);
        assert_same(&packed.to_vecs()?, &expected, rows);
    }
    Ok(())
}

fn rows_of_one_capacity_pack_without_their_free_slots(on: &On) -> Result {
    for (rows, fan) in ROW_COUNTS
        .map(|rows| (rows, Fan::up_to(4)))
        .into_iter()
        .chain([(9, Fan::exactly(0)), (40, Fan::up_to(80))])
    {
        let model = jagged(rows, fan);
        let packed = DevicePacked::from_rows(on, &on.rows_of(&model, 5)?)?;
        assert_same(&packed.to_vecs()?, &model, rows);
    }
    Ok(())
}

fn each_item_is_dealt_once_in_any_shape(on: &On) -> Result {
    let model = jagged(47, Fan::up_to(70));
    let mut expected = model.clone();
    for (row, items) in (0..).zip(&mut expected) {
        (1..).zip(items).for_each(|(place, item)| *item += row * 1000 + place);
    }
    for shape in
        shapes(47).chain([over((70, 47)), over((28, 47)).with_block((32, 4)), over((3, 4, 5))])
    {
        let mut packed = on.packed(&model)?;
        on.launch(add_places, shape, (&mut packed,))?;
        assert_same(&packed.to_vecs()?, &expected, shape);
    }
    Ok(())
}

fn each_column_is_dealt_once_in_any_shape(on: &On) -> Result {
    for (len, shape) in shapes(333).map(|shape| (333, shape)).chain([(0, Shape::new(2, 32))]) {
        let rows = [0, 1000, 2000].map(|first| Vec::from_iter(first..first + len));
        let mut output = on.packed(&vec![vec![0; len as usize]; 3])?;
        on.launch(add_rotated_columns, shape, (&on.packed(&rows)?, &mut output))?;
        let [a, b, c] = rows;
        assert_same(&output.to_vecs()?, &[b, c, a], shape);
    }
    Ok(())
}

fn cleared_rows_are_all_empty(on: &On) -> Result {
    let mut packed = on.packed(&jagged(20, Fan::up_to(5)))?;
    packed.clear()?;
    assert_eq!((packed.offsets()?, packed.total_len()?), (vec![0; 21], 0));
    Ok(())
}

fn reading_a_row_that_does_not_exist_is_an_error(on: &On) -> Result {
    let packed = on.packed(&[[1], [2]])?;
    for row in [2, usize::MAX] {
        assert!(matches!(packed.read_row(row), Err(Error::OutOfRange { len: 2, .. })));
    }
    Ok(())
}
