//! The types that may cross between host and device.

use core::marker::PhantomData;
use core::mem::offset_of;

/// Data that means the same on the host and on the device: no references, pointers or destructors.
///
/// Numbers, `bool`, `char`, arrays, tuples of up to four and [`InlineVec`](crate::InlineVec) are
/// plain. Derive it for a `#[repr(C)]` struct of plain fields, or an enum with a `repr`:
///
/// ```
/// use warpvec_gpu::Plain;
///
/// #[derive(Clone, Copy, Plain)]
/// #[repr(C)]
/// struct Contact {
///     bodies: [u32; 2],
///     depth: f32,
/// }
///
/// # warpvec::Device::cpu().set_default();
/// let contacts = warpvec::DeviceVec::from_slice(&[Contact { bodies: [1, 2], depth: 0.5 }])?;
/// assert_eq!(contacts.to_vec()?[0].bodies, [1, 2]);
/// # Ok::<(), warpvec::Error>(())
/// ```
///
/// # Safety
///
/// A copy of a value's bytes must be a valid value on any device. Implement it only by the derive:
/// its hidden items may change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not plain data, so it cannot cross between host and device",
    label = "not plain data",
    note = "references, pointers, `Box`, `Vec`, trait objects and destructors all depend on memory or code that the other side cannot reach",
    note = "use an index, an `InlineVec` or an arena's `Handle`; for a struct of plain fields, add `#[derive(Clone, Copy, Plain)]` and `#[repr(C)]`"
)]
pub unsafe trait Plain: Copy + Send + Sync + 'static {
    /// A digest of how this compiler lays the type out.
    #[doc(hidden)]
    const LAYOUT: Layout;

    /// Whether some bytes of a value may be uninitialised.
    #[doc(hidden)]
    const PADDED: bool;
}

/// A digest of names, sizes and offsets, which host and device each work out for themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout(pub u64);

impl Layout {
    /// Starts a digest with a name.
    pub const fn named(name: &str) -> Self {
        let (mut digest, mut rest) = (Self(0), name.as_bytes());
        while let [byte, tail @ ..] = rest {
            (digest, rest) = (digest.number(*byte as usize), tail);
        }
        digest
    }

    /// Starts the digest of a type.
    pub const fn of<T>(name: &str) -> Self {
        Self::named(name).number(size_of::<T>()).number(align_of::<T>())
    }

    /// Adds a size, offset or count.
    pub const fn number(self, number: usize) -> Self {
        Self(
            (self.0.rotate_left(23) ^ number as u64)
                .wrapping_add(1)
                .wrapping_mul(0x9E37_79B9_7F4A_7C15),
        )
    }

    /// Adds another digest.
    pub const fn and(self, other: Self) -> Self {
        self.number(other.0 as usize)
    }

    /// Adds a field.
    pub const fn field<T: Plain>(self, offset: usize) -> Self {
        self.number(offset).and(T::LAYOUT)
    }
}

/// Whether a `T` is larger than its fields, which have these sizes.
pub const fn has_padding<T>(mut fields: &[usize]) -> bool {
    let mut bytes = 0;
    while let [size, rest @ ..] = fields {
        (bytes, fields) = (bytes + *size, rest);
    }
    bytes != size_of::<T>()
}

macro_rules! plain_scalars {
    ($($type:ty),*) => {$(
        // SAFETY: holds only numbers, with no padding between them.
        unsafe impl Plain for $type {
            const LAYOUT: Layout = Layout::of::<Self>(stringify!($type));
            const PADDED: bool = false;
        }
    )*};
}

plain_scalars!(
    u8,
    u16,
    u32,
    u64,
    u128,
    usize,
    i8,
    i16,
    i32,
    i64,
    i128,
    isize,
    f32,
    f64,
    bool,
    char,
    ()
);

#[cfg(feature = "glam")]
plain_scalars!(glam::Vec2, glam::Vec3, glam::DVec2, glam::DVec3);

// SAFETY: holds nothing.
unsafe impl<T: Plain> Plain for PhantomData<T> {
    const LAYOUT: Layout = Layout::named("PhantomData").and(T::LAYOUT);
    const PADDED: bool = false;
}

// SAFETY: holds only plain items, with no padding between them.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const LAYOUT: Layout = Layout::named("array").number(N).and(T::LAYOUT);
    const PADDED: bool = T::PADDED;
}

macro_rules! plain_tuples {
    ($(($($field:tt $type:ident),*))*) => {$(
        // SAFETY: holds only plain fields. Rust does not fix their order, so the digest records it.
        unsafe impl<$($type: Plain),*> Plain for ($($type,)*) {
            const LAYOUT: Layout = Layout::of::<Self>("tuple")$(.field::<$type>(offset_of!(Self, $field)))*;
            const PADDED: bool = $($type::PADDED ||)* has_padding::<Self>(&[$(size_of::<$type>()),*]);
        }
    )*};
}

plain_tuples!((0 A) (0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D));
