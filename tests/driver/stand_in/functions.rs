//! The driver's functions, under their C names. Handles and addresses are integers, and a pointer to
//! a result is a reference.

use std::ffi::{CStr, c_char};
use std::ptr::{self, with_exposed_provenance_mut as pointer};

use cust::sys::{
    CUDA_MEMCPY2D, CUdevice_attribute, CUfunction_attribute, CUjit_option, CUpointer_attribute,
};
use warpvec_gpu::__private::{Header, RawStorage};

use super::machine::{Event, Function, Handle, Machine, Module, Space, Verdict, Work, new_handle};
use super::order::Access::{Read, Write};
use super::*;

const NEWEST_PTX: (u32, u32) = (8, 5);
const SHARED_BYTES: u32 = 64 << 10;
const SHARED_BYTES_UNASKED: u32 = 48 << 10;
const NON_BLOCKING: u32 = 1;

fn answer(call: &'static str, body: impl FnOnce(&mut Machine) -> Verdict) -> u32 {
    let driver = DRIVER.with_borrow(Option::clone).expect("the thread has a stand-in driver");
    let machine = &mut *driver.machine();
    machine.begin(call).and_then(|()| body(machine)).err().unwrap_or(0)
}

fn current() -> Handle {
    CONTEXTS.with_borrow(|contexts| contexts.last().copied().unwrap_or(0))
}

/// Defines functions whose bodies get the machine. Those that also name a GPU get the current
/// context's, and fail if there is none or it has faulted.
macro_rules! functions {
    ($(fn $name:ident($($parameter:tt)*) |$machine:ident $(, $gpu:ident)?| $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter)*) -> u32 {
            answer(stringify!($name), |$machine| {
                $(let $gpu = $machine.gpu_of(current())?;
                $machine.gpus[$gpu].fault.map_or(Ok(()), Err)?;)?
                $body;
                Ok(())
            })
        }
    )*};
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(code: u32, text: &mut *const c_char) -> u32 {
    *text = match code {
        INVALID_VALUE => c"invalid argument".as_ptr(),
        OUT_OF_MEMORY => c"out of memory".as_ptr(),
        DEVICE_UNAVAILABLE => c"the device is busy".as_ptr(),
        ILLEGAL_ADDRESS => c"an illegal address".as_ptr(),
        LAUNCH_OUT_OF_RESOURCES => c"too many resources requested".as_ptr(),
        LAUNCH_FAILED => c"unspecified launch failure".as_ptr(),
        _ => ptr::null(),
    };
    if text.is_null() { INVALID_VALUE } else { 0 }
}

// Devices and contexts.
functions! {
    fn cuInit(flags: u32) |machine| {
        machine.require(flags == 0, "the flags must be zero")?;
        if machine.gpus.is_empty() {
            return Err(NO_DEVICE);
        }
    }

    fn cuDeviceGetCount(count: &mut i32) |machine| {
        *count = machine.gpus.len() as i32;
    }

    fn cuDeviceGet(device: &mut i32, ordinal: i32) |machine| {
        machine.card(ordinal)?;
        *device = ordinal;
    }

    fn cuDeviceGetName(name: *mut u8, room: i32, device: i32) |machine| {
        let model = machine.card(device)?.model;
        // SAFETY: the caller has that much room.
        unsafe { write_text(name, room as usize, model) };
    }

    fn cuDeviceGetAttribute(value: &mut i32, attribute: CUdevice_attribute, device: i32) |machine| {
        use CUdevice_attribute::*;
        let (major, minor) = machine.card(device)?.capability;
        *value = match attribute {
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => major,
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => minor,
            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT => 4,
            CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR => 1024,
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
            | CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR => SHARED_BYTES as i32,
            CU_DEVICE_ATTRIBUTE_MAX_PITCH => Card::MAX_PITCH as i32,
            _ => machine.expect(None, &format!("the stand-in must know {attribute:?}"))?,
        };
    }

    fn cuDevicePrimaryCtxRetain(context: &mut Handle, device: i32) |machine| {
        machine.card(device)?;
        let gpu = &mut machine.gpus[device as usize];
        gpu.references += 1;
        *context = gpu.context;
    }

    fn cuDevicePrimaryCtxRelease_v2(device: i32) |machine| {
        machine.card(device)?;
        let gpu = machine.gpu_of(machine.gpus[device as usize].context)?;
        machine.gpus[gpu].references -= 1;
        if machine.gpus[gpu].references == 0 {
            machine.end_context(gpu)?;
        }
    }

    fn cuCtxGetCurrent(context: &mut Handle) |_machine| {
        *context = current();
    }

    fn cuCtxSetCurrent(context: Handle) |machine| {
        machine.gpu_of(context)?;
        CONTEXTS.with_borrow_mut(|contexts| {
            contexts.pop();
            contexts.push(context);
        });
    }

    fn cuCtxPushCurrent_v2(context: Handle) |machine| {
        machine.gpu_of(context)?;
        CONTEXTS.with_borrow_mut(|contexts| contexts.push(context));
    }

    fn cuCtxPopCurrent_v2(context: &mut Handle) |machine| {
        *context = machine.expect(CONTEXTS.with_borrow_mut(Vec::pop), "a context must be pushed")?;
    }

    fn cuCtxGetDevice(device: &mut i32) |machine, gpu| {
        *device = gpu as i32;
    }

    fn cuCtxSynchronize() |machine, gpu| {
        machine.wait_for(gpu, &machine.all_work(gpu))?;
    }
}

