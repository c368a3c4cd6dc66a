//! Code on the GPU that is not what the host was compiled against.

use test_kernels::mismatch::*;
use warpvec::{Error, over};
use warpvec_gpu::prelude::*;

use crate::harness::{On, Result, tests};

tests! {
    [cuda]:
        a_layout_that_differs_between_host_and_gpu_is_refused,
        a_namesake_from_another_crate_is_refused;
}

/// Has the name and the parameters of one of the test kernels.
#[kernel]
fn add_indices(items: ItemsMut<u32>) {
    items.for_each(|(_, item)| *item = 0);
}

fn a_layout_that_differs_between_host_and_gpu_is_refused(on: &On) -> Result {
    let (mut longer, mut retyped) =
        (on.vec(&[ExtraField { value: 7 }])?, on.vec(&[OtherType { value: 7 }])?);
    let mut output = on.room(1)?;
    for (name, result) in [
        (
            "reset_items<ExtraField>",
            on.launch(reset_items::<ExtraField>(), over(1), (&mut longer,)),
        ),
        ("reset_items<OtherType>", on.launch(reset_items::<OtherType>(), over(1), (&mut retyped,))),
        ("push_field", on.launch(push_field, over(1), (ExtraField { value: 7 }, &mut output))),
    ] {
        assert!(
            matches!(&result, Err(Error::LayoutMismatch { kernel, .. }) if kernel.ends_with(name)),
            "{name}: {result:?}"
        );
    }
    assert_eq!((longer.to_vec()?[0].value, retyped.to_vec()?[0].value, output.len()?), (7, 7, 0));
    Ok(())
}

fn a_namesake_from_another_crate_is_refused(on: &On) -> Result {
    let mut items = on.numbers(3)?;
    let result = on.launch(add_indices, over(&items), (&mut items,));
    assert!(matches!(result, Err(Error::LayoutMismatch { .. })), "{result:?}");
    assert_eq!(items.to_vec()?, [0, 1, 2]);
    Ok(())
}
