//! Pushing to packed rows.

use proptest::collection::vec;
use test_kernels::elements::Padded;
use test_kernels::packed::{copy_stored, push_to_packed};
use warpvec::{Error, Shape, over};

use crate::harness::geometry::any_shape;
use crate::harness::row_items::{assert_same_rows, each_sorted, grouped, pairs_with_lens};
use crate::harness::{On, Result, need, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        pushes_follow_the_items_that_were_there,
        one_row_can_take_all_the_room,
        an_overflow_keeps_the_rows_valid_and_counts_the_need;
    [cpu seeded]: a_row_that_does_not_exist_fails_the_launch_and_is_on_record;
}

fn pushes_follow_the_items_that_were_there(on: &On) -> Result {
    let cases = (vec((vec(0..9_u8, 0..4), vec(0..9_u8, 0..40)), 0..12), any_shape());
    property(on, cases, |(rows, shape)| {
        let (old, new): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let pairs =
            (0..).zip(&new).flat_map(|(row, items)| items.iter().map(move |&item| (row, item)));
        let (pairs, mut packed) = (on.vec(&Vec::from_iter(pairs))?, on.packed(&old)?);
        on.launch_growing(push_to_packed::<u8>(), shape, (&pairs, &mut packed))?;
        let found = packed.to_vecs()?;
        assert_eq!(found.len(), old.len());
        for ((found, old), new) in found.into_iter().zip(old).zip(new) {
            let (kept, added) = found.split_at(old.len());
            assert_eq!((kept, sorted(added.to_vec())), (&old[..], sorted(new)));
        }
        Ok(())
    })
}

fn one_row_can_take_all_the_room(on: &On) -> Result {
    let lens = [0, on.sized(500, 100_000), 1];
    let (pairs, mut packed) = (pairs_with_lens::<Padded>(&lens, 0), on.empty_packed(3)?);
    packed.grow_to(pairs.len())?;
    on.launch(push_to_packed::<Padded>(), over(pairs.len()), (&on.vec(&pairs)?, &mut packed))?;
    assert_same_rows(&each_sorted(packed.to_vecs()?), &each_sorted(grouped(3, &pairs)), "pushed");
    Ok(())
}

fn an_overflow_keeps_the_rows_valid_and_counts_the_need(on: &On) -> Result {
    let pairs = on.vec(&Vec::from_iter((0..100).map(|n| (n % 3, n))))?;
    let mut packed = on.packed(&[vec![300], vec![], vec![302]])?;
    packed.grow_to(40)?;
    for launches in 1..=2 {
        on.launch(push_to_packed::<u32>(), over(&pairs), (&pairs, &mut packed))?;
        assert_eq!(need(packed.to_vecs()), (2 + 100 * launches, 40));

        let mut stored = on.room(40)?;
        on.launch(copy_stored, over(&packed), (&packed, &mut stored))?;
        assert_eq!(need(stored.check()), (2 + 100 * launches, 40));
        let mut stored = sorted(stored.partial_to_vec()?);
        stored.dedup();
        assert!(stored.len() == 40 && stored.iter().all(|(row, item)| item % 3 == *row));
        assert!(stored.contains(&(0, 300)) && stored.contains(&(2, 302)));
    }
    Ok(())
}

fn a_row_that_does_not_exist_fails_the_launch_and_is_on_record(on: &On) -> Result {
    let (pairs, mut packed) = (on.vec(&[(0, 5), (1, 6)])?, on.packed(&[[4]])?);
    packed.grow_to(3)?;
    let error = on.launch(push_to_packed::<u32>(), Shape::new(1, 1), (&pairs, &mut packed));
    assert!(error.is_err_and(|error| error.to_string().contains("there is no row 1")));
    assert!(matches!(packed.check(), Err(Error::KernelFailed { .. })));
    Ok(())
}
