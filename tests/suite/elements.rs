//! Items of any size and alignment come back unchanged from every container.

use std::array::from_fn;
use std::fmt::Debug;

use test_kernels::append::scramble;
use test_kernels::elements::*;
use warpvec::{DevicePacked, Plain, Shape, over};
use warpvec_gpu::Compiled;

use crate::harness::geometry::any_shape;
use crate::harness::{On, Result, assert_same, need, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        items_of_no_size_round_trip,
        items_of_1_byte_round_trip,
        items_of_3_bytes_round_trip,
        items_of_12_bytes_round_trip,
        items_aligned_to_16_round_trip,
        items_of_24_bytes_with_padding_round_trip,
        items_of_560_bytes_round_trip,
        items_of_no_size_still_have_a_capacity;
}

const _: () =
    assert!(size_of::<Padded>() == 24 && size_of::<Huge>() == 560 && align_of::<Aligned>() == 16);

fn assert_copies<T: Plain + Ord + Debug>(on: &On, shape: Shape, items: &[T], skip: usize) -> Result
where
    copy_by_pushes<T>: Compiled,
    copy_by_tiles<T>: Compiled,
{
    let (input, expected) = (on.vec(items)?, &items[skip..]);
    let (len, in_order) = (expected.len(), sorted(expected.to_vec()));

    let (mut tiled, mut ordered) = (on.room(len)?, on.room(len)?);
    on.launch(copy_by_tiles::<T>(), shape, (&input, skip, &mut tiled, &mut ordered))?;
    assert_same(&sorted(tiled.to_vec()?), &in_order, "tiles");
    assert_same(&ordered.to_vec()?, expected, "ordered tiles");

    let (mut direct, mut staged, mut rows, mut map) =
        (on.room(len)?, on.room(len)?, on.rows(3, len.div_ceil(3))?, on.map(len)?);
    on.launch(
        copy_by_pushes::<T>(),
        shape,
        (&input, skip, &mut direct, &mut staged, &mut rows, &mut map),
    )?;
    assert_same(&sorted(direct.to_vec()?), &in_order, "direct");
    assert_same(&sorted(staged.to_vec()?), &in_order, "staged");
    assert_same(&map.to_vec()?, &Vec::from_iter((0..).zip(expected.to_vec())), "map");

    let found = rows.to_vecs()?;
    for (row, found) in found.iter().enumerate() {
        let own = expected.iter().skip(row).step_by(3);
        assert_same(&sorted(found), &sorted(own), ("row", row));
    }
    rows.grow_to(rows.capacity() + 1)?;
    assert_same(&DevicePacked::from_rows(on, &rows)?.to_vecs()?, &found, "widened and packed");
    Ok(())
}

fn round_trip<T: Plain + Ord + Debug>(on: &On, make: fn(u32) -> T) -> Result
where
    copy_by_pushes<T>: Compiled,
    copy_by_tiles<T>: Compiled,
    copy_by_value<T>: Compiled,
{
    let mut copies = on.filled(3, (0, make(0), 0))?;
    on.launch(copy_by_value::<T>(), over(&copies), (1, make(77), 2, &mut copies))?;
    assert_eq!(copies.to_vec()?, [(1, make(77), 2); 3]);
    assert_eq!(on.cell(make(5))?.get()?, make(5));

    let items = Vec::from_iter((0..1100).map(|id| make(scramble(id))));
    assert_copies(on, over(items.len()), &items, 1)?;
    property(on, (any_shape(), 0..150_usize, 0..4_usize), |(shape, len, skip)| {
        assert_copies(on, shape, &items[..skip + len], skip)
    })
}

fn items_of_no_size_round_trip(on: &On) -> Result {
    round_trip(on, |_| ())
}

fn items_of_1_byte_round_trip(on: &On) -> Result {
    round_trip(on, |bits| bits as u8)
}

fn items_of_3_bytes_round_trip(on: &On) -> Result {
    round_trip::<[u8; 3]>(on, |bits| from_fn(|k| (bits >> (8 * k)) as u8))
}

fn items_of_12_bytes_round_trip(on: &On) -> Result {
    round_trip(on, |bits| [bits, !bits, bits << 8])
}

fn items_aligned_to_16_round_trip(on: &On) -> Result {
    round_trip(on, |bits| Aligned([bits, !bits, bits << 8]))
}

fn items_of_24_bytes_with_padding_round_trip(on: &On) -> Result {
    round_trip(on, |bits| Padded {
        small: bits as u8,
        large: !u64::from(bits) << 20,
        middle: -(bits as i32),
    })
}

fn items_of_560_bytes_round_trip(on: &On) -> Result {
    round_trip::<Huge>(on, |bits| {
        from_fn(|i| from_fn(|k| u64::from(bits) * 0x1_0000_0001 + (7 * i + k) as u64))
    })
}

fn items_of_no_size_still_have_a_capacity(on: &On) -> Result {
    let (input, mut tiled, mut ordered) = (on.filled(100, ())?, on.room(10)?, on.room(0)?);
    on.launch(copy_by_tiles::<()>(), over(&input), (&input, 0, &mut tiled, &mut ordered))?;
    assert_eq!([need(tiled.len()), need(ordered.len())], [(100, 10), (100, 0)]);
    Ok(())
}
