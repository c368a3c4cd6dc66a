//! The part of the CUDA driver's interface that warpvec uses, under the names that it has in C.
//!
//! Every result is an integer, since an enum would lack the codes of newer drivers.

#![allow(non_camel_case_types, non_snake_case)]

use std::ffi::{c_char, c_void};

pub(super) type CUdevice = i32;
pub(super) type CUdeviceptr = u64;

/// Of a stream.
pub(super) const NON_BLOCKING: u32 = 1;
/// Of an event.
pub(super) const DISABLE_TIMING: u32 = 2;

macro_rules! handles {
    ($($name:ident: $target:ident),*) => {$(
        #[repr(C)]
        pub(super) struct $target([u8; 0]);
        pub(super) type $name = *mut $target;
    )*};
}

handles!(
    CUcontext: CUctx_st,
    CUevent: CUevent_st,
    CUfunction: CUfunc_st,
    CUgraph: CUgraph_st,
    CUgraphExec: CUgraphExec_st,
    CUgraphNode: CUgraphNode_st,
    CUmodule: CUmod_st,
    CUstream: CUstream_st,
    CUuserObject: CUuserObject_st
);

#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum DeviceAttribute {
    MostPitch = 11,
    Multiprocessors = 16,
    CacheBytes = 38,
    ThreadsOfMultiprocessor = 39,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    SharedBytesOfMultiprocessor = 81,
    MostSharedBytesOfBlock = 97,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum FunctionAttribute {
    MostThreads = 0,
    FixedSharedBytes = 1,
    MostDynamicSharedBytes = 8,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum JitOption {
    MostRegisters = 0,
    ErrorLog = 5,
    ErrorLogBytes = 6,
    LineInfo = 13,
    CompilerThreads = 34,
}

/// A `CUDA_KERNEL_NODE_PARAMS`, of the first version.
#[repr(C)]
pub(super) struct KernelNode {
    pub function: CUfunction,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub parameters: *mut *mut c_void,
    pub extra: *mut *mut c_void,
}

/// A `CUDA_MEMCPY2D`.
#[repr(C)]
pub(super) struct RowCopy {
    pub from: PitchedRows,
    pub to: PitchedRows,
    pub row_bytes: usize,
    pub rows: usize,
}

/// One side of a [`RowCopy`].
#[repr(C)]
pub(super) struct PitchedRows {
    corner: [usize; 2],
    memory_type: u32,
    host: usize,
    device: CUdeviceptr,
    array: usize,
    pitch: usize,
}

impl PitchedRows {
    pub fn on_device(address: usize, pitch: usize) -> Self {
        const DEVICE_MEMORY: u32 = 2;
        let device = address as CUdeviceptr;
        Self { corner: [0; 2], memory_type: DEVICE_MEMORY, host: 0, device, array: 0, pitch }
    }
}

macro_rules! functions {
    ($($(#[$attribute:meta])* $name:ident($($parameter:ty),*);)*) => {
        /// The driver's functions. Each is there from CUDA 11.4 on.
        pub(super) struct Functions {
            $($(#[$attribute])* pub $name: unsafe extern "C" fn($($parameter),*) -> u32,)*
        }

        impl Functions {
            /// Those that the program is linked to, as `cust`'s are.
            #[cfg(feature = "cuda")]
            pub const LINKED: Self = {
                unsafe extern "C" {
                    $(fn $name($(_: $parameter),*) -> u32;)*
                }
                Self { $($name,)* }
            };

            /// Those of `library`, or the name of one that it lacks. Needs that to be the driver.
            #[cfg(not(feature = "cuda"))]
            pub unsafe fn find_in(library: &'static libloading::Library) -> Result<Self, &'static str> {
                Ok(Self {$(
                    // SAFETY: the field has the type that the driver declares, and the library stays loaded.
                    $name: *unsafe { library.get(stringify!($name)) }.map_err(|_| stringify!($name))?,
                )*})
            }
        }
    };
}

functions! {
    cuInit(u32);
    cuDriverGetVersion(*mut i32);
    cuGetErrorString(u32, *mut *const c_char);
    cuGetProcAddress(*const c_char, *mut *mut c_void, i32, u64);

    cuDeviceGet(*mut CUdevice, i32);
    cuDeviceGetAttribute(*mut i32, DeviceAttribute, CUdevice);
    cuDeviceGetCount(*mut i32);
    cuDeviceGetName(*mut c_char, i32, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);

    cuCtxGetCurrent(*mut CUcontext);
    cuCtxGetDevice(*mut CUdevice);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxSynchronize();

    cuStreamCreate(*mut CUstream, u32);
    cuStreamDestroy_v2(CUstream);
    cuStreamGetCaptureInfo_v2(CUstream, *mut u32, *mut u64, *mut CUgraph, *mut *const CUgraphNode, *mut usize);
    cuStreamGetCtx(CUstream, *mut CUcontext);
    cuStreamQuery(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, u32);
    cuThreadExchangeStreamCaptureMode(*mut u32);

    cuEventCreate(*mut CUevent, u32);
    cuEventDestroy_v2(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
    cuEventQuery(CUevent);
    cuEventRecord(CUevent, CUstream);
    cuEventSynchronize(CUevent);

    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemAllocHost_v2(*mut *mut c_void, usize);
    cuMemFree_v2(CUdeviceptr);
    cuMemFreeHost(*mut c_void);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemcpy2DUnaligned_v2(*const RowCopy);
    cuMemcpyDtoDAsync_v2(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    #[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "only `cust`'s buffers do not know their context"))]
    cuPointerGetAttribute(*mut c_void, u32, CUdeviceptr);

    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleLoadDataEx(*mut CUmodule, *const c_void, u32, *mut JitOption, *mut *mut c_void);
    cuModuleUnload(CUmodule);
    cuFuncGetAttribute(*mut i32, FunctionAttribute, CUfunction);
    cuFuncSetAttribute(CUfunction, FunctionAttribute, i32);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut i32, CUfunction, i32, usize);
    cuLaunchKernel(CUfunction, u32, u32, u32, u32, u32, u32, u32, CUstream, *mut *mut c_void, *mut *mut c_void);

    cuGraphAddKernelNode(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const KernelNode);
    cuGraphCreate(*mut CUgraph, u32);
    cuGraphDestroy(CUgraph);
    cuGraphExecDestroy(CUgraphExec);
    cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, u64);
    cuGraphLaunch(CUgraphExec, CUstream);
    cuGraphRetainUserObject(CUgraph, CUuserObject, u32, u32);
    cuUserObjectCreate(*mut CUuserObject, *mut c_void, unsafe extern "C" fn(*mut c_void), u32, u32);
}
