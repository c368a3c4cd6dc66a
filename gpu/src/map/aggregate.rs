//! Values that many threads can merge into at once.

use core::mem::offset_of;

use crate::number::Place;
use crate::plain::Layout;
use crate::sort_key::Comparison;
use crate::{Number, Plain, SortKey};

/// A value that an [`Aggregator`](crate::Aggregator) can merge: a [`Sum`], [`Min`] or [`Max`], or a
/// tuple of two to four of them.
///
/// A count is a `Sum` of ones.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// type Summary = (Sum<u32>, Min<f32>, Max<f32>);
///
/// #[kernel]
/// pub fn summarise(thread: Thread, readings: Items<(u32, f32)>, map: Aggregator<u32, Summary>) {
///     thread.for_each(&readings, |_, (sensor, value)| {
///         let _ = map.aggregate(sensor, (Sum(1), Min(value), Max(value)));
///     });
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let readings = DeviceVec::from_slice(&[(4, 0.5), (4, -1.0), (4, 2.0)])?;
/// let mut map = DeviceMap::with_capacity(1)?;
/// kernels.launch(summarise, over(&readings), (&readings, &mut map))?;
/// assert_eq!(map.to_vec()?, [(4, (Sum(3), Min(-1.0), Max(2.0)))]);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be aggregated",
    note = "use `Sum<T>`, `Min<T>` or `Max<T>` of a number, or a tuple of them"
)]
pub trait Aggregate: Plain + Merge {}

/// It seals [`Aggregate`]. A value is whole words, and at most 32 bytes.
pub trait Merge: Copy {
    /// What merging leaves unchanged.
    const IDENTITY: Self;

    /// Whether it is the value that zeroed memory holds.
    fn is_zeros(self) -> bool;

    /// The two as one.
    fn merge(self, other: Self) -> Self;

    /// Merges `self` into the value at `place`, a number at a time, with `Word`'s contract.
    unsafe fn merge_into(self, place: Place);
}

/// An aggregate of one number.
pub trait Single: Aggregate {}

macro_rules! single {
    ($($(#[$doc:meta])* $name:ident: $identity:expr, |$value:pat_param| $op:expr, |$a:ident, $b:ident| $merged:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name<T>(pub T);

        // SAFETY: is laid out as its one plain field.
        unsafe impl<T: Number> Plain for $name<T> {
            const LAYOUT: Layout = Layout::named(stringify!($name)).and(T::LAYOUT);
            const PADDED: bool = false;
        }

        impl<T: Number> SortKey for $name<T> {
            const GREATEST: Self = Self(<T as SortKey>::GREATEST);
            const COMPARISON: Comparison = T::COMPARISON;

            #[inline(always)]
            fn precedes(&self, other: &Self) -> bool {
                self.0.precedes(&other.0)
            }

            #[inline(always)]
            fn radix(&self) -> u128 {
                self.0.radix()
            }
        }

        impl<T: Number> Aggregate for $name<T> {}
        impl<T: Number> Single for $name<T> {}

        impl<T: Number> Merge for $name<T> {
            const IDENTITY: Self = Self($identity);

            fn is_zeros(self) -> bool {
                bytemuck::cast::<T, T::Bits>(self.0).into() == 0
            }

            #[inline(always)]
            fn merge(self, Self($b): Self) -> Self {
                let $a = self.0;
                Self($merged)
            }

            #[inline(always)]
            unsafe fn merge_into(self, place: Place) {
                let $value = self.0;
                // SAFETY: the place holds a live number of this type, which is accessed only atomically.
                unsafe { place.fetch($op, self.0) };
            }
        }
    )*};
}

single! {
    /// The sum of the values given, added as [`Atomic::fetch_add`](crate::Atomic::fetch_add) does.
    ///
    /// [`Aggregate`] has an example.
    Sum: T::ZERO_SUM, |_| T::ADD, |a, b| a.plus(b);
    /// The least of the values given. Floats follow `total_cmp`.
    ///
    /// [`Aggregate`] has an example.
    Min: T::GREATEST, |value| value.min_op(), |a, b| if b.precedes(&a) { b } else { a };
    /// The greatest of the values given. Floats follow `total_cmp`.
    ///
    /// [`Aggregate`] has an example.
    Max: T::LEAST, |value| value.max_op(), |a, b| if a.precedes(&b) { b } else { a };
}

macro_rules! tuples {
    ($(($($field:tt $type:ident),*))*) => {$(
        impl<$($type: Single),*> Aggregate for ($($type,)*) {}

        impl<$($type: Single),*> Merge for ($($type,)*) {
            const IDENTITY: Self = ($($type::IDENTITY,)*);

            fn is_zeros(self) -> bool {
                $(self.$field.is_zeros())&&*
            }

            #[inline(always)]
            fn merge(self, other: Self) -> Self {
                ($(self.$field.merge(other.$field),)*)
            }

            #[inline(always)]
            unsafe fn merge_into(self, place: Place) {
                // SAFETY: each field is part of the caller's value.
                unsafe { $(self.$field.merge_into(place.offset(offset_of!(Self, $field)));)* }
            }
        }
    )*};
}

tuples!((0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D));
