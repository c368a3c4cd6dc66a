//! Keeping the memory of dropped containers for the next ones.

use bench_kernels::timed::NumberRows;
use warpvec::{
    Device, DeviceMultiMap, DevicePacked, DeviceRows, DeviceVec, Kernels, Result, Stream, over,
};

use crate::kernels::{self, look, push};
use crate::stand_in::*;

const MOST_KEPT: usize = Card::MEMORY / 32;

fn bytes(bytes: usize, device: &Device) -> Result<DeviceVec<u8>> {
    DeviceVec::with_capacity_in(bytes, device)
}

/// How many calls of `work` have a name that starts with `prefix`.
fn count(driver: &Driver, prefix: &str, work: impl FnOnce() -> Result<()>) -> Result<usize> {
    Ok(driver.calls_of(work)?.iter().filter(|call| call.starts_with(prefix)).count())
}

#[test]
fn a_loop_of_create_launch_and_drop_only_queues_work() {
    with_gpu(|driver, device| {
        let kernels = kernels::load(device)?;
        let round =
            || kernels.launch(push, over(1), (&mut DeviceVec::with_capacity_in(1000, device)?,));
        round()?;
        assert_eq!(
            driver.calls_of(round)?,
            ["cuMemsetD8Async", "cuMemsetD8Async", "cuLaunchKernel"]
        );
        Ok(())
    });
}

#[test]
fn a_container_in_memory_that_was_kept_starts_empty() {
    with_gpu(|driver, device| {
        drop(DeviceRows::from_slices_in(&[[1_u32, 2], [3, 4]], 2, device)?);
        let allocations = count(driver, "cuMemAlloc", || {
            assert_eq!(DeviceRows::<u32>::with_capacity_in(2, 2, device)?.to_vecs()?, [[]; 2]);
            Ok(())
        })?;
        assert_eq!(allocations, 0);
        Ok(())
    });
}

#[test]
fn a_block_serves_a_container_that_is_a_little_smaller_and_keeps_its_size() {
    with_gpu(|driver, device| {
        drop(bytes(1000, device)?);
        for (size, allocations) in [(800, 0), (1000, 0), (799, 1), (1001, 1)] {
            let made = count(driver, "cuMemAlloc", || bytes(size, device).map(drop))?;
            assert_eq!(made, allocations, "{size} bytes");
        }
        Ok(())
    });
}

#[test]
fn memory_that_another_stream_may_be_reading_is_taken_only_when_that_has_ended() {
    let others: [fn(&Device) -> Result<Stream>; 2] =
        [Stream::new, |_| Ok(Device::cuda(0)?.stream().clone())];
    let ends: [fn(&Driver, &Kernels) -> Result<()>; 2] = [
        |driver, _| {
            driver.catch_up();
            Ok(())
        },
        // Work that was queued after the drop does not count.
        |_, reader| {
            let later = DeviceVec::with_capacity_in(1, &reader.device())?;
            reader.stream().wait()?;
            reader.launch(look, over(1), (&later,))
        },
    ];
    for (other, end) in others.into_iter().flat_map(|other| ends.map(|end| (other, end))) {
        with_gpu(|driver, device| {
            let reader = kernels::load(device)?.on(&other(device)?)?;
            let make = || DeviceVec::<u32>::with_capacity_in(1000, device);
            reader.launch(look, over(1), (&make()?,))?;

            let mut made = Vec::new();
            let calls = driver.calls_of(|| make().map(|vec| made.push(vec)))?;
            assert!(calls.contains(&"cuMemAlloc_v2"), "{calls:?}");
            assert!(
                !calls.iter().any(|call| call.contains("Synchronize") || call.contains("Wait"))
            );

            end(driver, &reader)?;
            let free = driver.free_bytes(0);
            made.push(make()?);
            assert!(free - driver.free_bytes(0) < 4000, "the items took new memory");
            Ok(())
        });
    }
}

#[test]
fn a_container_whose_address_the_user_has_had_waits_for_the_whole_card() {
    fn vec(stream: &Stream) -> Result<DeviceVec<u32>> {
        DeviceVec::with_capacity_in(1, &stream.device())
    }
    let uses: [fn(&Stream) -> Result<()>; 6] = [
        |stream| vec(stream)?.as_ptr(stream).map(drop),
        |stream| vec(stream)?.as_mut_ptr(stream).map(drop),
        |stream| vec(stream)?.as_raw(stream).map(drop),
        |stream| vec(stream)?.as_raw_mut(stream).map(drop),
        |stream| DevicePacked::<u32>::with_rows_in(1, &stream.device())?.as_ptrs(stream).map(drop),
        |stream| {
            DeviceMultiMap::<u32, u32>::with_capacity_in(1, &stream.device())?
                .as_raw(stream)
                .map(drop)
        },
    ];
    for (index, make_use_and_drop) in uses.into_iter().enumerate() {
        with_gpu(|driver, device| {
            let waits = count(driver, "cuMemFree_v2", || make_use_and_drop(device.stream()))?;
            assert!(waits > 0, "use {index}");
            Ok(())
        });
    }
}

#[test]
fn a_vector_in_borrowed_memory_waits_for_its_work_when_it_is_dropped() {
    with_gpu(|driver, device| {
        let mut owner = bytes(8, device)?;
        let items = owner.as_mut_ptr(device.stream())?;
        // SAFETY: the owner outlives the vector, and is not used meanwhile.
        let borrow =
            || unsafe { DeviceVec::from_raw_parts(items, 0, 8, device.stream()) }.map(drop);
        assert!(count(driver, "cuMemFree_v2", borrow)? > 0);
        Ok(())
    });
}

#[test]
fn little_of_the_card_is_kept_and_release_scratch_frees_that() {
    with_gpu(|driver, device| {
        let (free, mut most) = (driver.free_bytes(0), 0);
        for size in (1..100).map(|step| step * MOST_KEPT / 80) {
            drop(bytes(size, device)?);
            most = most.max(free - driver.free_bytes(0));
        }
        assert!((MOST_KEPT / 2..=MOST_KEPT).contains(&most), "{most} bytes were kept");
        device.stream().release_scratch();
        assert_eq!(driver.free_bytes(0), free);
        Ok(())
    });
}

#[test]
fn an_allocation_that_needs_them_gets_the_kept_memory_and_the_scratch() {
    with_gpu(|_, device| {
        let mut rows = DeviceRows::<u32>::with_capacity_in(1, Card::MEMORY / 16, device)?;
        kernels::load(device)?.sort_rows(NumberRows, &mut rows)?;
        drop((rows, bytes(MOST_KEPT / 2, &Device::cuda(0)?)?, bytes(MOST_KEPT / 2, device)?));
        assert_eq!(bytes(Card::MEMORY - 1024, device)?.capacity(), Card::MEMORY - 1024);
        Ok(())
    });
}

#[test]
fn rows_that_leave_no_room_for_a_radix_sort_are_sorted_in_place() {
    for (share, launches) in [(4, 3), (10, 2)] {
        with_gpu(|driver, device| {
            let kernels = kernels::load(device)?;
            let mut rows =
                DeviceRows::<u32>::with_capacity_in(1, Card::MEMORY / 64 * share, device)?;
            let sort = || kernels.sort_rows(NumberRows, &mut rows);
            assert_eq!(count(driver, "cuLaunchKernel", sort)?, launches);
            Ok(())
        });
    }
}
