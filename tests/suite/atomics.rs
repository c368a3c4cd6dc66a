//! Numbers that many threads change at once.

use std::fmt::Debug;
use std::ops::Add;

use test_kernels::append::scramble;
use test_kernels::atomics::*;
use warpvec::{Shape, over};
use warpvec_gpu::{Compiled, Number};

use crate::harness::geometry::shapes;
use crate::harness::row_items::ODD_FLOATS;
use crate::harness::{On, Result, assert_same, sorted, tests};

tests! {
    [cpu seeded cuda]:
        each_operation_is_atomic_on_each_type,
        the_least_and_greatest_floats_follow_the_total_order,
        integer_sums_wrap,
        an_addition_returns_the_number_from_before,
        a_failed_exchange_returns_the_number_that_it_met;
}

/// Returns the five numbers, and leaves in `values` what each swap returned.
fn contend_for<T: Number>(on: &On, values: &mut Vec<T>, start: T) -> Result<(Vec<T>, Vec<T>)>
where
    contend<T>: Compiled,
{
    let (mut on_device, mut numbers, mut exchanged) =
        (on.vec(values)?, on.filled(5, start)?, on.room(values.len())?);
    on.launch(
        contend::<T>(),
        Shape::new(3, 70),
        (&mut on_device, start, &mut numbers, &mut exchanged),
    )?;
    *values = on_device.to_vec()?;
    Ok((numbers.to_vec()?, exchanged.to_vec()?))
}

/// `make` gives values that differ, from numbers that do, and whose sums are exact in any order.
fn assert_atomic<T: Number + Add<Output = T> + PartialOrd + Debug>(
    on: &On,
    make: fn(i32) -> T,
) -> Result
where
    contend<T>: Compiled,
{
    let in_order = |mut values: Vec<T>| {
        values.sort_by(|a, b| a.partial_cmp(b).expect("none is NaN"));
        values
    };
    let mut ids = Vec::from_iter((-200..200).filter(|&id| id != 7));
    ids.sort_by_key(|&id| scramble(id as u32));
    let (values, start) = (Vec::from_iter(ids.into_iter().map(make)), make(7));
    let mut swapped = values.clone();
    let (numbers, exchanged) = contend_for(on, &mut swapped, start)?;

    let all = in_order([&values[..], &[start]].concat());
    let sum = values.iter().fold(start, |sum, &value| sum + value);
    assert_eq!(numbers[..3], [sum, all[0], all[all.len() - 1]]);
    swapped.push(numbers[3]);
    assert_same(&in_order(swapped), &all, "each value is swapped out once");
    assert_eq!(exchanged, [numbers[4]]);
    Ok(())
}

fn each_operation_is_atomic_on_each_type(on: &On) -> Result {
    assert_atomic(on, |id| (id + 200) as u32)?;
    assert_atomic(on, |id| id)?;
    assert_atomic(on, |id| id as f32 / 4.0)?;
    assert_atomic(on, |id| ((id + 200) as u64) << 30)?;
    assert_atomic(on, |id| i64::from(id) << 30)?;
    assert_atomic(on, |id| f64::from(id) / 4.0)?;
    assert_atomic(on, |id| ((id + 200) as usize) << 30)
}

fn the_least_and_greatest_floats_follow_the_total_order(on: &On) -> Result {
    for (index, pair) in ODD_FLOATS.windows(2).enumerate() {
        for (start, value) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            let (numbers, _) = contend_for(on, &mut vec![value], start)?;
            assert_eq!(
                [numbers[1], numbers[2]].map(f32::to_bits),
                [pair[0], pair[1]].map(f32::to_bits),
                "pair {index}"
            );
        }
    }
    let (numbers, _) =
        contend_for(on, &mut vec![-f64::NAN, 0.0, -1.0, f64::NAN, f64::INFINITY], -0.0)?;
    assert_eq!([numbers[1], numbers[2]].map(f64::to_bits), [-f64::NAN, f64::NAN].map(f64::to_bits));
    Ok(())
}

fn integer_sums_wrap(on: &On) -> Result {
    assert_eq!(contend_for(on, &mut vec![2, 3], u32::MAX)?.0[..3], [4, 2, u32::MAX]);
    assert_eq!(contend_for(on, &mut vec![1], i64::MAX)?.0[0], i64::MIN);
    Ok(())
}

fn an_addition_returns_the_number_from_before(on: &On) -> Result {
    for shape in shapes(500) {
        let (mut tickets, mut counter) = (on.filled(500, 0)?, on.cell(10)?);
        on.launch(take_tickets, shape, (&mut tickets, &mut counter))?;
        assert_same(&sorted(tickets.to_vec()?), &Vec::from_iter(10..510), shape);
        assert_eq!(counter.get()?, 510);
    }
    Ok(())
}

fn a_failed_exchange_returns_the_number_that_it_met(on: &On) -> Result {
    let (mut tickets, mut counter) = (on.filled(150, 0)?, on.cell(10)?);
    on.launch(take_tickets_by_exchange, over(&tickets), (&mut tickets, &mut counter))?;
    assert_same(&sorted(tickets.to_vec()?), &Vec::from_iter(10..160), ());
    assert_eq!(counter.get()?, 160);
    Ok(())
}
