//! Loading PTX, and launching its kernels.

use std::any::Any;
use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::{Arc, Mutex};

use cust::sys::{
    CUfunction, CUfunction_attribute as Attribute, CUjit_option as JitOption, CUmodule,
};
use warpvec_gpu::__private::{Plan, Watched};

use super::driver::{NOT_FOUND, driver};
use super::queue::CudaStream;
use super::{Cuda, capture, discovery, panics, suspects};
use crate::backend::{Entry, Function, Geometry, Held, Prepared, Program, Queue};
use crate::failure::Serial;
use crate::{Error, Result, lock};

const NO_BINARY_FOR_GPU: u32 = 209;
const INVALID_PTX: u32 = 218;
const UNSUPPORTED_PTX_VERSION: u32 = 222;

/// The registers that each of 1,024 threads can have, on every supported card.
const LEAN_REGISTERS: usize = 64;

struct Loaded {
    cuda: Arc<Cuda>,
    raw: CUmodule,
}

// SAFETY: a module may be used from any thread that makes its context current.
unsafe impl Send for Loaded {}
// SAFETY: the driver does its own locking.
unsafe impl Sync for Loaded {}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: no function holds the module, and the wait ends those that were launched.
        let _ = self.cuda.with(|| unsafe {
            capture::wait_for_context().and_then(|()| driver!(cuModuleUnload(self.raw)))
        });
    }
}

pub(super) struct Module {
    loaded: Arc<Loaded>,
    /// Compiled again for the largest blocks, if a launch has needed that.
    lean: Mutex<Option<Arc<Loaded>>>,
    ptx: &'static str,
}

/// The argument of a directive such as `.version`.
pub(super) fn directive<'a>(ptx: &'a str, name: &str) -> &'a str {
    let arguments = ptx.lines().find_map(|line| line.strip_prefix(name));
    arguments
        .and_then(|text| text.split([' ', '\t', ',']).find(|word| !word.is_empty()))
        .unwrap_or("unknown")
}

/// The digest that the GPU's compiler left in the body of an entry point.
fn recorded_layout(ptx: &str, symbol: &str) -> Option<u64> {
    let (_, rest) = ptx.split_once(&format!(".entry {symbol}("))?;
    let body = rest.split(".entry ").next()?;
    body.split_once("// warpvec layout ")?.1.split_whitespace().next()?.parse().ok()
}

impl Module {
    pub fn load(cuda: Arc<Cuda>, ptx: Option<&'static str>) -> Result<Self> {
        let ptx = ptx.ok_or_else(|| Error::CodeRejected {
            device: cuda.traits.name.clone(),
            reason: "`Code::CPU_ONLY` has no PTX; use `include_kernels!`".to_owned(),
        })?;
        Ok(Self { loaded: Loaded::compile(cuda, ptx, false)?, lean: Mutex::default(), ptx })
    }

    fn lean(&self) -> Result<Arc<Loaded>> {
        let mut lean = lock(&self.lean);
        if let Some(lean) = &*lean {
            return Ok(Arc::clone(lean));
        }
        Ok(Arc::clone(lean.insert(Loaded::compile(Arc::clone(&self.loaded.cuda), self.ptx, true)?)))
    }
}

impl Loaded {
    fn compile(cuda: Arc<Cuda>, ptx: &str, is_lean: bool) -> Result<Arc<Self>> {
        let rejected = |reason| Error::CodeRejected { device: cuda.traits.name.clone(), reason };
        let text = panics::end_strings(ptx);
        let text = CString::new(cuda.overlap.map(|overlap| overlap.prepare(&text)).unwrap_or(text))
            .map_err(|_| rejected("the PTX holds a zero byte".to_owned()))?;

        let (mut raw, mut log) = (ptr::null_mut(), [0_u8; 4096]);
        let mut options = [
            JitOption::CU_JIT_ERROR_LOG_BUFFER,
            JitOption::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            JitOption::CU_JIT_MAX_REGISTERS,
        ];
        let mut values = [
            log.as_mut_ptr().cast::<c_void>(),
            ptr::without_provenance_mut(log.len() - 1),
            ptr::without_provenance_mut(LEAN_REGISTERS),
        ];
        // SAFETY: the text ends in a zero, there is a value for each option, and the log is as long
        // as its option says.
        let loaded = cuda.with(|| unsafe {
            driver!(cuModuleLoadDataEx(
                &raw mut raw,
                text.as_ptr().cast(),
                if is_lean { 3 } else { 2 },
                options.as_mut_ptr(),
                values.as_mut_ptr()
            ))
        });
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        match loaded {
            Ok(()) => Ok(Arc::new(Self { cuda, raw })),
            Err(Error::Driver { code: UNSUPPORTED_PTX_VERSION, .. }) => Err(rejected(format!(
                "their PTX version, {}, is newer than the driver knows; update the NVIDIA driver",
                directive(ptx, ".version"),
            ))),
            Err(Error::Driver { code: NO_BINARY_FOR_GPU | INVALID_PTX, .. }) => {
                let (major, minor) = discovery::compute_capability(cuda.device)?;
                let target = directive(ptx, ".target");
                let needed =
                    target.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0);
                Err(rejected(if major * 10 + minor < needed {
                    format!(
                        "they were built for {target}, which is newer than this card's sm_{major}{minor}; build them for that or an older one"
                    )
                } else {
                    format!("the driver could not compile their PTX: {}", log.trim())
                }))
            }
            Err(other) => Err(other),
        }
    }
}

