//! The driver's functions, under their C names. Handles and addresses are integers, and a pointer
//! to a result is a reference.

mod devices;
mod graphs;
mod memory;
mod modules;
mod streams;

use std::ffi::c_char;
use std::ptr;

use super::machine::{Handle, Machine, Verdict};
use super::*;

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
            super::answer(stringify!($name), |$machine| {
                $(let $gpu = $machine.gpu_of(super::current())?;
                $machine.gpus[$gpu].fault.map_or(Ok(()), Err)?;)?
                $body;
                Ok(())
            })
        }
    )*};
}

use functions;

/// Needs `room` bytes at `to`.
unsafe fn write_text(to: *mut u8, room: usize, text: &str) {
    let len = text.len().min(room - 1);
    // SAFETY: there are `room` bytes at `to`, and the text is cut to leave one for the zero.
    unsafe {
        to.copy_from(text.as_ptr(), len);
        to.add(len).write(0);
    }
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
