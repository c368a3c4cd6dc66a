//! Calling the CUDA driver, and reading its verdict.

use std::ffi::CStr;
use std::ptr;

use crate::Error;

pub(super) const OUT_OF_MEMORY: u32 = 2;
pub(super) const NOT_INITIALIZED: u32 = 3;
pub(super) const NOT_READY: u32 = 600;

/// A call that did not succeed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Failure {
    pub call: &'static str,
    pub code: u32,
}

/// Calls a function of the driver, in an unsafe context. Without a driver, every call fails.
macro_rules! driver {
    ($function:ident($($argument:expr),*)) => {{
        use $crate::backend::cuda::{driver::{Failure, NOT_INITIALIZED}, library::functions};
        let code = match functions() {
            Ok(functions) => (functions.$function)($($argument),*),
            Err(_) => NOT_INITIALIZED,
        };
        if code == 0 { Ok(()) } else { Err(Failure { call: stringify!($function), code }) }
    }};
}

pub(super) use driver;

impl Failure {
    /// Whether a kernel's fault has ended the context, so that every later call fails too.
    pub fn is_kernel_fault(self) -> bool {
        matches!(self.code, 700 | 702 | 710 | 714..=719)
    }

    /// The driver's own words.
    pub fn description(self) -> String {
        let mut text = ptr::null();
        // SAFETY: the pointer is to a local, and on success the text is a static C string.
        unsafe {
            if driver!(cuGetErrorString(self.code, &raw mut text)).is_err() || text.is_null() {
                return "the driver has no description of it".to_owned();
            }
            CStr::from_ptr(text).to_string_lossy().into_owned()
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Driver { call: failure.call, code: failure.code, description: failure.description() }
    }
}
