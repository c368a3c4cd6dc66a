//! A kernel's parameters: what the host sends for each, and the view that the body gets.

use super::{FromHost, Needs, Role, Setup, Source};
use crate::Plain;
use crate::plain::Layout;
use crate::storage::{RawStorage, Shortfall};

/// A container whose view needs other launches around the kernel's: those of [`Param::settle`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Unsettled {
    /// Which of the kernel's arguments it is.
    pub argument: u32,
    /// The scratch that the view asks for in this pass.
    pub scratch: *mut u64,
    /// The container, which nothing else reaches.
    pub storage: RawStorage,
}

/// A type that a kernel can take, with `'static` for its lifetime.
///
/// # Safety
///
/// The views are sound given a `Raw` that the host's matching argument made, and the shared memory
/// and barriers in `NEEDS`. Each thread calls `enter`, `view` and `leave` once, in that order.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    label = "neither plain data nor a view of it",
    note = "references, pointers, `Box`, `Vec`, trait objects and destructors all depend on memory or code that the device cannot reach",
    note = "a parameter is `Plain` data, a scope such as `Thread`, or a view of plain items such as `Items<T>` or `Pusher<T>`",
    note = "if this is a view, its items fail one of its bounds: a later error names any but `Plain`"
)]
#[expect(clippy::missing_safety_doc, reason = "the contract is the trait's")]
pub unsafe trait Param: 'static {
    /// Whether the host gives an argument for it. If not, `Raw` is `()`.
    type Source: Source;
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

    /// Runs after the body, however it returned. `barrier` is the first of its own: a constant, even
    /// where a kernel that chooses among its views has put the state in memory.
    #[inline(always)]
    unsafe fn leave(_state: &Self::State, _barrier: u32) {}

    /// The container that it reaches, if any, and what it does with that.
    #[inline(always)]
    fn container(_raw: &Self::Raw) -> Option<(RawStorage, Role)> {
        None
    }

    /// The worst overflow, as this thread leaves, of a vector whose header the host never sees.
    #[inline(always)]
    fn shortfall(_state: &Self::State) -> Shortfall {
        Shortfall::NONE
    }

    /// Does one thread's part of a launch that prepares for the view, or finishes what it left undone.
    /// A view has up to two such passes.
    #[inline(always)]
    unsafe fn settle(_pass: u32, _work: &Unsettled, _setup: Setup) {}
}

// SAFETY: each thread gets a copy.
#[diagnostic::do_not_recommend]
unsafe impl<T: Plain> Param for T {
    type Source = FromHost;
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
macro_rules! storage_param {
    (
        $view:ident<$($type:ident: $bound:path),* $(; $constant:ident)?>,
        $role:expr $(, needs $needs:expr)?
    ) => {
        // SAFETY: the host lends the container to this view alone, or only to views that read.
        unsafe impl<$($type: $bound),* $(, const $constant: usize)?> $crate::launch::Param
            for $view<'static, $($type),* $(, $constant)?>
        {
            type Source = $crate::launch::FromHost;
            type Raw = $crate::storage::RawStorage;
            type State = $crate::storage::RawStorage;
            type View<'a> = $view<'a, $($type),* $(, $constant)?>;

            const LAYOUT: $crate::plain::Layout = $crate::plain::Layout::named(stringify!($view))
                $(.and(<$type as $crate::Plain>::LAYOUT))* $(.number($constant))?;
            $(const NEEDS: $crate::launch::Needs = $needs;)?

            #[inline(always)]
            unsafe fn enter(raw: &Self::Raw, setup: &mut $crate::launch::Setup) -> Self::State {
                if const { $role.writes } { *raw } else { raw.read_only(setup.read_only()) }
            }

            #[inline(always)]
            unsafe fn view(state: &Self::State) -> Self::View<'_> {
                // SAFETY: `Param`'s contract.
                unsafe { $view::new(*state) }
            }

            #[inline(always)]
            fn container(raw: &Self::Raw) -> Option<(Self::Raw, $crate::launch::Role)> {
                Some((*raw, const { $role }))
            }
        }
    };
}

pub(crate) use storage_param;
