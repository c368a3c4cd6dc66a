//! Finding the kernels of a crate, and launching them.

use std::any::Any;
use std::collections::HashMap;
use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::{Arc, Mutex};

use warpvec_gpu::__private::{Plan, Watched};

use super::driver::driver;
use super::module::Module;
use super::queue::CudaStream;
use super::sys::{CUfunction, FunctionAttribute as Attribute};
use super::{Cuda, discovery, suspects};
use crate::backend::{Entry, Function, Geometry, Held, Prepared, Program, Queue};
use crate::failure::Serial;
use crate::launch::{Part, Ptx};
use crate::{Error, Result, lock};

/// A kernel crate, of which each kernel is compiled when it is first used.
pub(super) struct CudaProgram {
    cuda: Arc<Cuda>,
    ptx: Ptx<'static>,
    /// By part, and whether it is lean. It is held while the driver compiles, which does one module at a time anyway.
    modules: Mutex<HashMap<(Part, bool), Arc<Module>>>,
}

/// The digest that the GPU's compiler left in the body of an entry point.
fn recorded_layout(ptx: &str, symbol: &str) -> Option<u64> {
    let (_, rest) = ptx.split_once(&format!(".entry {symbol}("))?;
    let body = rest.split(".entry ").next()?;
    body.split_once("// warpvec layout ")?.1.split_whitespace().next()?.parse().ok()
}

impl CudaProgram {
    pub fn load(cuda: Arc<Cuda>, ptx: Option<&'static str>) -> Result<Self> {
        let ptx = ptx.ok_or_else(|| Error::CodeRejected {
            device: cuda.traits.name.clone(),
            reason: "`Code::CPU_ONLY` has no PTX; use `include_kernels!`".to_owned(),
        })?;
        let program = Self { cuda, ptx: Ptx::new(ptx), modules: Mutex::default() };
        program.modules_of(&[program.ptx.heading()], false)?;
        Ok(program)
    }

    /// The module of each part. Those that are new become one module.
    fn modules_of(&self, parts: &[Part], is_lean: bool) -> Result<Vec<Arc<Module>>> {
        let (mut modules, key) = (lock(&self.modules), |part: &Part| (part.clone(), is_lean));
        let new = Vec::from_iter(parts.iter().map(key).filter(|key| !modules.contains_key(key)));
        if let Some(all) = new.iter().map(|(part, _)| part.clone()).reduce(Part::and) {
            let module = Module::compile(Arc::clone(&self.cuda), &self.ptx.text_of(&all), is_lean)?;
            modules.extend(new.into_iter().map(|key| (key, Arc::clone(&module))));
        }
        Ok(parts.iter().map(|part| Arc::clone(&modules[&key(part)])).collect())
    }

    /// The part of a kernel whose layout is the host's.
    fn part_of(&self, entry: &Entry) -> Result<Part> {
        let kernel = entry.name.to_owned();
        // The end of a symbol names its crate.
        let stem = entry.symbol.rfind("_in_").map(|end| &entry.symbol[..end + "_in_".len()]);
        match self.ptx.part_of(entry.symbol) {
            Some(part)
                if recorded_layout(&self.ptx.text_of(&part), entry.symbol)
                    == Some(entry.layout) =>
            {
                Ok(part)
            }
            None if !stem.is_some_and(|stem| self.ptx.has_name_like(stem)) => {
                Err(Error::KernelMissing { kernel })
            }
            _ => Err(Error::LayoutMismatch { kernel }),
        }
    }
}

impl Program for CudaProgram {
    fn compile(&self, entries: &[Entry]) -> Result<()> {
        let parts = entries.iter().map(|entry| self.part_of(entry)).collect::<Result<Vec<_>>>()?;
        self.modules_of(&parts, false).map(drop)
    }

    fn function(&self, entry: &Entry) -> Result<Arc<dyn Function>> {
        let (cuda, module) =
            (&self.cuda, self.modules_of(&[self.part_of(entry)?], entry.is_lean)?.remove(0));
        let symbol = CString::new(entry.symbol).expect("a symbol is an identifier");
        let (mut raw, mut most_threads) = (ptr::null_mut(), 0);
        // SAFETY: the module is live, and the pointers are to locals.
        cuda.with(|| unsafe {
            driver!(cuModuleGetFunction(&raw mut raw, module.raw, symbol.as_ptr()))?;
            driver!(cuFuncGetAttribute(&raw mut most_threads, Attribute::MostThreads, raw))?;
            // A launch may ask for more than 48 KiB only after this.
            let mut fixed = 0_i32;
            driver!(cuFuncGetAttribute(&raw mut fixed, Attribute::FixedSharedBytes, raw))?;
            let dynamic =
                cuda.traits.shared_bytes as i32 - (fixed - Watched::SHARED_BYTES as i32).max(0);
            driver!(cuFuncSetAttribute(raw, Attribute::MostDynamicSharedBytes, dynamic))
        })?;
        let mut function = CudaFunction {
            module,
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

pub(super) struct CudaFunction {
    module: Arc<Module>,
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
        // SAFETY: the arguments start with their plan, and are this launch's alone.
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
