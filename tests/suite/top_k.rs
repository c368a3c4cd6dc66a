//! Sorted insertion where it is hardest: hot rows, long rows, and rows that are far too small.

use std::fmt::Debug;

use test_kernels::rows::{insert_into_both, insert_pairs};
use warpvec::{Compiled, SortKey, over};

use crate::harness::{On, Result, need, tests};

tests! {
    [cpu seeded cuda]:
        hot_rows_keep_their_least_items_in_any_order_of_arrival,
        a_row_that_has_overflowed_goes_on_keeping_its_least_items,
        rows_that_get_no_item_are_left_as_they_are,
        a_kernel_can_insert_into_several_containers,
        items_of_no_size_are_counted;
    [cpu cuda]: rows_that_share_a_lock_keep_their_own_items;
}

fn assert_keeps_least<T: SortKey + PartialEq + Debug>(
    on: &On,
    pairs: &[(u32, T)],
    rows: usize,
    capacity: usize,
) -> Result
where
    insert_pairs<T>: Compiled,
{
    let mut least = on.rows(rows, capacity)?;
    on.launch(insert_pairs::<T>(), over(pairs.len()), (&on.vec(pairs)?, &mut least))?;
    let mut expected = vec![Vec::new(); rows];
    pairs.iter().for_each(|&(row, item)| expected[row as usize].push(item));
    assert_eq!(need(least.check()), (expected.iter().map(Vec::len).max().unwrap(), capacity));
    for row in &mut expected {
        row.sort_by(T::key_cmp);
        row.truncate(capacity);
    }
    assert!(least.partial_to_vecs()? == expected, "{rows} rows of {capacity}");
    Ok(())
}

fn hot_rows_keep_their_least_items_in_any_order_of_arrival(on: &On) -> Result {
    let (count, mut rng) = (on.sized(300, 40_000), fastrand::Rng::with_seed(0));
    let orders: [Vec<u32>; 4] = [
        (0..count).map(|_| rng.u32(..count)).collect(),
        (0..count).collect(),
        (0..count).rev().collect(),
        vec![7; count as usize],
    ];
    for keys in orders {
        // The last is longer than a warp sorts at once.
        for (rows, capacity) in [(1, 1), (3, 6), (1, on.sized(70, 600))] {
            fn pairs<T>(keys: &[u32], rows: usize, item: fn(u32) -> T) -> Vec<(u32, T)> {
                (0..rows as u32).cycle().zip(keys.iter().copied().map(item)).collect()
            }
            assert_keeps_least(on, &pairs(&keys, rows, |key| key as u8), rows, capacity)?;
            assert_keeps_least(
                on,
                &pairs(&keys, rows, |key| (-(key as f32), key)),
                rows,
                capacity,
            )?;
            // A bound that mixed the words of two of these would be neither.
            let wide = |key: u32| std::array::from_fn::<_, 9, _>(|k| key >> (2 * (8 - k)) & 3);
            assert_keeps_least(on, &pairs(&keys, rows, wide), rows, capacity)?;
        }
    }
    Ok(())
}

fn rows_that_share_a_lock_keep_their_own_items(on: &On) -> Result {
    // Rows share a lock if they are a power of two apart, from some size on. All the items of one are
    // below those of the next, so another's bound would turn them away.
    let rows = [0, 1 << 16, 1 << 17, 1 << 18];
    let pairs = (0..4000).rev().flat_map(|n| rows.map(|row| (row, [row + n; 9])));
    assert_keeps_least(on, &Vec::from_iter(pairs), (1 << 18) + 1, 2)
}

fn a_row_that_has_overflowed_goes_on_keeping_its_least_items(on: &On) -> Result {
    let mut least = on.rows(1, 3)?;
    for (launch, items) in [[9, 5, 7, 8], [6, 10, 1, 11]].into_iter().enumerate() {
        let pairs = on.vec(&items.map(|item| (0, item)))?;
        on.launch(insert_pairs::<u32>(), over(&pairs), (&pairs, &mut least))?;
        assert_eq!(need(least.check()), (4 * (launch + 1), 3));
    }
    assert_eq!(least.partial_to_vecs()?, [[1, 5, 6]]);
    Ok(())
}

fn rows_that_get_no_item_are_left_as_they_are(on: &On) -> Result {
    let mut rows = on.rows_of(&[[2, 1], [1, 3]], 3)?;
    on.launch(insert_pairs::<u32>(), over(1), (&on.vec(&[(1, 2)])?, &mut rows))?;
    assert_eq!(rows.to_vecs()?, [vec![2, 1], vec![1, 2, 3]]);
    Ok(())
}

fn a_kernel_can_insert_into_several_containers(on: &On) -> Result {
    let (mut wide, mut narrow) = (on.rows(1, 600)?, on.rows(1, 550)?);
    on.launch(insert_into_both, over(600), (&mut wide, 600, &mut narrow))?;
    assert!(wide.read_row(0)?.into_iter().eq((1..=600).map(|n| (n as f32, n))));
    assert_eq!(narrow.partial_to_vecs()?, [Vec::from_iter(1..=550)]);
    Ok(())
}

fn items_of_no_size_are_counted(on: &On) -> Result {
    assert_keeps_least(on, &[(1, ()); 700], 2, 600)
}
