//! Dropping things while their work is queued, and on other threads.

use std::any::Any;
use std::thread;

use warpvec::{Device, DeviceVec, PendingCheck, Result, Stream, over};

use crate::kernels::{self, filter_in_order, push};
use crate::stand_in::*;

/// Checks that a drop makes the call `release`, and that the `pending` work has ended by then.
#[track_caller]
fn assert_drop_waits<T>(
    release: &str,
    value: T,
    pending: PendingCheck,
    driver: &Driver,
) -> Result<()> {
    assert_eq!(pending.poll(), None);
    let calls = driver.calls_of(|| {
        drop(value);
        Ok(())
    })?;
    // That call would spoil another library's capture.
    assert!(calls.contains(&release) && !calls.contains(&"cuCtxSynchronize"), "{calls:?}");
    assert_eq!(pending.poll(), Some(Ok(())));
    Ok(())
}

#[test]
fn a_container_that_is_too_large_to_keep_waits_for_its_work_as_it_is_freed() {
    with_gpu(|driver, device| {
        let kernels = kernels::load(device)?.on(&Stream::new(device)?)?;
        let mut output = DeviceVec::with_capacity_in(Card::MEMORY / 8, device)?;
        kernels.launch(push, over(1), (&mut output,))?;
        let pending = output.check_later()?;
        Ok(assert_drop_waits("cuMemFree_v2", output, pending, driver)?)
    });
}

#[test]
fn a_module_waits_for_its_kernels_before_it_is_unloaded() {
    with_gpu(|driver, device| {
        let (kernels, mut vec) = (kernels::load(device)?, DeviceVec::with_capacity_in(1, device)?);
        kernels.launch(push, over(1), (&mut vec,))?;
        Ok(assert_drop_waits("cuModuleUnload", kernels, vec.check_later()?, driver)?)
    });
}

#[test]
fn a_container_keeps_its_device_open() {
    with_cards(&[HOPPER], |driver| {
        let mut vec = DeviceVec::from_slice_in(&[1], &Device::cuda(0)?)?;
        assert_eq!(vec.to_vec()?, [1]);
        vec.clear()?;
        let calls = driver.calls_of(|| {
            drop(vec);
            Ok(())
        })?;
        assert_eq!(calls.last(), Some(&"cuDevicePrimaryCtxRelease_v2"));
        Ok(())
    });
}

#[test]
fn everything_can_be_dropped_in_any_order_while_work_is_queued() {
    const PARTS: usize = 6;
    for mut order in 0..(1..=PARTS).product::<usize>() {
        with_cards(&[HOPPER], |driver| {
            let device = Device::cuda(0)?;
            let stream = Stream::new(&device)?;
            let kernels = kernels::load(&device)?.on(&stream)?;
            let (input, mut output) = (
                DeviceVec::from_slice_in(&[1], &device)?,
                DeviceVec::with_capacity_in(1, &device)?,
            );
            kernels.launch(filter_in_order, over(1), (&input, &mut output))?;
            let pending = output.check_later()?;
            let parts: [Box<dyn Any>; PARTS] = [
                Box::new(device),
                Box::new(stream),
                Box::new(kernels),
                Box::new(input),
                Box::new(output),
                Box::new(pending),
            ];
            let mut parts = Vec::from(parts);
            for left in (1..=PARTS).rev() {
                parts.remove(order % left);
                order /= left;
            }
            assert_eq!(driver.free_bytes(0), Card::MEMORY);
            Ok(())
        });
    }
}

#[test]
fn a_container_can_be_used_and_dropped_on_another_thread() {
    with_cards(&[HOPPER], |driver| {
        let device = Device::cuda(0)?;
        let (kernels, mut vec) =
            (kernels::load(&device)?, DeviceVec::with_capacity_in(4, &device)?);
        drop(device);
        driver.script(push, Script::Need(3));
        let work = move || kernels.launch(push, over(1), (&mut vec,)).and_then(|()| vec.len());
        assert_eq!(thread::scope(|scope| scope.spawn(|| driver.serve(work)).join().unwrap())?, 3);
        Ok(())
    });
}
