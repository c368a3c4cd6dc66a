//! A refusal that a kernel is told of reaches all that its launch writes.

use test_kernels::refusals::*;
use warpvec::{DeviceVec, Error, Handle, Shape, over};

use crate::harness::{On, Result, overflow, sorted, tests};

tests! {
    [cpu seeded cuda]:
        a_map_that_is_too_small_marks_the_keys_that_were_let_through,
        an_inserter_reads_its_map,
        every_view_that_tells_of_a_refusal_marks_the_other_outputs,
        a_panic_at_any_refusal_is_that_overflow,
        a_panic_at_any_refusal_grows_and_retries,
        expect_grows_a_vector_from_nothing,
        a_released_spill_still_reads,
        handles_from_a_full_arena_name_the_arena,
        a_panic_at_a_refusal_on_the_chip_names_the_constant,
        the_error_advises_what_works;
}

fn a_map_that_is_too_small_marks_the_keys_that_were_let_through(on: &On) -> Result {
    let (on, count) = (&on.strict().beside()?, on.sized(3_000, 100_000));
    let (keys, mut new) = (on.numbers(count)?, on.room(count)?.named("new"));
    let mut seen = on.map(1024)?.named("seen");
    on.launch(dedup, over(&keys), (&keys, &mut seen, &mut new))?;
    let mut later = on.room(count)?;
    on.launch(dedup, over(&new), (&new, &mut on.map(count)?, &mut later))?;
    for error in [overflow(new.len()), overflow(later.len())] {
        assert!(error.container.contains("`seen`") && error.read.is_some(), "{error:?}");
        assert_eq!((error.required, error.capacity), (count, 1024));
    }

    seen.clear()?;
    new.clear()?;
    on.launch_growing(dedup, over(&keys), (&keys, &mut seen, &mut new))?;
    assert_eq!(sorted(new.to_vec()?), keys.to_vec()?);
    Ok(())
}

fn an_inserter_reads_its_map(on: &On) -> Result {
    let (keys, mut seen) = (on.numbers(100)?, on.map(4)?.named("seen"));
    on.launch(dedup, over(&keys), (&keys, &mut seen, &mut on.room(100)?))?;
    // Whether or not the host has seen the map's header.
    for _ in 0..2 {
        let mut new = on.room(100)?;
        on.launch(dedup, over(&keys), (&keys, &mut seen, &mut new))?;
        assert!(overflow(new.len()).container.contains("`seen`"));
        assert!(seen.check().is_err());
    }
    Ok(())
}

const COUNT: usize = 300;

/// Offers `COUNT` numbers to each kind of view in turn, and hands `check` the launch's result and the
/// numbers that were taken.
fn offer_to_each(
    on: &On,
    (capacity, refused, grows): (usize, Refused, bool),
    check: impl Fn(warpvec::Result<()>, &DeviceVec<u32>) -> Result,
) -> Result {
    macro_rules! offer {
        ($kernel:ident, $container:expr) => {
            let (mut container, mut taken) = ($container.named("offered"), on.room(COUNT)?);
            let (shape, args) = (over(COUNT), (COUNT, refused, &mut container, &mut taken));
            println!("{}", stringify!($kernel));
            let launched = if grows {
                on.launch_growing($kernel, shape, args)
            } else {
                on.launch($kernel, shape, args)
            };
            check(on.waited(launched), &taken)?;
        };
    }
    let mut packed = on.empty_packed(1)?;
    packed.grow_to(capacity)?;
    offer!(offer_to_vec, on.room(capacity)?);
    offer!(offer_to_rows, on.rows(1, capacity)?);
    offer!(offer_to_owned_rows, on.rows(1, capacity)?);
    offer!(offer_to_packed, packed);
    offer!(offer_to_map, on.map(capacity)?);
    offer!(offer_to_aggregates, on.map(capacity)?);
    offer!(offer_to_arena, on.arena(capacity)?);
    Ok(())
}

