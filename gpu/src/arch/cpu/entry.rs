//! The CPU calls a kernel as a function, and needs no entry point or panic handler.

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
