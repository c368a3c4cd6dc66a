//! The hash table in device memory, and searching it.
//!
//! It is a [`Census`], `extent` buckets of four slots, and a spare bucket. All zeros is an empty table. A
//! key lies in its home bucket or, if that was full, in the next that was not. These always hold:
//!
//! - No key lies past a bucket that has a [`VACANT`] slot, counting from its home.
//! - No key lies further from its home than [`NEAR`] buckets, or than the census's `reach`. So a search
//!   stays short even in a table that racing threads have filled to the last slot.
//! - The two keys that look like a vacant slot and a tombstone lie in the spare bucket, in disguise. So
//!   no key is reserved.
//! - A slot without a key has zeros for its later words, and the same value as every other such slot:
//!   zeros, or what an aggregate starts from.
//!
//! A launch adds keys or removes them, never both. All accesses are relaxed, since each word of a key
//! changes once in a launch and says all there is to know of it.

use super::bucket::Firsts;
use super::key::{Key, MOST_WORDS, scale};
use super::{BUCKET_SLOTS, Census, Form, MapKey};
use crate::arch::unroll::unrolled;
use crate::arch::{self, Order, Word};
use crate::storage::RawStorage;

/// The first word of a slot that ends a search.
pub(crate) const VACANT: u64 = 0;
/// The first word of a slot that is free, but that a key may lie past: a tombstone.
pub(crate) const BURIED: u64 = 1;
/// The bit that those two get as keys.
const DISGUISE: u64 = 2;

/// How far past its home a key may lie without a record of that. At half load, one in 500 lies further.
pub(super) const NEAR: usize = 2;

/// A table whose keys nothing is changing.
pub(crate) type Frozen = Table<false>;
/// A table whose keys are accessed only atomically.
pub(crate) type Live = Table<true>;

/// Its methods need the storage to be live, and of that form.
#[derive(Clone, Copy)]
pub(crate) struct Table<const IS_LIVE: bool> {
    pub map: RawStorage,
    pub form: Form,
}

/// What one bucket tells a search.
pub(super) enum Step {
    /// The key's slot, and whether its bucket has a vacancy.
    Found(usize, bool),
    Absent,
    Further,
}

/// The bucket where the search for `key` starts, in a table that has that many.
pub fn home_bucket<K: MapKey>(key: K, buckets: usize) -> usize {
    locate(Key::of(key), &Form::of::<K, ()>(), buckets).0
}

/// The key's home, and the key as it is stored there.
#[inline(always)]
fn locate(mut key: Key, form: &Form, buckets: usize) -> (usize, Key) {
    // Tables of different sizes must order their keys differently. Otherwise the first entries of one,
    // inserted in turn, would all crowd into the first buckets of a smaller one.
    let seed = (buckets as u32).wrapping_mul(0x27D4_EB2F);
    let home = scale(key.hash(form.key, seed), buckets as u64) as usize;
    let is_disguised = key.0[0] <= BURIED;
    key.0[0] |= if is_disguised { DISGUISE } else { 0 };
    (if is_disguised { buckets } else { home }, key)
}

impl<const IS_LIVE: bool> Table<IS_LIVE> {
    #[inline(always)]
    pub fn of<K: MapKey, V>(map: RawStorage) -> Self {
        Self { map, form: const { Form::of::<K, V>() } }
    }

    /// With the spare one.
    #[inline(always)]
    pub fn buckets(&self) -> usize {
        self.map.extent + 1
    }

    #[inline(always)]
    pub fn slots(&self) -> usize {
        self.buckets() * BUCKET_SLOTS
    }

    #[inline(always)]
    pub fn census(&self) -> *mut Census {
        self.map.index.cast()
    }

    #[inline(always)]
    fn bucket(&self, bucket: usize) -> *mut u8 {
        self.map.index.wrapping_add(size_of::<Census>() + bucket * self.form.bucket_bytes)
    }

    #[inline(always)]
    fn word(&self, slot: usize, word: usize) -> *mut u8 {
        let index = word * BUCKET_SLOTS + slot % BUCKET_SLOTS;
        self.bucket(slot / BUCKET_SLOTS).wrapping_add(index * self.form.key.word_bytes())
    }

    #[inline(always)]
    pub fn value<V>(&self, slot: usize) -> *mut V {
        let offset = self.form.values_offset + slot % BUCKET_SLOTS * self.form.value.bytes;
        self.bucket(slot / BUCKET_SLOTS).wrapping_add(offset).cast()
    }

    /// The value of a slot that never has a key.
    #[inline(always)]
    pub(super) fn blank_value<V>(&self) -> *const V {
        self.value(self.slots() - 1)
    }

    #[inline(always)]
    unsafe fn load<W: Word>(at: *const W) -> u64 {
        // SAFETY: the word is in the table, and is accessed as the table's type says.
        unsafe { if IS_LIVE { W::load(at, Order::Relaxed) } else { arch::read(at) } }.into()
    }

    /// A word of the key in a slot that exists.
    #[inline(always)]
    pub unsafe fn load_word(&self, slot: usize, word: usize) -> u64 {
        let at = self.word(slot, word);
        // SAFETY: the word is in the table, and has that size.
        unsafe {
            if self.form.key.is_short() {
                Self::load::<u32>(at.cast())
            } else {
                Self::load::<u64>(at.cast())
            }
        }
    }

