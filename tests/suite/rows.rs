//! Rows of one capacity, by every way to add to them.

use proptest::collection::vec;
use proptest::sample::select;
use test_kernels::append::Outcome;
use test_kernels::rows::*;
use warpvec::{DeviceRows, Error, Shape, over};

use crate::harness::geometry::{any_shape, shapes};
use crate::harness::row_items::*;
use crate::harness::{On, Result, assert_same, need, overflow, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        every_shape_of_block_gives_the_same_rows,
        rows_that_overflow_leave_their_neighbours_whole,
        rows_that_are_exactly_full_are_no_overflow,
        rows_of_no_capacity_report_their_need,
        a_container_of_no_rows_takes_an_empty_input,
        every_lane_can_insert_into_one_row,
        no_float_is_reserved_by_a_sorted_row,
        many_equal_items_are_all_kept,
        a_later_launch_inserts_among_the_items_that_are_there,
        cleared_rows_forget_their_overflow_and_their_items,
        reset_rows_take_their_new_shape,
        grown_rows_keep_their_items,
        a_push_tells_its_index_or_hands_its_item_back,
        an_owner_is_handed_the_item_that_is_left_out,
        an_owner_can_reorder_truncate_and_clear_its_row,
        an_overflow_outlasts_the_truncation_of_its_row,
        a_kernel_reads_what_the_rows_hold,
        reading_a_row_that_does_not_exist_is_an_error,
        any_additions_match_std_vectors;
}

/// Checks `rows` against all the `pairs` that `way` has offered them, whether or not they fitted.
fn assert_holds<T: RowItem>(rows: &DeviceRows<T>, way: RowWay, pairs: &[(u32, T)]) -> Result {
    let (offered, capacity) = (grouped(rows.rows(), pairs), rows.capacity());
    let lens = Vec::from_iter(offered.iter().map(Vec::len));
    let fullest = lens.iter().copied().max().unwrap_or(0);
    let found = if fullest <= capacity {
        assert_eq!(rows.lens()?, lens, "{way:?}");
        rows.to_vecs()?
    } else {
        let error = overflow(rows.to_vecs());
        assert_eq!((error.required, error.capacity), (fullest, capacity), "{way:?}");
        assert_eq!(error.row.map(|row| lens[row]), Some(fullest), "{way:?}");
        rows.partial_to_vecs()?
    };

    if way == RowWay::Push {
        for (found, offered) in found.iter().zip(&offered) {
            assert_eq!(found.len(), offered.len().min(capacity));
            let mut left = sorted(offered.iter().map(|item| item.rank()));
            for item in found {
                left.remove(
                    left.binary_search(&item.rank())
                        .expect("each stored item was offered to its row"),
                );
            }
        }
    } else {
        let mut expected = if way.sorts() { each_sorted(offered) } else { offered };
        expected.iter_mut().for_each(|row| row.truncate(capacity));
        assert_same_rows(&found, &expected, way);
    }
    Ok(())
}

fn assert_adds<T: RowItem>(
    on: &On,
    way: RowWay,
    shape: Shape,
    lens: &[usize],
    capacity: usize,
) -> Result {
    let (pairs, mut rows) =
        (pairs_with_lens::<T>(lens, capacity as u64), on.rows(lens.len(), capacity)?);
    T::add(on, way, shape, &on.vec(&pairs)?, &mut rows)?;
    assert_holds(&rows, way, &pairs)
}

fn assert_adds_in_every_way(on: &On, lens: &[usize], capacity: usize) -> Result {
    let shape = over(lens.iter().sum::<usize>());
    RowWay::ALL
        .into_iter()
        .try_for_each(|way| for_each_item!(assert_adds(on, way, shape, lens, capacity)))
}

fn every_shape_of_block_gives_the_same_rows(on: &On) -> Result {
    let lens = Vec::from_iter(0..40);
    for way in RowWay::ALL {
        shapes(800).try_for_each(|shape| for_each_item!(assert_adds(on, way, shape, &lens, 40)))?;
    }
    Ok(())
}

fn rows_that_overflow_leave_their_neighbours_whole(on: &On) -> Result {
    assert_adds_in_every_way(on, &[8, 8, 30, 8, 0, 3, 200, 8, 9, 1], 8)
}

fn rows_that_are_exactly_full_are_no_overflow(on: &On) -> Result {
    assert_adds_in_every_way(on, &[33; 5], 33)
}

fn rows_of_no_capacity_report_their_need(on: &On) -> Result {
    assert_adds_in_every_way(on, &[0, 0], 0)?;
    assert_adds_in_every_way(on, &[2, 40, 0], 0)
}

