//! Sharing contexts, streams and buffers with `cust`.

use std::sync::Arc;

use cust::context::Context;
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::stream::{Stream as CustStream, StreamFlags};
use warpvec::{Device, DeviceVec, Error, Stream, over};

use crate::assert_error;
use crate::kernels::{self, change, push};
use crate::stand_in::*;

/// Runs `test` on a computer with two cards, where `cust` has made the first one's context current.
fn with_cust(test: impl FnOnce(&Driver, &Context) -> anyhow::Result<()>) {
    with_cards(&[TURING, HOPPER], |driver| {
        let context = Context::new(cust::device::Device::get_device(0)?)?;
        let result = test(driver, &context);
        let contexts = driver.contexts();
        driver.forget_contexts();
        assert_eq!(contexts, [context.as_raw().addr()], "the current context has changed");
        result
    });
}

#[test]
fn the_callers_context_stays_current_through_work_and_errors_on_either_gpu() {
    with_cust(|driver, context| {
        let callers = driver.contexts();
        for device in [Device::from_cust(context)?, Device::cuda(1)?] {
            let (kernels, mut vec) =
                (kernels::load(&device)?, DeviceVec::with_capacity_in(1, &device)?);
            driver.script(push, Script::Need(5));
            kernels.launch_growing(push, over(1), (&mut vec,))?;
            assert_error!(vec.reserve(Card::MEMORY), Error::OutOfMemory { .. });
            device.stream().time(|| {
                assert_eq!(driver.contexts(), callers);
                Ok(())
            })?;
        }
        Ok(())
    });
}

#[test]
fn a_cust_stream_takes_the_work_and_outlives_its_wrapper() {
    with_cust(|_, context| {
        let own = Arc::new(CustStream::new(StreamFlags::DEFAULT, None)?);
        let stream = Stream::from_cust(Arc::clone(&own), &Device::from_cust(context)?)?;
        assert_eq!(stream.cuda_handle(), Some(own.as_inner()));
        assert_eq!(DeviceVec::from_slice_in(&[1], &stream.device())?.to_vec()?, [1]);
        drop(stream);
        Ok(own.synchronize()?)
    });
}

#[test]
fn a_cust_stream_or_buffer_of_another_device_is_refused_with_both_names() {
    with_cust(|_, _| {
        let own = Arc::new(CustStream::new(StreamFlags::DEFAULT, None)?);
        // SAFETY: no item of the second is read.
        let mut buffers = vec![DeviceBuffer::from_slice(&[1_u32])?, unsafe {
            DeviceBuffer::uninitialized_async(1, &own)
        }?];
        own.synchronize()?;
        for device in [Device::cuda(1)?, Device::cpu()] {
            let names = &format!("is on cuda:0, but was used on {device}");
            assert_error!(
                Stream::from_cust(Arc::clone(&own), &device),
                Error::WrongDevice { .. },
                names
            );
            for buffer in std::mem::take(&mut buffers) {
                let (error, buffer) = DeviceVec::from_cust(buffer, 0, device.stream()).unwrap_err();
                assert_error!(Err::<(), _>(error), Error::WrongDevice { .. }, names);
                buffers.push(buffer);
            }
        }
        Ok(())
    });
}

#[test]
fn a_cust_buffer_is_used_only_after_the_copy_that_filled_it() {
    with_cust(|_, context| {
        let device = Device::from_cust(context)?;
        let (kernels, buffer) =
            (kernels::load(&device)?, DeviceBuffer::from_slice(&[1_u32, 2, 3])?);
        let address = buffer.as_device_ptr();
        let mut vec =
            DeviceVec::from_cust(buffer, 2, device.stream()).map_err(|(error, _)| error)?;
        kernels.launch(change, over(2), (&mut vec,))?;

        let buffer = vec.into_cust().map_err(|(error, _)| error)?;
        let mut items = [0; 2];
        buffer.copy_to(&mut items)?;
        assert_eq!((buffer.as_device_ptr(), items), (address, [1, 2]));
        Ok(())
    });
}

#[test]
fn a_buffer_from_the_stream_ordered_allocator_can_be_taken_over() {
    with_cust(|_, context| {
        let own = CustStream::new(StreamFlags::DEFAULT, None)?;
        // SAFETY: the vector starts empty.
        let buffer = unsafe { DeviceBuffer::<u32>::uninitialized_async(2, &own) }?;
        let device = Device::from_cust(context)?;
        let mut vec =
            DeviceVec::from_cust(buffer, 0, device.stream()).map_err(|(error, _)| error)?;
        vec.extend_from_slice(&[1, 2])?;
        assert_eq!(vec.to_vec()?, [1, 2]);
        Ok(())
    });
}