/// Needs `room` bytes at `to`.
unsafe fn write_text(to: *mut u8, room: usize, text: &str) {
    let len = text.len().min(room - 1);
    // SAFETY: the caller's.
    unsafe {
        to.copy_from(text.as_ptr(), len);
        to.add(len).write(0);
    }
}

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

// Memory.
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
        machine.free(gpu, address, false)?;
    }

    fn cuMemFreeHost(address: usize) |machine, gpu| {
        machine.free(gpu, address, true)?;
    }

    fn cuPointerGetAttribute(value: *mut (), attribute: CUpointer_attribute, address: usize) |machine| {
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
        // SAFETY: the caller's.
        unsafe { copy(machine, &work, Side::Device(to), Side::Host(from), bytes) }?;
    }

    fn cuMemcpyDtoH_v2(to: usize, from: usize, bytes: usize) |machine, gpu| {
        let work = machine.queue(gpu, 0)?;
        // SAFETY: the caller's.
        unsafe { copy(machine, &work, Side::Host(to), Side::Device(from), bytes) }?;
        machine.wait_for(gpu, &work.clock)?;
    }

    fn cuMemcpyHtoDAsync_v2(to: usize, from: usize, bytes: usize, stream: Handle) |machine, gpu| {
        let work = machine.queue(gpu, stream)?;
        // SAFETY: the caller's.
        unsafe { copy(machine, &work, Side::Device(to), Side::Host(from), bytes) }?;
    }

    fn cuMemcpyDtoHAsync_v2(to: usize, from: usize, bytes: usize, stream: Handle) |machine, gpu| {
        let work = machine.queue(gpu, stream)?;
        // SAFETY: the caller's.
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

fn event_in(machine: &mut Machine, gpu: usize, event: Handle) -> Verdict<&mut Event> {
    machine.owned(machine.events.get(&event).map(|event| event.gpu), gpu)?;
    machine.events.get_mut(&event).ok_or(INVALID_VALUE)
}

// Streams and events.
functions! {
    fn cuStreamCreate(stream: &mut Handle, flags: u32) |machine, gpu| {
        *stream = machine.create_stream(gpu, flags != NON_BLOCKING);
    }

    fn cuStreamCreateWithPriority(stream: &mut Handle, flags: u32, _priority: i32) |machine, gpu| {
        *stream = machine.create_stream(gpu, flags != NON_BLOCKING);
    }

    fn cuStreamDestroy_v2(stream: Handle) |machine, gpu| {
        let owner = machine.streams.remove(&stream).map(|stream| stream.gpu);
        machine.owned(owner, gpu)?;
    }

    fn cuStreamGetCtx(stream: Handle, context: &mut Handle) |machine| {
        let owner = machine.streams.get(&stream).map(|stream| stream.gpu);
        let gpu = machine.expect(owner, "the stream must be live")?;
        *context = machine.gpus[gpu].context;
    }

    fn cuStreamSynchronize(stream: Handle) |machine, gpu| {
        let work = machine.queue(gpu, stream)?;
        machine.wait_for(gpu, &work.clock)?;
    }

    fn cuStreamWaitEvent(stream: Handle, event: Handle, _flags: u32) |machine, gpu| {
        let (work, clock) = (machine.queue(gpu, stream)?, event_in(machine, gpu, event)?.clock.clone());
        machine.streams.entry(work.stream).and_modify(|stream| stream.clock.join(&clock));
    }

    fn cuEventCreate(event: &mut Handle, _flags: u32) |machine, gpu| {
        *event = new_handle();
        machine.events.insert(*event, Event { gpu, clock: Default::default() });
    }

    fn cuEventDestroy_v2(event: Handle) |machine, gpu| {
        event_in(machine, gpu, event)?;
        machine.events.remove(&event);
    }

    fn cuEventRecord(event: Handle, stream: Handle) |machine, gpu| {
        event_in(machine, gpu, event)?.clock = machine.queue(gpu, stream)?.clock;
    }

    fn cuEventQuery(event: Handle) |machine, gpu| {
        let clock = event_in(machine, gpu, event)?.clock.clone();
        if !machine.done.covers(&clock) {
            return Err(NOT_READY);
        }
        machine.wait_for(gpu, &clock)?;
    }

    fn cuEventSynchronize(event: Handle) |machine, gpu| {
        let clock = event_in(machine, gpu, event)?.clock.clone();
        machine.wait_for(gpu, &clock)?;
    }

    fn cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle) |machine, gpu| {
        for event in [start, end] {
            let clock = event_in(machine, gpu, event)?.clock.clone();
            machine.require(machine.waited.covers(&clock), "the host must wait for both events")?;
        }
        *milliseconds = 250.0;
    }
}

