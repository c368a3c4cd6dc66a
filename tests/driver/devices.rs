//! Finding, choosing and telling apart GPUs.

use warpvec::{Code, Device, DeviceVec, Error, Kernels, Stream, over};

use crate::assert_error;
use crate::kernels::{self, look, push};
use crate::stand_in::*;

#[test]
fn a_driver_without_a_gpu_says_so_and_lists_only_the_cpu() {
    with_cards(&[], |_| {
        assert_error!(Device::cuda(0), Error::DeviceUnavailable { .. }, "no GPU", "nvidia-smi");
        assert_eq!(Device::all()?, [Ok(Device::cpu())]);
        Ok(())
    });
}

// The default is the whole process's, so no other test here may use it.
#[test]
fn the_default_device_never_falls_back_on_the_cpu() {
    with_cards(&[], |_| {
        assert_error!(Device::get_default(), Error::DeviceUnavailable { .. }, "cuda:0");
        assert_error!(DeviceVec::from_slice(&[1]), Error::DeviceUnavailable { .. }, "cuda:0");
        assert_error!(Kernels::load(Code::CPU_ONLY), Error::DeviceUnavailable { .. }, "cuda:0");
        Ok(())
    });
}

#[test]
fn a_driver_that_will_not_start_is_explained() {
    for (code, advice) in [
        (STUB_LIBRARY, "stub; install the NVIDIA driver"),
        (DRIVER_MISMATCH, "different versions; restart"),
        (FROM_THE_FUTURE, "cuInit failed with CUDA error 4242"),
    ] {
        with_cards(&[HOPPER], |driver| {
            driver.fail("cuInit", 0, code);
            assert_error!(Device::cuda(0), Error::DeviceUnavailable { .. }, "cuda:0", advice);
            driver.fail("cuInit", 0, code);
            assert_error!(Device::all(), Error::DeviceUnavailable { .. }, advice);
            Ok(())
        });
    }
}

#[test]
fn a_gpu_that_another_process_holds_is_unavailable() {
    with_cards(&[HOPPER], |driver| {
        driver.fail("cuDevicePrimaryCtxRetain", 0, DEVICE_UNAVAILABLE);
        assert_error!(Device::cuda(0), Error::DeviceUnavailable { .. }, "cuda:0", "busy");
        Ok(())
    });
}

#[test]
fn a_gpu_that_fails_to_open_part_way_keeps_nothing() {
    for call in ["cuDevice", "cuMem", "cuStream"] {
        for skip in 0.. {
            let mut has_failed = false;
            with_cards(&[HOPPER], |driver| {
                driver.fail(call, skip, OUT_OF_MEMORY);
                let device = Device::cuda(0);
                has_failed = driver.has_failed();
                assert_eq!(device.is_err(), has_failed);
                Ok(())
            });
            if !has_failed {
                break;
            }
        }
    }
}

#[test]
fn an_ordinal_that_does_not_exist_is_told_which_do() {
    with_cards(&[HOPPER], |_| {
        assert_error!(Device::cuda(1), Error::DeviceUnavailable { .. }, "cuda:1", "one GPU");
        Ok(())
    });
    with_cards(&[HOPPER; 3], |_| {
        // The second is 0 as the driver's `int`.
        for ordinal in [3, 1 << 32] {
            assert_error!(Device::cuda(ordinal), Error::DeviceUnavailable { .. }, "to `cuda:2`");
        }
        Ok(())
    });
}

#[test]
fn a_card_older_than_turing_is_refused_and_hides_no_other() {
    with_cards(&[VOLTA, TURING], |_| {
        let [cpu, old, new] = Device::all()?.try_into().unwrap();
        assert_error!(old, Error::DeviceUnavailable { .. }, "cuda:0", VOLTA.model, "7.0", "7.5");
        assert_eq!([cpu?, new?], [Device::cpu(), Device::cuda(1)?]);
        Ok(())
    });
}

#[test]
fn a_container_is_made_on_the_gpu_that_is_named() {
    with_cards(&[TURING, HOPPER], |driver| {
        let device: Device = "cuda:1".parse()?;
        assert_eq!((device.to_string().as_str(), device.model()), ("cuda:1", HOPPER.model));
        let vec = DeviceVec::from_slice_in(&[1_u32, 2, 3], &device)?;
        assert_eq!(vec.to_vec()?, [1, 2, 3]);
        assert_eq!(driver.free_bytes(0), Card::MEMORY);
        assert!(driver.free_bytes(1) < Card::MEMORY);
        Ok(())
    });
}

#[test]
fn a_container_of_another_device_is_refused_with_both_names() {
    with_cards(&[TURING, HOPPER], |_| {
        for (home, away) in [("cuda:0", "cuda:1"), ("cpu", "cuda:1"), ("cuda:1", "cpu")] {
            let mut vec = DeviceVec::from_slice_in(&[1], &home.parse()?)?.named("stray");
            let kernels = kernels::load(&away.parse()?)?;
            for result in [
                kernels.launch(look, over(1), (&vec,)),
                kernels.launch(push, over(1), (&mut vec,)),
                kernels.launch_growing(push, over(1), (&mut vec,)),
                vec.as_raw(kernels.stream()).map(drop),
            ] {
                assert_error!(
                    result,
                    Error::WrongDevice { belongs_to, used_on, .. }
                        if belongs_to == home && used_on == away,
                    "`stray`",
                );
            }
            assert_eq!(vec.to_vec()?, [1]);
        }
        Ok(())
    });
}

#[test]
fn a_stream_of_another_gpu_is_refused_with_both_names() {
    with_cards(&[TURING, HOPPER], |_| {
        let (kernels, stream) =
            (kernels::load(&Device::cuda(0)?)?, Stream::new(&Device::cuda(1)?)?);
        assert_error!(
            kernels.on(&stream),
            Error::WrongDevice { .. },
            "is on cuda:1",
            "used on cuda:0"
        );
        Ok(())
    });
}

#[test]
fn two_openings_of_one_gpu_share_their_containers() {
    with_gpu(|driver, first| {
        driver.script(push, Script::Need(2));
        let mut vec = DeviceVec::with_capacity_in(4, first)?;
        kernels::load(&Device::cuda(0)?)?.launch(push, over(2), (&mut vec,))?;
        assert_eq!(vec.len()?, 2);
        Ok(())
    });
}
