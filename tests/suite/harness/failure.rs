//! Checking a launch that fails.

use test_kernels::shapes::add_indices;
use warpvec::{Error, over};

use super::On;

/// Checks that the launch, or else the next wait, names the kernel and gives the `reason`, and that
/// the device works afterwards. Returns the whole cause.
#[track_caller]
pub fn assert_fails(on: &On, launched: warpvec::Result<()>, name: &str, reason: &str) -> String {
    let result = on.waited(launched);
    let Err(Error::KernelFailed { kernel, cause, device_usable: true, .. }) = result else {
        panic!("{name} should have failed and left the device usable, and gave {result:?}");
    };
    assert!(kernel.contains(name), "`{name}` is not in: {kernel}");
    assert!(cause.contains(reason), "`{reason}` is not in: {cause}");

    let later = on.numbers(3).and_then(|mut items| {
        on.launch(add_indices, over(&items), (&mut items,))?;
        on.stream().wait()?;
        items.to_vec()
    });
    assert_eq!(later, Ok(vec![0, 2, 4]));
    cause
}
