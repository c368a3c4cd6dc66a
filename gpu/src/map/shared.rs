//! A block's own table in shared memory, in front of the one in device memory.

use bytemuck::cast;

use super::table::hash;
use super::{Aggregate, Aggregator};
use crate::Number;
use crate::arch::{self, Shared, Word};
use crate::launch::{Needs, Param, Setup};
use crate::number::Place;
use crate::plain::Layout;
use crate::storage::{Mark, RawStorage};
use crate::unroll::items_within;

/// The most that a block of the oldest supported card can have, less some for other parameters.
const TABLE_BYTES: usize = 48 * 1024;

/// Slots tried before a key goes to device memory. It bounds the time lost once the table is full.
const PROBES: u32 = 8;

/// Merges values by key in a table in the block's shared memory, and that into a `DeviceMap` when
/// the block ends. The host passes `&mut map`.
///
/// It is an [`Aggregator`] that does not tell whether a key fitted, and for that is tens of times
/// faster when keys repeat within a block. Any thread may aggregate, from anywhere in a kernel, and
/// may return at any point. Keys that the block's table has no room for go straight to the map, so
/// only the map can overflow.
#[derive(Clone, Copy)]
pub struct SharedAggregator<'a, K, V> {
    behind: Aggregator<'a, K, V>,
    keys: Shared,
    values: Shared,
    barrier: u32,
}

// SAFETY: barriers separate clearing, atomic use and merging of the block's table, and the map is
// reached through an `Aggregator`.
unsafe impl<K: Number, V: Aggregate> Param for SharedAggregator<'static, K, V> {
    type Raw = RawStorage;
    type State = Self;
    type View<'a> = SharedAggregator<'a, K, V>;

    const LAYOUT: Layout = Layout::named("SharedAggregator")
        .and(<K as crate::Plain>::LAYOUT)
        .and(<V as crate::Plain>::LAYOUT);
    // Few, large blocks mean few tables to clear and merge.
    const NEEDS: Needs = Needs {
        items_per_thread: 8,
        block_threads: 1024,
        resident: true,
        ..Needs::block(Self::SLOTS * (size_of::<K>() + size_of::<V>()) as u32)
    };

    #[inline(always)]
    unsafe fn enter(raw: &RawStorage, setup: &mut Setup) -> Self {
        // SAFETY: `Param`'s contract. Each slot is cleared by one thread, before the barrier.
        unsafe {
            let table = Self {
                behind: Aggregator::new(*raw),
                keys: setup.shared(Self::SLOTS * size_of::<K>() as u32),
                values: setup.shared(Self::SLOTS * size_of::<V>() as u32),
                barrier: setup.barrier(),
            };
            for slot in Self::own_slots() {
                table.key(slot).write(Self::vacant(slot));
                table.value(slot).write(V::IDENTITY);
            }
            arch::barrier(table.barrier);
            table
        }
    }

    #[inline(always)]
    unsafe fn view(table: &Self) -> SharedAggregator<'_, K, V> {
        *table
    }

    #[inline(always)]
    unsafe fn leave(table: &Self) {
        // SAFETY: every thread leaves, and none changes the table after the barrier.
        unsafe {
            arch::barrier(table.barrier);
            for slot in Self::own_slots() {
                let bits = table.key(slot).read::<K::Bits>();
                if bits != Self::vacant(slot) {
                    let _counted = table.behind.aggregate(cast(bits), table.value(slot).read());
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn inherit(raw: &RawStorage, mark: Mark) {
        // SAFETY: `Param`'s contract.
        unsafe { raw.inherit(mark) }
    }
}

impl<K: Number, V: Aggregate> SharedAggregator<'_, K, V> {
    const SLOTS: u32 = items_within(TABLE_BYTES, size_of::<K>() + size_of::<V>(), 1 << 16) as u32;

    #[inline(always)]
    const fn home(bits: u64) -> u32 {
        (hash(bits, size_of::<K>()) >> (64 - Self::SLOTS.ilog2())) as u32
    }

    /// What marks `slot` as vacant: a key whose probes never reach it. So no key is reserved, and
    /// the usual case, a hit, is one comparison.
    #[inline(always)]
    fn vacant(slot: u32) -> K::Bits {
        const {
            assert!(Self::home(2) + PROBES <= Self::SLOTS / 2);
            assert!(Self::home(1) >= Self::SLOTS / 2 && Self::home(1) + PROBES <= Self::SLOTS);
        }
        K::Bits::from(if slot < Self::SLOTS / 2 { 1 } else { 2 })
    }

    #[inline(always)]
    fn own_slots() -> impl Iterator<Item = u32> {
        let threads = arch::block_threads();
        core::iter::successors(Some(arch::thread_in_block()), move |slot| Some(slot + threads))
            .take_while(|&slot| slot < Self::SLOTS)
    }

    #[inline(always)]
    fn key(&self, slot: u32) -> Shared {
        self.keys.offset(slot * size_of::<K>() as u32)
    }

    #[inline(always)]
    fn value(&self, slot: u32) -> Shared {
        self.values.offset(slot * size_of::<V>() as u32)
    }

    /// Merges `value` into that of `key`.
    #[inline(always)]
    pub fn aggregate(&self, key: K, value: V) {
        let bits: K::Bits = cast(key);
        let (mut slot, mut probes) = (Self::home(bits.into()), 1);
        // SAFETY: the slot is in the table, and between the barriers every access is atomic.
        unsafe {
            let mut seen: K::Bits = Word::load_shared(self.key(slot));
            while seen != bits {
                if seen == Self::vacant(slot) {
                    let holder = Word::compare_and_swap_shared(self.key(slot), seen, bits);
                    if holder == seen || holder == bits {
                        break;
                    }
                }
                if probes == PROBES {
                    let _counted = self.behind.aggregate(key, value);
                    return;
                }
                (slot, probes) = ((slot + 1) % Self::SLOTS, probes + 1);
                seen = Word::load_shared(self.key(slot));
            }
            value.merge_into(Place::Shared(self.value(slot)));
        }
    }
}
