//! A block's own table in shared memory, in front of the one in device memory.

use core::marker::PhantomData;

use super::key::{Key, KeyForm, MOST_WORDS};
use super::{Aggregate, MapKey};
use crate::arch::unroll::unrolled;
use crate::arch::{self, Shared, Word};
use crate::launch::Setup;
use crate::scope::Group;

/// The homes of the smallest table, which a block has whatever its size.
const FEWEST_HOMES: u32 = 32;

/// Slots tried before a key goes to device memory. It bounds the time lost once the table is full.
const PROBES: u32 = 8;

/// Slots searched for a key that is already there, which is the usual case, by the shortest code.
/// A warp is as slow as its unluckiest lane, so this must cover nearly all keys.
const QUICK_PROBES: usize = 4;

/// A table that only gains keys, between a barrier after [`new`](Self::new) and one before
/// [`entry`](Self::entry).
#[derive(Clone, Copy)]
pub struct Front<K, V> {
    /// The first word of each slot's key, then the second of each, and so on.
    keys: Shared,
    values: Shared,
    /// The slots that can be a key's home: a multiple of 4. `PROBES` more follow, so no search wraps.
    homes: u32,
    entries: PhantomData<(K, V)>,
}

impl<K: MapKey, V: Aggregate> Front<K, V> {
    const FORM: KeyForm = KeyForm(K::BYTES);
    const KEY_BYTES: u32 = (Self::FORM.words() * Self::FORM.word_bytes()) as u32;
    const SLOT_BYTES: u32 = Self::KEY_BYTES + size_of::<V>() as u32;
    pub(super) const FIXED_BYTES: u32 = (FEWEST_HOMES + PROBES) * Self::SLOT_BYTES;

    /// Keys of one word whose probes all lie in the lower half of a table, and in the upper.
    const STRANGERS: [u64; 2] = [Self::key_with_home(0), Self::key_with_home(FEWEST_HOMES - 1)];

    /// Takes `FIXED_BYTES` and a stage, and clears this thread's share of them.
    ///
    /// Needs a launch that has that memory for it, and every thread of the block to call.
    #[inline(always)]
    pub(super) unsafe fn new(setup: &mut Setup) -> Self {
        // The stage's memory follows the fixed part, and the two are used as one.
        let (keys, (_, bytes_each)) = (setup.shared(Self::FIXED_BYTES), setup.stage());
        let homes = (FEWEST_HOMES + bytes_each * arch::block_threads() / Self::SLOT_BYTES) & !3;
        let values = keys.offset((homes + PROBES) * Self::KEY_BYTES);
        let table = Self { keys, values, homes, entries: PhantomData };
        // SAFETY: each slot is in that memory, and is cleared by one thread.
        unsafe {
            for slot in table.own_slots() {
                unrolled!(word < MOST_WORDS => {
                    let (at, vacant) = (table.word(slot, word), table.vacant(slot));
                    if word >= Self::FORM.words() {
                    } else if Self::FORM.is_short() {
                        at.write(vacant as u32);
                    } else {
                        at.write(vacant);
                    }
                });
                table.value(slot).write(V::IDENTITY);
            }
        }
        table
    }

    #[inline(always)]
    const fn home(key: &Key, homes: u32) -> u32 {
        ((key.hash(Self::FORM, 0) as u64 * homes as u64) >> 32) as u32
    }

    /// A key that has this home in the smallest table, and so a like one in any other.
    const fn key_with_home(home: u32) -> u64 {
        let mut key = Key([0; MOST_WORDS]);
        while Self::home(&key, FEWEST_HOMES) != home {
            key.0[0] += 1;
        }
        key.0[0]
    }

    /// What marks each word of `slot` as vacant. For keys of one word it is a key whose probes never reach
    /// the slot. So no key is reserved, and a hit is one comparison.
    #[inline(always)]
    fn vacant(&self, slot: u32) -> u64 {
        if Self::FORM.words() > 1 {
            0
        } else if slot < self.homes / 2 {
            Self::STRANGERS[1]
        } else {
            Self::STRANGERS[0]
        }
    }

    /// A slot that no key's probes reach, so its value is never read.
    #[inline(always)]
    pub(super) fn idle_slot(&self) -> u32 {
        self.homes + PROBES - 1
    }

