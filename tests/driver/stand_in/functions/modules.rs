//! Loading modules, and launching their kernels.

use std::ffi::{CStr, c_char};
use std::ptr::with_exposed_provenance_mut as pointer;
use std::slice;

use cust::sys::{CUfunction_attribute, CUjit_option};
use warpvec_gpu::__private::{Header, RawStorage};

use super::{functions, write_text};
use crate::stand_in::machine::{Function, Handle, Machine, Module, Verdict, Work, new_handle};
use crate::stand_in::order::Access::{Read, Write};
use crate::stand_in::*;

const NEWEST_PTX: (u32, u32) = (8, 5);
const SHARED_BYTES_UNASKED: u32 = 48 << 10;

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
        // SAFETY: the words are that kernel's parameter.
        None => unsafe { routines::run_if_known(symbol, words) },
    }
    Ok(())
}

pub fn launch(
    machine: &mut Machine,
    gpu: usize,
    function: Handle,
    stream: Handle,
    words: &[usize],
) -> Verdict {
    let (function, work) =
        (function_in(machine, gpu, function)?.clone(), machine.queue(gpu, stream)?);
    machine.modules.entry(function.module).and_modify(|module| module.launches.push(work.moment));
    run(machine, &work, &function.symbol, words)
}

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
            let room = option(CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
            if let Some((buffer, room)) = buffer.zip(room) {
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

    fn cuModuleGetFunction(
        function: &mut Handle,
        module: Handle,
        name: *const c_char,
    ) |machine, gpu| {
        machine.owned(machine.modules.get(&module).map(|module| module.gpu), gpu)?;
        // SAFETY: the name is a C string.
        let symbol = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
        let ptx = &machine.modules[&module].ptx;
        let parameter_bytes = parameter_bytes(ptx, &symbol).ok_or(NOT_FOUND)?;
        *function = new_handle();
        let most_shared_bytes = SHARED_BYTES_UNASKED;
        let found = Function { module, symbol, parameter_bytes, most_shared_bytes };
        machine.functions.insert(*function, found);
    }

    fn cuFuncGetAttribute(
        value: &mut i32,
        attribute: CUfunction_attribute,
        function: Handle,
    ) |machine, gpu| {
        function_in(machine, gpu, function)?;
        *value = match attribute {
            CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => 1024,
            CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => 0,
            _ => machine.expect(None, &format!("the stand-in must know {attribute:?}"))?,
        };
    }

    fn cuFuncSetAttribute(
        function: Handle,
        attribute: CUfunction_attribute,
        value: u32,
    ) |machine, gpu| {
        function_in(machine, gpu, function)?;
        if attribute == CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES {
            machine.require(value <= Card::SHARED_BYTES, "the card must have that much")?;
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
        *blocks = (1024 / threads).min(Card::SHARED_BYTES / (shared_bytes as u32).max(1));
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
        let (handle, function) = (function, function_in(machine, gpu, function)?.clone());
        let is_valid = ![x, y, z].contains(&0) && (1..=1024).contains(&(width * height * depth));
        machine.require(is_valid, "the shape must be one that a card can run")?;
        let is_allowed = shared_bytes <= function.most_shared_bytes;
        machine.require(is_allowed, "that much shared memory must be asked for first")?;
        // SAFETY: the parameter is as large as the PTX says, and these kernels' are whole words.
        let words = unsafe { slice::from_raw_parts(*parameters, function.parameter_bytes / 8) };
        launch(machine, gpu, handle, stream, words)?;
    }
}
