//! Removing keys.
//!
//! A slot becomes vacant if its bucket has a vacancy already, since no key then lies past it. Otherwise it
//! gets a tombstone, which a later key may take, or a sweep remove.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::key::{Key, MOST_WORDS};
use super::ledger::{Ledger, counting_param};
use super::table::Step;
use super::{BURIED, Live, MapKey, VACANT};
use crate::Plain;
use crate::arch::unroll::unrolled;
use crate::arch::{self, Op, Order, Word};
use crate::launch::Role;
use crate::scope::{Group, InKernel};
use crate::storage::RawStorage;

/// A map, and what a thread has removed from it. No thread needs the count before the launch ends, so it
/// reaches the header only as the thread leaves.
pub struct Removals {
    pub(super) map: RawStorage,
    removed: Cell<u64>,
    buried: Cell<u64>,
}

impl Removals {
    #[inline(always)]
    pub(super) fn new(map: RawStorage) -> Self {
        Self { map, removed: Cell::new(0), buried: Cell::new(0) }
    }

    /// Empties a slot whose key starts with `first`, and gives its value, unless another thread is ahead.
    ///
    /// Needs a live map from `K` to `V` that keys are only removed from, whose value in that slot only the
    /// thread that empties it reaches, and to be told whether the slot's bucket has a vacancy.
    #[inline(always)]
    pub(super) unsafe fn take<K: MapKey, V: Plain>(
        &self,
        slot: usize,
        first: u64,
        has_vacancy: bool,
    ) -> Option<V> {
        let table = Live::of::<K, V>(self.map);
        // SAFETY: the swap gives the slot to one thread. Any other that compares its later words meanwhile
        // finds the key gone, or loses the swap.
        unsafe {
            // A bucket that has no vacancy gets none in this launch, so all threads agree. A branch here
            // would have the warp wait for two swaps in turn.
            let left = VACANT + (BURIED - VACANT) * u64::from(arch::opaque((!has_vacancy).into()));
            if table.swap_word(slot, 0, first, left) != first {
                return None;
            }
            unrolled!(i < MOST_WORDS - 1 => {
                if i + 1 < table.form.key.words() {
                    table.store_word(slot, i + 1, VACANT);
                }
            });
            self.removed.set(self.removed.get() + 1);
            self.buried.set(self.buried.get() + u64::from(!has_vacancy));
            let value = arch::read(table.value(slot));
            arch::write(table.value::<MaybeUninit<V>>(slot), arch::read(table.blank_value()));
            Some(value)
        }
    }

    /// Needs a live map, and to be called once.
    #[inline(always)]
    pub(super) unsafe fn post(&self) {
        let (map, counts) = (&self.map, (self.removed.get(), self.buried.get()));
        // SAFETY: the group makes one call, and the header and the census are accessed atomically.
        unsafe {
            let group = Group::converged(map.header as u64);
            let Some((removed @ 1.., buried)) = group.gather(counts, |a, b| (a.0 + b.0, a.1 + b.1))
            else {
                return;
            };
            // The need of a map that has overflowed must stay above its capacity.
            if Word::load(map.need(), Order::Relaxed) > map.capacity as u64 {
                Word::fetch(map.not_stored(), Op::Add, removed, Order::Relaxed);
            } else {
                Word::fetch(map.need(), Op::Add, removed.wrapping_neg(), Order::Relaxed);
            }
            if buried > 0 {
                let census = map.index.cast::<super::Census>();
                Word::fetch(&raw mut (*census).buried, Op::Add, buried, Order::Relaxed);
            }
        }
    }
}

/// Removes keys from a `DeviceMap` or a `DeviceSet`. The host passes `&mut map`.
///
/// Any thread may remove, from anywhere in a kernel. The room can be used again from the next launch on,
/// however often that is repeated.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn settle(thread: Thread, paid: Items<u32>, debts: MapEraser<u32, u64>, income: Atomics<u64>) {
///     thread.for_each(&paid, |_, debtor| {
///         if let Some(amount) = debts.remove(debtor) {
///             income[0].fetch_add(amount);
///         }
///     });
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let paid = DeviceVec::from_slice(&[2, 2, 8])?;
/// let (mut debts, mut income) = (DeviceMap::from_slice(&[(1, 10), (2, 20)])?, DeviceCell::new(0)?);
/// kernels.launch(settle, over(&paid), (&paid, &mut debts, &mut income))?;
/// assert_eq!((debts.to_vec()?, income.get()?), (vec![(1, 10)], 20));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct MapEraser<'a, K, V> {
    removals: &'a Removals,
    scope: InKernel<'a, (K, V)>,
}

counting_param!(MapEraser<K: MapKey, V: Plain>, Removals, Role::CHANGES, Ledger::NEEDS);

impl<'a, K: MapKey, V: Plain> MapEraser<'a, K, V> {
    /// Needs a live map from `K` to `V` that is reached only by such views.
    #[inline(always)]
    unsafe fn new(removals: &'a Removals) -> Self {
        Self { removals, scope: PhantomData }
    }

    /// Removes `key`, if the map has it. Of all the calls with one key, exactly one then gets its value.
    #[inline(always)]
    pub fn remove(&self, key: K) -> Option<V> {
        let table = Live::of::<K, V>(self.removals.map);
        let (home, stored) = table.locate(Key::of(key));
        // SAFETY: these views only remove keys, and reach a value only through `take`. The group makes one call.
        unsafe {
            let (group, mut removed) = (Group::converged(0), None);
            let mut search = Some((home, 0));
            while group.any(search.is_some()) {
                if let Some((bucket, distance)) = search.take() {
                    match table.step(bucket, distance, &stored) {
                        Step::Found(slot, has_vacancy) => {
                            removed = self.removals.take::<K, V>(slot, stored.0[0], has_vacancy);
                        }
                        Step::Absent => {}
                        Step::Further => search = Some((table.after(bucket), distance + 1)),
                    }
                }
            }
            removed
        }
    }
}
