//! Arrays in shared memory.

use std::fmt::Debug;

use test_kernels::shared_array::*;
use warpvec::{AnyBits, Compiled, Error, Shape, SharedLen, SortKey};

use crate::harness::{On, Result, tests};

tests! {
    [cpu seeded cuda]:
        items_of_every_size_pass_between_threads,
        every_atomic_operation_on_integers_counts_each_thread,
        floats_are_summed_and_bounded,
        an_array_that_no_block_has_room_for_is_refused;
    [cpu cuda]: an_array_can_take_more_than_48_kib;
    [cpu seeded]: an_index_past_the_end_fails;
    [seeded]: exactly_the_races_are_reported_with_both_lines;
}

fn assert_reverses<T: AnyBits + SortKey + PartialEq + Debug>(
    on: &On,
    lens: &[usize],
    item: fn(usize) -> T,
) -> Result
where
    reverse<T>: Compiled,
{
    for &len in lens {
        let input = Vec::from_iter((1..=len).map(item));
        // More blocks than run at once, so that some get memory which another has used.
        for (blocks, threads) in [(1, 1), (on.sized(5, 600), 37)] {
            let (shape, mut output) =
                (Shape::new(blocks, threads), on.room(blocks as usize * len)?);
            on.launch(reverse::<T>(), shape, (&on.vec(&input)?, SharedLen(len), &mut output))?;
            let expected = Vec::from_iter(input.iter().rev().copied()).repeat(blocks as usize);
            assert!(output.to_vec()? == expected, "{len} items, {shape:?}");
        }
    }
    Ok(())
}

fn items_of_every_size_pass_between_threads(on: &On) -> Result {
    let lens = &[0, 1, 53];
    assert_reverses(on, lens, |n| n as u8)?;
    assert_reverses(on, lens, |n| [n as u8, 1, !n as u8])?;
    assert_reverses(on, lens, |n| n as u16 * 257)?;
    assert_reverses(on, lens, |n| n as f32 / 3.0)?;
    assert_reverses(on, lens, |n| (n as f64 / 3.0, !n as u32))?;
    assert_reverses(on, lens, |n| [n as u32, 1, !n as u32])?;
    assert_reverses(on, lens, |n| std::array::from_fn::<_, 40, _>(|k| (n * k) as u64))
}

fn an_array_can_take_more_than_48_kib(on: &On) -> Result {
    assert_reverses(on, &[15_000], |n| n as f32)
}

fn every_atomic_operation_on_integers_counts_each_thread(on: &On) -> Result {
    macro_rules! check {
        ($type:ty, $first:expr) => {{
            let input = Vec::<$type>::from_iter(($first..).take(301).map(|n: $type| n * 8 + 2));
            let (least, most) = (input[0], input[300]);
            let mut results = on.vec(&[0, most, least, 0, !0, 0, 0, most, 0])?;
            on.launch(combine::<$type>(), Shape::new(1, 100), (&on.vec(&input)?, &mut results))?;
            let (found, sum) = (results.to_vec()?, input.iter().sum::<$type>());
            let fold = |op: fn($type, $type) -> $type| input.iter().copied().reduce(op).unwrap();
            let bits = [fold(|a, b| a | b), fold(|a, b| a & b), fold(|a, b| a ^ b)];
            assert_eq!(found[..6], [[sum, least, most], bits].concat());
            assert_eq!((found[6] + found[8], found[7]), (sum, least));
        }};
    }
    check!(u32, 5);
    check!(i64, -100);
    Ok(())
}

fn floats_are_summed_and_bounded(on: &On) -> Result {
    macro_rules! check {
        ($type:ty) => {{
            let (input, mut results) =
                (on.vec(&Vec::from_iter((-50..=60).map(|n| n as $type)))?, on.filled(3, 0.0)?);
            on.launch(sum_and_bound::<$type>(), Shape::new(1, 40), (&input, &mut results))?;
            assert_eq!(results.to_vec()?, [555.0, -50.0, 60.0]);
        }};
    }
    check!(f32);
    check!(f64);
    Ok(())
}

fn an_array_that_no_block_has_room_for_is_refused(on: &On) -> Result {
    for len in [1 << 20, 1 << 32, usize::MAX] {
        let error = on.launch(read_at, Shape::new(1, 1), (SharedLen(len), 0)).unwrap_err();
        assert!(matches!(error, Error::InvalidShape { .. }), "{error}");
        assert!(error.to_string().contains("bytes of shared memory"), "{error}");
    }
    Ok(())
}

fn an_index_past_the_end_fails(on: &On) -> Result {
    on.launch(read_at, Shape::new(1, 1), (SharedLen(3), 2))?;
    for index in [3, 1 << 32] {
        let error = on.launch(read_at, Shape::new(1, 1), (SharedLen(3), index)).unwrap_err();
        let words = format!("index {index} is outside a shared array of 3 items");
        assert!(error.to_string().contains(&words), "{error}");
    }
    Ok(())
}

fn exactly_the_races_are_reported_with_both_lines(on: &On) -> Result {
    use Touch::{Add, Read, Write};
    let all_touches = [Read, Write, Add].map(|a| [Read, Write, Add].map(|b| [a, b])).concat();
    for touches in all_touches {
        for between in [Between::Nothing, Between::WarpSync, Between::BlockSync] {
            for second in [0, 31, 32] {
                let is_ordered = second == 0
                    || between == Between::BlockSync
                    || (between == Between::WarpSync && second < 32);
                let commute = matches!(touches, [Read, Read] | [Add, Add]);
                let launched =
                    on.launch(touch_in_turn, Shape::new(4, 40), (touches, between, second));
                assert_eq!(
                    launched.is_ok(),
                    is_ordered || commute,
                    "{touches:?} {between:?} {second}"
                );
                let Err(error) = launched.map_err(|error| error.to_string()) else { continue };
                assert!(error.contains("a race on item 2"), "{error}");
                for touch in touches {
                    let line = format!("shared_array.rs:{}:", LINE_OF_TOUCHES + touch as u32);
                    assert!(error.contains(&line), "{error}");
                }
            }
        }
    }
    Ok(())
}
