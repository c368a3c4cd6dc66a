//! Keeps the even numbers: on the device that the argument names, or on a GPU if there is one.

use kernels::keep_even;
use warpvec::{Device, DeviceVec, Kernels, include_kernels, over};

fn main() -> warpvec::Result<()> {
    std::env::args().nth(1).as_deref().unwrap_or("auto").parse::<Device>()?.set_default();
    let kernels = Kernels::load(include_kernels!(kernels))?.strict();
    let numbers = Vec::from_iter(0..10_000);

    let input = DeviceVec::from_slice(&numbers)?;
    // Too small, so the launch grows it and runs again.
    let mut output = DeviceVec::with_capacity(1_000)?;
    kernels.launch_growing(keep_even, over(&input), (&input, &mut output))?;

    let mut evens = output.to_vec()?;
    evens.sort_unstable();
    assert_eq!(evens, Vec::from_iter(numbers.iter().copied().filter(|number| number % 2 == 0)));
    println!("kept {} of {} numbers on {}", evens.len(), numbers.len(), output.device());
    Ok(())
}