impl Program for Module {
    fn function(&self, entry: &Entry) -> Result<Arc<dyn Function>> {
        let loaded = if entry.is_lean { self.lean()? } else { Arc::clone(&self.loaded) };
        let Loaded { cuda, raw: module } = &*loaded;
        let symbol = CString::new(entry.symbol).expect("a symbol is an identifier");
        let (mut raw, mut most_threads) = (ptr::null_mut(), 0);
        // SAFETY: the module is live, and the pointers are to locals.
        let found = cuda.with(|| unsafe {
            driver!(cuModuleGetFunction(&raw mut raw, *module, symbol.as_ptr()))?;
            driver!(cuFuncGetAttribute(
                &raw mut most_threads,
                Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                raw
            ))?;
            // A launch may ask for more than 48 KiB only after this.
            let mut fixed = 0_i32;
            driver!(cuFuncGetAttribute(
                &raw mut fixed,
                Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                raw
            ))?;
            let dynamic =
                cuda.traits.shared_bytes as i32 - (fixed - Watched::SHARED_BYTES as i32).max(0);
            driver!(cuFuncSetAttribute(
                raw,
                Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                dynamic
            ))
        });
        let kernel = entry.name.to_owned();
        match found {
            Err(Error::Driver { code: NOT_FOUND, .. }) => Err(Error::KernelMissing { kernel }),
            Err(other) => Err(other),
            Ok(()) if recorded_layout(self.ptx, entry.symbol) != Some(entry.layout) => {
                Err(Error::LayoutMismatch { kernel })
            }
            Ok(()) => {
                let mut function = CudaFunction {
                    module: Arc::clone(&loaded),
                    raw,
                    name: entry.name,
                    most_threads: most_threads as u32,
                    multiprocessors: discovery::multiprocessors(cuda.device)?,
                    stage_bytes: 0,
                };
                let threads = cuda.traits.block_threads.min(function.most_threads);
                let blocks = function.resident_blocks(threads, 0)? / function.multiprocessors;
                let shared_bytes = discovery::shared_bytes_each(cuda.device)?;
                function.stage_bytes = stage_bytes(shared_bytes, blocks, threads);
                Ok(Arc::new(function))
            }
        }
    }
}

pub(super) struct CudaFunction {
    module: Arc<Loaded>,
    pub raw: CUfunction,
    pub name: &'static str,
    most_threads: u32,
    multiprocessors: u32,
    stage_bytes: u32,
}

impl CudaFunction {
    pub fn of(launch: &Prepared) -> &Self {
        (&*launch.function as &dyn Any).downcast_ref().expect("the function is of this device")
    }
}

/// Where the driver finds an entry point's two parameters.
pub(super) fn parameters(arguments: *mut Plan) -> [*mut c_void; 2] {
    // The second only tells the compiler which memory is read-only. Any address will do.
    static READ_ONLY: usize = 1;
    [arguments.cast(), (&raw const READ_ONLY).cast_mut().cast()]
}

/// The largest stages that leave a multiprocessor room for all the blocks that its registers do. Below
/// 80 bytes a thread would flush too often, and above 128 it gains nothing.
fn stage_bytes(shared_bytes: u32, blocks: u32, threads: u32) -> u32 {
    // The driver keeps 1 KiB of each block's, and a stage has a header.
    ((shared_bytes / blocks).saturating_sub(1024 + 128) / threads).clamp(80, 128) & !15
}

// SAFETY: as for its module.
unsafe impl Send for CudaFunction {}
// SAFETY: as for its module.
unsafe impl Sync for CudaFunction {}

impl Function for CudaFunction {
    fn most_block_threads(&self) -> u32 {
        self.most_threads
    }

    fn stage_bytes(&self) -> u32 {
        self.stage_bytes
    }

    fn resident_blocks(&self, block_threads: u32, shared_bytes: u32) -> Result<u32> {
        let mut each = 0;
        // SAFETY: the function is live, and the pointer is to a local.
        self.module.cuda.with(|| unsafe {
            driver!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &raw mut each,
                self.raw,
                block_threads as i32,
                shared_bytes as usize
            ))
        })?;
        Ok(each.max(1) as u32 * self.multiprocessors)
    }

    unsafe fn launch(
        &self,
        queue: &dyn Queue,
        geometry: Geometry,
        serial: Serial,
        arguments: *mut Plan,
    ) -> Result<()> {
        // SAFETY: the caller's.
        CudaStream::of(queue).post_to(serial, unsafe { &mut *arguments })?;
        let (cuda, stream) = (&self.module.cuda, CudaStream::of(queue).raw);
        let Geometry { grid: [x, y, z], block: [width, height, depth], shared_bytes, .. } =
            geometry;
        let mut parameters = parameters(arguments);
        if let Some(capture) = queue.capture()? {
            capture.hold([Arc::clone(&self.module) as Held]);
        }
        // SAFETY: the caller's. The driver copies the parameters before it returns.
        let launched = unsafe {
            super::in_context(cuda.context, || {
                driver!(cuLaunchKernel(
                    self.raw,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    shared_bytes,
                    stream,
                    parameters.as_mut_ptr(),
                    ptr::null_mut()
                ))
            })
        };
        // Under CUDA_LAUNCH_BLOCKING a kernel's fault comes back from its own launch.
        if launched.err().is_none_or(|failure| failure.is_kernel_fault()) {
            suspects::add(cuda.context, stream, self.name);
        }
        launched.map_err(|failure| match cuda.explain(failure) {
            Error::Driver { call, code, description } => {
                let description = format!("{description}, for kernel {}", self.name);
                Error::Driver { call, code, description }
            }
            other => other,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn stages_follow_the_shared_memory_of_the_card() {
        // An H100 with a light kernel and a heavier one, and an RTX 3090 with each.
        let cases = [(228, 8), (228, 6), (100, 6), (100, 3)];
        let stages =
            cases.map(|(kibibytes, blocks)| super::stage_bytes(kibibytes << 10, blocks, 256));
        assert_eq!(stages, [96, 128, 80, 128]);
    }
}
