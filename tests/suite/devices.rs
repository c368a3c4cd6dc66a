//! Choosing a device, and keeping devices apart.

use test_kernels::append::Fan;
use test_kernels::pipeline::count_each_kind;
use test_kernels::rows::NumberRows;
use warpvec::{Code, Device, DevicePacked, DeviceVec, Error, Kernels, over};

use crate::harness::back_ends::load;
use crate::harness::ways::Way;
use crate::harness::{On, Result, tests};

tests! {
    [cpu seeded cuda]:
        a_device_parses_from_the_name_that_it_prints,
        a_container_of_another_device_is_an_error_that_names_both,
        every_operation_refuses_another_devices_container;
    [cpu]:
        a_name_that_is_no_device_is_an_error_that_lists_the_choices;
    [cpu_process]:
        containers_that_name_no_device_go_to_the_default;
    [seeded]:
        a_seed_replays_its_schedule_and_another_does_not;
    [cuda]:
        a_gpu_that_does_not_exist_is_an_error_that_lists_those_that_do,
        the_list_of_devices_has_the_cpu_and_then_this_gpu,
        the_default_device_is_the_first_gpu,
        the_automatic_device_is_this_gpu,
        code_without_ptx_is_refused_by_a_gpu;
    [gpu cuda]:
        a_raw_stream_is_the_same_queue;
}

#[cfg(not(feature = "gpu"))]
#[test]
fn asking_for_a_gpu_without_the_feature_says_how_to_build() {
    let message = "cuda".parse::<Device>().unwrap_err().to_string();
    assert!(message.contains("--features gpu"), "{message}");
    assert_eq!("auto".parse::<Device>().unwrap(), Device::cpu());
}

fn elsewhere() -> Result<On> {
    Ok(On::new(load(&Device::cpu_seeded(u64::MAX))?, Some(u64::MAX)))
}

fn a_device_parses_from_the_name_that_it_prints(on: &On) -> Result {
    let parsed: Device = on.device().to_string().parse()?;
    assert_eq!(parsed, on.device());
    assert_ne!(parsed, elsewhere()?.device());
    let (input, mut output) = (DeviceVec::from_slice_in(&[0, 1], &parsed)?, on.room(2)?);
    Way::Push.launch(on, over(&input), &input, Fan::exactly(1), &mut output)?;
    assert_eq!(output.len()?, 2);
    Ok(())
}

fn a_container_of_another_device_is_an_error_that_names_both(on: &On) -> Result {
    let (other, one) = (elsewhere()?, Fan::exactly(1));
    for (owner, user) in [(on, &other), (&other, on)] {
        let (mut stray, mut own) = (owner.numbers(3)?.named("stray"), user.numbers(3)?);
        for result in [
            Way::Push.launch(user, over(3), &stray, one, &mut own),
            Way::Push.launch(user, over(3), &own, one, &mut stray),
            Way::Push.launch_growing(user, over(3), &own, one, &mut stray),
        ] {
            let Err(Error::WrongDevice { what, belongs_to, used_on, .. }) = result else {
                panic!("expected a wrong device, and got {result:?}");
            };
            assert!(what.contains("`stray`"), "{what}");
            assert_eq!([belongs_to, used_on], [owner, user].map(|on| on.device().to_string()));
        }
        assert_eq!([stray.to_vec()?, own.to_vec()?], [[0, 1, 2]; 2]);
    }
    Ok(())
}

fn every_operation_refuses_another_devices_container(on: &On) -> Result {
    let other = elsewhere()?;
    let mut results = Vec::new();
    for stray in 0..5 {
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|index| if index == stray { &other } else { on });
        let args = (&a.room(1)?, &b.rows(1, 1)?, &c.map(1)?, &d.arena(1)?, &mut e.cell(0)?);
        results.push(on.launch(count_each_kind, over(1), args));
    }
    results.extend([
        on.on(other.stream()).map(drop),
        on.sort_rows(NumberRows, &mut other.rows(1, 1)?),
        on.sort_rows(NumberRows, &mut other.empty_packed(1)?),
        on.group_sorted(NumberRows, &other.room(1)?, &mut on.empty_packed(1)?),
        on.group_sorted(NumberRows, &on.room(1)?, &mut other.empty_packed(1)?),
        DevicePacked::from_lens(on, &other.numbers(1)?, 0_u8).map(drop),
        DevicePacked::from_rows(on, &other.rows::<u8>(1, 1)?).map(drop),
        other.numbers(1)?.as_ptr(on.stream()).map(drop),
        other.numbers(1)?.as_mut_ptr(on.stream()).map(drop),
        other.numbers(1)?.as_raw(on.stream()).map(drop),
        other.numbers(1)?.as_raw_mut(on.stream()).map(drop),
    ]);
    for (index, result) in results.into_iter().enumerate() {
        assert!(matches!(result, Err(Error::WrongDevice { .. })), "case {index}: {result:?}");
    }
    Ok(())
}

