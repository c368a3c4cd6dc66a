//! Requests that the driver itself refuses. They stand apart because compute-sanitizer counts each
//! refusal as an error.

use test_kernels::append::{Fan, offer_long_runs};
use warpvec::{Error, Shape, over};
use warpvec_gpu::prelude::*;

use crate::harness::ways::Way;
use crate::harness::{On, Result, tests};

tests! {
    [cpu seeded cuda]:
        a_size_past_the_memory_is_an_error_that_changes_nothing,
        a_need_past_the_memory_is_an_error_that_changes_nothing;
    [cuda]:
        a_kernel_of_another_crate_is_missing;
}

fn a_size_past_the_memory_is_an_error_that_changes_nothing(on: &On) -> Result {
    let (mut vec, mut rows, mut map) =
        (on.numbers(3)?, on.rows_of(&[[1_u32], [2]], 1)?, on.map::<u32, u32>(2)?);
    let count = 1 << 56;
    for (index, result) in [
        on.room::<u32>(count).map(drop),
        on.arena::<u32>(count).map(drop),
        vec.reserve(count),
        vec.resize(count, 0),
        rows.grow_to(count),
        rows.reset(1, count),
        map.reserve(count),
    ]
    .into_iter()
    .enumerate()
    {
        assert!(
            matches!(result, Err(Error::OutOfMemory { bytes, .. }) if bytes >= 4 * count),
            "case {index}: {result:?}"
        );
    }
    assert_eq!((vec.to_vec()?, vec.capacity()), (vec![0, 1, 2], 3));
    assert_eq!((rows.to_vecs()?, rows.capacity()), (vec![vec![1], vec![2]], 1));
    assert_eq!((map.len()?, map.capacity()), (0, 2));

    let (mut output, one) = (on.room(3)?, Fan::exactly(1));
    Way::Push.launch(on, over(&vec), &vec, one, &mut output)?;
    Way::Push.assert_complete(&output.to_vec()?, 3, one, "after the failures");
    Ok(())
}

fn a_need_past_the_memory_is_an_error_that_changes_nothing(on: &On) -> Result {
    let (runs, mut output) = (1 << 14, on.numbers(3)?);
    output.reserve(4)?;
    let result = on.launch_growing(
        offer_long_runs,
        Shape::new(1, 4),
        (runs, u32::MAX as usize, &mut output),
    );
    assert!(matches!(result, Err(Error::OutOfMemory { .. })), "{result:?}");
    assert_eq!(output.to_vec()?, [0, 1, 2]);
    Ok(())
}

#[kernel]
fn outside_the_kernel_crate(output: Pusher<u32>) {
    let _ = output.push(1);
}

fn a_kernel_of_another_crate_is_missing(on: &On) -> Result {
    let mut output = on.room(1)?;
    let result = on.launch(outside_the_kernel_crate, over(1), (&mut output,));
    assert!(
        matches!(&result, Err(Error::KernelMissing { kernel, .. }) if kernel.ends_with("outside_the_kernel_crate")),
        "{result:?}"
    );
    assert_eq!(output.len()?, 0);
    Ok(())
}
