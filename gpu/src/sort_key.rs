//! The order in which rows and inline vectors keep their items.

use core::cmp::Ordering;

use crate::Plain;

/// A total order over everything that a value holds, so that equal sets of items sort to equal
/// bytes whatever order they arrive in.
///
/// Floats follow `total_cmp`. Tuples, arrays and structs that derive it compare their fields in
/// order:
///
/// ```
/// use warpvec_gpu::{Plain, SortKey};
///
/// #[derive(Clone, Copy, Plain, SortKey)]
/// #[repr(C)]
/// struct Crossing {
///     theta: f32,
///     vertex: u32,
/// }
///
/// let at = |theta, vertex| Crossing { theta, vertex };
/// assert!(at(0.5, 9).precedes(&at(1.5, 2)));
/// assert!(at(0.5, 2).precedes(&at(0.5, 9)));
/// ```
///
/// An implementation by hand must tell apart any two values that differ. If it does not, a sort may
/// put one in place of the other.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no total order to sort by",
    note = "add `#[derive(SortKey)]`, which compares the fields in order"
)]
pub trait SortKey: Plain {
    /// The value that precedes no other. It can be stored like any value.
    const GREATEST: Self;

    /// What is known of `precedes`.
    #[doc(hidden)]
    const COMPARISON: Comparison = Comparison::MAY_PANIC;

    /// Whether `self` sorts strictly before `other`.
    fn precedes(&self, other: &Self) -> bool;

    /// The same order, in the form that slices sort and search by.
    #[inline(always)]
    fn key_cmp(&self, other: &Self) -> Ordering {
        other.precedes(self).cmp(&self.precedes(other))
    }
}

/// Whether a comparison may panic. A lane that has panicked gives arbitrary bits to a shuffle, so a
/// sorting network must then look out for one at every step.
#[derive(Clone, Copy)]
pub struct Comparison {
    may_panic: bool,
}

impl Comparison {
    const MAY_PANIC: Self = Self { may_panic: true };
    const NEVER_PANICS: Self = Self { may_panic: false };

    /// That of a struct.
    ///
    /// # Safety
    ///
    /// Its `precedes` calls those of these fields, and nothing else that can panic.
    pub const unsafe fn of_fields(mut fields: &[Self]) -> Self {
        while let [Self { may_panic: false }, rest @ ..] = fields {
            fields = rest;
        }
        Self { may_panic: !fields.is_empty() }
    }

    /// Ends this thread if another of its warp has panicked. Every lane must call it.
    #[inline(always)]
    pub(crate) fn muster(self) {
        if self.may_panic {
            crate::arch::muster_warp();
        }
    }
}

macro_rules! ordered {
    ($($type:ty = $greatest:expr),*) => {$(
        impl SortKey for $type {
            const GREATEST: Self = $greatest;
            const COMPARISON: Comparison = Comparison::NEVER_PANICS;

            #[inline(always)]
            fn precedes(&self, other: &Self) -> bool {
                self.lt(other)
            }
        }
    )*};
}

ordered!(u8 = !0, u16 = !0, u32 = !0, u64 = !0, u128 = !0, usize = !0);
ordered!(i8 = Self::MAX, i16 = Self::MAX, i32 = Self::MAX, i64 = Self::MAX, i128 = Self::MAX);
ordered!(isize = Self::MAX, bool = true, char = Self::MAX, () = ());

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl SortKey for $type {
            const GREATEST: Self = Self::from_bits(!0 >> 1);
            const COMPARISON: Comparison = Comparison::NEVER_PANICS;

            #[inline(always)]
            fn precedes(&self, other: &Self) -> bool {
                self.total_cmp(other).is_lt()
            }
        }
    )*};
}

floats!(f32, f64);

impl<T: SortKey, const N: usize> SortKey for [T; N] {
    const GREATEST: Self = [T::GREATEST; N];
    const COMPARISON: Comparison = T::COMPARISON;

    #[inline(always)]
    fn precedes(&self, other: &Self) -> bool {
        self.iter().zip(other).rfold(false, |rest, (a, b)| precedes_or_ties(a, b, rest))
    }
}

/// Compares one field, given the verdict of the fields after it. It has no branch, which would
/// split a warp.
#[inline(always)]
pub fn precedes_or_ties<T: SortKey>(a: &T, b: &T, rest: bool) -> bool {
    a.precedes(b) | (!b.precedes(a) & rest)
}

macro_rules! tuples {
    ($(($($type:ident),*; $($from_last:tt),*))*) => {$(
        impl<$($type: SortKey),*> SortKey for ($($type,)*) {
            const GREATEST: Self = ($($type::GREATEST,)*);
            // SAFETY: it only compares the fields.
            const COMPARISON: Comparison = unsafe { Comparison::of_fields(&[$($type::COMPARISON),*]) };

            #[inline(always)]
            fn precedes(&self, other: &Self) -> bool {
                let verdict = false;
                $(let verdict = precedes_or_ties(&self.$from_last, &other.$from_last, verdict);)*
                verdict
            }
        }
    )*};
}

tuples!((A; 0) (A, B; 1, 0) (A, B, C; 2, 1, 0) (A, B, C, D; 3, 2, 1, 0));

/// Inserts `item` after its equals among the first `len` items of `slots`, which are in order. If
/// they fill the slots, the greatest item of all is left out, and returned.
///
/// # Safety
///
/// The caller alone accesses the `capacity` slots, of which `len` or all are initialised.
#[inline(always)]
pub(crate) unsafe fn insert_in_order<T: SortKey>(
    slots: *mut T,
    len: usize,
    capacity: usize,
    item: T,
) -> Option<T> {
    use crate::arch::{read, write};

    // SAFETY: `hole` stays below `capacity`, and the slots before it are initialised.
    unsafe {
        let (mut hole, left_out) = if len < capacity {
            (len, None)
        } else {
            match capacity.checked_sub(1).map(|last| (last, read(slots.add(last)))) {
                Some((last, greatest)) if item.precedes(&greatest) => (last, Some(greatest)),
                _ => return Some(item),
            }
        };
        while hole > 0 {
            let before = read(slots.add(hole - 1));
            if !item.precedes(&before) {
                break;
            }
            write(slots.add(hole), before);
            hole -= 1;
        }
        write(slots.add(hole), item);
        left_out
    }
}
