//! A kernel's parameters as lists: all of them, and those that the host gives an argument for.

use super::{Needs, Param, Role, Setup, Unsettled};
use crate::plain::Layout;
use crate::storage::{RawStorage, Shortfall};

/// A list whose layout, unlike a tuple's, is the same under every compiler.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cons<Head, Tail>(pub Head, pub Tail);

/// A tuple of the parameters that the host gives an argument for.
pub trait ParamList: 'static {
    /// What the host sends for them.
    type Raw: Copy;
    /// The tuple with one more at its front.
    type With<Head: Param>: ParamList;
    /// False for the type that stands for every tuple that is too long.
    const FITS: bool = true;
}

/// More than twelve arguments.
pub enum TooMany {}

impl ParamList for TooMany {
    type Raw = ();
    type With<Head: Param> = Self;
    const FITS: bool = false;
}

macro_rules! param_lists {
    (@raw) => { () };
    (@raw $head:ident $($tail:ident)*) => { Cons<$head::Raw, param_lists!(@raw $($tail)*)> };
    (@one $($param:ident)* => $with:ty) => {
        impl<$($param: Param),*> ParamList for ($($param,)*) {
            type Raw = param_lists!(@raw $($param)*);
            type With<Head: Param> = $with;
        }
    };
    () => {};
    ($head:ident $($tail:ident)*) => {
        param_lists!(@one $($tail)* => (Head, $($tail,)*));
        param_lists!($($tail)*);
    };
}

param_lists!(@one A B C D E F G H I J K L => TooMany);
param_lists!(A B C D E F G H I J K L);

/// Where a parameter comes from. Going by type lets a kernel name it through any alias.
pub trait Source {
    /// The arguments of a kernel whose first parameter is `P`, and whose others take `Rest`.
    type Arguments<P: Param, Rest: ParamList>: ParamList;
    /// How many arguments the parameter takes.
    const ARGUMENTS: u32;
}

/// The host gives an argument.
pub enum FromHost {}

impl Source for FromHost {
    type Arguments<P: Param, Rest: ParamList> = Rest::With<P>;
    const ARGUMENTS: u32 = 1;
}

/// The launch provides it.
pub enum FromLaunch {}

impl Source for FromLaunch {
    type Arguments<P: Param, Rest: ParamList> = Rest;
    const ARGUMENTS: u32 = 0;
}

/// All of a kernel's parameters. The items are [`Param`]'s, applied to each in turn.
///
/// # Safety
///
/// As for [`Param`].
#[expect(missing_docs, clippy::missing_safety_doc, reason = "documented on `Param`")]
pub unsafe trait Chain: 'static {
    /// Those that the host gives an argument for.
    type Arguments: ParamList;
    type Raw: Copy;
    type State;
    type Views<'a>;

    const LAYOUT: Layout;
    const NEEDS: Needs;

    unsafe fn enter(raw: &Self::Raw, setup: &mut Setup) -> Self::State;
    unsafe fn views(state: &Self::State) -> Self::Views<'_>;
    unsafe fn leave(state: &Self::State, barrier: u32);
    fn each_container(raw: &Self::Raw, visit: impl FnMut(&RawStorage, Role));
    fn shortfall(state: &Self::State) -> Shortfall;
    /// Settles only the argument that `work` names, where this chain's first is number `first`.
    unsafe fn settle(first: u32, pass: u32, work: &Unsettled, setup: Setup);
}

// SAFETY: has no parameters.
unsafe impl Chain for () {
    type Arguments = ();
    type Raw = ();
    type State = ();
    type Views<'a> = ();

    const LAYOUT: Layout = Layout(0);
    const NEEDS: Needs = Needs::NONE;

    unsafe fn enter((): &(), _: &mut Setup) {}
    unsafe fn views((): &()) {}
    unsafe fn leave((): &(), _: u32) {}
    #[inline(always)]
    fn each_container((): &(), _: impl FnMut(&RawStorage, Role)) {}
    fn shortfall((): &()) -> Shortfall {
        Shortfall::NONE
    }
    unsafe fn settle(_: u32, _: u32, _: &Unsettled, _: Setup) {}
}

// SAFETY: passes each call on to the first parameter, and then to the rest.
#[allow(clippy::undocumented_unsafe_blocks, reason = "each method's contract is its callees'")]
unsafe impl<Head: Param, Tail: Chain> Chain for Cons<Head, Tail> {
    type Arguments = <Head::Source as Source>::Arguments<Head, Tail::Arguments>;
    type Raw = Cons<Head::Raw, Tail::Raw>;
    type State = (Head::State, Tail::State);
    type Views<'a> = Cons<Head::View<'a>, Tail::Views<'a>>;

    const LAYOUT: Layout = Head::LAYOUT.and(Tail::LAYOUT);
    const NEEDS: Needs = Head::NEEDS.and(Tail::NEEDS);

    #[inline(always)]
    unsafe fn enter(raw: &Self::Raw, setup: &mut Setup) -> Self::State {
        unsafe { (Head::enter(&raw.0, setup), Tail::enter(&raw.1, setup)) }
    }

    #[inline(always)]
    unsafe fn views(state: &Self::State) -> Self::Views<'_> {
        unsafe { Cons(Head::view(&state.0), Tail::views(&state.1)) }
    }

    #[inline(always)]
    unsafe fn leave(state: &Self::State, barrier: u32) {
        unsafe {
            Head::leave(&state.0, barrier);
            Tail::leave(&state.1, barrier + const { Head::NEEDS.own_barriers });
        }
    }

    #[inline(always)]
    fn each_container(raw: &Self::Raw, mut visit: impl FnMut(&RawStorage, Role)) {
        if let Some((storage, role)) = Head::container(&raw.0) {
            visit(&storage, role);
        }
        Tail::each_container(&raw.1, visit);
    }

    #[inline(always)]
    fn shortfall(state: &Self::State) -> Shortfall {
        Head::shortfall(&state.0).max(Tail::shortfall(&state.1))
    }

    #[inline(always)]
    unsafe fn settle(first: u32, pass: u32, work: &Unsettled, setup: Setup) {
        let next = first + <Head::Source as Source>::ARGUMENTS;
        unsafe {
            if (first..next).contains(&work.argument) {
                Head::settle(pass, work, setup)
            } else {
                Tail::settle(next, pass, work, setup)
            }
        }
    }
}

/// Names a type with `'static` for each lifetime that its source leaves out, which a macro cannot
/// see: `<fn(&()) -> Items<u32> as Static>::Type` is `Items<'static, u32>`.
pub trait Static {
    /// The function's result.
    type Type;
}

impl<F: FnOnce(&'static ()) -> R, R> Static for F {
    type Type = R;
}