fn a_container_of_no_rows_takes_an_empty_input(on: &On) -> Result {
    assert_adds_in_every_way(on, &[], 4)
}

fn every_lane_can_insert_into_one_row(on: &On) -> Result {
    let len = on.sized(96, 192);
    for way in [RowWay::Push, RowWay::Insert] {
        for capacity in [len, 5] {
            for_each_item!(assert_adds(on, way, Shape::new(3, len as u32 / 3), &[len], capacity))?;
        }
    }
    Ok(())
}

fn no_float_is_reserved_by_a_sorted_row(on: &On) -> Result {
    let pairs = Vec::from_iter(
        ODD_FLOATS.iter().rev().cycle().take(3 * ODD_FLOATS.len()).map(|&float| (0, float)),
    );
    let mut rows = on.rows(1, pairs.len() + 2)?;
    on.launch(insert_pairs::<f32>(), over(pairs.len()), (&on.vec(&pairs)?, &mut rows))?;
    let found = Vec::from_iter(rows.read_row(0)?.into_iter().map(f32::to_bits));
    assert_eq!(found, ODD_FLOATS.map(|float| [float.to_bits(); 3]).concat());
    Ok(())
}

fn many_equal_items_are_all_kept(on: &On) -> Result {
    fn check<T: RowItem>(on: &On) -> Result {
        let other = T::random(&mut fastrand::Rng::with_seed(3));
        let pairs = [(0, T::GREATEST), (1, other), (2, T::GREATEST), (2, other)].repeat(40);
        let mut rows = on.rows(3, 80)?;
        T::add(on, RowWay::Insert, over(pairs.len()), &on.vec(&pairs)?, &mut rows)?;
        assert_holds(&rows, RowWay::Insert, &pairs)
    }
    for_each_item!(check(on))
}

fn a_later_launch_inserts_among_the_items_that_are_there(on: &On) -> Result {
    fn check<T: RowItem>(on: &On) -> Result {
        let mut all = pairs_with_lens::<T>(&[3, 0, 6], 0);
        let mut rows = on.rows_of(&each_sorted(grouped(3, &all)), 50)?;
        // Each change of way leaves the free slots in another state.
        for (seed, way) in (1..).zip([
            RowWay::Insert,
            RowWay::Insert,
            RowWay::OwnerInsert,
            RowWay::Insert,
            RowWay::Push,
            RowWay::Insert,
        ]) {
            let pairs = pairs_with_lens::<T>(&[7, 2, 5], seed);
            T::add(on, way, over(pairs.len()), &on.vec(&pairs)?, &mut rows)?;
            if !way.sorts() {
                on.sort_rows(T::SORTER, &mut rows)?;
            }
            all.extend(pairs);
            assert_holds(&rows, RowWay::Insert, &all)?;
        }
        Ok(())
    }
    for_each_item!(check(on))
}

fn cleared_rows_forget_their_overflow_and_their_items(on: &On) -> Result {
    fn check<T: RowItem>(on: &On, way: RowWay) -> Result {
        let (many, few) = (pairs_with_lens::<T>(&[40, 6], 1), pairs_with_lens::<T>(&[3, 6], 2));
        let mut rows = on.rows(2, 6)?;
        T::add(on, way, over(many.len()), &on.vec(&many)?, &mut rows)?;
        overflow(rows.check());
        rows.clear()?;
        assert_eq!(rows.lens()?, [0, 0]);
        T::add(on, way, over(few.len()), &on.vec(&few)?, &mut rows)?;
        assert_holds(&rows, way, &few)
    }
    RowWay::ALL.into_iter().try_for_each(|way| for_each_item!(check(on, way)))
}

fn reset_rows_take_their_new_shape(on: &On) -> Result {
    let mut rows = on.rows::<u32>(0, 0)?;
    for (count, capacity) in [(4, 6), (12, 2), (2, 9), (30, 10)] {
        rows.reset(count, capacity)?;
        assert_eq!((rows.lens()?, rows.capacity()), (vec![0; count], capacity));
        let pairs = pairs_with_lens::<u32>(&vec![5; count], count as u64);
        u32::add(on, RowWay::Insert, over(pairs.len()), &on.vec(&pairs)?, &mut rows)?;
        assert_holds(&rows, RowWay::Insert, &pairs)?;
    }
    Ok(())
}

