//! The vectors of a warp and of a block.

use std::fmt::Debug;

use test_kernels::shared_vec::*;
use warpvec::{AnyBits, Compiled, DevicePacked, Shape, SortKey, over};

use crate::harness::{On, Result, need, overflow, sorted, tests};

tests! {
    [cpu seeded cuda]:
        a_warp_builds_rows_of_every_length_in_every_way,
        a_block_pushes_and_sorts_rows_of_every_length,
        a_block_inserts_under_its_lock,
        a_run_reaches_each_kind_of_container_whole,
        a_run_that_does_not_fit_is_counted,
        an_overflow_on_the_chip_reaches_the_host_with_the_greatest_need,
        a_full_vector_keeps_its_least_items_and_its_overflow_outlasts_a_clear;
    [cpu cuda]: the_default_block_shrinks_until_its_vectors_fit;
}

/// On both sides of each length at which the sort changes its way.
const LENS: [usize; 11] = [0, 1, 2, 31, 32, 33, 64, 65, 128, 129, CAPACITY];

fn random_rows<T>(lens: &[usize], item: fn(u8) -> T) -> Vec<Vec<T>> {
    let mut rng = fastrand::Rng::with_seed(0);
    lens.iter().map(|&len| (0..len).map(|_| item(rng.u8(..))).collect()).collect()
}

fn assert_copies<T: AnyBits + SortKey + PartialEq + Debug>(
    on: &On,
    by_blocks: bool,
    way: Way,
    item: fn(u8) -> T,
) -> Result
where
    copy_by_warps<T>: Compiled,
    copy_by_blocks<T>: Compiled,
{
    let mut rows = random_rows(&LENS, item);
    let input = on.packed(&rows)?;
    rows.iter_mut().for_each(|row| row.sort_by(T::key_cmp));
    // Teams that take several rows, that are smaller than a warp, and whose last warp is not whole.
    let shapes =
        [over(&input).per_block(), Shape::new(2, 5), Shape::new(1, (10, 7)), Shape::new(3, 256)];
    for &shape in &shapes[..on.sized(3, 4)] {
        let mut output = on.empty_packed(rows.len())?;
        output.grow_to(LENS.iter().sum())?;
        if by_blocks {
            on.launch(copy_by_blocks::<T>(), shape, (&input, way, &mut output))?;
        } else {
            on.launch(copy_by_warps::<T>(), shape, (&input, way, &mut output))?;
        }
        let mut found = output.to_vecs()?;
        if way == Way::Push {
            found.iter_mut().for_each(|row| row.sort_by(T::key_cmp));
        }
        assert_eq!(found, rows, "{way:?}, {shape:?}");
    }
    Ok(())
}

/// Each type has many equal items, and the first has the greatest of all among them.
fn assert_copies_each_type(on: &On, by_blocks: bool, way: Way) -> Result {
    assert_copies(on, by_blocks, way, |n| n | 7)?;
    assert_copies(on, by_blocks, way, |n| (f32::from(n / 16) - 8.0, u32::from(n % 4)))?;
    assert_copies(on, by_blocks, way, |n| (f64::from(n / 16) - 8.0, u32::from(n % 4)))?;
    assert_copies(on, by_blocks, way, |n| [u32::from(n); 9])
}

fn a_warp_builds_rows_of_every_length_in_every_way(on: &On) -> Result {
    [Way::Push, Way::PushThenSort, Way::InsertSorted]
        .into_iter()
        .try_for_each(|way| assert_copies_each_type(on, false, way))
}

fn a_block_pushes_and_sorts_rows_of_every_length(on: &On) -> Result {
    assert_copies_each_type(on, true, Way::Push)?;
    assert_copies_each_type(on, true, Way::PushThenSort)
}

fn a_block_inserts_under_its_lock(on: &On) -> Result {
    assert_copies_each_type(on, true, Way::InsertSorted)
}

