//! Loading PTX, and finding kernels in it.

use warpvec::{Code, Device, DeviceVec, Error, KernelSet, Kernels, over};
use warpvec_gpu::__private::layout_of;

use crate::assert_error;
use crate::kernels::{change, entry, load, load_text, look, push};
use crate::stand_in::*;

const HEADING: &str = ".version 7.0\n.target sm_75\n";

#[test]
fn ptx_that_is_too_new_for_the_driver_asks_for_an_update() {
    with_gpu(|_, device| {
        let loaded = load_text(".version 9.9\n.target sm_75\n", device);
        assert_error!(
            loaded,
            Error::CodeRejected { .. },
            "cuda:0",
            "9.9",
            "update the NVIDIA driver"
        );
        Ok(())
    });
}

#[test]
fn ptx_that_is_too_new_for_the_card_names_both_architectures() {
    with_cards(&[TURING], |driver| {
        let (ptx, device) = (".version 8.0\n.target sm_90\n", Device::cuda(0)?);
        assert_error!(load_text(ptx, &device), Error::CodeRejected { .. }, "sm_90", "sm_75");
        // Some drivers call it invalid instead.
        driver.fail("cuModuleLoad", 0, INVALID_PTX);
        assert_error!(load_text(ptx, &device), Error::CodeRejected { .. }, "sm_90", "sm_75");
        Ok(())
    });
}

#[test]
fn ptx_that_does_not_compile_comes_back_with_the_drivers_log() {
    with_gpu(|_, device| {
        assert_error!(
            load_text("nonsense", device),
            Error::CodeRejected { .. },
            "missing .version"
        );
        assert_error!(load_text("cut\0short", device), Error::CodeRejected { .. }, "zero byte");
        Ok(())
    });
}

#[test]
fn code_without_ptx_is_refused_on_a_gpu() {
    with_gpu(|_, device| {
        let loaded = Kernels::load_in(Code::CPU_ONLY, device);
        assert_error!(loaded, Error::CodeRejected { .. }, "include_kernels!");
        Ok(())
    });
}

#[test]
fn a_kernel_that_the_code_lacks_is_named_and_the_others_still_run() {
    with_gpu(|_, device| {
        let kernels =
            load_text((HEADING.to_owned() + &entry::<look>(layout_of::<look>())).leak(), device)?;
        let mut vec = DeviceVec::with_capacity_in(1, device)?;
        let launched = kernels.launch(push, over(1), (&mut vec,));
        assert_error!(launched, Error::KernelMissing { .. }, "kernels::push");
        Ok(kernels.launch(look, over(1), (&vec,))?)
    });
}

#[test]
fn a_kernel_whose_layout_differs_or_is_not_recorded_is_never_launched() {
    let right = entry::<push>(layout_of::<push>());
    // A later entry point's record must not stand in for a missing one.
    let unrecorded = right.replace("// warpvec", "//") + &entry::<look>(layout_of::<push>());
    for entries in [entry::<push>(layout_of::<push>() ^ 1), unrecorded] {
        with_gpu(|driver, device| {
            let kernels = load_text((HEADING.to_owned() + &entries).leak(), device)?;
            let mut vec = DeviceVec::with_capacity_in(1, device)?;
            let calls = driver.calls_of(|| {
                for _ in 0..2 {
                    let launched = kernels.launch(push, over(1), (&mut vec,));
                    assert_error!(launched, Error::LayoutMismatch { .. }, "kernels::push");
                }
                Ok(())
            })?;
            assert!(!calls.contains(&"cuLaunchKernel"));
            Ok(())
        });
    }
}

#[test]
fn each_kernel_is_compiled_once_at_its_first_launch_or_with_a_set() {
    with_gpu(|driver, device| {
        let (kernels, mut vec) = (load(device)?, DeviceVec::with_capacity_in(1, device)?);
        assert_eq!(driver.entry_points(), [0]);
        for _ in 0..2 {
            kernels.launch(look, over(1), (&vec,))?;
            assert_eq!(driver.entry_points(), [0, 1]);
        }
        kernels.clone().compile(&KernelSet::new().with(look).with(push).with(change))?;
        assert_eq!(driver.entry_points(), [0, 1, 2]);
        kernels.launch(push, over(1), (&mut vec,))?;
        assert_eq!(driver.entry_points(), [0, 1, 2]);
        Ok(())
    });
}
