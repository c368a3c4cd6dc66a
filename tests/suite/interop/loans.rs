//! Contexts, streams and slices that are `cudarc`'s.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream, DevicePtr};
use test_kernels::append::Fan;
use warpvec::{Device, DeviceVec, Error, Stream, over};

use crate::harness::back_ends::load;
use crate::harness::ways::Way;
use crate::harness::{On, Result, assert_same, need};

const ONE: Fan = Fan::exactly(1);

/// The default stream, and one of its own.
fn their_streams() -> Result<[Arc<CudaStream>; 2]> {
    let context = CudaContext::new(0)?;
    Ok([context.default_stream(), context.new_stream()?])
}

pub fn work_goes_to_a_cudarc_stream_of_any_context(on: &On) -> Result {
    let other = CudaContext::new_non_primary(0, 0)?.default_stream();
    for theirs in their_streams()?.into_iter().chain([other]) {
        let (is_primary, handle) = (theirs.context().is_primary(), theirs.cu_stream().cast());
        let stream = Stream::from_cudarc(&theirs, &Device::from_cudarc(theirs.context())?)?;
        assert_eq!(
            (stream.device() == on.device(), stream.raw_handle()),
            (is_primary, Some(handle))
        );
        assert_eq!(Stream::from_cudarc(&theirs, &on.device()).is_ok(), is_primary);
        // The stream keeps the context.
        drop(theirs);
        let on = On::new(load(&stream.device())?, None);
        let (input, mut output) = (on.numbers(500)?, on.room(500)?);
        Way::Ordered.launch(&on, over(&input), &input, ONE, &mut output)?;
        assert_same(&output.to_vec()?, &Way::Ordered.model(500, ONE), is_primary);
    }
    Ok(())
}

pub fn a_slice_is_read_in_place_between_its_own_work(on: &On) -> Result {
    let len = 1 << 22;
    for theirs in their_streams()? {
        let (numbers, mut slice) =
            (theirs.clone_htod(&Vec::from_iter(0..len as u32))?, theirs.alloc_zeros(len)?);
        let (mut output, address) = (on.room(len)?, slice.device_ptr(&theirs).0);
        // The first round compiles the kernel, and so is in order by luck.
        for _ in 0..3 {
            output.clear()?;
            theirs.memcpy_dtod(&numbers, &mut slice)?;
            DeviceVec::with_cudarc(&slice, on.stream(), |input| {
                assert_eq!(input.as_ptr(on.stream())?.addr() as u64, address);
                Ok(())
            })?;
            DeviceVec::with_cudarc(&slice, on.stream(), |input| {
                Way::Ordered.launch(on, warpvec::Shape::new(2, 32), input, ONE, &mut output)
            })?;
            theirs.memset_zeros(&mut slice)?;
            assert_same(&output.to_vec()?, &Way::Ordered.model(len, ONE), ());
        }
    }
    Ok(())
}

pub fn a_lent_slice_becomes_the_vectors_items(on: &On) -> Result {
    for theirs in their_streams()? {
        let mut slice = theirs.clone_htod(&[1_u32, 2, 3])?;
        let address = slice.device_ptr(&theirs).0;
        DeviceVec::with_cudarc_mut(&mut slice, on.stream(), |vec| vec.write(1, &[7]))?;
        assert_eq!(
            (theirs.clone_dtoh(&slice)?, slice.device_ptr(&theirs).0),
            (vec![1, 7, 3], address)
        );

        for items in [Vec::from_iter(0..5000), vec![4], vec![], vec![5, 6]] {
            DeviceVec::with_cudarc_mut(&mut slice, on.stream(), |vec| {
                vec.clear()?;
                vec.extend_from_slice(&items)
            })?;
            assert_eq!(theirs.clone_dtoh(&slice)?, items);
        }
        theirs.context().check_err()?;
    }
    Ok(())
}

pub fn a_loan_that_fails_loses_no_stored_item(on: &On) -> Result {
    let ([theirs, _], input) = (their_streams()?, on.numbers(10)?);
    let mut slice = theirs.alloc_zeros::<u32>(4)?;
    let lent = DeviceVec::with_cudarc_mut(&mut slice, on.stream(), |output| {
        output.clear()?;
        Way::Ordered.launch(on, over(&input), &input, ONE, output)
    });
    assert_eq!(need(lent), (10, 4));

    let lent = DeviceVec::with_cudarc_mut(&mut slice, Device::cpu().stream(), |vec| vec.clear());
    assert!(matches!(lent, Err(Error::WrongDevice { .. })), "{lent:?}");
    let replayed = on
        .record(|kernels, _| DeviceVec::with_cudarc(&slice, kernels.stream(), |_| Ok(())))
        .replay(&mut on.room::<u32>(1)?);
    assert!(matches!(replayed, Err(Error::NotRecordable { .. })), "{replayed:?}");
    assert_eq!(theirs.clone_dtoh(&slice)?, Way::Ordered.model(4, ONE));
    Ok(())
}

pub fn a_vector_that_leaves_its_loan_keeps_its_memory(on: &On) -> Result {
    let [theirs, _] = their_streams()?;
    let (mut slice, mut kept) = (theirs.clone_htod(&[1_u32, 2, 3])?, on.vec(&[9])?);
    DeviceVec::with_cudarc_mut(&mut slice, on.stream(), |vec| {
        mem::swap(vec, &mut kept);
        Ok(())
    })?;
    assert_eq!((theirs.clone_dtoh(&slice)?, kept.to_vec()?), (vec![9], vec![1, 2, 3]));

    let unwound = catch_unwind(AssertUnwindSafe(|| {
        DeviceVec::with_cudarc_mut::<()>(&mut slice, on.stream(), |vec| {
            mem::swap(vec, &mut kept);
            panic!("after a swap")
        })
    }));
    assert!(unwound.is_err() && slice.is_empty());
    drop(slice);
    assert_eq!(kept.to_vec()?, [9]);
    Ok(())
}