fn a_run_reaches_each_kind_of_container_whole(on: &On) -> Result {
    let (offered, total) = (random_rows(&LENS, u32::from), LENS.iter().sum());
    let (mut vec, mut arena, mut rows) = (on.room(total)?, on.arena(total)?, on.rows(2, total)?);
    let (input, mut receipts) = (on.packed(&offered)?, on.room(LENS.len())?);
    let shape = over(&input).per_block().with_block(40);
    on.launch(append_everywhere, shape, (&input, &mut vec, &mut arena, &mut rows, &mut receipts))?;

    let (vec, arena, row) = (vec.to_vec()?, arena.to_host()?, rows.read_row(0)?);
    assert_eq!((vec.len(), rows.lens()?, receipts.len()?), (total, vec![total, 0], LENS.len()));
    for receipt in receipts.to_vec()? {
        let expected = sorted(offered[receipt.row].iter().copied());
        assert_eq!(vec[receipt.in_vec..][..expected.len()], expected);
        assert_eq!(row[receipt.in_row..][..expected.len()], expected);
        assert_eq!(arena[receipt.in_arena], expected);
    }
    Ok(())
}

fn a_run_that_does_not_fit_is_counted(on: &On) -> Result {
    let input = on.packed(&[[3, 1, 2]; 3])?;
    let (mut vec, mut arena, mut rows) = (on.room(5)?, on.arena(5)?, on.rows(2, 5)?);
    let (shape, mut receipts) = (Shape::new(1, 2), on.room(3)?);
    on.launch(append_everywhere, shape, (&input, &mut vec, &mut arena, &mut rows, &mut receipts))?;
    assert_eq!([need(vec.check()), need(arena.check()), need(rows.check())], [(9, 5); 3]);
    assert_eq!(vec.partial_to_vec()?, [1, 2, 3]);
    assert_eq!(rows.partial_to_vecs()?, [vec![1, 2, 3, 1, 2], vec![]]);
    let receipts = receipts.to_vec()?;
    let told =
        receipts.iter().map(|receipt| (receipt.in_vec, receipt.in_row, receipt.in_arena.len()));
    assert_eq!(Vec::from_iter(told), [(0, 0, 3), (!0, !0, 0), (!0, !0, 0)]);

    let mut packed = on.empty_packed(3)?;
    packed.grow_to(5)?;
    let input = on.packed(&[[3, 1, 2]; 3])?;
    on.launch(copy_by_warps::<u8>(), shape, (&input, Way::PushThenSort, &mut packed))?;
    assert_eq!(need(packed.check()), (9, 5));
    packed.clear()?;
    on.launch_growing(copy_by_warps::<u8>(), shape, (&input, Way::PushThenSort, &mut packed))?;
    assert_eq!(packed.to_vecs()?, [[1, 2, 3]; 3]);
    Ok(())
}

fn an_overflow_on_the_chip_reaches_the_host_with_the_greatest_need(on: &On) -> Result {
    let input = on.packed(&random_rows(&[3, CAPACITY + 1, CAPACITY + 40, CAPACITY + 2], |n| n))?;
    let (shape, before) = (over(&input).per_warp(), [vec![9], vec![], vec![], vec![]]);
    let mut output: DevicePacked<u8> = on.packed(&before)?.named("copies");

    // No growth can mend it, so the rows are left as they were.
    let error = on.launch_growing(copy_by_warps::<u8>(), shape, (&input, Way::Push, &mut output));
    assert_eq!(need(error), (CAPACITY + 40, CAPACITY));
    assert_eq!(output.to_vecs()?, before);

    for way in [Way::Push, Way::InsertSorted] {
        output.clear()?;
        on.launch(copy_by_warps::<u8>(), shape, (&input, way, &mut output))?;
        let error = overflow(output.to_vecs());
        assert_eq!((error.required, error.capacity), (CAPACITY + 40, CAPACITY));
        assert!(error.container.contains("`WarpVec`") && error.container.contains("copy_by_warps"));
        assert!(error.read.is_some_and(|read| read.contains("`copies`")));
    }
    Ok(())
}

fn a_full_vector_keeps_its_least_items_and_its_overflow_outlasts_a_clear(on: &On) -> Result {
    for count in [3, 4, 5, 100] {
        let mut output = on.room(1)?;
        on.launch(keep_least_then_clear, Shape::new(1, 32), (count, &mut output))?;
        assert_eq!(output.partial_to_vec()?, [7]);
        if count <= 4 {
            output.check()?;
        } else {
            assert_eq!(need(output.check()), (count, 4));
        }
    }
    Ok(())
}

fn the_default_block_shrinks_until_its_vectors_fit(on: &On) -> Result {
    let mut output = on.room(6000)?;
    on.launch(hold_much, over(1), (&mut output,))?;
    assert!(output.to_vec()?.into_iter().eq(0..6000));
    Ok(())
}
