//! The types that can be keys, and a key as the words that a table stores.

use core::mem::{MaybeUninit, offset_of};

use crate::SortKey;
use crate::arch::unroll::unrolled;
use crate::arch::{self, Words};

/// The key of a map or a set: a number, `bool` or `char`, or a tuple, array or derived struct of them,
/// of up to 32 bytes.
///
/// Keys are compared by the bits of their fields, and padding is ignored. So `0.0` and `-0.0` are two
/// keys, and a NaN is equal to itself. No value is reserved.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[derive(Clone, Copy, Debug, PartialEq, Plain, SortKey, MapKey)]
/// #[repr(C)]
/// struct Edge {
///     cell: [i32; 3],
///     axis: u8,
/// }
///
/// # Device::cpu().set_default();
/// let edge = Edge { cell: [0, -1, 4], axis: 2 };
/// let lengths = DeviceMap::from_slice(&[(edge, 0.5), (edge, 0.7)])?;
/// assert_eq!(lengths.to_vec()?, [(edge, 0.5)]);
/// # Ok::<(), Error>(())
/// ```
///
/// A map with a larger key does not compile:
///
/// ```compile_fail,E0080
/// let _ = warpvec::DeviceSet::<[u32; 9]>::with_capacity(1);
/// ```
///
/// # Safety
///
/// Implement it only by the derive: its hidden items may change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the key of a map",
    note = "for a struct, add `#[derive(SortKey, MapKey)]`; in place of an enum, use its number"
)]
pub unsafe trait MapKey: SortKey {
    /// A bit for each byte that is not padding. Those bytes alone make a valid value.
    #[doc(hidden)]
    const BYTES: u32;
}

/// The size of the largest key, which has a bit of [`MapKey::BYTES`] for each byte.
pub(super) const MOST_BYTES: usize = u32::BITS as usize;

/// The [`MapKey::BYTES`] that a field at `offset` gives its struct.
pub const fn field_bytes<K: MapKey>(offset: usize) -> u32 {
    if offset < MOST_BYTES { K::BYTES << offset } else { 0 }
}

macro_rules! scalars {
    ($($type:ty),*) => {$(
        // SAFETY: has no padding.
        unsafe impl MapKey for $type {
            const BYTES: u32 = (1 << size_of::<Self>()) - 1;
        }
    )*};
}

scalars!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, bool, char);

// SAFETY: holds only its items.
unsafe impl<K: MapKey, const N: usize> MapKey for [K; N] {
    const BYTES: u32 = {
        let (mut bytes, mut item) = (0, 0);
        while item < N {
            (bytes, item) = (bytes | field_bytes::<K>(item * size_of::<K>()), item + 1);
        }
        bytes
    };
}

macro_rules! tuples {
    ($(($($field:tt $type:ident),*))*) => {$(
        // SAFETY: holds only its fields.
        unsafe impl<$($type: MapKey),*> MapKey for ($($type,)*) {
            const BYTES: u32 = 0 $(| field_bytes::<$type>(offset_of!(Self, $field)))*;
        }
    )*};
}

tuples!((0 A) (0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D));

/// The words of the largest key.
pub(super) const MOST_WORDS: usize = MOST_BYTES / 8 + 1;

/// Set in each word of a key that has several.
const TAKEN: u64 = 1 << 63;

/// A type of key, by its [`MapKey::BYTES`]. It is a constant in a view, and a parameter of the library's
/// own kernels.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct KeyForm(pub u32);

impl KeyForm {
    /// The 32-bit parts of the type, up to the last that is not all padding.
    #[inline(always)]
    const fn parts(self) -> usize {
        (u32::BITS - self.0.leading_zeros()).div_ceil(4) as usize
    }

    /// The bits of a part that are not padding.
    #[inline(always)]
    const fn part_mask(self, part: usize) -> u32 {
        let bit_of_each_byte = (self.0 >> (4 * part) & 0xF).wrapping_mul(0x0020_4081) & 0x0101_0101;
        u32::from_le(bit_of_each_byte * 0xFF)
    }

    /// Whether the key is one word of 32 bits. Any other has words of 64.
    #[inline(always)]
    pub const fn is_short(self) -> bool {
        self.parts() <= 1
    }

    #[inline(always)]
    pub const fn word_bytes(self) -> usize {
        if self.is_short() { 4 } else { 8 }
    }

