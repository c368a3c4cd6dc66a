use warpvec::{DeviceVec, Result};

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {}
}

fn main() {
    let _: Result<DeviceVec<&[u32]>> = DeviceVec::with_capacity(1);
    let _: Result<DeviceVec<*mut u32>> = DeviceVec::with_capacity(1);
    let _: Result<DeviceVec<Box<u32>>> = DeviceVec::with_capacity(1);
    let _: Result<DeviceVec<Vec<u32>>> = DeviceVec::with_capacity(1);
    let _: Result<DeviceVec<&dyn ToString>> = DeviceVec::with_capacity(1);
    let _: Result<DeviceVec<Guard>> = DeviceVec::with_capacity(1);
}
