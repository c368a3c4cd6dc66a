//! Having the driver compile PTX.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use super::driver::driver;
use super::sys::{CUmodule, JitOption};
use super::{Cuda, discovery, panics};
use crate::{Error, Result};

const NO_BINARY_FOR_GPU: u32 = 209;
const INVALID_PTX: u32 = 218;
const UNSUPPORTED_PTX_VERSION: u32 = 222;

const SPLITTING_DRIVER: i32 = 13_000;
const ALL_CORES: usize = 0;

/// The registers that each of 1,024 threads can have, on every supported card.
const LEAN_REGISTERS: usize = 64;

pub(super) struct Module {
    pub cuda: Arc<Cuda>,
    pub raw: CUmodule,
}

// SAFETY: a module may be used from any thread that makes its context current.
unsafe impl Send for Module {}
// SAFETY: the driver does its own locking.
unsafe impl Sync for Module {}

impl Drop for Module {
    fn drop(&mut self) {
        self.cuda.wait_for_all();
        // SAFETY: no function holds the module, and the wait has ended those that were launched.
        let _ = self.cuda.with(|| unsafe { driver!(cuModuleUnload(self.raw)) });
    }
}

/// The argument of a directive such as `.version`.
pub(super) fn directive<'a>(ptx: &'a str, name: &str) -> &'a str {
    let arguments = ptx.lines().find_map(|line| line.strip_prefix(name));
    arguments
        .and_then(|text| text.split([' ', '\t', ',']).find(|word| !word.is_empty()))
        .unwrap_or("unknown")
}

/// Whether there are several kernels, and the driver can compile them side by side.
fn can_split(ptx: &str) -> Result<bool> {
    Ok(ptx.matches(".entry ").nth(1).is_some() && discovery::driver_version()? >= SPLITTING_DRIVER)
}

impl Module {
    /// If `is_lean`, its kernels take few enough registers for the largest blocks.
    pub fn compile(cuda: Arc<Cuda>, ptx: &str, is_lean: bool) -> Result<Arc<Self>> {
        let rejected = |reason| Error::CodeRejected { device: cuda.traits.name.clone(), reason };
        let text = panics::end_strings(ptx);
        let text = CString::new(cuda.overlap.map(|overlap| overlap.prepare(&text)).unwrap_or(text))
            .map_err(|_| rejected("the PTX holds a zero byte".to_owned()))?;

        let (mut raw, mut log) = (ptr::null_mut(), [0_u8; 4096]);
        let number = ptr::without_provenance_mut::<c_void>;
        let (mut options, mut values): (Vec<_>, Vec<_>) = [
            (true, JitOption::ErrorLog, log.as_mut_ptr().cast()),
            (true, JitOption::ErrorLogBytes, number(log.len() - 1)),
            (is_lean, JitOption::MostRegisters, number(LEAN_REGISTERS)),
            (ptx.contains("\t.loc\t"), JitOption::LineInfo, number(1)),
            (can_split(ptx)?, JitOption::CompilerThreads, number(ALL_CORES)),
        ]
        .into_iter()
        .filter_map(|(is_wanted, option, value)| is_wanted.then_some((option, value)))
        .unzip();
        // SAFETY: the text ends in a zero, there is a value for each option, and the log is as long
        // as its option says.
        let loaded = cuda.with(|| unsafe {
            driver!(cuModuleLoadDataEx(
                &raw mut raw,
                text.as_ptr().cast(),
                options.len() as u32,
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