fn a_name_that_is_no_device_is_an_error_that_lists_the_choices(_: &On) -> Result {
    for name in [
        "",
        "gpu",
        "CPU",
        " cpu",
        "cpu:",
        "cpu:x",
        "cuda:",
        "cuda:-1",
        "cuda:0:0",
        "cuda:99999999999999999999",
    ] {
        let Err(Error::DeviceUnavailable { device, reason, .. }) = name.parse::<Device>() else {
            panic!("`{name}` should not be a device");
        };
        assert!(device.contains(name) && reason.contains("`cuda:N`"), "{device}: {reason}");
    }
    Ok(())
}

fn containers_that_name_no_device_go_to_the_default(on: &On) -> Result {
    for device in [elsewhere()?.device(), on.device()] {
        device.set_default();
        assert_eq!(DeviceVec::<u8>::with_capacity(1)?.device(), device);
        assert_eq!(Kernels::load(Code::CPU_ONLY)?.device(), device);
    }
    Ok(())
}

fn a_seed_replays_its_schedule_and_another_does_not(on: &On) -> Result {
    let order_on = |on: &On| -> Result<Vec<u32>> {
        let mut output = on.room(500)?;
        Way::Push.launch(on, over(500), &on.numbers(500)?, Fan::exactly(1), &mut output)?;
        Ok(output.to_vec()?)
    };
    assert_eq!(order_on(on)?, order_on(on)?);
    assert_ne!(order_on(on)?, order_on(&elsewhere()?)?);
    Ok(())
}

fn a_gpu_that_does_not_exist_is_an_error_that_lists_those_that_do(_: &On) -> Result {
    for result in [Device::cuda(99), "cuda:99".parse()] {
        let Err(Error::DeviceUnavailable { device, reason, .. }) = result else {
            panic!("expected no such device, and got {result:?}");
        };
        assert!(device == "cuda:99" && reason.contains("`cuda:0`"), "{device}: {reason}");
    }
    Ok(())
}

fn the_list_of_devices_has_the_cpu_and_then_this_gpu(on: &On) -> Result {
    assert_eq!(Device::all()?[..2], [Ok(Device::cpu()), Ok(on.device())]);
    assert_ne!(on.device().model(), "");
    Ok(())
}

fn the_default_device_is_the_first_gpu(on: &On) -> Result {
    assert_eq!(Device::get_default()?, on.device());
    Ok(())
}

fn code_without_ptx_is_refused_by_a_gpu(on: &On) -> Result {
    let result = Kernels::load_in(Code::CPU_ONLY, &on.device());
    assert!(
        matches!(&result, Err(Error::CodeRejected { reason, .. }) if reason.contains("include_kernels!")),
        "{result:?}"
    );
    Ok(())
}

fn the_automatic_device_is_this_gpu(on: &On) -> Result {
    assert_eq!("auto".parse::<Device>()?, on.device());
    Ok(())
}

#[cfg(feature = "gpu")]
fn a_raw_stream_is_the_same_queue(on: &On) -> Result {
    use std::ptr;

    use warpvec::Stream;

    // SAFETY: the test's stream outlives these, and the others are the device's default streams.
    let borrow = |handle, device: &Device| unsafe { Stream::from_raw_handle(handle, device) };
    let own = on.stream().raw_handle().expect("it is a GPU's");
    for handle in [own, ptr::null_mut()] {
        let stream = borrow(handle, &on.device())?;
        assert_eq!(stream.raw_handle(), Some(handle));
        let (input, mut output) = (on.numbers(300)?, on.room(300)?);
        let there = On::new(on.on(&stream)?, None);
        Way::Ordered.launch(&there, over(&input), &input, Fan::exactly(1), &mut output)?;
        assert_eq!(output.to_vec()?, Way::Ordered.model(300, Fan::exactly(1)));
    }
    let per_thread = ptr::without_provenance_mut(2);
    for refused in [borrow(own, &Device::cpu()), borrow(per_thread, &on.device())] {
        assert!(matches!(refused, Err(Error::WrongDevice { .. })), "{refused:?}");
    }
    Ok(())
}
