//! Kernels that use a view wrongly, and what a failed launch leaves.

use test_kernels::append::Fan;
use test_kernels::elements::Padded;
use test_kernels::misuse::*;
use test_kernels::packed::add_rotated_columns;
use test_kernels::rows::insert_pairs;
use warpvec::{DeviceVec, Error, Handle, Shape, over};

use crate::harness::row_items::{RowItem, RowWay, pairs_with_lens};
use crate::harness::ways::Way;
use crate::harness::{On, Result, assert_fails, sorted, tests};

tests! {
    [cpu seeded cuda]:
        an_index_out_of_range_fails_the_kernel,
        a_panic_in_one_thread_fails_the_kernel,
        a_row_that_does_not_exist_fails_the_kernel,
        a_foreign_handle_fails_the_kernel,
        an_iterator_that_ends_early_fails_the_kernel,
        a_thread_that_skips_its_tiles_fails_the_kernel,
        threads_that_disagree_on_an_ordered_input_fail_the_kernel,
        columns_of_rows_that_differ_in_length_fail_the_kernel,
        a_thread_that_skips_an_ordered_append_is_reported,
        a_thread_that_skips_the_last_block_step_is_reported,
        a_collective_that_some_lanes_skip_is_reported,
        what_a_failed_kernel_wrote_has_a_fault_until_it_is_cleared,
        rows_can_be_used_again_after_a_failed_insertion,
        a_failed_launch_that_would_grow_changes_nothing;
    // On a GPU these would hang, or give wrong values.
    [cpu seeded]:
        lanes_that_aim_one_call_at_different_tiles_are_reported,
        a_collective_that_some_warps_skip_is_reported,
        a_collective_that_threads_call_in_two_places_is_reported;
}

fn an_index_out_of_range_fails_the_kernel(on: &On) -> Result {
    // The index is inside the allocation.
    let (mut input, mut output) = (on.numbers(5)?, on.room(1)?);
    input.truncate(4)?;
    let launched = on.launch(push_item_at, Shape::new(1, 1), (&input, 4, &mut output));
    assert_fails(
        on,
        launched,
        "push_item_at",
        if on.is_gpu() { "out of bounds" } else { "the index is 4" },
    );
    assert!(matches!(output.to_vec(), Err(Error::KernelFailed { .. })));
    Ok(())
}

fn a_panic_in_one_thread_fails_the_kernel(on: &On) -> Result {
    let mut output = on.room(400)?;
    let launched = on.launch(panic_in_one_thread, Shape::new(4, 100), (237, &mut output));
    assert_fails(
        on,
        launched,
        "panic_in_one_thread",
        "thread [37, 0, 0] of block [2, 0, 0] panicked: this thread gives up",
    );
    Ok(())
}

fn a_row_that_does_not_exist_fails_the_kernel(on: &On) -> Result {
    let (pairs, mut rows) = (on.vec(&[(0, 1), (3, 1)])?, on.rows(3, 4)?);
    let launched = u32::add(on, RowWay::Push, over(2), &pairs, &mut rows);
    assert_fails(on, launched, "push_pairs", "there is no row 3");
    Ok(())
}

fn a_foreign_handle_fails_the_kernel(on: &On) -> Result {
    let (arena, mut output) = (on.arena(4)?, on.room(4)?);
    let launched =
        on.launch(push_through_handle, Shape::new(1, 1), (Handle::default(), &arena, &mut output));
    assert_fails(on, launched, "push_through_handle", "another arena");
    Ok(())
}

fn an_iterator_that_ends_early_fails_the_kernel(on: &On) -> Result {
    let (input, mut output) = (on.numbers(3)?, on.room(6)?);
    let launched = on.launch(expand_short_runs, over(&input), (&input, &mut output));
    assert_fails(on, launched, "expand_short_runs", "ended before the length");
    Ok(())
}

/// An input and an output for the kernels that misuse tiles.
fn wide_items(on: &On) -> Result<[DeviceVec<[u64; 8]>; 2]> {
    Ok([on.filled(500, [1; 8])?, on.room(500)?])
}

fn a_thread_that_skips_its_tiles_fails_the_kernel(on: &On) -> Result {
    let [input, mut output] = wide_items(on)?;
    let launched = on.launch(skip_tiles, Shape::new(2, 64), (&input, &mut output));
    assert_fails(on, launched, "skip_tiles", "every thread must");
    Ok(())
}

fn threads_that_disagree_on_an_ordered_input_fail_the_kernel(on: &On) -> Result {
    let [input, mut output] = wide_items(on)?;
    let launched = on.launch(disagree_on_input, Shape::new(3, 64), (&input, &mut output));
    assert_fails(on, launched, "disagree_on_input", "different lengths");
    Ok(())
}