fn grown_rows_keep_their_items(on: &On) -> Result {
    let (first, second) =
        (pairs_with_lens::<u32>(&[3, 0, 2], 1), pairs_with_lens::<u32>(&[4, 7, 1], 2));
    let mut rows = on.rows(3, 3)?;
    u32::add(on, RowWay::Insert, over(first.len()), &on.vec(&first)?, &mut rows)?;
    rows.grow_to(7)?;
    rows.grow_to(2)?;
    assert_eq!(rows.capacity(), 7);
    u32::add(on, RowWay::Insert, over(second.len()), &on.vec(&second)?, &mut rows)?;
    assert_holds(&rows, RowWay::Insert, &[first, second].concat())
}

fn a_push_tells_its_index_or_hands_its_item_back(on: &On) -> Result {
    let (mut outcomes, mut rows) = (on.filled(300, Outcome::NotPushed)?, on.rows(3, 10)?);
    on.launch(push_to_row_and_report, over(&outcomes), (&mut outcomes, &mut rows))?;
    let (stored, mut handed_back) = (rows.partial_to_vecs()?, 0);
    for (item, outcome) in (0..).zip(outcomes.to_vec()?) {
        if let Outcome::StoredAt(index) = outcome {
            assert_eq!(stored[item as usize % 3][index], item);
        } else {
            assert_eq!(outcome, Outcome::HandedBack(item));
            handed_back += 1;
        }
    }
    assert_eq!(handed_back, 270);
    Ok(())
}

fn an_owner_is_handed_the_item_that_is_left_out(on: &On) -> Result {
    use Outcome::{HandedBack, StoredAt};
    for (in_order, expected, held) in [
        (false, [StoredAt(1), HandedBack(5), HandedBack(5)], [[9, 5], [1, 2], [4, 8]]),
        (true, [StoredAt(0), HandedBack(5), HandedBack(8)], [[5, 9], [1, 2], [4, 5]]),
    ] {
        let mut rows = on.rows_of(&[&[9][..], &[1, 2], &[4, 8]], 2)?;
        let mut outcomes = on.filled(3, Outcome::NotPushed)?;
        on.launch(offer_to_own_row, over(&rows), (5, in_order, &mut rows, &mut outcomes))?;
        // The overflow is this launch's own, so it does not mark the other output.
        assert_eq!(outcomes.to_vec()?, expected);
        assert_eq!(need(rows.check()), (3, 2));
        assert_eq!(rows.partial_to_vecs()?, held);
    }
    Ok(())
}

fn an_owner_can_reorder_truncate_and_clear_its_row(on: &On) -> Result {
    let mut model = Vec::from_iter((0..70).map(|row| Vec::from_iter(row..row + row % 9)));
    let mut rows = on.rows_of(&model, 0)?;
    for len in [100, 4, 0] {
        on.launch(reverse_and_truncate, over(&rows), (len, &mut rows))?;
        for row in &mut model {
            row.reverse();
            row.truncate(len);
        }
        assert_same(&rows.to_vecs()?, &model, len);
    }
    Ok(())
}

fn an_overflow_outlasts_the_truncation_of_its_row(on: &On) -> Result {
    let mut rows = on.rows(2, 4)?;
    u32::add(on, RowWay::Push, over(9), &on.vec(&[(1, 0); 9])?, &mut rows)?;
    on.launch(reverse_and_truncate, over(&rows), (0, &mut rows))?;
    assert_eq!(need(rows.to_vecs()), (9, 4));
    Ok(())
}

fn a_kernel_reads_what_the_rows_hold(on: &On) -> Result {
    let pairs = pairs_with_lens::<u32>(&[5, 0, 70, 1], 0);
    let (mut rows, mut listed) = (on.rows(4, 80)?, on.room(pairs.len())?);
    u32::add(on, RowWay::Push, over(pairs.len()), &on.vec(&pairs)?, &mut rows)?;
    on.launch(list_rows, over(&rows), (&rows, &mut listed))?;
    assert_same(&sorted(listed.to_vec()?), &sorted(pairs), ());
    Ok(())
}

fn reading_a_row_that_does_not_exist_is_an_error(on: &On) -> Result {
    let rows = on.rows_of(&[[1], [2]], 3)?;
    assert_eq!(rows.read_row(1)?, [2]);
    for row in [2, usize::MAX] {
        assert!(matches!(rows.read_row(row), Err(Error::OutOfRange { len: 2, .. })));
    }
    Ok(())
}

fn any_additions_match_std_vectors(on: &On) -> Result {
    let cases = (select(&RowWay::ALL[..]), any_shape(), vec(0..40_usize, 0..20), 0..60_usize);
    property(on, cases, |(way, shape, lens, capacity)| {
        for_each_item!(assert_adds(on, way, shape, &lens, capacity))
    })
}
