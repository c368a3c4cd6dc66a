//! A kernel's parameters: what the host sends for each, and the view that the body gets.

use super::{Needs, Setup};
use crate::Plain;
use crate::plain::Layout;
use crate::storage::Mark;

/// A type that a kernel can take, with `'static` for its lifetime.
///
/// # Safety
///
/// The views are sound given a `Raw` that the host's matching argument made, and the shared memory
/// and barriers in `NEEDS`. Each thread calls `enter`, `view` and `leave` once, in that order, and
/// only the launch's first thread calls `fault` and `inherit`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    label = "neither plain data nor a view of it",
    note = "references, pointers, `Box`, `Vec`, trait objects and destructors all depend on memory or code that the device cannot reach",
    note = "a parameter is `Plain` data, a scope such as `Thread`, or a view of plain items such as `Items<T>` or `Pusher<T>`"
)]
#[expect(clippy::missing_safety_doc, reason = "the contract is the trait's")]
pub unsafe trait Param: 'static {
    /// What the host sends.
    type Raw: Copy;
    /// What a thread keeps while the body runs.
    type State;
    /// What the body gets.
    type View<'a>;

    /// A digest of the view and its items.
    const LAYOUT: Layout;
    /// What the launch must provide.
    const NEEDS: Needs = Needs::NONE;

    /// Runs before the body.
    unsafe fn enter(raw: &Self::Raw, setup: &mut Setup) -> Self::State;

    /// Makes the body's argument.
    unsafe fn view(state: &Self::State) -> Self::View<'_>;

    /// Runs after the body, however it returned.
    #[inline(always)]
    unsafe fn leave(_state: &Self::State) {}

    /// What is wrong with the data that the body can read through this parameter.
    #[inline(always)]
    unsafe fn fault(_raw: &Self::Raw) -> Option<Mark> {
        None
    }

    /// Marks what the body can write through this parameter.
    #[inline(always)]
    unsafe fn inherit(_raw: &Self::Raw, _mark: Mark) {}
}

// SAFETY: each thread gets a copy.
#[diagnostic::do_not_recommend]
unsafe impl<T: Plain> Param for T {
    type Raw = T;
    type State = T;
    type View<'a> = T;

    const LAYOUT: Layout = {
        assert!(
            align_of::<T>() <= 16,
            "the GPU compilers cannot pass a value aligned to more than 16 bytes; put it in a `DeviceCell`"
        );
        T::LAYOUT
    };

    #[inline(always)]
    unsafe fn enter(raw: &T, _: &mut Setup) -> T {
        *raw
    }

    #[inline(always)]
    unsafe fn view(state: &T) -> T {
        *state
    }
}

/// Makes a parameter of a view that has an `unsafe fn new(RawStorage)`, and needs nothing else.
///
/// `reads` names the header's counter that tells of an overflow before this launch. `writes mark`
/// says that the container inherits the faults of what the launch reads.
macro_rules! storage_param {
    (
        $view:ident<$($type:ident: $bound:path),* $(; $constant:ident)?>
        $(, reads $counter:ident)? $(, writes $writes:ident)? $(, needs $needs:expr)?
    ) => {
        // SAFETY: the host lends the container to this view alone, or only to views that read.
        unsafe impl<$($type: $bound),* $(, const $constant: usize)?> $crate::launch::Param
            for $view<'static, $($type),* $(, $constant)?>
        {
            type Raw = $crate::storage::RawStorage;
            type State = $crate::storage::RawStorage;
            type View<'a> = $view<'a, $($type),* $(, $constant)?>;

            const LAYOUT: $crate::plain::Layout = $crate::plain::Layout::named(stringify!($view))
                $(.and(<$type as $crate::Plain>::LAYOUT))* $(.number($constant))?;
            $(const NEEDS: $crate::launch::Needs = $needs;)?

            #[inline(always)]
            unsafe fn enter(raw: &Self::Raw, _: &mut $crate::launch::Setup) -> Self::State {
                *raw
            }

            #[inline(always)]
            unsafe fn view(state: &Self::State) -> Self::View<'_> {
                // SAFETY: `Param`'s contract.
                unsafe { $view::new(*state) }
            }

            $(#[inline(always)]
            unsafe fn fault(raw: &Self::Raw) -> Option<$crate::storage::Mark> {
                // SAFETY: `Param`'s contract.
                unsafe { raw.fault(raw.$counter()) }
            })?

            $(#[inline(always)]
            unsafe fn inherit(raw: &Self::Raw, $writes: $crate::storage::Mark) {
                // SAFETY: `Param`'s contract.
                unsafe { raw.inherit($writes) }
            })?
        }
    };
}

