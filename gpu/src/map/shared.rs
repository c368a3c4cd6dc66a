//! A block's own table in shared memory, in front of the one in device memory.

use bytemuck::cast;

use super::table::hash;
use super::{Aggregate, Aggregator};
use crate::Number;
use crate::arch::{self, Shared, Word};
use crate::launch::{FromHost, Needs, Param, Role, Setup};
use crate::number::Place;
use crate::plain::Layout;
use crate::storage::RawStorage;
use crate::unroll::unrolled;

/// The homes of the smallest table, which a block has whatever its size.
const FEWEST_HOMES: u32 = 32;

/// Slots tried before a key goes to device memory. It bounds the time lost once the table is full.
const PROBES: u32 = 8;

/// Slots searched for a key that is already there, which is the usual case, by the shortest code.
/// A warp is as slow as its unluckiest lane, so this must cover nearly all keys.
const QUICK_PROBES: usize = 4;

/// Merges values by key in a table in the block's shared memory, and that into a `DeviceMap` when
/// the block ends. The host passes `&mut map`.
///
/// It is an [`Aggregator`] that does not tell whether a key fitted, and for that is tens of times
/// faster when keys repeat within a block. Any thread may aggregate, from anywhere in a kernel, and
/// may return at any point. Keys that the block's table has no room for go straight to the map, so
/// only the map can overflow.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn last_digits(thread: Thread, below: usize, counts: SharedAggregator<usize, Sum<u32>>) {
///     for n in thread.grid_stride(below) {
///         counts.aggregate(n * n % 10, Sum(1));
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut counts = DeviceMap::with_capacity(10)?;
/// kernels.launch(last_digits, over(100), (100, &mut counts))?;
/// assert_eq!(counts.to_vec()?[..3], [(0, Sum(10)), (1, Sum(20)), (4, Sum(20))]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SharedAggregator<'a, K, V> {
    behind: Aggregator<'a, K, V>,
    keys: Shared,
    values: Shared,
    /// The slots that can be a key's home: a power of two. `PROBES` more follow, so no search wraps.
    homes: u32,
}

// SAFETY: barriers separate clearing, atomic use and merging of the block's table, and the map is
// reached through an `Aggregator`.
unsafe impl<K: Number, V: Aggregate> Param for SharedAggregator<'static, K, V> {
    type Source = FromHost;
    type Raw = RawStorage;
    type State = Self;
    type View<'a> = SharedAggregator<'a, K, V>;

    const LAYOUT: Layout = Layout::named("SharedAggregator")
        .and(<K as crate::Plain>::LAYOUT)
        .and(<V as crate::Plain>::LAYOUT);
    // Few, large blocks mean few tables to clear and merge. The table takes a stage's share of
    // memory, because a sparse one is much faster and cards differ in what they have.
    const NEEDS: Needs = Needs {
        stages: 1,
        items_per_thread: 8,
        block_threads: 512,
        resident: true,
        ..Needs::block(Self::FIXED_BYTES)
    };

    #[inline(always)]
    unsafe fn enter(raw: &RawStorage, setup: &mut Setup) -> Self {
        // The stage's memory follows the fixed part, and the two are used as one.
        let (keys, (_, bytes_each)) = (setup.shared(Self::FIXED_BYTES), setup.stage());
        let homes =
            1 << (FEWEST_HOMES + bytes_each * arch::block_threads() / Self::SLOT_BYTES).ilog2();
        // SAFETY: `Param`'s contract. Each slot is cleared by one thread, before the barrier.
        unsafe {
            let table = Self {
                behind: Aggregator::new(*raw),
                keys,
                values: keys.offset((homes + PROBES) * size_of::<K>() as u32),
                homes,
            };
            for slot in table.own_slots() {
                table.key(slot).write(table.vacant(slot));
                table.value(slot).write(V::IDENTITY);
            }
            arch::barrier(setup.barrier());
            table
        }
    }

    #[inline(always)]
    unsafe fn view(table: &Self) -> SharedAggregator<'_, K, V> {
        *table
    }

    #[inline(always)]
    unsafe fn leave(table: &Self, barrier: u32) {
        // SAFETY: every thread leaves, and none changes the table after the barrier.
        unsafe {
            arch::barrier(barrier);
            for slot in table.own_slots() {
                let bits = table.key(slot).read::<K::Bits>();
                if bits != table.vacant(slot) {
                    let _counted = table.behind.aggregate(cast(bits), table.value(slot).read());
                }
            }
        }
    }

    #[inline(always)]
    fn container(raw: &RawStorage) -> Option<(RawStorage, Role)> {
        Some((*raw, Role::WRITES))
    }
}

impl<K: Number, V: Aggregate> SharedAggregator<'_, K, V> {
    const SLOT_BYTES: u32 = (size_of::<K>() + size_of::<V>()) as u32;
    const FIXED_BYTES: u32 = (FEWEST_HOMES + PROBES) * Self::SLOT_BYTES;

    #[inline(always)]
    const fn home(bits: u64, homes: u32) -> u32 {
        (hash(bits, size_of::<K>()) >> 32) as u32 >> (homes.leading_zeros() + 1)
    }

    /// What marks `slot` as vacant: a key whose probes never reach it. So no key is reserved, and a
    /// hit is one comparison.
    #[inline(always)]
    fn vacant(&self, slot: u32) -> K::Bits {
        // What holds of the smallest table holds of the others.
        const {
            assert!(Self::home(1, FEWEST_HOMES) >= FEWEST_HOMES / 2);
            assert!(Self::home(2, FEWEST_HOMES) + PROBES <= FEWEST_HOMES / 2);
        }
        K::Bits::from(if slot < self.homes / 2 { 1 } else { 2 })
    }

    #[inline(always)]
    fn own_slots(&self) -> impl Iterator<Item = u32> + use<K, V> {
        let (threads, slots) = (arch::block_threads(), self.homes + PROBES);
        core::iter::successors(Some(arch::thread_in_block()), move |slot| Some(slot + threads))
            .take_while(move |&slot| slot < slots)
    }

    #[inline(always)]
    fn key(&self, slot: u32) -> Shared {
        self.keys.offset(slot * size_of::<K>() as u32)
    }

    #[inline(always)]
    fn value(&self, slot: u32) -> Shared {
        self.values.offset(slot * size_of::<V>() as u32)
    }

    /// The slot that has the key with these bits, or now gets it, unless its probes are all taken.
    #[inline(always)]
    fn claim(&self, bits: K::Bits) -> Option<u32> {
        let home = Self::home(bits.into(), self.homes);
        // SAFETY: the slots are in the table, and between the barriers every access is atomic.
        unsafe {
            unrolled!(probe < QUICK_PROBES => {
                if K::Bits::load_shared(self.key(home + probe as u32)) == bits {
                    return Some(home + probe as u32);
                }
            });
            (home..home + PROBES).find(|&slot| {
                let (mut seen, vacant) = (Word::load_shared(self.key(slot)), self.vacant(slot));
                if seen == vacant {
                    seen = Word::compare_and_swap_shared(self.key(slot), vacant, bits);
                }
                seen == vacant || seen == bits
            })
        }
    }

    /// Merges `value` into that of `key`.
    #[inline(always)]
    pub fn aggregate(&self, key: K, value: V) {
        match self.claim(cast(key)) {
            // SAFETY: the slot is in the table, and between the barriers every access is atomic.
            Some(slot) => unsafe { value.merge_into(Place::Shared(self.value(slot))) },
            None => _ = self.behind.aggregate(key, value),
        }
    }
}