fn columns_of_rows_that_differ_in_length_fail_the_kernel(on: &On) -> Result {
    let (input, mut output) =
        (on.packed(&[[1, 2]; 3])?, on.packed(&[&[0, 0][..], &[0], &[0, 0, 0]])?);
    let launched = on.launch(add_rotated_columns, over(2), (&input, &mut output));
    assert_fails(on, launched, "add_rotated_columns", "rows of one length");
    Ok(())
}

fn lanes_that_aim_one_call_at_different_tiles_are_reported(on: &On) -> Result {
    let ([input, mut first], mut second) = (wide_items(on)?, on.room(500)?);
    let launched = on.launch(swap_tiles, Shape::new(2, 64), (&input, &mut first, &mut second));
    assert_fails(on, launched, "swap_tiles", "not called by all");
    Ok(())
}

fn a_thread_that_skips_an_ordered_append_is_reported(on: &On) -> Result {
    let [input, mut output] = wide_items(on)?;
    let launched = on.launch(skip_ordered, Shape::new(3, 64), (&input, &mut output));
    assert_fails(on, launched, "skip_ordered", "every thread must");
    Ok(())
}

fn a_thread_that_skips_the_last_block_step_is_reported(on: &On) -> Result {
    let mut cell = on.cell(0)?;
    let launched = on.launch(skip_last_block, Shape::new(3, 64), (&mut cell,));
    assert_fails(on, launched, "skip_last_block", "every thread must");
    // The count of finished blocks starts again.
    cell.set(0)?;
    on.launch(skip_last_block, Shape::new(5, 1), (&mut cell,))?;
    assert_eq!(cell.get()?, 5);
    Ok(())
}

fn assert_reported(on: &On, mistakes: &[Mistake], reason: &str) -> Result {
    for &mistake in mistakes {
        let launched =
            on.launch(misuse_collective, Shape::new(2, 64), (mistake, &mut on.room(128)?));
        let cause = assert_fails(on, launched, "misuse_collective", reason);
        assert!(cause.contains("misuse.rs:"), "{cause}");
    }
    Ok(())
}

fn a_collective_that_some_lanes_skip_is_reported(on: &On) -> Result {
    assert_reported(on, &[Mistake::LaneSkipsWarp], "not called by all")
}

fn a_collective_that_some_warps_skip_is_reported(on: &On) -> Result {
    assert_reported(on, &[Mistake::WarpSkipsBlock], "not called by all")
}

fn a_collective_that_threads_call_in_two_places_is_reported(on: &On) -> Result {
    let mistakes = [
        Mistake::LanesCallInTwoPlaces,
        Mistake::WarpsCallInTwoPlaces,
        Mistake::WarpCallMeetsBlockCall,
    ];
    assert_reported(on, &mistakes, "made different ones")
}

fn what_a_failed_kernel_wrote_has_a_fault_until_it_is_cleared(on: &On) -> Result {
    let (mut output, mut derived, one) = (on.numbers(2)?, on.room(500)?, Fan::exactly(1));
    output.reserve(400)?;
    let launched = on.launch(panic_in_one_thread, Shape::new(4, 100), (237, &mut output));
    assert_fails(on, launched, "panic_in_one_thread", "gives up");
    Way::Push.launch(on, over(&output), &output, one, &mut derived)?;
    for result in [output.check(), derived.check()] {
        assert!(
            matches!(&result, Err(Error::KernelFailed { kernel, .. }) if kernel.ends_with("panic_in_one_thread")),
            "{result:?}"
        );
    }
    assert_eq!(output.partial_to_vec()?, [0, 1]);

    output.clear()?;
    Way::Stage.launch(on, over(9), &on.numbers(9)?, one, &mut output)?;
    Way::Stage.assert_complete(&output.to_vec()?, 9, one, ());
    Ok(())
}

fn rows_can_be_used_again_after_a_failed_insertion(on: &On) -> Result {
    // Other threads hold the row's lock, or wait for it, as the launch fails.
    let (good, mut rows) = (pairs_with_lens::<Padded>(&[100], 0), on.rows(1, 100)?);
    let mut bad = good.clone();
    bad[70].0 = 1;
    let launched = on.launch(insert_pairs::<Padded>(), over(100), (&on.vec(&bad)?, &mut rows));
    assert_fails(on, launched, "insert_pairs", "there is no row 1");
    assert!(matches!(rows.to_vecs(), Err(Error::KernelFailed { .. })));
    rows.clear()?;
    on.launch(insert_pairs::<Padded>(), over(100), (&on.vec(&good)?, &mut rows))?;
    assert_eq!(rows.read_row(0)?, sorted(good.into_iter().map(|pair| pair.1)));
    Ok(())
}

fn a_failed_launch_that_would_grow_changes_nothing(on: &On) -> Result {
    let mut output = on.numbers(2)?;
    let launched = on.launch_growing(panic_in_one_thread, Shape::new(4, 100), (237, &mut output));
    assert_fails(on, launched, "panic_in_one_thread", "gives up");
    assert_eq!(output.to_vec()?, [0, 1]);
    Ok(())
}