pub(crate) use storage_param;

/// A list whose layout, unlike a tuple's, is the same under every compiler.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cons<Head, Tail>(pub Head, pub Tail);

/// A tuple of parameters. The items are [`Param`]'s, applied to each in turn.
///
/// # Safety
///
/// As for [`Param`].
#[expect(missing_docs, clippy::missing_safety_doc, reason = "documented on `Param`")]
pub unsafe trait ParamList: 'static {
    type Raw: Copy;
    type State;
    type Views<'a>;

    const LAYOUT: Layout;
    const NEEDS: Needs;

    unsafe fn enter(raw: &Self::Raw, setup: &mut Setup) -> Self::State;
    unsafe fn views(state: &Self::State) -> Self::Views<'_>;
    unsafe fn leave(state: &Self::State);
    unsafe fn fault(raw: &Self::Raw) -> Option<Mark>;
    unsafe fn inherit(raw: &Self::Raw, mark: Mark);
}

// SAFETY: has no parameters.
unsafe impl ParamList for () {
    type Raw = ();
    type State = ();
    type Views<'a> = ();

    const LAYOUT: Layout = Layout(0);
    const NEEDS: Needs = Needs::NONE;

    unsafe fn enter((): &(), _: &mut Setup) {}
    unsafe fn views((): &()) {}
    unsafe fn leave((): &()) {}
    unsafe fn fault((): &()) -> Option<Mark> {
        None
    }
    unsafe fn inherit((): &(), _: Mark) {}
}

macro_rules! param_lists {
    () => {};
    ($head:ident $($tail:ident)*) => {
        // SAFETY: passes each call on to the first parameter, and then to the rest.
        #[allow(non_snake_case, clippy::undocumented_unsafe_blocks)]
        unsafe impl<$head: Param, $($tail: Param),*> ParamList for ($head, $($tail,)*) {
            type Raw = Cons<$head::Raw, <($($tail,)*) as ParamList>::Raw>;
            type State = ($head::State, <($($tail,)*) as ParamList>::State);
            type Views<'a> = ($head::View<'a>, $($tail::View<'a>,)*);

            const LAYOUT: Layout = $head::LAYOUT.and(<($($tail,)*) as ParamList>::LAYOUT);
            const NEEDS: Needs = $head::NEEDS.and(<($($tail,)*) as ParamList>::NEEDS);

            #[inline(always)]
            unsafe fn enter(raw: &Self::Raw, setup: &mut Setup) -> Self::State {
                unsafe { ($head::enter(&raw.0, setup), <($($tail,)*) as ParamList>::enter(&raw.1, setup)) }
            }

            #[inline(always)]
            unsafe fn views(state: &Self::State) -> Self::Views<'_> {
                let ($($tail,)*) = unsafe { <($($tail,)*) as ParamList>::views(&state.1) };
                (unsafe { $head::view(&state.0) }, $($tail,)*)
            }

            #[inline(always)]
            unsafe fn leave(state: &Self::State) {
                unsafe {
                    $head::leave(&state.0);
                    <($($tail,)*) as ParamList>::leave(&state.1);
                }
            }

            #[inline(always)]
            unsafe fn fault(raw: &Self::Raw) -> Option<Mark> {
                match unsafe { $head::fault(&raw.0) } {
                    None => unsafe { <($($tail,)*) as ParamList>::fault(&raw.1) },
                    found => found,
                }
            }

            #[inline(always)]
            unsafe fn inherit(raw: &Self::Raw, mark: Mark) {
                unsafe {
                    $head::inherit(&raw.0, mark);
                    <($($tail,)*) as ParamList>::inherit(&raw.1, mark);
                }
            }
        }

        param_lists!($($tail)*);
    };
}

param_lists!(A B C D E F G H I J K L);

/// Names a type with `'static` for each lifetime that its source leaves out, which a macro cannot
/// see: `<fn(&()) -> Items<u32> as Static>::Type` is `Items<'static, u32>`.
pub trait Static {
    /// The function's result.
    type Type;
}

impl<F: FnOnce(&'static ()) -> R, R> Static for F {
    type Type = R;
}
