//! Sharing contexts and streams.

use std::sync::Arc;
use std::{ptr, thread};

use cust::context::legacy::{self, ContextFlags};
use cust::context::{Context, ContextHandle};
use cust::memory::DeviceBuffer;
use cust::stream::StreamFlags;
use cust::sys::{CUcontext, CUresult, cuCtxGetCurrent};
use test_kernels::append::Fan;
use test_kernels::shapes::add_indices;
use warpvec::{Device, DeviceVec, Error, Shape, Stream, over};

use crate::harness::back_ends::load;
use crate::harness::ways::Way;
use crate::harness::{On, Result, assert_same};

/// What a `cust` program has before it meets warpvec. The context is current on this thread.
pub struct Caller {
    pub stream: Arc<cust::stream::Stream>,
    pub context: Context,
}

impl Caller {
    pub fn new() -> Result<Self> {
        let context = Context::new(cust::device::Device::get_device(0)?)?;
        Ok(Self {
            stream: Arc::new(cust::stream::Stream::new(StreamFlags::NON_BLOCKING, None)?),
            context,
        })
    }

    /// The test kernels, on the caller's stream.
    pub fn adopt(&self, on: &On) -> Result<On> {
        let stream =
            Stream::from_cust(Arc::clone(&self.stream), &Device::from_cust(&self.context)?)?;
        Ok(On::new(on.on(&stream)?, None))
    }
}

fn current_context() -> CUcontext {
    let mut context = ptr::null_mut();
    // SAFETY: the pointer is to a local.
    assert_eq!(unsafe { cuCtxGetCurrent(&raw mut context) }, CUresult::CUDA_SUCCESS);
    context
}

/// Allocates, launches, grows, polls, times, reads and frees.
fn exercise(on: &On) -> Result {
    let (beside, input, mut output, fan) =
        (on.beside()?, on.numbers(100)?, on.room(0)?, Fan::up_to(3));
    Way::OrderedRuns.launch_growing(&beside, over(&input), &input, fan, &mut output)?;
    drop(output.check_later()?);
    on.stream().time(|| on.rows_of(&[[1_u32]], 1)?.grow_to(5))?;
    Way::OrderedRuns.assert_complete(&output.to_vec()?, 100, fan, ());
    Ok(())
}

pub fn a_cust_context_is_the_same_device(on: &On) -> Result {
    let caller = Caller::new()?;
    assert_eq!(Device::from_cust(&caller.context)?, on.device());
    // SAFETY: the context outlives the device.
    assert_eq!(unsafe { Device::from_raw_context(caller.context.as_raw()) }?, on.device());
    exercise(&caller.adopt(on)?)?;
    assert_eq!(current_context(), caller.context.as_raw());
    Ok(())
}

pub fn work_goes_to_a_cust_stream_in_order_with_the_callers(on: &On) -> Result {
    let caller = Caller::new()?;
    let adopted = caller.adopt(on)?;
    assert_eq!(adopted.stream().cuda_handle(), Some(caller.stream.as_inner()));
    assert_eq!(Device::cpu().stream().cuda_handle(), None);

    let mut buffer = DeviceBuffer::from_slice(&[0_u32; 5000])?;
    // SAFETY: the buffer outlives the vector, whose work is on the caller's stream between the
    // caller's own uses.
    let mut vec = unsafe {
        buffer.set_32_async(7, &caller.stream)?;
        DeviceVec::from_raw_parts(
            buffer.as_device_ptr().as_mut_ptr(),
            5000,
            5000,
            adopted.stream(),
        )?
    };
    adopted.launch(add_indices, Shape::new(1, 4), (&mut vec,))?;
    caller.stream.synchronize()?;
    assert_same(&buffer.as_host_vec()?, &Vec::from_iter(7..5007), ());

    drop((vec, adopted));
    // The stream is still the caller's.
    Ok(caller.stream.synchronize()?)
}

pub fn a_thread_with_no_context_is_left_with_none(on: &On) -> Result {
    let work = || {
        exercise(on)?;
        drop(Device::cuda(0)?);
        assert_eq!(current_context(), ptr::null_mut());
        Ok(())
    };
    thread::scope(|scope| scope.spawn(work).join().expect("the thread should not panic"))
}

pub fn another_context_stays_current_and_keeps_its_own_memory(on: &On) -> Result {
    let context = legacy::Context::create_and_push(
        ContextFlags::SCHED_AUTO,
        cust::device::Device::get_device(0)?,
    )?;
    exercise(on)?;
    assert_eq!(current_context(), context.get_inner());

    // SAFETY: the context was made first, and so is dropped last.
    let other = On::new(load(&unsafe { Device::from_raw_context(context.get_inner()) }?)?, None);
    assert_ne!(other.device(), on.device());
    exercise(&other)?;
    let stream = Arc::new(cust::stream::Stream::new(StreamFlags::NON_BLOCKING, None)?);
    let buffer = DeviceBuffer::from_slice(&[1_u32])?;
    for result in [
        on.launch(add_indices, over(1), (&mut other.numbers(1)?,)),
        Stream::from_cust(stream, &on.device()).map(drop),
        DeviceVec::from_cust(buffer, 1, on.stream()).map(drop).map_err(|(error, _)| error),
    ] {
        assert!(
            matches!(&result, Err(error @ Error::WrongDevice { .. }) if error.to_string().contains("another context")),
            "{result:?}"
        );
    }
    assert_eq!(current_context(), context.get_inner());
    Ok(())
}
