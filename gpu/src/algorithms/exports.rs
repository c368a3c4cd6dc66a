//! How a kernel crate takes in the library's kernels.

/// Makes this crate a kernel crate. Call it once, at the root.
///
/// On the GPU it adds the kernels that the host's own operations need, and a panic handler that
/// fails the launch. Under Rust-CUDA the panic handler is that compiler's. A crate that only uses
/// the raw views, in kernels of its own making, does not call it.
///
/// One kernel crate can depend on another, and then has its kernels too. `warpvec-build` sees to it that
/// only the call in the outer one takes effect.
///
/// ```
/// warpvec_gpu::kernel_crate!();
///
/// # use warpvec::*;
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// // On the host, this runs one of the kernels that the macro adds.
/// let packed = DevicePacked::from_lens(&kernels, &DeviceVec::from_slice(&[2, 1])?, 0_u8)?;
/// assert_eq!(packed.offsets()?, [0, 2, 3]);
/// # Ok::<(), Error>(())
/// ```
#[macro_export]
macro_rules! kernel_crate {
    () => {
        $crate::__private::in_runtime_crate! {
            $crate::__for_compiler!(runtime);
            $crate::__routines!(
                Chores,
                CopyEntries,
                CopyRange,
                CountBuckets,
                Fill,
                GroupByKey,
                ListOnes,
                Offsets,
                PackItems,
                PadMap,
                Rehash,
                Sweep,
                VisitWords
            );
        }
    };
}

/// The name of a routine's entry point, or the names of several for one type of item.
#[doc(hidden)]
#[macro_export]
macro_rules! __symbol {
    ([$($routine:ident),*] for $name:ident) => { [$($crate::__symbol!($routine, $name)),*] };
    ($routine:ident) => { ::core::concat!("warpvec_", ::core::stringify!($routine)) };
    ($routine:ident, $name:ident) => {
        ::core::concat!($crate::__symbol!($routine), "_", ::core::stringify!($name), "_in_", ::core::env!("CARGO_CRATE_NAME"))
    };
}

/// Emits the entry points of routines.
#[doc(hidden)]
#[macro_export]
macro_rules! __routines {
    ([$($routine:ident),*] for $name:ident) => {$(
        $crate::__entry!($crate::__symbol!($routine, $name), $crate::__private::Job<$crate::__private::$routine<$name>>);
    )*};
    ($($routine:ident),*) => {$(
        $crate::__entry!($crate::__symbol!($routine), $crate::__private::Job<$crate::__private::$routine>);
    )*};
}
