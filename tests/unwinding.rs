//! Panics that only the CPU can catch, and that must never leave a broken container readable.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use warpvec::{
    Code, Device, DeviceCell, DevicePacked, DeviceRows, DeviceVec, Error, Kernels, Result, Shape,
    over,
};
use warpvec_gpu::prelude::*;

fn cpu() -> Result<Kernels> {
    Kernels::load_in(Code::CPU_ONLY, &Device::cpu())
}

fn is_failure<T>(result: Result<T>) -> bool {
    matches!(result, Err(Error::KernelFailed { device_usable: true, .. }))
}

struct PanicsWhenDropped;

impl Drop for PanicsWhenDropped {
    fn drop(&mut self) {
        panic::panic_any(Self);
    }
}

#[kernel]
fn claim_and_panic(output: Pusher<u32>) {
    let _ = output.extend_with(2, |_| panic::panic_any(PanicsWhenDropped));
}

#[test]
fn a_payload_that_panics_when_dropped_leaves_no_unwritten_slot_counted() -> Result<()> {
    let kernels = cpu()?;
    let mut vec = DeviceVec::with_capacity_in(2, &kernels.device())?;
    let launch = || kernels.launch(claim_and_panic, Shape::new(1, 1), (&mut vec,));
    let launched = panic::catch_unwind(AssertUnwindSafe(launch)).map_err(std::mem::forget);
    assert_eq!(vec.partial_to_vec()?, []);
    assert!(launched.is_ok_and(is_failure));
    Ok(())
}

static KEPT: Mutex<Option<Box<dyn Any + Send>>> = Mutex::new(None);

#[kernel]
fn keep_the_payload_of_a_deadlock(block: Block) {
    if block.thread() == 0 {
        let caught = panic::catch_unwind(AssertUnwindSafe(|| block.reduce(0, u32::max)));
        *KEPT.lock().unwrap() = caught.err();
    }
}

#[kernel]
fn stage_and_resume_the_payload(output: Stage<u32>) {
    output.push(1);
    let kept = KEPT.lock().unwrap().take();
    if let Some(payload) = kept {
        panic::resume_unwind(payload);
    }
}

#[test]
fn a_payload_from_an_earlier_launch_cannot_end_a_thread_unnoticed() -> Result<()> {
    let kernels = cpu()?;
    assert!(is_failure(kernels.launch(keep_the_payload_of_a_deadlock, Shape::new(1, 2), ())));
    let mut vec = DeviceVec::with_capacity_in(1, &kernels.device())?;
    let launched = kernels.launch(stage_and_resume_the_payload, over(1), (&mut vec,));
    assert!(is_failure(launched) && is_failure(vec.len()));
    Ok(())
}

/// Uses its views as it is dropped, in ways that need other threads and in ways that do not.
struct Guard<'a>(&'a Block<'a>, Pusher<'a, u32>, SortedRows<'a, u32>, Atomics<'a, u32>);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        let _ = self.1.push(self.3[0].fetch_add(1));
        self.2.insert_sorted(0, self.0.thread());
        let _ = self.1.extend_together(self.0, 3, |_| 0);
        let _ = self.1.push(self.0.reduce(1, |a, b| a + b));
    }
}

#[kernel]
fn panic_under_a_guard(
    block: Block,
    output: Pusher<u32>,
    rows: SortedRows<u32>,
    count: Atomics<u32>,
) {
    let _guard = Guard(&block, output, rows, count);
    block.sync();
    assert!(block.thread() != 40, "this thread gives up");
    block.sync();
}

#[test]
fn a_guard_that_uses_its_views_as_it_unwinds_only_fails_the_launch() -> Result<()> {
    for device in [Device::cpu(), Device::cpu_seeded(1), Device::cpu_seeded(2)] {
        let kernels = Kernels::load_in(Code::CPU_ONLY, &device)?;
        let (mut output, mut count) =
            (DeviceVec::with_capacity_in(999, &device)?, DeviceCell::new_in(0, &device)?);
        let mut rows = DeviceRows::with_capacity_in(1, 4, &device)?.lossy();
        let launched = kernels.launch(
            panic_under_a_guard,
            Shape::new(3, 64),
            (&mut output, &mut rows, &mut count),
        );
        assert!(launched.is_err_and(|error| error.to_string().contains("this thread gives up")));
        assert!(is_failure(output.len()) && is_failure(rows.lens()));
    }
    Ok(())
}

#[kernel]
fn count_threads(block: Block, count: Atomics<u32>) {
    count[0].fetch_max(block.reduce(1, |a, b| a + b));
}

#[test]
fn a_launch_works_in_a_destructor_of_the_host_as_it_unwinds() -> Result<()> {
    struct Launches<'a>(&'a Kernels, &'a mut DeviceCell<u32>);
    impl Drop for Launches<'_> {
        fn drop(&mut self) {
            let _ = self.0.launch(count_threads, Shape::new(1, 64), (&mut *self.1,));
        }
    }
    let (kernels, mut count) = (cpu()?, DeviceCell::new_in(0, &Device::cpu())?);
    let unwound = panic::catch_unwind(AssertUnwindSafe(|| {
        let _launches = Launches(&kernels, &mut count);
        panic!("the host gives up");
    }));
    assert_eq!((unwound.is_err(), count.get()?), (true, 64));
    Ok(())
}

#[derive(Clone, Copy, Plain)]
#[repr(C)]
struct Incomparable(u32);

impl SortKey for Incomparable {
    const GREATEST: Self = Self(u32::MAX);

    fn precedes(&self, _: &Self) -> bool {
        panic!("these have no order")
    }
}

warpvec_gpu::row_kernels!(IncomparableRows: Incomparable);

#[test]
fn rows_whose_comparison_panicked_do_not_read_as_sorted() -> Result<()> {
    let kernels = cpu()?;
    let mut rows = DevicePacked::from_slices_in(&[[2, 1].map(Incomparable)], &kernels.device())?;
    assert!(is_failure(kernels.sort_rows(IncomparableRows, &mut rows)));
    assert!(is_failure(rows.to_vecs()));
    Ok(())
}