/// Why the driver would not compile `ptx` for `card`, and its log.
fn refusal(ptx: &str, card: Card) -> Option<(u32, &'static str)> {
    let after = |name| ptx.lines().find_map(|line| line.strip_prefix(name));
    let version = after(".version ").and_then(|version| {
        let (major, minor) = version.split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    });
    let target = after(".target sm_").and_then(|target| target.parse::<i32>().ok());
    match version.zip(target) {
        None => Some((INVALID_PTX, "line 1: missing .version directive\n")),
        Some((version, _)) if version > NEWEST_PTX => Some((UNSUPPORTED_PTX_VERSION, "")),
        Some((_, sm)) if (sm / 10, sm % 10) > card.capability => Some((NO_BINARY_FOR_GPU, "")),
        Some(_) => None,
    }
}

/// The size of an entry point's one parameter.
fn parameter_bytes(ptx: &str, symbol: &str) -> Option<usize> {
    let (_, rest) = ptx.split_once(&format!(".entry {symbol}("))?;
    rest.split_once('[')?.1.split_once(']')?.0.parse().ok()
}

fn function_in(machine: &mut Machine, gpu: usize, function: Handle) -> Verdict<&mut Function> {
    let module = machine.functions.get(&function).and_then(|f| machine.modules.get(&f.module));
    machine.owned(module.map(|module| module.gpu), gpu)?;
    machine.functions.get_mut(&function).ok_or(INVALID_VALUE)
}

/// Takes a launch to read every allocation that its parameter points into, and follows its script.
fn run(machine: &mut Machine, work: &Work, symbol: &str, words: &[usize]) -> Verdict {
    for &word in words {
        if machine.allocation_at(word).is_some() {
            machine.reach(work, word, 1, Read)?;
        }
    }
    match machine.scripts.get(symbol) {
        Some(&Script::Fault(code)) => machine.gpus[work.gpu].coming_fault = Some(code),
        Some(&Script::Need(need)) => {
            let storage = words.last_chunk::<{ size_of::<RawStorage>() / 8 }>();
            let storage = machine.expect(storage, "the last parameter must be a container")?;
            // SAFETY: any words are addresses and sizes.
            let storage = unsafe { storage.as_ptr().cast::<RawStorage>().read() };
            machine.reach(work, storage.header.addr(), size_of::<Header>(), Write)?;
            // SAFETY: the range is checked.
            unsafe { (*storage.header).need = need };
            for part in [storage.index, storage.items] {
                let Some(bytes) = machine.allocations.get(&part.addr()).map(|part| part.bytes)
                else {
                    continue;
                };
                machine.reach(work, part.addr(), bytes, Write)?;
                if part == storage.index && need > storage.capacity as u64 {
                    // SAFETY: the range is checked.
                    unsafe { part.write_bytes(1, bytes) };
                }
            }
        }
        None => {}
    }
    Ok(())
}

