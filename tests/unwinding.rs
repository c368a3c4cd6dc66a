//! Panics that only the CPU can catch, and that must never leave a broken container readable.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use warpvec::{Code, Device, DevicePacked, DeviceVec, Error, Kernels, Result, Shape, over};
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
