//! What a replay asks of the driver.

use warpvec::{DeviceVec, Error, Kernels, Stream, over};

use crate::assert_error;
use crate::kernels::{filter_in_order, load, look};
use crate::stand_in::{FROM_THE_FUTURE, with_gpu};

fn filter(
    kernels: &Kernels,
    input: &DeviceVec<u32>,
    output: &mut DeviceVec<u32>,
) -> warpvec::Result<()> {
    let mut temporary = DeviceVec::with_capacity_in(3, &kernels.device())?;
    output.clear()?;
    kernels.launch(filter_in_order, over(input), (input, &mut temporary))?;
    kernels.launch(filter_in_order, over(&temporary), (&temporary, output))
}

#[test]
fn a_replay_is_one_call_and_its_memory_outlasts_it() {
    with_gpu(|driver, device| {
        let (kernels, input) = (load(device)?, DeviceVec::from_slice_in(&[1, 2, 3], device)?);
        let mut output = DeviceVec::with_capacity_in(3, device)?;
        let recording = kernels.record(|kernels, output| filter(kernels, &input, output));
        (0..2).try_for_each(|_| recording.replay(&mut output))?;
        kernels.stream().release_scratch();
        assert_eq!(driver.calls_of(|| recording.replay(&mut output))?, ["cuGraphLaunch"]);
        Ok(())
    });
}

#[test]
fn a_replay_takes_its_turn_with_another_stream() {
    with_gpu(|driver, device| {
        let (kernels, input) = (load(device)?, DeviceVec::from_slice_in(&[1, 2, 3], device)?);
        let (beside, mut output) =
            (kernels.on(&Stream::new(device)?)?, DeviceVec::with_capacity_in(3, device)?);
        let recording = kernels.record(|kernels, output| filter(kernels, &input, output));
        (0..2).try_for_each(|_| recording.replay(&mut output))?;
        beside.launch(look, over(3), (&output,))?;
        let calls = driver.calls_of(|| recording.replay(&mut output))?;
        assert!(
            calls.contains(&"cuStreamWaitEvent") && calls.ends_with(&["cuGraphLaunch"]),
            "{calls:?}"
        );
        Ok(())
    });
}

#[test]
fn a_graph_that_the_driver_refuses_leaks_nothing_and_can_be_made_later() {
    for call in ["cuGraphCreate", "cuGraphAddKernelNode", "cuGraphInstantiate", "cuGraphLaunch"] {
        with_gpu(|driver, device| {
            let (kernels, input) = (load(device)?, DeviceVec::from_slice_in(&[1, 2, 3], device)?);
            let mut output = DeviceVec::with_capacity_in(3, device)?;
            let recording = kernels.record(|kernels, output| filter(kernels, &input, output));
            recording.replay(&mut output)?;
            driver.fail(call, 0, FROM_THE_FUTURE);
            assert_error!(
                recording.replay(&mut output),
                Error::Driver { code: FROM_THE_FUTURE, .. },
                call
            );
            recording.replay(&mut output)?;
            Ok(output.check()?)
        });
    }
}
