//! Launches that fail, kernels that fault, and errors that the library has never heard of.

use bench_kernels::timed::NumberRows;
use warpvec::{Device, DevicePacked, DeviceVec, Error, Stream, over};

use crate::assert_error;
use crate::kernels::{self, change, look, push};
use crate::stand_in::*;

fn is_fault_of(error: &Error, kernels: &str) -> bool {
    matches!(error, Error::KernelFailed { kernel, device_usable: false, .. }
        if kernel.replace("driver::kernels::", "") == kernels)
}

#[test]
fn a_launch_that_the_driver_refuses_names_the_kernel_and_changes_nothing() {
    with_gpu(|driver, device| {
        let (kernels, mut vec) =
            (kernels::load(device)?, DeviceVec::from_slice_in(&[1, 2], device)?);
        for (code, words) in
            [(LAUNCH_OUT_OF_RESOURCES, "too many resources"), (OUT_OF_MEMORY, "out of memory")]
        {
            driver.fail("cuLaunchKernel", 0, code);
            let launched = kernels.launch(change, over(2), (&mut vec,));
            assert_error!(launched, Error::Driver { .. }, "kernels::change", words);
            assert_eq!(vec.to_vec()?, [1, 2]);
        }
        Ok(kernels.launch(change, over(2), (&mut vec,))?)
    });
}

#[test]
fn a_fault_comes_at_the_next_wait_names_the_kernel_and_loses_the_device() {
    with_gpu(|driver, device| {
        let (kernels, mut vec) = (kernels::load(device)?, DeviceVec::with_capacity_in(1, device)?);
        driver.script(push, Script::Fault(ILLEGAL_ADDRESS));
        kernels.launch(push, over(1), (&mut vec,))?;
        for result in [
            vec.to_vec().map(drop),
            vec.clear(),
            kernels.launch(push, over(1), (&mut vec,)),
            DeviceVec::<u8>::with_capacity_in(1, device).map(drop),
        ] {
            assert_error!(
                result,
                error if is_fault_of(error, "push"),
                "illegal address",
                "cannot be used again",
            );
        }
        Ok(())
    });
}

#[test]
fn a_fault_that_comes_back_from_its_own_launch_names_the_kernel() {
    with_gpu(|driver, device| {
        let (kernels, mut vec) = (kernels::load(device)?, DeviceVec::with_capacity_in(1, device)?);
        driver.fail("cuLaunchKernel", 0, LAUNCH_FAILED);
        let launched = kernels.launch_growing(push, over(1), (&mut vec,));
        assert_error!(launched, error if is_fault_of(error, "push"));
        Ok(())
    });
}

#[test]
fn a_fault_blames_only_the_kernels_that_no_wait_has_cleared() {
    with_gpu(|driver, device| {
        let (kernels, mut vec) = (kernels::load(device)?, DeviceVec::with_capacity_in(1, device)?);
        kernels.launch(change, over(1), (&mut vec,))?;
        kernels.stream().wait()?;
        driver.script(push, Script::Fault(LAUNCH_FAILED));
        kernels.launch(push, over(1), (&mut vec,))?;
        kernels.on(&Stream::new(device)?).and_then(|beside| {
            beside.launch(look, over(1), (&vec,))?;
            assert_error!(beside.stream().wait(), error if is_fault_of(error, "push or look"));
            Ok(())
        })?;
        Ok(())
    });
}

#[test]
fn a_fault_reaches_a_pending_check_and_spares_the_other_gpu() {
    with_cards(&[HOPPER, TURING], |driver| {
        let (lost, other) = (Device::cuda(0)?, Device::cuda(1)?);
        let (kernels, mut vec) = (kernels::load(&lost)?, DeviceVec::with_capacity_in(1, &lost)?);
        driver.script(push, Script::Fault(LAUNCH_FAILED));
        kernels.launch(push, over(1), (&mut vec,))?;
        let pending = vec.check_later()?;
        driver.catch_up();
        assert_error!(pending.poll().unwrap(), error if is_fault_of(error, "push"));
        assert_eq!(DeviceVec::from_slice_in(&[1], &other)?.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn an_unknown_error_code_is_reported_with_its_call_and_number() {
    with_gpu(|driver, device| {
        let vec = DeviceVec::from_slice_in(&[1], device)?;
        driver.fail("cuMemcpyDtoH", 0, FROM_THE_FUTURE);
        assert_error!(
            vec.to_vec(),
            Error::Driver { code: FROM_THE_FUTURE, .. },
            "cuMemcpyDtoH",
            "4242"
        );
        assert_eq!(vec.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn work_that_fails_while_it_is_timed_leaves_no_event_behind() {
    with_gpu(|driver, device| {
        let mut vec = DeviceVec::<u32>::with_capacity_in(1, device)?;
        assert_eq!(device.stream().time(|| vec.clear())?.as_millis(), 250);
        driver.fail("cuMemset", 0, FROM_THE_FUTURE);
        assert_error!(
            device.stream().time(|| vec.clear()),
            Error::Driver { code: FROM_THE_FUTURE, .. }
        );
        Ok(())
    });
}

#[test]
fn a_grouping_that_fails_part_way_never_shows_slots_that_were_not_written() {
    with_gpu(|driver, device| {
        let (kernels, pairs) = (kernels::load(device)?, DeviceVec::filled_in(100, (0, 9), device)?);
        for skip in 0.. {
            let mut rows = DevicePacked::from_slices_in(&[[1], [2]], device)?;
            driver.fail("cuMemset", skip, FROM_THE_FUTURE);
            let grouped = kernels.group_sorted(NumberRows, &pairs, &mut rows);
            if !driver.has_failed() {
                assert!(skip > 0);
                return Ok(grouped?);
            }
            assert_error!(grouped, Error::Driver { code: FROM_THE_FUTURE, .. });
            let left = rows.items()?;
            assert!(left == [1, 2] || left.is_empty(), "after fill {skip}: {left:?}");
        }
        unreachable!()
    });
}
