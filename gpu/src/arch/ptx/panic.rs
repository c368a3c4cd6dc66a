//! What a thread does when it panics.

use core::arch::asm;
use core::fmt::Arguments;
use core::mem::transmute_copy;
use core::panic::{Location, PanicInfo, PanicMessage};
use core::ptr;

use super::entry::trap;
use super::failure::{give_up, watched};
use crate::arch;
use crate::launch::{Log, Record};

/// Fails the launch, and ends this thread.
#[inline(always)]
pub fn handle_panic(info: &PanicInfo<'_>) -> ! {
    let template = template(info);
    // SAFETY: the host ends each of a module's strings with a zero as it loads them.
    unsafe { report(info.location().unwrap_or(Location::caller()), template, 0, 0, 0) }
}

/// The text of a plain message, or the template of one with values, or null.
///
/// `PanicMessage::as_str` looks at the pointer to the values. LLVM then keeps them, and all the code that
/// formats them, which costs a kernel with one `assert_eq!` 255 registers. So this takes the other pointer
/// by itself. The checks fold away, and give no message under a `core` that lays these types out otherwise.
#[inline(always)]
fn template(info: &PanicInfo<'_>) -> *const u8 {
    type Words = [*const u8; 2];
    if size_of::<Arguments<'_>>() != size_of::<Words>() || size_of::<PanicMessage<'_>>() != 8 {
        return ptr::null();
    }
    let probe = format_args!("probe");
    // SAFETY: each type starts with pointers, and the last is followed only if it is the message's.
    unsafe {
        // Were this read as a reference, LLVM would assume that it is not null, and keep the values for that.
        let arguments = ptr::from_ref(info).cast::<*const Words>().read();
        let is_known = arguments == transmute_copy(&info.message())
            && Some(transmute_copy::<_, Words>(&probe)[0]) == probe.as_str().map(str::as_ptr);
        if is_known { (*arguments)[0] } else { ptr::null() }
    }
}

/// Fails the launch, and ends this thread. The first to do so also marks the outputs, and logs why.
///
/// Every kernel has at least the registers that this takes.
///
/// # Safety
///
/// `message` is null, or static and ends in a zero.
#[cold]
#[inline(never)]
pub unsafe fn report(
    place: &Location<'_>,
    message: *const u8,
    value_count: u32,
    first: u64,
    second: u64,
) -> ! {
    // No host would hear of it in any other way.
    let Some(watched) = watched() else { trap() };
    if !watched.fail() {
        give_up();
    }
    // SAFETY: this is the one thread that does so, and a record that is not yet counted is the device's.
    // Each store is volatile, so that its value is done with before the next is made.
    unsafe {
        let draft = watched.draft();
        let put = |at: *mut u32, value| at.write_volatile(value);
        (&raw mut (*draft).values[0]).write_volatile(first);
        (&raw mut (*draft).values[1]).write_volatile(second);
        put(&raw mut (*draft).value_count, value_count);
        put(&raw mut (*draft).launch, watched.launch);
        // An empty string has no address of its own.
        let room = &raw mut (*draft).message;
        copy_text(message, room.cast(), if message.addr() > 1 { (*room).len() - 1 } else { 0 });
        put(&raw mut (*draft).line, place.line());
        put(&raw mut (*draft).column, place.column());
        let (file, room) = (place.file().as_bytes(), &raw mut (*draft).file);
        let len = file.len().min((*room).len() - 1);
        copy_text(file.as_ptr().add(file.len() - len), room.cast(), len);
        for axis in 0..3 {
            put(&raw mut (*draft).thread[axis], arch::thread_xyz()[axis]);
            put(&raw mut (*draft).block[axis], arch::block_xyz()[axis]);
        }

        watched.await_post();
        watched.blame();
        let log = watched.complete_draft();
        let written = (*log).written.as_ptr().read_volatile();
        if written - (*log).taken.as_ptr().read_volatile() < Log::RECORDS as u64 {
            let record =
                (&raw mut (*log).records).cast::<Record>().add(written as usize % Log::RECORDS);
            for word in arch::rolled(size_of::<Record>() as u32 / 8) {
                record
                    .cast::<u64>()
                    .add(word)
                    .write_volatile(draft.cast::<u64>().add(word).read_volatile());
            }
            asm!("fence.acq_rel.sys;", options(nostack));
            (*log).written.as_ptr().write_volatile(written + 1);
        }
    }
    give_up()
}

/// Copies `most` bytes, or those before a zero, and ends them with one. Needs room for that.
#[inline(always)]
unsafe fn copy_text(from: *const u8, to: *mut u8, most: usize) {
    let mut end = to;
    // SAFETY: the text is readable up to its zero, and the destination has room for `most` bytes and a zero.
    unsafe {
        for byte in arch::rolled(most as u32).map(|i| *from.add(i)).take_while(|&byte| byte != 0) {
            end.write_volatile(byte);
            end = end.add(1);
        }
        end.write_volatile(0);
    }
}
