//! Calling the CUDA driver through `cust`'s bindings, and reading its verdict.

use std::ffi::CStr;
use std::{mem, ptr};

use cust::sys;

use crate::Error;

pub(super) const OUT_OF_MEMORY: u32 = 2;
pub(super) const NOT_FOUND: u32 = 500;
pub(super) const NOT_READY: u32 = 600;

/// A call that did not succeed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Failure {
    pub call: &'static str,
    pub code: u32,
}

/// Calls a function of the driver, in an unsafe context.
///
/// The bindings return an enum that lacks the codes of newer drivers, and to make one of those
/// would be undefined behaviour. So the function is called as one that returns the integer.
macro_rules! driver {
    ($function:ident($($argument:expr),*)) => {{
        let function: unsafe extern "C" fn($($crate::backend::cuda::driver::driver!(@infer $argument)),*) -> _ = cust::sys::$function;
        match $crate::backend::cuda::driver::ReturnsCode::returning_code(function)($($argument),*) {
            0 => Ok(()),
            code => Err($crate::backend::cuda::driver::Failure { call: stringify!($function), code }),
        }
    }};
    (@infer $argument:expr) => { _ };
}

pub(super) use driver;

pub(super) trait ReturnsCode {
    type Function;
    fn returning_code(self) -> Self::Function;
}

macro_rules! returns_code {
    (@one $($parameter:ident)*) => {
        impl<$($parameter),*> ReturnsCode for unsafe extern "C" fn($($parameter),*) -> sys::CUresult {
            type Function = unsafe extern "C" fn($($parameter),*) -> u32;

            fn returning_code(self) -> Self::Function {
                // SAFETY: the function is written in C, where the result is a 32-bit integer.
                unsafe { mem::transmute::<Self, Self::Function>(self) }
            }
        }
    };
    () => { returns_code!(@one); };
    ($first:ident $($rest:ident)*) => {
        returns_code!(@one $first $($rest)*);
        returns_code!($($rest)*);
    };
}

returns_code!(A B C D E F G H I J K);

impl Failure {
    /// Whether a kernel's fault has ended the context, so that every later call fails too.
    pub fn is_kernel_fault(self) -> bool {
        matches!(self.code, 700 | 702 | 710 | 714..=719)
    }

    /// The driver's own words.
    pub fn description(self) -> String {
        type Bound =
            unsafe extern "C" fn(sys::CUresult, *mut *const std::ffi::c_char) -> sys::CUresult;
        type Actual = unsafe extern "C" fn(u32, *mut *const std::ffi::c_char) -> u32;
        let mut text = ptr::null();
        // SAFETY: the code is an integer in C, and on success the text is a static C string.
        unsafe {
            if mem::transmute::<Bound, Actual>(sys::cuGetErrorString)(self.code, &mut text) != 0
                || text.is_null()
            {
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
