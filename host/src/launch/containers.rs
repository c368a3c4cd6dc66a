//! The containers that a closure of launches writes, as one value.

use std::any::TypeId;
use std::mem;

use crate::storage::Storage;

/// The state of a [`growing`](crate::Kernels::growing) scope or a [`Recording`](crate::Recording): a container, a
/// struct that derives this, or an array, `Vec` or tuple of them. A tuple has up to six, and they may be `&mut`.
///
/// ```
/// use warpvec::{Containers, DeviceRows, DeviceVec};
///
/// #[derive(Containers)]
/// struct Particles {
///     positions: DeviceVec<[f32; 3]>,
///     neighbours: DeviceRows<u32>,
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not made of containers",
    note = "a scope can restore only containers; add `#[derive(Containers)]` to a struct of them, and keep other values outside"
)]
pub trait Containers {
    #[doc(hidden)]
    fn list<'a>(&'a mut self, members: &mut Vec<Member<'a>>);
}

/// One of the containers of a state.
pub struct Member<'a> {
    pub(crate) storage: &'a mut Storage,
    pub(crate) container: TypeId,
}

impl<'a> Member<'a> {
    /// Needs the storage of a `C`, which holds nothing else of its contents.
    pub(crate) fn of<C: 'static>(storage: &'a mut Storage) -> Self {
        Self { storage, container: TypeId::of::<C>() }
    }

    pub(crate) fn all(state: &'a mut impl Containers) -> Vec<Self> {
        let mut members = Vec::new();
        state.list(&mut members);
        members
    }

    /// Swaps two of the containers, and tells whether it could: they must be two, and of one type.
    pub(crate) fn swap(members: &mut [Self], places: [usize; 2]) -> bool {
        let both = members.get_disjoint_mut(places).ok();
        both.filter(|[a, b]| a.container == b.container)
            .map(|[a, b]| mem::swap(a.storage, b.storage))
            .is_some()
    }
}

impl<C: Containers + ?Sized> Containers for &mut C {
    fn list<'a>(&'a mut self, members: &mut Vec<Member<'a>>) {
        C::list(self, members);
    }
}

impl<C: Containers, const N: usize> Containers for [C; N] {
    fn list<'a>(&'a mut self, members: &mut Vec<Member<'a>>) {
        self.iter_mut().for_each(|each| each.list(members));
    }
}

impl<C: Containers> Containers for Vec<C> {
    fn list<'a>(&'a mut self, members: &mut Vec<Member<'a>>) {
        self.iter_mut().for_each(|each| each.list(members));
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: Containers, $($rest: Containers),*> Containers for ($first, $($rest),*) {
            fn list<'a>(&'a mut self, members: &mut Vec<Member<'a>>) {
                let ($first, $($rest),*) = self;
                $first.list(members);
                $($rest.list(members);)*
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F);