#[track_caller]
fn assert_overflow<T>(result: warpvec::Result<T>) {
    let error = overflow(result);
    assert!(error.container.contains("`offered`") && error.capacity == 10, "{error:?}");
}

fn assert_all_taken(launched: warpvec::Result<()>, taken: &DeviceVec<u32>) -> Result {
    launched?;
    assert_eq!(sorted(taken.to_vec()?), Vec::from_iter(0..COUNT as u32));
    Ok(())
}

fn every_view_that_tells_of_a_refusal_marks_the_other_outputs(on: &On) -> Result {
    offer_to_each(&on.strict(), (COUNT, Refused::Skip, false), assert_all_taken)?;
    offer_to_each(&on.strict(), (10, Refused::Skip, false), |launched, taken| {
        assert_overflow(taken.len());
        Ok(launched?)
    })
}

fn a_panic_at_any_refusal_is_that_overflow(on: &On) -> Result {
    offer_to_each(on, (10, Refused::Panic, false), |launched, taken| {
        assert_overflow(launched);
        assert_overflow(taken.len());
        Ok(())
    })
}

fn a_panic_at_any_refusal_grows_and_retries(on: &On) -> Result {
    offer_to_each(on, (10, Refused::Panic, true), assert_all_taken)
}

fn expect_grows_a_vector_from_nothing(on: &On) -> Result {
    let (count, mut output) = (on.sized(1_000, 100_000), on.room(0)?);
    on.launch_growing(push_or_panic, over(count), (count, &mut output))?;
    assert_eq!(sorted(output.to_vec()?), Vec::from_iter(0..count as u32));
    assert!(output.capacity() <= 2 * count);
    Ok(on.stream().wait()?)
}

fn a_released_spill_still_reads(on: &On) -> Result {
    let (mut near, mut far) = (on.room(10)?, on.room(90)?);
    on.launch(spill, over(100), (100, &mut near, &mut far))?;
    let all = near.partial_to_vec()?.into_iter().chain(far.to_vec()?);
    assert_eq!(sorted(all), Vec::from_iter(0..100));
    Ok(())
}

fn handles_from_a_full_arena_name_the_arena(on: &On) -> Result {
    for on in [on, &on.strict()] {
        let (mut handles, mut firsts) = (on.filled(100, Handle::default())?, on.room(100)?);
        let mut arena = on.arena(10)?.named("offered");
        on.launch(allocate_or_default, over(&handles), (&mut handles, &mut arena))?;
        assert_overflow(on.waited(on.launch(
            first_of_each,
            over(100),
            (&handles, &arena, &mut firsts),
        )));
        assert_overflow(firsts.to_vec());
    }
    Ok(())
}

fn a_panic_at_a_refusal_on_the_chip_names_the_constant(on: &On) -> Result {
    let mut taken = on.room(100)?;
    let grown = on.launch_growing(offer_on_the_chip, Shape::new(2, 40), (&mut taken,));
    assert_eq!(taken.len()?, 0);
    let launched = on.waited(on.launch(offer_on_the_chip, Shape::new(2, 40), (&mut taken,)));
    for result in [grown, launched, taken.check()] {
        let Err(error @ Error::Overflow { capacity: 8, is_on_chip: true, .. }) = &result else {
            panic!("{result:?}")
        };
        let message = error.to_string();
        assert!(
            message.contains("raise its `N`") && !message.contains("launch_growing"),
            "{message}"
        );
    }
    Ok(())
}

fn the_error_advises_what_works(on: &On) -> Result {
    let (mut near, mut far) = (on.room(10)?, on.room(100)?);
    on.launch(spill, over(100), (100, &mut near, &mut far))?;
    let message = near.reserve(100).unwrap_err().to_string();
    assert!(message.contains("100 were asked for so far; clear"), "{message}");
    near.clear()?;
    near.reserve(100)?;
    on.launch(spill, over(100), (100, &mut near, &mut far))?;
    assert_eq!(near.len()?, 100);
    Ok(())
}
