//! The hash table in device memory: open addressing, with linear probing.
//!
//! The index holds the bits of a key for each of `extent` slots, and all ones where a slot is
//! vacant. One more slot follows, which is the home of the key that is itself all ones, and holds
//! zero once that key is there. A slot's key is written once. Its value is in the items.
//!
//! The header's `need` counts keys stored plus insertions refused, and `aside` the latter.

use core::marker::PhantomData;

use bytemuck::{Zeroable, cast};

use crate::Number;
use crate::arch::{self, Op, Order, Word};
use crate::scope::Group;
use crate::storage::RawStorage;

/// The slots of a table for `capacity` keys, which is then at most half full.
pub fn slots_for(capacity: usize) -> Option<usize> {
    capacity.max(1).checked_mul(2)?.checked_next_power_of_two()
}

/// Fibonacci hashing, whose high bits depend on all of the key.
#[inline(always)]
pub(super) const fn hash(bits: u64, size: usize) -> u64 {
    if size == 4 {
        ((bits as u32).wrapping_mul(0x9E37_79B9) as u64) << 32
    } else {
        (bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
}

/// The slot where the search for `key` starts, and the bits that stand for it there.
#[inline(always)]
pub fn home_slot<K: Number>(key: K, slots: usize) -> (usize, K::Bits) {
    let bits: K::Bits = cast(key);
    if bits == Word::ALL_ONES {
        return (slots, Zeroable::zeroed());
    }
    ((hash(bits.into(), size_of::<K>()) >> (64 - arch::bits::log2(slots as u64))) as usize, bits)
}

/// A live table with keys of type `K`.
#[derive(Clone, Copy)]
pub(super) struct Table<K> {
    pub map: RawStorage,
    keys: PhantomData<K>,
}

impl<K: Number> Table<K> {
    #[inline(always)]
    pub fn new(map: RawStorage) -> Self {
        Self { map, keys: PhantomData }
    }

    #[inline(always)]
    fn key(&self, slot: usize) -> *mut K::Bits {
        self.map.index.cast::<K::Bits>().wrapping_add(slot)
    }

    /// The slot that holds `key`, in a table that nothing is changing.
    #[inline(always)]
    pub unsafe fn find(&self, key: K) -> Option<usize> {
        let (mut slot, bits) = home_slot(key, self.map.extent);
        // A table that overflowed can have no vacant slot to end the search.
        for _ in 0..self.map.extent {
            // SAFETY: the slot is in the table.
            match unsafe { arch::read(self.key(slot)) } {
                seen if seen == bits => return Some(slot),
                seen if seen == Word::ALL_ONES => break,
                _ => slot = (slot + 1) & (self.map.extent - 1),
            }
        }
        None
    }

    /// The slot for `key`, and whether this call put the key there. Counts a refusal and gives
    /// `None` if the key is new and the table is at its capacity.
    ///
    /// Needs the keys to be changed by this function alone.
    #[inline(always)]
    pub unsafe fn claim(&self, key: K) -> Option<(usize, bool)> {
        let (mut slot, bits) = home_slot(key, self.map.extent);
        let vacant = K::Bits::ALL_ONES;
        // SAFETY: the slot is in the table, and every access is atomic.
        unsafe {
            for _ in 0..self.map.extent {
                let mut seen = Word::load(self.key(slot), Order::Relaxed);
                if seen == vacant {
                    if Word::load(self.map.need(), Order::Relaxed) < self.map.capacity as u64 {
                        seen = Word::compare_and_swap(self.key(slot), vacant, bits);
                        if seen == vacant {
                            self.count(false);
                            return Some((slot, true));
                        }
                    } else {
                        // The last place may have gone to this very key. The fence pairs with the
                        // release in `count`, so that a second look sees it if so.
                        arch::fence();
                        seen = Word::load(self.key(slot), Order::Relaxed);
                        if seen == vacant {
                            break;
                        }
                    }
                }
                if seen == bits {
                    return Some((slot, false));
                }
                slot = (slot + 1) & (self.map.extent - 1);
            }
            self.count(true);
        }
        None
    }

    #[inline(always)]
    fn count(&self, refused: bool) {
        // SAFETY: the header is live, and the group makes the same calls.
        unsafe {
            let group = Group::converged(self.map.header as u64 | u64::from(refused));
            // Puts the other lanes' keys before the leader's release.
            group.sync();
            if group.rank() == 0 {
                Word::fetch(self.map.need(), Op::Add, group.len().into(), Order::Release);
                if refused {
                    Word::fetch(self.map.aside(), Op::Add, group.len().into(), Order::Relaxed);
                }
            }
            if refused {
                // A lane may panic at the news, and the count must then show why.
                group.sync();
            }
        }
    }
}
