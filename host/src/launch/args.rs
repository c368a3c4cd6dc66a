//! Which of the host's values go with which of a kernel's parameters.

use warpvec_gpu::__private::{Cons, Param, ParamList, Unsettled, WithScratch, shared_bytes};
use warpvec_gpu::{AnyBits, Plain, SharedSlice};

use crate::backend::Geometry;
use crate::storage::{Reach, Storage};
use crate::{Kernels, Result, Shape};

/// What a launch borrows through one argument.
pub enum Loan<'a> {
    Value,
    Read(&'a Storage),
    Write(&'a mut Storage, Reach),
}

/// What an argument can draw on as it is lent.
#[derive(Clone, Copy)]
pub struct Lending<'a> {
    pub(crate) kernels: &'a Kernels,
    pub(crate) geometry: Geometry,
    /// The most items in any slice that the kernel can make of what it reads, or in what the launch is over.
    pub(crate) longest: usize,
    /// Whether the launch is undone if anything overflows.
    pub(crate) will_retry: bool,
    /// The number of the argument whose turn it is.
    pub(super) argument: u32,
    /// The words that it asked for.
    pub(crate) scratch: *mut u64,
    /// Launches a pass of the kernel's `Settle`.
    pub(super) settle: unsafe fn(&Lending<'_>, u32, Shape, Unsettled) -> Result<()>,
}

/// A value that the host can pass for a parameter of type `P`.
///
/// A view that reads takes `&container`, one that writes takes `&mut container`, and plain data
/// takes itself. Only warpvec implements it.
#[diagnostic::on_unimplemented(
    message = "cannot pass `{Self}` for a kernel parameter of type `{P}`",
    label = "in these arguments",
    note = "a view that reads takes `&container`, one that writes takes `&mut container`, and the types of the items must match"
)]
pub trait Arg<P: Param> {
    #[doc(hidden)]
    fn loan(&mut self) -> Loan<'_>;

    /// Whether `lend` or `finish` settles the container.
    #[doc(hidden)]
    const SETTLES: bool = false;

    /// The shared memory that the argument asks for, beyond its parameter's needs.
    #[doc(hidden)]
    fn shared_bytes(&self) -> u32 {
        0
    }

    /// The same number each time that one launch asks.
    #[doc(hidden)]
    fn scratch_words(&self, _: &Lending<'_>) -> usize {
        0
    }

    /// Called once the launch's stream is ordered for the loan.
    #[doc(hidden)]
    fn lend(&mut self, lending: &mut Lending<'_>) -> Result<P::Raw>;

    /// Called once the kernel is queued, with the scratch that `lend` had. If it fails, the container
    /// is recovered.
    #[doc(hidden)]
    fn finish(&mut self, _: &Lending<'_>) -> Result<()> {
        Ok(())
    }
}

/// The argument for a [`SharedSlice`]: the number of items that each block gets.
///
/// The launch fails if that is more shared memory than a block can have. `SharedSlice` has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedLen(pub usize);

#[diagnostic::do_not_recommend]
impl<T: AnyBits> Arg<SharedSlice<'static, T>> for SharedLen {
    fn loan(&mut self) -> Loan<'_> {
        Loan::Value
    }

    fn shared_bytes(&self) -> u32 {
        shared_bytes::<T>(self.0)
    }

    fn lend(&mut self, _: &mut Lending<'_>) -> Result<u32> {
        Ok(u32::try_from(self.0).expect("it fits a block's shared memory"))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Plain> Arg<T> for T {
    fn loan(&mut self) -> Loan<'_> {
        Loan::Value
    }

    fn lend(&mut self, _: &mut Lending<'_>) -> Result<T> {
        Ok(*self)
    }
}

/// Lets a container be passed for views that take its storage, after an optional preparation.
macro_rules! lends {
    ([$($generics:tt)*] &$container:ty => $view:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::Arg<$view> for &$container {
            fn loan(&mut self) -> $crate::launch::Loan<'_> {
                $crate::launch::Loan::Read(&self.storage)
            }

            fn lend(&mut self, _: &mut $crate::launch::Lending<'_>) -> $crate::Result<warpvec_gpu::__private::RawStorage> {
                Ok(self.storage.raw())
            }
        }
    };
    ([$($generics:tt)*] mut $container:ty => $view:ty, $reach:ident $(, $prepare:expr)?) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::Arg<$view> for &mut $container {
            fn loan(&mut self) -> $crate::launch::Loan<'_> {
                $crate::launch::Loan::Write(&mut self.storage, $crate::storage::Reach::$reach)
            }

            fn lend(&mut self, _lending: &mut $crate::launch::Lending<'_>) -> $crate::Result<warpvec_gpu::__private::RawStorage> {
                $($prepare(&mut **self, _lending.kernels)?;)?
                Ok(self.storage.raw())
            }
        }
    };
}

pub(crate) use lends;

