//! Launches of one to three dimensions, and how they deal their work.

use test_kernels::shapes::*;
use warpvec::{Error, Shape, over};

use crate::harness::geometry::{AWKWARD, Exact, any_shape, shapes};
use crate::harness::{On, Result, assert_same, property, sorted, tests};

tests! {
    [cpu seeded cuda]:
        each_thread_knows_its_place,
        a_kernel_that_takes_a_position_has_a_thread_for_each_point,
        every_shape_deals_each_index_once,
        any_shape_deals_each_index_once,
        a_launch_that_the_device_cannot_run_is_an_error_that_changes_nothing;
}

fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

fn each_thread_knows_its_place(on: &On) -> Result {
    for launch in AWKWARD.into_iter().chain([Exact { grid: [1, 4, 3], block: [1, 2, 64] }]) {
        let (threads, Exact { grid: grid_shape, block: block_shape }) = (launch.threads(), launch);
        let mut places = on.room(threads)?;
        on.launch(report_place, launch.shape(), (&mut places,))?;
        let all = points(grid_shape)
            .flat_map(|block| points(block_shape).map(move |in_block| (block, in_block)));
        let expected = all.enumerate().map(|(index, (block, in_block))| {
            let xyz =
                [0, 1, 2].map(|axis| (block[axis] * block_shape[axis] + in_block[axis]) as usize);
            Place { index, threads, xyz, in_block, block, block_shape, grid_shape }
        });
        assert_same(&sorted(places.to_vec()?), &Vec::from_iter(expected), launch);
    }
    Ok(())
}

fn a_kernel_that_takes_a_position_has_a_thread_for_each_point(on: &On) -> Result {
    for (extent, shape) in [
        ([0, 1, 1], over(0)),
        ([9001, 1, 1], over(9001)),
        ([100, 1, 1], over(100).with_block(33)),
        ([70, 33, 1], over((70, 33))),
        ([1, 700, 1], over((1, 700))),
        ([5, 0, 1], over((5, 0))),
        ([28, 47, 1], over((28, 47)).with_block((32, 4))),
        ([9, 10, 11], over((9, 10, 11))),
        ([1, 1, 300], over((1, 1, 300))),
        ([9, 10, 11], over((9, 10, 11)).with_block((7, 5, 3))),
    ] {
        let len = extent.iter().product();
        let mut visits = on.filled(len, 0)?;
        on.launch(visit_by_position, shape, (extent, &mut visits))?;
        assert_same(&visits.to_vec()?, &vec![1; len], shape);
    }
    Ok(())
}

fn assert_deals(on: &On, shape: Shape, width: usize, height: usize) -> Result {
    let len = width * height;
    let (numbers, mut sums) = (on.numbers(len)?, on.filled(len, 0)?);
    let mut expect = {
        let mut model = vec![0; len];
        move |sums: Vec<u32>, by: &str, added: fn(u32) -> u32| {
            (0..).zip(&mut model).for_each(|(i, sum)| *sum += added(i));
            assert_same(&sums, &model, (by, shape));
        }
    };
    on.launch(visit_by_stride, shape, (&mut sums,))?;
    expect(sums.to_vec()?, "grid_stride", |_| 1);
    on.launch(visit_by_stride_2d, shape, (width, height, &mut sums))?;
    expect(sums.to_vec()?, "grid_stride_2d", |_| 1);
    on.launch(add_by_for_each, shape, (&numbers, &mut sums))?;
    expect(sums.to_vec()?, "for_each", |i| i);
    on.launch(add_indices, shape, (&mut sums,))?;
    expect(sums.to_vec()?, "ItemsMut", |i| i);

    let mut swapped = numbers;
    on.launch(swap_zipped, shape, (&mut sums, &mut swapped))?;
    expect(swapped.to_vec()?, "two ItemsMut", |_| 0);
    assert_same(&sums.to_vec()?, &Vec::from_iter(0..len as u32), shape);
    Ok(())
}

fn every_shape_deals_each_index_once(on: &On) -> Result {
    shapes(37 * 61)
        .chain([over((37, 61)), over((4, 5, 6)), over(0)])
        .try_for_each(|shape| assert_deals(on, shape, 37, 61))
}

fn any_shape_deals_each_index_once(on: &On) -> Result {
    property(on, (any_shape(), 0..70_usize, 0..20_usize), |(shape, width, height)| {
        assert_deals(on, shape, width, height)
    })
}

fn a_launch_that_the_device_cannot_run_is_an_error_that_changes_nothing(on: &On) -> Result {
    let mut visits = on.filled(4, 0)?;
    for shape in [
        Shape::new(1, 1025),
        Shape::new(1, (32, 33)),
        Shape::new(1, (1, 1, 65)),
        Shape::new(1, (u32::MAX, u32::MAX, u32::MAX)),
        Shape::new(1 << 31, 1),
        Shape::new((1, 65_536), 1),
        Shape::new((1, 1, 65_536), 1),
        Shape::new((1 << 30, 65_535, 65_535), 1),
        over(4).with_block(2000),
        over(usize::MAX),
        over((1, usize::MAX)),
        over((usize::MAX, usize::MAX, usize::MAX)),
    ] {
        match on.launch(visit_by_position, shape, ([4, 1, 1], &mut visits)) {
            Err(Error::InvalidShape { kernel, .. }) => {
                assert!(kernel.ends_with("visit_by_position"), "{kernel}")
            }
            other => panic!("{shape:?} gave {other:?}"),
        }
    }
    on.launch(visit_by_position, over(4), ([4, 1, 1], &mut visits))?;
    assert_eq!(visits.to_vec()?, [1; 4]);
    Ok(())
}
