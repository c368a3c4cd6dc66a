//! Which of the host's values go with which of a kernel's parameters.

use warpvec_gpu::__private::{Cons, Param, ParamList};
use warpvec_gpu::Plain;

use crate::backend::Geometry;
use crate::storage::{Reach, Storage};
use crate::{Kernels, Result};

/// What a launch borrows through one argument.
pub enum Loan<'a> {
    Value,
    Read(&'a Storage),
    Write(&'a mut Storage, Reach),
}

/// What an argument can draw on as it is lent.
pub struct Lending<'a> {
    pub(crate) kernels: &'a Kernels,
    pub(crate) geometry: Geometry,
    /// The most items in any container of the launch that it can see as a slice.
    pub(crate) longest: usize,
    /// The zeroed words that this and later arguments asked for.
    pub(crate) scratch: *mut u64,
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

    /// An even number, which keeps the next argument's words aligned.
    #[doc(hidden)]
    fn scratch_words(_: &Lending<'_>) -> usize {
        0
    }

    /// Called once the launch's stream is ordered for the loan.
    #[doc(hidden)]
    fn lend(&mut self, lending: &mut Lending<'_>) -> Result<P::Raw>;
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
    /// Pairs `storage` with the next `words` of scratch.
    pub(crate) fn with_scratch(
        &mut self,
        storage: &Storage,
        words: usize,
    ) -> warpvec_gpu::__private::WithScratch {
        let scratch = self.scratch;
        self.scratch = scratch.wrapping_add(words);
        warpvec_gpu::__private::WithScratch {
            storage: storage.raw(),
            scratch,
            scratch_words: words,
        }
    }
}

/// A tuple of an [`Arg`] for each of the parameters `P`, in order. Only warpvec implements it.
#[diagnostic::on_unimplemented(
    message = "the arguments `{Self}` do not match the kernel's parameters `{P}`",
    label = "these arguments",
    note = "pass a tuple with one argument for each parameter, but none for `Thread`, `Position`, `Warp` or `Block`; a tuple of one is written `(a,)`"
)]
pub trait Args<P: ParamList> {
    #[doc(hidden)]
    fn each_loan(&mut self, visit: &mut dyn FnMut(Loan<'_>) -> Result<()>) -> Result<()>;

    #[doc(hidden)]
    fn scratch_words(lending: &Lending<'_>) -> usize;

    #[doc(hidden)]
    fn lend(&mut self, lending: &mut Lending<'_>) -> Result<P::Raw>;
}

macro_rules! arg_lists {
    (@cons) => { () };
    (@cons $head:ident $($tail:ident)*) => { Cons($head, arg_lists!(@cons $($tail)*)) };
    (@one $($arg:ident $param:ident)*) => {
        #[allow(non_snake_case, unused_variables, clippy::unused_unit)]
        impl<$($param: Param, $arg: Arg<$param>),*> Args<($($param,)*)> for ($($arg,)*) {
            fn each_loan(&mut self, visit: &mut dyn FnMut(Loan<'_>) -> Result<()>) -> Result<()> {
                let ($($arg,)*) = self;
                $(visit($arg.loan())?;)*
                Ok(())
            }

            fn scratch_words(lending: &Lending<'_>) -> usize {
                0_usize $(.saturating_add($arg::scratch_words(lending)))*
            }

            fn lend(&mut self, lending: &mut Lending<'_>) -> Result<<($($param,)*) as ParamList>::Raw> {
                let ($($arg,)*) = self;
                $(let $arg = $arg.lend(lending)?;)*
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