    /// The first word of each slot of a bucket that exists.
    #[inline(always)]
    pub unsafe fn firsts(&self, bucket: usize) -> Firsts {
        let at = self.bucket(bucket);
        // SAFETY: a bucket starts with these words, at a multiple of 16 bytes.
        unsafe {
            if self.form.key.is_short() {
                let [a, b, c, d] =
                    if IS_LIVE { arch::load_four(at.cast()) } else { arch::read_slot(at.cast()) };
                return Firsts([a.into(), b.into(), c.into(), d.into()]);
            }
            let two = |at: *const u64| {
                if IS_LIVE { arch::load_two(at) } else { arch::read_slot(at.cast()) }
            };
            let ([a, b], [c, d]) = (two(at.cast()), two(at.add(16).cast()));
            Firsts([a, b, c, d])
        }
    }

    /// The key in a slot that exists, and that no other thread is filling or emptying.
    #[inline(always)]
    pub unsafe fn key(&self, slot: usize) -> Option<Key> {
        let mut words = [0; MOST_WORDS];
        // SAFETY: the form has these words.
        unsafe {
            words[0] = self.load_word(slot, 0);
            if words[0] <= BURIED {
                return None;
            }
            unrolled!(i < MOST_WORDS - 1 => {
                if i + 1 < self.form.key.words() {
                    words[i + 1] = self.load_word(slot, i + 1);
                }
            });
        }
        words[0] -= if slot / BUCKET_SLOTS == self.map.extent { DISGUISE } else { 0 };
        Some(Key(words))
    }

    /// The key's home, and the key as it is stored there.
    #[inline(always)]
    pub fn locate(&self, key: Key) -> (usize, Key) {
        locate(key, &self.form, self.map.extent)
    }

    /// The bucket after one that is not the spare.
    #[inline(always)]
    pub fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.map.extent { 0 } else { bucket + 1 }
    }

    /// Whether no key lies further than `distance` from its home.
    #[inline(always)]
    pub unsafe fn is_furthest(&self, distance: usize) -> bool {
        // SAFETY: the census is part of the table.
        distance >= NEAR
            && distance as u64 >= unsafe { Self::load(&raw const (*self.census()).reach) }
    }

    /// Whether a slot has the words of `stored` after the first.
    #[inline(always)]
    unsafe fn has_rest(&self, slot: usize, stored: &Key) -> bool {
        let mut is_equal = true;
        unrolled!(i < MOST_WORDS - 1 => {
            if i + 1 < self.form.key.words() {
                // SAFETY: the form has this word.
                is_equal &= unsafe { self.load_word(slot, i + 1) } == stored.0[i + 1];
            }
        });
        is_equal
    }

    /// Looks in a bucket that exists, at that distance from the home of a key that [`locate`](Self::locate)
    /// gave. The spare has a vacancy, so no search goes further from there.
    #[inline(always)]
    pub(super) unsafe fn step(&self, bucket: usize, distance: usize, stored: &Key) -> Step {
        // SAFETY: the slots are in that bucket.
        unsafe {
            let (firsts, mut found) = (self.firsts(bucket), BUCKET_SLOTS);
            unrolled!(k < BUCKET_SLOTS => {
                if firsts.0[k] == stored.0[0] && self.has_rest(bucket * BUCKET_SLOTS + k, stored) {
                    found = k;
                }
            });
            if found < BUCKET_SLOTS {
                Step::Found(bucket * BUCKET_SLOTS + found, firsts.has_vacancy())
            } else if firsts.has_vacancy() || self.is_furthest(distance) {
                Step::Absent
            } else {
                Step::Further
            }
        }
    }

    /// The slot that has `key`.
    #[inline(always)]
    pub unsafe fn find(&self, key: Key) -> Option<usize> {
        let ((mut bucket, stored), mut distance) = (self.locate(key), 0);
        loop {
            // SAFETY: the search starts at the key's home, and stays among the buckets.
            match unsafe { self.step(bucket, distance, &stored) } {
                Step::Found(slot, _) => return Some(slot),
                Step::Absent => return None,
                Step::Further => (bucket, distance) = (self.after(bucket), distance + 1),
            }
        }
    }
}

impl Live {
    /// Changes a word of a slot that exists from `expected` to `new`, and returns what it was.
    #[inline(always)]
    pub(super) unsafe fn swap_word(
        &self,
        slot: usize,
        word: usize,
        expected: u64,
        new: u64,
    ) -> u64 {
        let at = self.word(slot, word);
        // SAFETY: the word is in the table, and has that size.
        unsafe {
            if self.form.key.is_short() {
                u32::compare_and_swap(at.cast(), expected as u32, new as u32).into()
            } else {
                u64::compare_and_swap(at.cast(), expected, new)
            }
        }
    }

    /// Sets a word of a slot that exists.
    #[inline(always)]
    pub unsafe fn store_word(&self, slot: usize, word: usize, new: u64) {
        let at = self.word(slot, word);
        // SAFETY: the word is in the table, and has that size.
        unsafe {
            if self.form.key.is_short() {
                u32::store(at.cast(), new as u32, Order::Relaxed);
            } else {
                u64::store(at.cast(), new, Order::Relaxed);
            }
        }
    }
}
