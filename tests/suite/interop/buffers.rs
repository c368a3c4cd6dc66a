//! Passing memory to and from `cust`.

use cust::memory::{AsyncCopyDestination, DeviceBuffer, DevicePointer, DeviceSlice};
use test_kernels::append::Fan;
use test_kernels::shapes::add_indices;
use warpvec::{Device, DeviceVec, Error, Shape, over};

use super::Caller;
use crate::harness::ways::Way;
use crate::harness::{On, Result, assert_same, need};

const ONE: Fan = Fan::exactly(1);

fn adopt(on: &On, buffer: DeviceBuffer<u32>, len: usize) -> Result<DeviceVec<u32>> {
    Ok(DeviceVec::from_cust(buffer, len, on.stream()).map_err(|(error, _)| error)?)
}

fn give_back(vec: DeviceVec<u32>) -> Result<DeviceBuffer<u32>> {
    Ok(vec.into_cust().map_err(|(error, _)| error)?)
}

pub fn a_cust_buffer_is_adopted_and_given_back_without_a_copy(on: &On) -> Result {
    let _caller = Caller::new()?;
    let (buffer, input) = (DeviceBuffer::from_slice(&[9; 1000])?, on.numbers(500)?);
    let address = buffer.as_device_ptr().as_raw();
    let mut vec = adopt(on, buffer, 2)?;
    assert_eq!((vec.as_ptr(on.stream())?.addr() as u64, vec.capacity()), (address, 1000));

    Way::Ordered.launch(on, Shape::new(1, 4), &input, ONE, &mut vec)?;
    let buffer = give_back(vec)?;
    assert_eq!(buffer.as_device_ptr().as_raw(), address);
    assert_same(&buffer.as_host_vec()?, &[vec![9, 9], Way::Ordered.model(500, ONE)].concat(), ());
    // It would fail had the vector freed the memory too.
    DeviceBuffer::drop(buffer).map_err(|(error, _)| error)?;
    Ok(())
}

pub fn empty_buffers_pass_both_ways(on: &On) -> Result {
    let _caller = Caller::new()?;
    let mut vec = adopt(on, DeviceBuffer::from_slice(&[])?, 0)?;
    Way::Push.launch(on, over(3), &on.numbers(3)?, ONE, &mut vec)?;
    assert_eq!(need(vec.len()), (3, 0));
    vec.clear()?;
    assert_eq!([give_back(vec)?.len(), give_back(on.room(10)?)?.len()], [0, 0]);
    Ok(())
}

pub fn an_adopted_buffer_can_grow(on: &On) -> Result {
    let _caller = Caller::new()?;
    let mut vec = adopt(on, DeviceBuffer::from_slice(&[7, 8, 9])?, 2)?;
    Way::Ordered.launch_growing(on, over(100), &on.numbers(100)?, ONE, &mut vec)?;
    assert_same(
        &give_back(vec)?.as_host_vec()?,
        &[vec![7, 8], Way::Ordered.model(100, ONE)].concat(),
        (),
    );
    Ok(())
}

pub fn what_cannot_be_converted_is_handed_back(on: &On) -> Result {
    let _caller = Caller::new()?;
    let (error, buffer) =
        DeviceVec::from_cust(DeviceBuffer::from_slice(&[1_u32, 2])?, 3, on.stream()).unwrap_err();
    assert!(matches!(error, Error::OutOfRange { .. }), "{error:?}");
    let (error, buffer) = DeviceVec::from_cust(buffer, 2, Device::cpu().stream()).unwrap_err();
    assert!(matches!(error, Error::WrongDevice { .. }), "{error:?}");
    assert_eq!(buffer.as_host_vec()?, [1, 2]);

    // SAFETY: the buffer outlives the vector, and is not used meanwhile.
    let borrowed = unsafe {
        DeviceVec::from_raw_parts(buffer.as_device_ptr().as_mut_ptr(), 2, 2, on.stream())
    }?;
    for vec in [borrowed, DeviceVec::from_slice_in(&[1, 2], &Device::cpu())?] {
        let (error, vec) = vec.into_cust().unwrap_err();
        assert!(matches!(error, Error::WrongDevice { .. }), "{error:?}");
        assert_eq!(vec.to_vec()?, [1, 2]);
    }

    let mut full = on.room(2)?;
    Way::Push.launch(on, over(5), &on.numbers(5)?, ONE, &mut full)?;
    let (error, full) = full.into_cust().unwrap_err();
    assert_eq!((need::<()>(Err(error)), full.partial_len()?), ((5, 2), 2));
    Ok(())
}

pub fn cust_copies_through_a_vectors_pointers(on: &On) -> Result {
    let caller = Caller::new()?;
    let (adopted, mut source, mut target) =
        (caller.adopt(on)?, on.filled(5000, 0)?, on.filled(5000, 0_u32)?);
    // No wait stands between the two launches and the copy, which is on another stream.
    on.launch(add_indices, Shape::new(1, 4), (&mut source,))?;
    let (from, to) = (source.as_ptr(adopted.stream())?, target.as_mut_ptr(adopted.stream())?);
    // SAFETY: both vectors have that many items and outlive the copy, whose stream is ordered for it.
    unsafe {
        let slice = |address: usize| {
            DeviceSlice::<u32>::from_raw_parts(DevicePointer::from_raw(address as u64), 5000)
        };
        slice(to.addr()).async_copy_from(&slice(from.addr()), &caller.stream)?;
    }
    on.launch(add_indices, over(&target), (&mut target,))?;
    assert_same(&target.to_vec()?, &Vec::from_iter((0..10_000).step_by(2)), ());
    Ok(())
}
