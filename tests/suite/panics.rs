//! A panic ends its launch wherever it happens, says where that was, and spoils only what the launch wrote.

use test_kernels::panics::*;
use test_kernels::refusals::dedup;
use warpvec::{DeviceVec, Error, Shape, over};

use crate::harness::{On, Result, assert_fails, tests};

tests! {
    [cpu seeded cuda]:
        the_error_gives_the_thread_the_message_and_the_line,
        a_message_with_values_keeps_its_words,
        a_read_tells_of_the_panic_and_other_containers_are_whole,
        a_launch_with_no_output_is_told_of_once,
        many_failures_in_a_row_leave_the_stream_working,
        no_wait_outlasts_a_panic,
        no_flush_or_last_step_outlasts_a_panic,
        no_tile_outlasts_a_panic_in_a_closure,
        no_sort_outlasts_a_panic_in_a_comparison,
        no_lock_outlasts_a_panic_in_a_comparison;
}

const MESSAGE: &str = "this one is wrong";
const NOBODY: usize = usize::MAX;

#[track_caller]
fn assert_marked<T: std::fmt::Debug>(read: warpvec::Result<T>) {
    let is_marked =
        matches!(&read, Err(Error::KernelFailed { cause, .. }) if cause.contains(MESSAGE));
    assert!(is_marked, "{read:?}");
}

fn the_error_gives_the_thread_the_message_and_the_line(on: &On) -> Result {
    let culprit = (2 * 3 + 1) * 24 + 5 * 4 + 3;
    let launched = on.launch(panic_with_no_output, Shape::new((3, 4), (4, 3, 2)), (culprit,));
    let account = format!("thread [3, 2, 1] of block [1, 2, 0] panicked: {MESSAGE} (at ");
    let cause = assert_fails(on, launched, "panics::panic_with_no_output", &account);
    assert!(cause.ends_with(&format!("src/panics.rs:{LINE}:5)")), "{cause}");
    Ok(())
}

fn a_message_with_values_keeps_its_words(on: &On) -> Result {
    let launched = on.launch(panic_with_values, Shape::new(1, 1), (7, &mut on.room(1)?));
    let message = if on.is_gpu() { ": _ is too many (at" } else { ": 7 is too many (at" };
    assert_fails(on, launched, "panic_with_values", message);
    Ok(())
}

fn a_read_tells_of_the_panic_and_other_containers_are_whole(on: &On) -> Result {
    let (input, aside, mut output) = (on.numbers(500)?, on.numbers(7)?, on.numbers(2)?);
    output.reserve(500)?;
    let launched = on.launch(panic_before_a_flush, over(&input), (&input, 333, &mut output));
    assert_eq!(launched.is_ok(), on.is_gpu());
    let pending = output.check_later()?;
    // The mark travels, to another stream too.
    let mut later = on.room(502)?;
    on.beside()?.launch(dedup, over(&output), (&output, &mut on.map(502)?, &mut later))?;
    assert_marked(later.to_vec());
    assert_marked(output.to_vec());
    assert_marked(pending.poll().expect("the read has waited"));
    assert_eq!(output.partial_to_vec()?, [0, 1]);
    assert_eq!((input.to_vec()?, aside.to_vec()?), (Vec::from_iter(0..500), Vec::from_iter(0..7)));

    // The reads have told of it.
    on.stream().wait()?;
    output.clear()?;
    on.launch(panic_before_a_flush, over(&input), (&input, NOBODY, &mut output))?;
    assert_eq!(output.len()?, 500);
    Ok(())
}

fn a_launch_with_no_output_is_told_of_once(on: &On) -> Result {
    let work = || on.launch(panic_with_no_output, over(100), (7,));
    assert_marked(on.stream().time(work));
    assert_marked(on.launch_growing(panic_with_no_output, over(100), (7,)));
    Ok(on.stream().wait()?)
}

fn many_failures_in_a_row_leave_the_stream_working(on: &On) -> Result {
    let mut outputs = (0..20).map(|_| on.room(10)).collect::<warpvec::Result<Vec<_>>>()?;
    // With no wait between them, and with every thread at fault.
    let (threads, mut launched) = (on.sized(100, 100_000), Ok(()));
    for output in &mut outputs {
        launched = launched.and(on.launch(panic_everywhere, over(threads), (output,)));
    }
    assert!(on.waited(launched).is_err());
    assert!(outputs.iter().all(|output| output.check().is_err()));
    let launched = on.launch(panic_with_no_output, over(1), (0,));
    assert_fails(on, launched, "panic_with_no_output", MESSAGE);
    Ok(())
}

/// Checks that `launch` fails for each culprit, and succeeds afterwards for none.
#[track_caller]
fn assert_ends(
    on: &On,
    culprits: &[usize],
    output: &mut DeviceVec<u32>,
    launch: impl Fn(usize, &mut DeviceVec<u32>) -> warpvec::Result<()>,
) -> Result {
    for &culprit in culprits {
        output.clear()?;
        let launched = launch(culprit, output);
        assert_fails(on, launched, "panics::panic_", MESSAGE);
        assert_marked(output.len());
    }
    output.clear()?;
    launch(NOBODY, output)?;
    Ok(output.check()?)
}

