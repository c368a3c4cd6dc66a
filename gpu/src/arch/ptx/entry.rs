//! Entry points and the panic handler, which each compiler wants in its own form.

use core::arch::asm;

/// Ends the launch with an error.
#[inline(always)]
pub fn trap() -> ! {
    loop {
        // SAFETY: stops the kernel.
        unsafe { asm!("trap;", options(nomem, nostack)) };
    }
}

/// Leaves a comment in the entry point, by which the host checks that it lays out the arguments as
/// the GPU does.
#[inline(always)]
pub fn record_layout<const LAYOUT: u64>() {
    // SAFETY: a comment.
    unsafe { asm!("// warpvec layout {}", const LAYOUT, options(nomem, nostack)) };
}

/// The comparison of bytes that `core` calls, and that this target has no library for.
///
/// # Safety
///
/// Both point to `len` initialised bytes.
#[inline(always)]
pub unsafe fn compare_bytes(a: *const u8, b: *const u8, len: usize) -> i32 {
    // SAFETY: the caller's. Volatile reads keep the loop from being compiled to a call to itself.
    let difference =
        |i| unsafe { i32::from(a.add(i).read_volatile()) - i32::from(b.add(i).read_volatile()) };
    (0..len).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

// Only Rust-CUDA has this target feature.
#[cfg(not(target_feature = "compute_50"))]
#[allow_internal_unstable(abi_ptx)]
#[doc(hidden)]
#[macro_export]
macro_rules! __for_compiler {
    (entry $symbol:expr, $arguments:ident: $type:ty, $body:block) => {
        #[unsafe(export_name = $symbol)]
        unsafe extern "ptx-kernel" fn entry($arguments: $type) $body
    };
    (runtime) => {
        const _: () = {
            #[panic_handler]
            fn panic(_: &::core::panic::PanicInfo<'_>) -> ! {
                $crate::__private::ptx::trap()
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, len: usize) -> i32 {
                // SAFETY: the contract is the same.
                unsafe { $crate::__private::ptx::compare_bytes(a, b, len) }
            }
        };
    };
}

#[cfg(target_feature = "compute_50")]
#[doc(hidden)]
#[macro_export]
macro_rules! __for_compiler {
    (entry $symbol:expr, $arguments:ident: $type:ty, $body:block) => {
        #[unsafe(export_name = $symbol)]
        #[nvvm_internal::kernel()]
        unsafe extern "C" fn entry($arguments: $type) $body
    };
    (runtime) => {};
}

/// Emits the entry point of a kernel.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($symbol:expr, $kernel:ty) => {
        const _: () = {
            $crate::__for_compiler!(entry $symbol, arguments: $crate::__private::Arguments<$kernel>, {
                $crate::__private::ptx::record_layout::<{ $crate::__private::layout_of::<$kernel>() }>();
                // SAFETY: the host has checked that layout, and lends what the arguments name.
                unsafe { $crate::__private::run::<$kernel>(&arguments) }
            });
        };
    };
}
