//! Allocating, filling and copying.

use std::ptr::with_exposed_provenance_mut as pointer;

use cust::sys::{CUDA_MEMCPY2D, CUpointer_attribute};

use super::functions;
use crate::stand_in::Card;
use crate::stand_in::machine::{Handle, Machine, Space, Verdict, Work};
use crate::stand_in::order::Access::{Read, Write};

/// Copies as part of `work`. Needs an address that is not the stand-in's to be the host's memory.
unsafe fn copy(machine: &mut Machine, work: &Work, to: Side, from: Side, bytes: usize) -> Verdict {
    let mut reach = |side, access| match side {
        Side::Host(address) if machine.allocation_at(address).is_none() => Ok(address),
        Side::Host(address) | Side::Device(address) => {
            machine.reach(work, address, bytes, access).map(|()| address)
        }
    };
    let (from, to) = (reach(from, Read)?, reach(to, Write)?);
    machine.require(from.abs_diff(to) >= bytes, "the ranges must not overlap")?;
    // SAFETY: the stand-in's ranges are checked, and the others are the caller's.
    unsafe { pointer::<u8>(to).copy_from_nonoverlapping(pointer::<u8>(from), bytes) };
    Ok(())
}

enum Side {
    Host(usize),
    Device(usize),
}

functions! {
    fn cuMemGetInfo_v2(free: &mut usize, total: &mut usize) |machine, gpu| {
        (*free, *total) = (machine.free_bytes(gpu), Card::MEMORY);
    }

    fn cuMemAlloc_v2(address: &mut usize, bytes: usize) |machine, gpu| {
        *address = machine.allocate(gpu, bytes, Space::Device)?;
    }

    fn cuMemAllocAsync(address: &mut usize, bytes: usize, stream: Handle) |machine, gpu| {
        let work = machine.queue(gpu, stream)?;
        *address = machine.allocate(gpu, bytes, Space::Pool)?;
        machine.reach(&work, *address, bytes, Write)?;
    }

    fn cuMemAllocHost_v2(address: &mut usize, bytes: usize) |machine, gpu| {
        *address = machine.allocate(gpu, bytes, Space::Pinned)?;
    }

    fn cuMemFree_v2(address: usize) |machine, gpu| {
        // It waits for all the work, unless the memory is from the stream-ordered allocator.
        if machine.allocations.get(&address).is_some_and(|memory| memory.space == Space::Device) {
            machine.wait_for(gpu, &machine.all_work(gpu))?;
        }
        machine.free(gpu, address, false)?;
    }

    fn cuMemFreeHost(address: usize) |machine, gpu| {
        machine.free(gpu, address, true)?;
    }

    fn cuPointerGetAttribute(
        value: *mut (),
        attribute: CUpointer_attribute,
        address: usize,
    ) |machine| {
        use CUpointer_attribute::*;
        let start = machine.expect(machine.allocation_at(address), "the memory must be allocated")?;
        let (gpu, space) = (machine.allocations[&start].gpu, machine.allocations[&start].space);
        let context = if space == Space::Pool { 0 } else { machine.gpus[gpu].context };
        // SAFETY: the caller has room for the attribute's type.
        unsafe {
            match attribute {
                CU_POINTER_ATTRIBUTE_CONTEXT => value.cast::<Handle>().write(context),
                CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL => value.cast::<i32>().write(gpu as i32),
                _ => machine.expect(None, &format!("the stand-in must know {attribute:?}"))?,
            }
        }
    }

    fn cuMemsetD8Async(to: usize, byte: u8, bytes: usize, stream: Handle) |machine, gpu| {
        let work = machine.queue(gpu, stream)?;
        machine.reach(&work, to, bytes, Write)?;
        // SAFETY: the range is checked.
        unsafe { pointer::<u8>(to).write_bytes(byte, bytes) };
    }

    // It returns once the bytes are staged, which may be before they arrive.
    fn cuMemcpyHtoD_v2(to: usize, from: usize, bytes: usize) |machine, gpu| {
        let work = machine.queue(gpu, 0)?;
        // SAFETY: the host's range holds that many bytes, as the driver requires.
        unsafe { copy(machine, &work, Side::Device(to), Side::Host(from), bytes) }?;
    }

    fn cuMemcpyDtoH_v2(to: usize, from: usize, bytes: usize) |machine, gpu| {
        let work = machine.queue(gpu, 0)?;
        // SAFETY: the host's range has room for that many bytes, as the driver requires.
        unsafe { copy(machine, &work, Side::Host(to), Side::Device(from), bytes) }?;
        machine.wait_for(gpu, &work.clock)?;
    }

    fn cuMemcpyHtoDAsync_v2(to: usize, from: usize, bytes: usize, stream: Handle) |machine, gpu| {
        let work = machine.queue(gpu, stream)?;
        // SAFETY: the host's range holds that many bytes, as the driver requires.
        unsafe { copy(machine, &work, Side::Device(to), Side::Host(from), bytes) }?;
    }

    fn cuMemcpyDtoHAsync_v2(to: usize, from: usize, bytes: usize, stream: Handle) |machine, gpu| {
        let work = machine.queue(gpu, stream)?;
        // SAFETY: the host's range has room for that many bytes, as the driver requires.
        unsafe { copy(machine, &work, Side::Host(to), Side::Device(from), bytes) }?;
        if machine.allocation_at(to).is_none() {
            machine.calls.push("a wait, for a copy to pageable memory");
        }
    }

    fn cuMemcpyDtoDAsync_v2(to: usize, from: usize, bytes: usize, stream: Handle) |machine, gpu| {
        let work = machine.queue(gpu, stream)?;
        // SAFETY: both ranges are checked.
        unsafe { copy(machine, &work, Side::Device(to), Side::Device(from), bytes) }?;
    }

    fn cuMemcpy2DUnaligned_v2(area: &CUDA_MEMCPY2D) |machine, gpu| {
        let pitches = area.WidthInBytes..=Card::MAX_PITCH;
        let is_valid = pitches.contains(&area.srcPitch) && pitches.contains(&area.dstPitch);
        machine.require(is_valid, "each pitch must hold a row, and be within the card's limit")?;
        let work = machine.queue(gpu, 0)?;
        for row in 0..area.Height {
            let to = Side::Device(area.dstDevice as usize + row * area.dstPitch);
            let from = Side::Device(area.srcDevice as usize + row * area.srcPitch);
            // SAFETY: both ranges are checked.
            unsafe { copy(machine, &work, to, from, area.WidthInBytes) }?;
        }
    }
}