    #[inline(always)]
    pub const fn words(self) -> usize {
        if self.parts() <= 2 { 1 } else { self.parts() / 2 + 1 }
    }
}

/// A key as words, with zeros for its padding and for the words that it lacks.
///
/// A key of up to 8 bytes is one word. A longer one is claimed a word at a time, so none of its words
/// may look vacant: each has [`TAKEN`] set, and the bits that this displaces go in the last.
#[derive(Clone, Copy)]
pub(crate) struct Key(pub [u64; MOST_WORDS]);

impl Key {
    /// Needs each part that `form` names to be initialised, but for its padding.
    #[inline(always)]
    pub unsafe fn from_parts(form: KeyForm, part: impl Fn(usize) -> MaybeUninit<u32>) -> Self {
        let mut words = [0; MOST_WORDS];
        unrolled!(i < MOST_BYTES / 4 => {
            let bits = match form.part_mask(i) {
                0 => 0,
                // SAFETY: the part has no padding.
                u32::MAX => unsafe { part(i).assume_init() },
                mask => arch::freeze(part(i)) & mask,
            };
            words[i / 2] |= u64::from(bits) << (32 * (i % 2));
        });
        if form.words() > 1 {
            let mut displaced = 0;
            unrolled!(i < MOST_WORDS => {
                if i + 1 < form.words() {
                    displaced |= words[i] >> 63 << (32 + i);
                    words[i] |= TAKEN;
                } else if i + 1 == form.words() {
                    words[i] |= displaced | TAKEN;
                }
            });
        }
        Self(words)
    }

    /// The 32-bit parts of the value, which mean nothing where it has padding.
    #[inline(always)]
    pub fn to_parts(self, form: KeyForm) -> [u32; MOST_BYTES / 4] {
        let (Self(mut words), mut last) = (self, 0);
        unrolled!(back < MOST_WORDS => {
            let i = MOST_WORDS - 1 - back;
            if i + 1 == form.words() {
                last = words[i];
            } else if i + 1 < form.words() {
                words[i] = words[i] & !TAKEN | last >> (32 + i) << 63;
            }
        });
        let mut parts = [0; MOST_BYTES / 4];
        unrolled!(i < MOST_BYTES / 4 => { parts[i] = (words[i / 2] >> (32 * (i % 2))) as u32 });
        parts
    }

    #[inline(always)]
    pub fn of<K: MapKey>(key: K) -> Self {
        let words = Words::new(MaybeUninit::new(key));
        let parts = (&raw const words).cast::<MaybeUninit<u32>>();
        // SAFETY: the form names only parts of a `K`.
        unsafe { Self::from_parts(KeyForm(K::BYTES), |i| parts.add(i).read()) }
    }

    /// Needs a key that was made of a `K`.
    #[inline(always)]
    pub unsafe fn get<K: MapKey>(self) -> K {
        let (parts, mut words) =
            (self.to_parts(KeyForm(K::BYTES)), Words::new(MaybeUninit::uninit()));
        words.for_each(
            #[inline(always)]
            |offset, word| _ = word.write(parts[offset as usize / 4]),
        );
        // SAFETY: each byte that is not padding is as it was in that `K`.
        unsafe { words.value.assume_init() }
    }

    /// Each bit of the key, and of `seed`, affects all the high bits. One multiplication would leave
    /// keys at some strides in a few clusters.
    #[inline(always)]
    pub const fn hash(&self, form: KeyForm, seed: u32) -> u32 {
        if form.is_short() {
            let mixed = (self.0[0] as u32 ^ seed).wrapping_mul(0x9E37_79B9);
            return (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B);
        }
        let mut mixed = seed as u64;
        macro_rules! absorb {
            ($($i:literal)*) => {$(
                if $i < form.words() {
                    // The shift first brings down high bits, where all of a float's may be.
                    mixed ^= self.0[$i];
                    mixed = (mixed ^ mixed >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                    mixed = (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
                }
            )*};
        }
        absorb!(0 1 2 3 4);
        (mixed >> 32) as u32
    }
}

/// One of `count` places, by the high bits of `hash`.
#[inline(always)]
pub(super) const fn scale(hash: u32, count: u64) -> u64 {
    hash as u64 * (count >> 32) + ((hash as u64 * (count as u32 as u64)) >> 32)
}