// Modules and launches.
functions! {
    fn cuModuleLoadDataEx(
        module: &mut Handle,
        image: *const c_char,
        count: u32,
        options: *const CUjit_option,
        values: *const usize,
    ) |machine, gpu| {
        // SAFETY: the image is a C string, and each option has a value.
        let (ptx, option) = unsafe {
            (CStr::from_ptr(image).to_string_lossy().into_owned(), |wanted| {
                (0..count as usize).find(|&i| *options.add(i) == wanted).map(|i| *values.add(i))
            })
        };
        if let Some((code, log)) = refusal(&ptx, machine.gpus[gpu].card) {
            let buffer = option(CUjit_option::CU_JIT_ERROR_LOG_BUFFER);
            if let Some((buffer, room)) = buffer.zip(option(CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)) {
                // SAFETY: the caller has that much room.
                unsafe { write_text(pointer(buffer), room, log) };
            }
            return Err(code);
        }
        *module = new_handle();
        machine.modules.insert(*module, Module { gpu, ptx, launches: Vec::new() });
    }

    fn cuModuleUnload(module: Handle) |machine, gpu| {
        let module = machine.modules.remove(&module);
        machine.owned(module.as_ref().map(|module| module.gpu), gpu)?;
        let mut launches = module.iter().flat_map(|module| &module.launches);
        let is_idle = launches.all(|launch| machine.waited.is_after(launch));
        machine.require(is_idle, "the host must first wait for the module's kernels")?;
    }

    fn cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char) |machine, gpu| {
        machine.owned(machine.modules.get(&module).map(|module| module.gpu), gpu)?;
        // SAFETY: the name is a C string.
        let symbol = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
        let parameter_bytes = parameter_bytes(&machine.modules[&module].ptx, &symbol).ok_or(NOT_FOUND)?;
        *function = new_handle();
        let found = Function { module, symbol, parameter_bytes, most_shared_bytes: SHARED_BYTES_UNASKED };
        machine.functions.insert(*function, found);
    }

    fn cuFuncGetAttribute(value: &mut i32, attribute: CUfunction_attribute, function: Handle) |machine, gpu| {
        function_in(machine, gpu, function)?;
        *value = match attribute {
            CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => 1024,
            CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => 0,
            _ => machine.expect(None, &format!("the stand-in must know {attribute:?}"))?,
        };
    }

    fn cuFuncSetAttribute(function: Handle, attribute: CUfunction_attribute, value: u32) |machine, gpu| {
        function_in(machine, gpu, function)?;
        if attribute == CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES {
            machine.require(value <= SHARED_BYTES, "the card must have that much shared memory")?;
            function_in(machine, gpu, function)?.most_shared_bytes = value;
        }
    }

    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: &mut u32,
        function: Handle,
        threads: u32,
        shared_bytes: usize,
    ) |machine, gpu| {
        function_in(machine, gpu, function)?;
        *blocks = (1024 / threads).min(SHARED_BYTES / (shared_bytes as u32).max(1));
    }

    fn cuLaunchKernel(
        function: Handle,
        x: u32, y: u32, z: u32,
        width: u32, height: u32, depth: u32,
        shared_bytes: u32,
        stream: Handle,
        parameters: &*const usize,
        _extra: *const (),
    ) |machine, gpu| {
        let function = function_in(machine, gpu, function)?.clone();
        let is_valid = ![x, y, z].contains(&0) && (1..=1024).contains(&(width * height * depth));
        machine.require(is_valid, "the shape must be one that a card can run")?;
        machine.require(shared_bytes <= function.most_shared_bytes, "shared memory must be asked for")?;
        let work = machine.queue(gpu, stream)?;
        machine.modules.entry(function.module).and_modify(|module| module.launches.push(work.moment));
        // SAFETY: the parameter is as large as the PTX says, and these kernels' are whole words.
        let words = unsafe { std::slice::from_raw_parts(*parameters, function.parameter_bytes / 8) };
        run(machine, &work, &function.symbol, words)?;
    }
}
