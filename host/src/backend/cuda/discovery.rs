//! Finding GPUs, and asking what they can do.

use std::ffi::CStr;

use warpvec_gpu::__private::Watched;
use warpvec_gpu::__private::cpu::Dealing;

use super::driver::{Failure, driver};
use super::library::{self, Absence};
use super::sys::{CUdevice, DeviceAttribute as Attribute};
use crate::backend::{Identity, Traits};
use crate::{Error, Result};

/// Turing: the first that both schedules a warp's lanes independently and has CUDA 13's support.
const OLDEST: (u32, u32) = (7, 5);

const STUB_LIBRARY: u32 = 34;
const NO_DEVICE: u32 = 100;
const DRIVER_MISMATCH: u32 = 803;

fn unavailable(device: &str, reason: String) -> Error {
    Error::DeviceUnavailable { device: device.to_owned(), reason }
}

/// Starts the driver, and counts its GPUs. `asked` names the device for errors.
pub(crate) fn count(asked: &str) -> Result<usize> {
    match library::functions() {
        Ok(_) => {}
        Err(Absence::NotInstalled(_)) => return Ok(0),
        Err(other) => return Err(unavailable(asked, other.remedy())),
    }
    let mut count = 0;
    // SAFETY: the pointer is to a local.
    let started =
        unsafe { driver!(cuInit(0)).and_then(|()| driver!(cuDeviceGetCount(&raw mut count))) };
    let reason = match started {
        Ok(()) | Err(Failure { code: NO_DEVICE, .. }) => return Ok(count as usize),
        Err(Failure { code: STUB_LIBRARY, .. }) => {
            "the `libcuda` that was loaded is the toolkit's stub; install the NVIDIA driver, and keep the stub off the library path".to_owned()
        }
        Err(Failure { code: DRIVER_MISMATCH, .. }) => {
            "the driver's library and its kernel module are of different versions; restart the computer, or install the driver again".to_owned()
        }
        Err(failure) => Error::from(failure).to_string(),
    };
    Err(unavailable(asked, reason))
}

pub(super) fn find(ordinal: usize) -> Result<CUdevice> {
    let name = format!("cuda:{ordinal}");
    library::functions().map_err(|absence| unavailable(&name, absence.remedy()))?;
    let reason = match count(&name)? {
        0 => "the driver finds no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or choose the device `cpu`".to_owned(),
        1 if ordinal > 0 => "there is one GPU, `cuda:0`".to_owned(),
        count if ordinal >= count => format!("there are {count} GPUs, `cuda:0` to `cuda:{}`", count - 1),
        _ => {
            let mut device = 0;
            // SAFETY: the pointer is to a local.
            unsafe { driver!(cuDeviceGet(&raw mut device, ordinal as i32)) }?;
            return Ok(device);
        }
    };
    Err(unavailable(&name, reason))
}

/// The newest CUDA that the driver supports, such as 12,030 for 12.3.
pub(super) fn driver_version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: the pointer is to a local.
    unsafe { driver!(cuDriverGetVersion(&raw mut version)) }?;
    Ok(version)
}

pub(super) fn attribute(device: CUdevice, attribute: Attribute) -> Result<u32> {
    let mut value = 0;
    // SAFETY: the pointer is to a local.
    unsafe { driver!(cuDeviceGetAttribute(&raw mut value, attribute, device)) }?;
    Ok(value as u32)
}

pub(super) fn compute_capability(device: CUdevice) -> Result<(u32, u32)> {
    Ok((
        attribute(device, Attribute::CapabilityMajor)?,
        attribute(device, Attribute::CapabilityMinor)?,
    ))
}

pub(super) fn multiprocessors(device: CUdevice) -> Result<u32> {
    attribute(device, Attribute::Multiprocessors)
}

pub(super) fn shared_bytes_each(device: CUdevice) -> Result<u32> {
    attribute(device, Attribute::SharedBytesOfMultiprocessor)
}

pub(super) fn memory_bytes(device: CUdevice) -> Result<usize> {
    let mut bytes = 0;
    // SAFETY: the pointer is to a local.
    unsafe { driver!(cuDeviceTotalMem_v2(&raw mut bytes, device)) }?;
    Ok(bytes)
}

/// Describes a GPU, with no context as yet, or refuses one that is too old.
pub(super) fn describe(device: CUdevice) -> Result<Traits> {
    let mut text = [0_u8; 256];
    // SAFETY: the driver writes at most the length given, which leaves the last byte zero.
    unsafe { driver!(cuDeviceGetName(text.as_mut_ptr().cast(), text.len() as i32 - 1, device)) }?;
    let model =
        CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy().into_owned();
    let (name, (major, minor)) = (format!("cuda:{device}"), compute_capability(device)?);
    if (major, minor) < OLDEST {
        let reason = format!(
            "{model} has compute capability {major}.{minor}, and warpvec needs {}.{} (Turing) or later",
            OLDEST.0, OLDEST.1,
        );
        return Err(unavailable(&name, reason));
    }
    let threads_each = attribute(device, Attribute::ThreadsOfMultiprocessor)?;
    Ok(Traits {
        identity: Identity::Cuda { context: 0 },
        name,
        model,
        // Each block keeps its launch's watch there too.
        shared_bytes: attribute(device, Attribute::MostSharedBytesOfBlock)? - Watched::SHARED_BYTES,
        block_threads: 256,
        team_threads: 128,
        line_threads: 32,
        dealing: Dealing::AsTheGpu,
        busy_threads: (multiprocessors(device)? * threads_each) as usize,
        cache_bytes: Some(attribute(device, Attribute::CacheBytes)? as usize),
        most_blocks: None,
    })
}