fn no_wait_outlasts_a_panic(on: &On) -> Result {
    use Before::*;
    let mut output = on.room(2000)?;
    for before in [
        BlockSync,
        BlockReduce,
        WarpSync,
        WarpReduce,
        Sort,
        Append,
        BlockLoop,
        WarpLoop,
        Spin,
        InsideReduce,
        InsideRun,
        InsideTeamRun,
    ] {
        println!("{before:?}");
        // The launch's first thread, a block's first, and one in the middle of a warp.
        assert_ends(on, &[0, 96, 96 + 45], &mut output, |culprit, output| {
            let args = ((before, culprit), &mut on.filled(1, 0)?, output);
            on.launch(panic_before, Shape::new(3, 96), args)
        })?;
    }
    Ok(())
}

fn no_flush_or_last_step_outlasts_a_panic(on: &On) -> Result {
    let count = on.sized(700, 70_000);
    let (input, culprits) = (on.numbers(count)?, [0, 45, count - 1]);
    assert_ends(on, &culprits, &mut on.room(count)?, |culprit, output| {
        on.launch(panic_before_a_flush, over(&input), (&input, culprit, output))
    })?;

    let (mut counts, mut sum, mut packed) = (on.map(8)?, on.cell(0)?, on.empty_packed(5)?);
    packed.grow_to(count)?;
    for culprit in culprits.into_iter().chain([NOBODY]) {
        counts.clear()?;
        sum.set(0)?;
        packed.clear()?;
        let shape = Shape::new(count as u32 / 70, 70);
        let launched = [
            on.waited(on.launch(
                panic_before_a_merge,
                over(&input),
                (&input, culprit, &mut counts),
            )),
            on.waited(on.launch(panic_before_the_last_block, shape, (culprit, &mut sum))),
            on.waited(on.launch(panic_among_packed, over(count), (count, culprit, &mut packed))),
        ];
        if culprit != NOBODY {
            launched
                .into_iter()
                .chain([counts.check(), sum.check(), packed.check()])
                .for_each(assert_marked);
        }
    }
    assert_eq!((counts.len()?, sum.get()? as usize, packed.total_len()?), (8, count, count));
    Ok(())
}

fn no_tile_outlasts_a_panic_in_a_closure(on: &On) -> Result {
    let count = on.sized(6_000, 600_000);
    let (input, culprits, mut output) =
        (on.numbers(count)?, [1, count / 2 + 1, count - 1], on.room(count)?);
    macro_rules! each {
        ($($kernel:ident),*) => {$(
            assert_ends(on, &culprits, &mut output, |culprit, output| {
                on.launch($kernel, over(&input), (&input, culprit, output))
            })?;
            assert_eq!(output.len()?, count / 2);
        )*};
    }
    each!(
        panic_in_a_filter,
        panic_in_an_expansion,
        panic_in_an_ordered_filter,
        panic_in_an_ordered_expansion
    );
    Ok(())
}

/// Falling numbers, so that each is compared, of which one cannot be.
fn touchy(len: u32) -> Vec<Touchy> {
    (0..len).rev().map(|n| Touchy(if n == len / 3 { Touchy::WRONG } else { n })).collect()
}

fn no_sort_outlasts_a_panic_in_a_comparison(on: &On) -> Result {
    for len in [2, 9, 40, 300, on.sized(1_100, 20_000)] {
        let mut rows = on.packed(&[touchy(len), vec![Touchy(2), Touchy(1)]])?;
        let launched = on.sort_rows(TouchyRows, &mut rows);
        assert_fails(on, launched, "", MESSAGE);
        assert_marked(rows.to_vecs());

        let (input, mut rows) = (on.vec(&touchy(len))?, on.rows(1, len as usize)?);
        let launched = on.launch(insert_touchy, over(&input), (&input, &mut rows));
        assert_fails(on, launched, "", MESSAGE);
        assert_marked(rows.to_vecs());
    }
    for len in [9, 100, 500] {
        let (input, mut output) = (on.vec(&touchy(len))?, on.room(1000)?);
        let launched =
            on.launch(order_touchy_on_the_chip, Shape::new(2, 96), (&input, false, &mut output));
        assert_fails(on, launched, "order_touchy_on_the_chip", MESSAGE);
        assert_marked(output.len());
    }
    Ok(())
}

fn no_lock_outlasts_a_panic_in_a_comparison(on: &On) -> Result {
    let (input, mut least) = (on.vec(&touchy(on.sized(300, 30_000)))?, on.rows(1, 8)?.lossy());
    let launched = on.launch(insert_touchy, over(&input), (&input, &mut least));
    assert_fails(on, launched, "", MESSAGE);
    assert_marked(least.to_vecs());
    least.clear()?;
    on.launch(
        insert_touchy,
        over(20),
        (&on.vec(&Vec::from_iter((0..20).rev().map(Touchy)))?, &mut least),
    )?;
    assert_eq!(least.read_row(0)?, Vec::from_iter((0..8).map(Touchy)));

    let (input, mut output) = (on.vec(&touchy(200))?, on.room(400)?);
    let launched =
        on.launch(order_touchy_on_the_chip, Shape::new(2, 96), (&input, true, &mut output));
    assert_fails(on, launched, "order_touchy_on_the_chip", MESSAGE);
    assert_marked(output.len());
    Ok(())
}