impl Lending<'_> {
    /// Zeroes the first `words` of the argument's scratch, and pairs them with `storage`.
    ///
    /// # Safety
    ///
    /// The argument asked for at least that many.
    pub(crate) unsafe fn with_zeroed(
        &self,
        storage: &Storage,
        words: usize,
    ) -> Result<WithScratch> {
        // SAFETY: the scratch has at least that many words, and is this argument's alone.
        unsafe { self.zero(0, words) }?;
        Ok(WithScratch { storage: storage.raw(), scratch: self.scratch, scratch_words: words })
    }

    /// Zeroes `words` of the argument's scratch from word `first`, and returns where they are.
    ///
    /// # Safety
    ///
    /// The argument asked for them.
    pub(crate) unsafe fn zero(&self, first: usize, words: usize) -> Result<*mut u64> {
        let start = self.scratch.wrapping_add(first);
        if words > 0 {
            // SAFETY: the caller's, and only this stream uses its scratch.
            unsafe { self.kernels.stream().fill(start.addr(), 0, words * 8) }?;
        }
        Ok(start)
    }

    /// Launches one pass of the view's `settle`.
    ///
    /// # Safety
    ///
    /// `storage` is the argument's, and the shape and scratch are what that pass asks for.
    pub(crate) unsafe fn settle(
        &self,
        storage: &Storage,
        pass: u32,
        shape: Shape,
        scratch: *mut u64,
    ) -> Result<()> {
        let work = Unsettled { argument: self.argument, scratch, storage: storage.raw() };
        // SAFETY: the caller's, and a launch has ordered its stream before it lends.
        unsafe { (self.settle)(self, pass, shape, work) }
    }

    /// Moves on from an argument that asked for `words`.
    fn next(&mut self, words: usize) {
        self.argument += 1;
        self.scratch = self.scratch.wrapping_add(aligned(words));
    }
}

/// Keeps the next argument's scratch aligned to 16 bytes.
fn aligned(words: usize) -> usize {
    words.saturating_add(words % 2)
}

/// A tuple of an [`Arg`] for each of the parameters `P`, in order. Only warpvec implements it.
#[diagnostic::on_unimplemented(
    message = "the arguments `{Self}` do not match the kernel's parameters `{P}`",
    label = "these arguments",
    note = "pass a tuple with one argument for each parameter, but none for `Thread`, `Position`, `Warp`, `Block`, `SharedArray`, `WarpVec` or `BlockVec`; a tuple of one is written `(a,)`"
)]
pub trait Args<P: ParamList> {
    #[doc(hidden)]
    fn each_loan(&mut self, visit: &mut dyn FnMut(Loan<'_>) -> Result<()>) -> Result<()>;

    #[doc(hidden)]
    const SETTLES: bool;

    #[doc(hidden)]
    fn shared_bytes(&self) -> u32;

    #[doc(hidden)]
    fn scratch_words(&self, lending: &Lending<'_>) -> usize;

    #[doc(hidden)]
    fn finish(&mut self, lending: Lending<'_>) -> Result<()>;

    #[doc(hidden)]
    fn lend(&mut self, lending: Lending<'_>) -> Result<P::Raw>;
}

macro_rules! arg_lists {
    (@cons) => { () };
    (@cons $head:ident $($tail:ident)*) => { Cons($head, arg_lists!(@cons $($tail)*)) };
    (@one $($arg:ident $param:ident)*) => {
        #[allow(non_snake_case, unused_mut, unused_variables, clippy::unused_unit)]
        impl<$($param: Param, $arg: Arg<$param>),*> Args<($($param,)*)> for ($($arg,)*) {
            fn each_loan(&mut self, visit: &mut dyn FnMut(Loan<'_>) -> Result<()>) -> Result<()> {
                let ($($arg,)*) = self;
                $(visit($arg.loan())?;)*
                Ok(())
            }

            const SETTLES: bool = false $(| $arg::SETTLES)*;

            fn shared_bytes(&self) -> u32 {
                let ($($arg,)*) = self;
                0_u32 $(.saturating_add($arg.shared_bytes()))*
            }

            fn scratch_words(&self, lending: &Lending<'_>) -> usize {
                let ($($arg,)*) = self;
                0_usize $(.saturating_add(aligned($arg.scratch_words(lending))))*
            }

            fn finish(&mut self, mut lending: Lending<'_>) -> Result<()> {
                let ($($arg,)*) = self;
                $(
                    $arg.finish(&lending)?;
                    lending.next($arg.scratch_words(&lending));
                )*
                Ok(())
            }

            fn lend(&mut self, mut lending: Lending<'_>) -> Result<<($($param,)*) as ParamList>::Raw> {
                let ($($arg,)*) = self;
                $(
                    let words = $arg.scratch_words(&lending);
                    let $arg = $arg.lend(&mut lending)?;
                    lending.next(words);
                )*
                Ok(arg_lists!(@cons $($arg)*))
            }
        }
    };
    () => { arg_lists!(@one); };
    ($arg:ident $param:ident $($rest:ident)*) => {
        arg_lists!(@one $arg $param $($rest)*);
        arg_lists!($($rest)*);
    };
}

arg_lists!(A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11);
