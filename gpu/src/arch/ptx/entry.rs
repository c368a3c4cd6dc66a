//! Entry points and the panic handler, which each compiler wants in its own form.

use core::arch::asm;

/// Ends the launch, and with it the context.
#[inline(always)]
pub(super) fn trap() -> ! {
    loop {
        // SAFETY: stops the kernel.
        unsafe { asm!("trap;", options(nomem, nostack)) };
    }
}

/// Leaves comments in the entry point. By the first, the host checks that it lays out the arguments as
/// the GPU does. The second is the number of barriers that the assembler should find in use.
#[inline(always)]
pub fn record_kernel<const LAYOUT: u64, const BARRIERS: u32>() {
    // SAFETY: comments.
    unsafe {
        asm!("// warpvec layout {}", "// warpvec barriers {}", const LAYOUT, const BARRIERS,
            options(nomem, nostack));
    }
}

/// Marks the place before which a kernel reaches no memory. Where a graph can start a launch while the one before it
/// is ending, the host puts the wait for that one here.
#[inline(always)]
pub(crate) fn await_turn() {
    // SAFETY: a comment, or instructions that only wait.
    unsafe { asm!("// warpvec turn", options(nostack)) };
}

/// An entry point's second parameter, from which every pointer to read-only memory is derived.
///
/// LLVM knows nothing of an address that arrives inside a struct. Of a parameter that is a shared
/// reference, it knows that whatever is reached from it is global memory that the launch does not
/// write. It then loads by `ld.global.nc`, which the assembler is free to move past stores.
#[derive(Clone, Copy)]
pub struct ReadOnly(*const u8);

impl ReadOnly {
    /// Takes the parameter, whose value does not matter.
    #[inline(always)]
    pub fn new(parameter: &[u8; 0]) -> Self {
        Self(parameter.as_ptr())
    }

    /// The same address, of device memory that nothing writes during the launch.
    #[inline(always)]
    pub(crate) fn derive<T>(self, at: *mut T) -> *mut T {
        self.0.with_addr(at.addr()).cast_mut().cast()
    }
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
    (entry $symbol:expr, ($($parameter:ident: $type:ty),*) $body:block) => {
        #[unsafe(export_name = $symbol)]
        unsafe extern "ptx-kernel" fn entry($($parameter: $type),*) $body
    };
    (runtime) => {
        const _: () = {
            #[panic_handler]
            fn panic(info: &::core::panic::PanicInfo<'_>) -> ! {
                $crate::__private::ptx::handle_panic(info)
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
    (entry $symbol:expr, ($($parameter:ident: $type:ty),*) $body:block) => {
        #[unsafe(export_name = $symbol)]
        #[nvvm_internal::kernel()]
        unsafe extern "C" fn entry($($parameter: $type),*) $body
    };
    (runtime) => {};
}

/// Emits the entry point of a kernel.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($symbol:expr, $kernel:ty) => {
        const _: () = {
            $crate::__for_compiler!(entry $symbol, (__arguments: $crate::__private::Arguments<$kernel>, __read_only: &[u8; 0]) {
                $crate::__private::ptx::record_kernel::<
                    { $crate::__private::layout_of::<$kernel>() },
                    { $crate::__private::needs_of::<$kernel>().barriers() },
                >();
                // SAFETY: the host has checked that layout, and lends what the arguments name.
                unsafe { $crate::__private::run::<$kernel>(&__arguments, $crate::__private::ptx::ReadOnly::new(__read_only)) }
            });
        };
    };
}
