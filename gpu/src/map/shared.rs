//! Merging values by key in shared memory, and then in device memory.

use core::cell::Cell;
use core::panic::RefUnwindSafe;

use super::front::Front;
use super::key::{Key, KeyForm, MOST_BYTES};
use super::ledger::{Credit, Ledger};
use super::{Aggregate, Aggregator, MapKey};
use crate::arch;
use crate::arch::unroll::unrolled;
use crate::launch::{FromHost, Needs, Param, Role, Setup};
use crate::number::Place;
use crate::plain::Layout;
use crate::scope::Group;
use crate::storage::RawStorage;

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
    front: Front<K, V>,
    behind: Aggregator<'a, K, V>,
    latest: &'a Latest,
}

/// The key that a thread last merged, and its slot in the block's table, or the idle one. Keys that come in
/// runs then need no search.
pub struct Latest(Cell<([u32; MOST_BYTES / 4], u32)>);

// It is right at every moment.
impl RefUnwindSafe for Latest {}

// SAFETY: barriers separate clearing, atomic use and merging of the block's table, and the map is
// reached through an `Aggregator`.
unsafe impl<K: MapKey, V: Aggregate> Param for SharedAggregator<'static, K, V> {
    type Source = FromHost;
    type Raw = RawStorage;
    type State = (Front<K, V>, Ledger, Latest);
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
        ..Needs::block(Front::<K, V>::FIXED_BYTES)
    };

    #[inline(always)]
    unsafe fn enter(raw: &RawStorage, setup: &mut Setup) -> Self::State {
        // SAFETY: `Param`'s contract.
        unsafe {
            let front = Front::new(setup);
            arch::barrier(setup.barrier());
            let latest = Latest(Cell::new((Default::default(), front.idle_slot())));
            (front, Ledger::with_credit(*raw, Credit::Whole), latest)
        }
    }

    #[inline(always)]
    unsafe fn view((front, ledger, latest): &Self::State) -> SharedAggregator<'_, K, V> {
        // SAFETY: `Param`'s contract.
        let behind = unsafe { Aggregator::new(ledger.into()) };
        SharedAggregator { front: *front, behind, latest }
    }

    #[inline(always)]
    unsafe fn leave(state: &Self::State, barrier: u32) {
        // SAFETY: every thread leaves, and none changes the table after the barrier.
        unsafe {
            let SharedAggregator { front, behind, .. } = Self::view(state);
            arch::barrier(barrier);
            let mut entries = front.own_slots().filter_map(|slot| front.entry(slot));
            // The lanes take an entry each before any waits for device memory.
            let warp = Group::warp();
            loop {
                let entry = entries.next();
                if !warp.any(entry.is_some()) {
                    return state.1.post();
                }
                if let Some((key, value)) = entry
                    && let Some(place) = behind.place(key)
                {
                    value.merge_into(Place::Device(place));
                }
            }
        }
    }

    #[inline(always)]
    fn container(raw: &RawStorage) -> Option<(RawStorage, Role)> {
        Some((*raw, Role::WRITES))
    }
}

impl<K: MapKey, V: Aggregate> SharedAggregator<'_, K, V> {
    /// Merges `value` into that of `key`.
    #[inline(always)]
    pub fn aggregate(&self, key: K, value: V) {
        let (key, (latest, mut slot)) = (Key::of(key), self.latest.0.get());
        let (parts, mut is_latest) =
            (key.to_parts(KeyForm(K::BYTES)), slot != self.front.idle_slot());
        unrolled!(part < MOST_BYTES / 4 => { is_latest &= parts[part] == latest[part] });
        // SAFETY: the search returns. The slot is in the table, and between the barriers every access is atomic.
        unsafe {
            arch::rejoining(
                #[inline(always)]
                || {
                    if !is_latest {
                        slot = self.front.find_quickly(
                            &key,
                            #[inline(always)]
                            || self.claim_or_pass_on(key, value),
                        );
                    }
                },
            );
            value.merge_into(Place::Shared(self.front.value(slot)));
        }
        self.latest.0.set((parts, slot));
    }

    /// The key's slot in the block's table. If that has no room, it merges `value` into the map, and gives the
    /// idle slot.
    #[inline(always)]
    fn claim_or_pass_on(&self, key: Key, value: V) -> u32 {
        // SAFETY: the group has one table and makes these calls together. Every access to a value is atomic.
        unsafe {
            let group = Group::converged(self.front.value(0).generic::<u8>() as u64);
            let slot = self.front.claim(group, &key);
            if slot == self.front.idle_slot()
                && let Some(place) = self.behind.place(key)
            {
                value.merge_into(Place::Device(place));
            }
            slot
        }
    }
}