    #[inline(always)]
    pub(super) fn own_slots(&self) -> impl Iterator<Item = u32> + use<K, V> {
        let (threads, slots) = (arch::block_threads(), self.homes + PROBES);
        core::iter::successors(Some(arch::thread_in_block()), move |slot| Some(slot + threads))
            .take_while(move |&slot| slot < slots)
    }

    #[inline(always)]
    fn word(&self, slot: u32, word: usize) -> Shared {
        self.keys
            .offset((word as u32 * (self.homes + PROBES) + slot) * Self::FORM.word_bytes() as u32)
    }

    #[inline(always)]
    pub(super) fn value(&self, slot: u32) -> Shared {
        self.values.offset(slot * size_of::<V>() as u32)
    }

    /// Needs a word of the table.
    #[inline(always)]
    unsafe fn load(&self, slot: u32, word: usize) -> u64 {
        let at = self.word(slot, word);
        // SAFETY: the word has that size, and between the barriers every access is atomic.
        unsafe {
            if Self::FORM.is_short() { u32::load_shared(at).into() } else { u64::load_shared(at) }
        }
    }

    /// Whether a slot of the table has `key`. If it `takes`, a vacant one gets it, a word at a time as in
    /// device memory.
    #[inline(always)]
    unsafe fn has_key(&self, slot: u32, key: &Key, takes: bool) -> bool {
        unrolled!(word < MOST_WORDS => {
            if word < Self::FORM.words() {
                let (at, vacant, own) = (self.word(slot, word), self.vacant(slot), key.0[word]);
                // SAFETY: as in `load`.
                let has_word = unsafe {
                    if Self::FORM.is_short() {
                        Self::has_word(at, vacant as u32, own as u32, takes)
                    } else {
                        Self::has_word(at, vacant, own, takes)
                    }
                };
                if !has_word {
                    return false;
                }
            }
        });
        true
    }

    #[inline(always)]
    unsafe fn has_word<W: Word + PartialEq>(at: Shared, vacant: W, own: W, takes: bool) -> bool {
        // SAFETY: as in `load`.
        unsafe {
            let seen = W::load_shared(at);
            if takes && seen == vacant {
                let seen = W::compare_and_swap_shared(at, vacant, own);
                return (seen == vacant) | (seen == own);
            }
            seen == own
        }
    }

    /// The slot that has `key`, if it is near its home, or else what `otherwise` gives.
    #[inline(always)]
    pub(super) fn find_quickly(&self, key: &Key, otherwise: impl FnOnce() -> u32) -> u32 {
        // Otherwise the number is widened once and for all, and each home takes a product of 64 bits.
        let home = Self::home(key, arch::opaque(self.homes));
        unrolled!(probe < QUICK_PROBES => {
            // SAFETY: the slot is in the table.
            if unsafe { self.has_key(home + probe as u32, key, false) } {
                return home + probe as u32;
            }
        });
        otherwise()
    }

    /// The slot that has `key`, or now gets it, or the idle one if its probes are all taken.
    ///
    /// Needs the whole group to call.
    #[inline(always)]
    pub(super) unsafe fn claim(&self, group: Group, key: &Key) -> u32 {
        // The swaps of lanes that all have one key would take their turns.
        let mut is_run = true;
        unrolled!(word < MOST_WORDS => { is_run &= word >= Self::FORM.words() || group.all_equal(key.0[word]) });
        let mut slot = Self::home(key, self.homes);
        let end = slot + PROBES;
        if !is_run || group.rank() == 0 {
            // SAFETY: the slot is in the table.
            while slot < end && !unsafe { self.has_key(slot, key, true) } {
                slot += 1;
            }
        }
        group.sync();
        if is_run {
            slot = group.once(|| slot.into()) as u32;
        }
        if slot < end { slot } else { self.idle_slot() }
    }

    /// The entry in a slot of the table, which no thread is changing.
    #[inline(always)]
    pub(super) unsafe fn entry(&self, slot: u32) -> Option<(Key, V)> {
        let mut key = Key([0; MOST_WORDS]);
        // SAFETY: the slot has these words, and a value.
        unsafe {
            unrolled!(word < MOST_WORDS => {
                if word < Self::FORM.words() {
                    key.0[word] = self.load(slot, word);
                }
            });
            (key.0[0] != self.vacant(slot)).then(|| (key, self.value(slot).read()))
        }
    }
}
