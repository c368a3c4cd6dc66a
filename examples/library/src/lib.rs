//! A library with kernels, which can be published. The program that uses it chooses the device, and turns on
//! `warpvec`'s feature `gpu` if it wants one.

use evens_kernels::keep_even;
use warpvec::{Device, DeviceVec, Kernels, Result, include_kernels, over};

/// The library's kernels, on one device.
pub struct Evens(Kernels);

impl Evens {
    /// Loads the kernels.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self(Kernels::load_in(include_kernels!(evens_kernels), device)?.strict()))
    }

    /// The even numbers of `input`, in their order.
    pub fn of(&self, input: &DeviceVec<u32>) -> Result<DeviceVec<u32>> {
        let mut output = DeviceVec::with_capacity_in(input.capacity(), &self.0.device())?;
        self.0.launch(keep_even, over(input), (input, &mut output))?;
        Ok(output)
    }
}
