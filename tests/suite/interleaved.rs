//! Interleaved rows hold what contiguous ones would.

use proptest::collection::vec;
use proptest::sample::select;
use test_kernels::interleaved::{Item, fill_any, fill_own, list_items};
use warpvec::{DeviceRows, Interleaved, over};

use crate::harness::{On, Result, assert_fails, overflow, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        any_pushes_are_read_back_through_growth,
        a_full_row_counts_its_refusals_and_spares_its_neighbours,
        rows_can_be_reset_and_cloned,
        a_missing_row_is_a_panic;
}

fn rows(on: &On, rows: usize, capacity: usize) -> Result<DeviceRows<Item, Interleaved>> {
    Ok(DeviceRows::interleaved_in(rows, capacity, &on.device())?)
}

fn pairs(rows: impl IntoIterator<Item = u32>) -> Vec<(u32, Item)> {
    Vec::from_iter(rows.into_iter().zip(0..).map(|(row, k)| (row, (k, row as u16, !k))))
}

fn any_pushes_are_read_back_through_growth(on: &On) -> Result {
    let counts = select(&[1, 31, 32, 33, 70_usize][..]);
    property(
        on,
        (counts, vec(0..1000_u32, 0..200), 0..4_usize, 0..3_usize),
        |(count, picks, kept, skipped)| {
            let pairs = pairs(picks.iter().map(|pick| pick % count as u32));
            let (input, mut rows, mut expected) =
                (on.vec(&pairs)?, rows(on, count, 0)?, vec![Vec::new(); count]);
            for _ in 0..2 {
                on.launch_growing(fill_own, over(&rows), (&input, kept, &mut rows))?;
                expected.iter_mut().for_each(|row| row.truncate(kept));
                pairs.iter().for_each(|&(row, item)| expected[row as usize].push(item));
            }
            assert_eq!(rows.to_vecs()?, expected);
            assert_eq!(rows.read_row(count - 1)?, expected[count - 1]);

            let mut listed = on.room(0)?;
            on.launch_growing(list_items, over(count), (&rows, count, skipped, &mut listed))?;
            let tails = (0..)
                .zip(&expected)
                .flat_map(|(row, items)| items.iter().skip(skipped).map(move |&item| (row, item)));
            assert_eq!(listed.to_vec()?, Vec::from_iter(tails));

            on.launch_growing(fill_any, over(&input), (&input, &mut rows))?;
            pairs.iter().for_each(|&(row, item)| expected[row as usize].push(item));
            assert!(rows.to_vecs()?.into_iter().map(sorted).eq(expected.into_iter().map(sorted)));
            Ok(())
        },
    )
}

fn a_full_row_counts_its_refusals_and_spares_its_neighbours(on: &On) -> Result {
    let (input, mut rows) = (on.vec(&pairs([31, 32, 31, 31, 30, 31, 0]))?, rows(on, 33, 2)?);
    for by_owner in [true, false] {
        rows.clear()?;
        match by_owner {
            true => on.launch(fill_own, over(&rows), (&input, 0, &mut rows))?,
            false => on.launch(fill_any, over(&input), (&input, &mut rows))?,
        }
        let found = overflow(rows.lens());
        assert_eq!((found.required, found.capacity, found.row), (4, 2, Some(31)));
        let stored = rows.partial_to_vecs()?;
        assert_eq!([0, 30, 31, 32].map(|row| stored[row].len()), [1, 1, 2, 1]);
        assert!(stored.iter().zip(0..).all(|(items, row)| items.iter().all(|item| item.1 == row)));
    }
    Ok(())
}

fn rows_can_be_reset_and_cloned(on: &On) -> Result {
    let mut rows = rows(on, 3, 40)?;
    rows.reset(40, 3)?;
    on.launch(fill_any, over(2), (&on.vec(&pairs([39, 1]))?, &mut rows))?;
    let mut copy = rows.try_clone()?;
    copy.grow_to(7)?;
    assert_eq!((copy.read_row(39)?, copy.read_row(2)?), (vec![(0, 39, !0)], vec![]));
    assert_eq!(copy.to_vecs()?, rows.to_vecs()?);
    Ok(())
}

fn a_missing_row_is_a_panic(on: &On) -> Result {
    let launched = on.launch(list_items, over(4), (&rows(on, 3, 1)?, 4, 0, &mut on.room(0)?));
    assert_fails(on, launched, "list_items", "there is no row 3");
    Ok(())
}
