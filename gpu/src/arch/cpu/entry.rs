//! The CPU calls a kernel as a function, and needs no entry point or panic handler.

/// Marks pointers to memory that a launch only reads, which the CPU has no use for.
#[derive(Clone, Copy)]
pub struct ReadOnly;

impl ReadOnly {
    #[inline(always)]
    pub(crate) fn derive<T>(self, at: *mut T) -> *mut T {
        at
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __for_compiler {
    (runtime) => {};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($symbol:expr, $kernel:ty) => {};
}
