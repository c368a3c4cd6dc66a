//! Where keys and values lie, in a table and in a vector of entries.
//!
//! A view knows these as constants. The library's own kernels take them as parameters, so that one of
//! each serves maps of all types.

use core::alloc::Layout;
use core::mem::{MaybeUninit, offset_of};

use super::key::{Key, KeyForm, MOST_BYTES};
use super::{MapKey, Sketch};
use crate::arch;
use crate::arch::unroll::unrolled;

/// With keys and values of 4 bytes, a bucket is then one sector of memory.
pub const BUCKET_SLOTS: usize = 4;

/// What a table keeps before its buckets. It begins as zeros.
#[repr(C)]
pub struct Census {
    /// The most buckets that any key lies past its home, if that is far enough to be recorded.
    pub reach: u64,
    /// The tombstones that have been made since the last sweep.
    pub buried: u64,
    /// Keeps the counter below, which is busy, off the line that searches read.
    apart: [u64; 29],
    /// The indices that have been given out.
    pub indexed: u64,
    /// The keys that have been refused.
    pub refused: Sketch,
}

// The buckets that follow may hold values of any alignment that a device has.
const _: () = assert!(size_of::<Census>().is_multiple_of(256));

/// The size of a value, and whether it can be moved as aligned words.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct ValueForm {
    pub bytes: usize,
    is_words: bool,
}

impl ValueForm {
    const fn of<V>() -> Self {
        Self { bytes: size_of::<V>(), is_words: align_of::<V>() >= 4 }
    }

    /// Needs room for a value at each address, which no other thread is writing.
    #[inline(always)]
    pub unsafe fn copy(self, to: *mut u8, from: *const u8) {
        #[inline(always)]
        unsafe fn copy<Unit: Copy>(to: *mut u8, from: *const u8, bytes: usize) {
            let (to, from) = (to.cast::<MaybeUninit<Unit>>(), from.cast::<MaybeUninit<Unit>>());
            for unit in 0..bytes / size_of::<Unit>() {
                // SAFETY: the unit is part of each value.
                unsafe { arch::write(to.add(unit), arch::read(from.add(unit))) };
            }
        }
        // SAFETY: the unit divides the value, and its alignment.
        unsafe {
            if self.is_words {
                copy::<u32>(to, from, self.bytes)
            } else {
                copy::<u8>(to, from, self.bytes)
            }
        }
    }
}

/// A bucket: the first word of each slot's key, then the second of each, and so on, and then the values.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Form {
    pub(crate) key: KeyForm,
    pub(crate) value: ValueForm,
    /// Where the values start.
    pub values_offset: usize,
    /// A multiple of 16, so that the first words are one load, or two.
    pub bucket_bytes: usize,
    align: usize,
}

impl Form {
    /// That of a map from `K` to `V`.
    pub const fn of<K: MapKey, V>() -> Self {
        assert!(size_of::<K>() <= MOST_BYTES, "the key of a map has at most 32 bytes");
        let (key, value) = (KeyForm(K::BYTES), ValueForm::of::<V>());
        let align = if align_of::<V>() > 16 { align_of::<V>() } else { 16 };
        let values_offset = (BUCKET_SLOTS * key.words() * key.word_bytes()).next_multiple_of(align);
        let bucket_bytes = (values_offset + BUCKET_SLOTS * value.bytes).next_multiple_of(align);
        Self { key, value, values_offset, bucket_bytes, align }
    }

    /// The buckets of a table for `capacity` keys, which is then half full.
    pub fn buckets_for(capacity: usize) -> usize {
        capacity.div_ceil(BUCKET_SLOTS / 2).max(1)
    }

    /// The memory of a table that has that many buckets, and the spare one.
    pub fn table(&self, buckets: usize) -> Option<Layout> {
        let bytes =
            (buckets + 1).checked_mul(self.bucket_bytes)?.checked_add(size_of::<Census>())?;
        Layout::from_size_align(bytes, self.align).ok()
    }
}

/// An item of a vector, which holds a key and a value.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EntryForm {
    key: KeyForm,
    is_key_words: bool,
    pub(crate) value: ValueForm,
    key_offset: usize,
    value_offset: usize,
    bytes: usize,
}

impl EntryForm {
    /// That of `(K, V)`.
    pub const fn pair<K: MapKey, V>() -> Self {
        Self {
            value: ValueForm::of::<V>(),
            key_offset: offset_of!((K, V), 0),
            value_offset: offset_of!((K, V), 1),
            bytes: size_of::<(K, V)>(),
            ..Self::key::<K>()
        }
    }

    /// That of a `K` alone.
    pub const fn key<K: MapKey>() -> Self {
        Self {
            key: KeyForm(K::BYTES),
            is_key_words: align_of::<K>() >= 4,
            value: ValueForm::of::<()>(),
            key_offset: 0,
            value_offset: 0,
            bytes: size_of::<K>(),
        }
    }

    #[inline(always)]
    pub(crate) fn value_at(&self, entries: *mut u8, index: usize) -> *mut u8 {
        entries.wrapping_add(index * self.bytes + self.value_offset)
    }

    /// The bytes of a part of the key that are not padding, by their offsets in the key.
    #[inline(always)]
    fn bytes_of(&self, part: usize) -> impl Iterator<Item = usize> {
        arch::rolled(4).map(move |byte| 4 * part + byte).filter(|byte| self.key.0 >> byte & 1 != 0)
    }

    /// Needs such an entry, which nothing is changing.
    #[inline(always)]
    pub(crate) unsafe fn read_key(&self, entries: *const u8, index: usize) -> Key {
        // SAFETY: a key that is aligned for words is whole words, and of any other only its own bytes
        // are read.
        unsafe {
            let key = entries.add(index * self.bytes + self.key_offset);
            Key::from_parts(
                self.key,
                #[inline(always)]
                |part| {
                    if self.is_key_words {
                        return arch::read(key.add(4 * part).cast());
                    }
                    let bits = |byte| u32::from(arch::read(key.add(byte))) << (8 * (byte % 4));
                    MaybeUninit::new(self.bytes_of(part).map(bits).sum::<u32>().to_le())
                },
            )
        }
    }

    /// Needs room for such an entry, which no other thread reaches.
    #[inline(always)]
    pub(crate) unsafe fn write_key(&self, entries: *mut u8, index: usize, key: Key) {
        let (to, parts) =
            (entries.wrapping_add(index * self.bytes + self.key_offset), key.to_parts(self.key));
        // SAFETY: as in `read_key`.
        unsafe {
            unrolled!(part < MOST_BYTES / 4 => {
                if self.key.0 >> (4 * part) & 0xF == 0 {
                } else if self.is_key_words {
                    arch::write(to.add(4 * part).cast(), parts[part]);
                } else {
                    for byte in self.bytes_of(part) {
                        arch::write(to.add(byte), (parts[part].to_le() >> (8 * (byte % 4))) as u8);
                    }
                }
            });
        }
    }
}
