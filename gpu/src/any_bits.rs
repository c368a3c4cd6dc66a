//! The plain types that cannot be made invalid.

use core::marker::PhantomData;

use crate::Plain;

/// Plain data for which any bits are a valid value: numbers, and arrays, tuples and derived structs
/// of them. Padding is allowed.
///
/// Threads share such values through shared memory and shuffles. A race, or a collective that some
/// thread skips, then gives a wrong value and never undefined behaviour.
///
/// ```
/// use warpvec_gpu::{AnyBits, Plain};
///
/// #[derive(Clone, Copy, Plain, AnyBits)]
/// #[repr(C)]
/// struct Hit {
///     distance: f64,
///     triangle: u32,
/// }
///
/// fn can_be_shared<T: AnyBits>() {}
/// can_be_shared::<(Hit, [u8; 3])>();
/// ```
///
/// # Safety
///
/// Any initialised bytes of the type's size are a value that safe code may have.
#[diagnostic::on_unimplemented(
    message = "not all bits are a valid `{Self}`, so threads cannot share it on the chip",
    label = "not `AnyBits`",
    note = "for a struct of numbers, add `#[derive(AnyBits)]`; in place of a `bool`, a `char` or an enum, use an integer"
)]
pub unsafe trait AnyBits: Plain {}

macro_rules! any_bits {
    ($($type:ty),*) => {$(
        // SAFETY: holds only integers and floats.
        unsafe impl AnyBits for $type {}
    )*};
}

any_bits!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, ());

#[cfg(feature = "glam")]
any_bits!(glam::Vec2, glam::Vec3, glam::DVec2, glam::DVec3);

// SAFETY: holds nothing.
unsafe impl<T: Plain> AnyBits for PhantomData<T> {}

// SAFETY: any bits are valid for each item.
unsafe impl<T: AnyBits, const N: usize> AnyBits for [T; N] {}

macro_rules! any_bits_tuples {
    ($(($($type:ident)*))*) => {$(
        // SAFETY: any bits are valid for each field.
        unsafe impl<$($type: AnyBits),*> AnyBits for ($($type,)*) {}
    )*};
}

any_bits_tuples!((A) (A B) (A B C) (A B C D));
