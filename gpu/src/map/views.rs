//! Finding, inserting and aggregating in device memory.

use core::marker::PhantomData;

use super::Aggregate;
use super::table::Table;
use crate::launch::{Needs, Reads, Role, storage_param};
use crate::number::Place;
use crate::scope::InKernel;
use crate::storage::RawStorage;
use crate::{Full, Number, Plain, arch};

/// The entries of a `DeviceMap`, to look up. The host passes `&map`.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn rename(names: Map<u32, u32>, ids: ItemsMut<u32>) {
///     for (_, id) in ids {
///         if let Some(&name) = names.get(*id) {
///             *id = name;
///         }
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let names = DeviceMap::from_slice(&[(1, 100), (3, 300)])?;
/// let mut ids = DeviceVec::from_slice(&[1, 2, 3])?;
/// kernels.launch(rename, over(&ids), (&names, &mut ids))?;
/// assert_eq!(ids.to_vec()?, [100, 2, 300]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Map<'a, K, V> {
    table: Table<K>,
    values: PhantomData<&'a [V]>,
}

storage_param!(Map<K: Number, V: Plain>, Role::READS);

impl<K: Number, V> Map<'_, K, V> {
    /// Needs a live map from `K` to `V` that nothing changes while the view lasts.
    #[inline(always)]
    pub(super) unsafe fn new(map: RawStorage) -> Self {
        Self { table: Table::new(map), values: PhantomData }
    }

    /// The value of `key`, if the map has it.
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<&V> {
        // SAFETY: nothing changes the map, and a slot that has a key has a value.
        unsafe { Some(&*self.table.map.slot(self.table.find(key)?)) }
    }

    /// Whether the map has `key`.
    #[inline(always)]
    pub fn contains_key(&self, key: K) -> bool {
        self.get(key).is_some()
    }
}

/// Inserts into a `DeviceMap`. The host passes `&mut map`.
///
/// Any thread may insert, from anywhere in a kernel. The entries can be looked up from the next
/// launch on.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn dedup(thread: Thread, keys: Items<u32>, seen: MapInserter<u32, usize>, new: Stage<u32>) {
///     thread.for_each(&keys, |i, key| {
///         if seen.insert(key, i) == Ok(true) {
///             new.push(key);
///         }
///     });
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let keys = DeviceVec::from_slice(&[7, 0, 7, 7])?;
/// let (mut seen, mut new) = (DeviceMap::with_capacity(4)?, DeviceVec::with_capacity(4)?);
/// kernels.launch(dedup, over(&keys), (&keys, &mut seen, &mut new))?;
/// assert_eq!((seen.len()?, new.len()?), (2, 2));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct MapInserter<'a, K, V> {
    table: Table<K>,
    scope: InKernel<'a, V>,
}

storage_param!(MapInserter<K: Number, V: Plain>, Role { reads: Reads::NeedBeforehand, ..Role::WRITES.told() });

impl<K: Number, V: Plain> MapInserter<'_, K, V> {
    /// Needs a live map from `K` to `V` that is reached only by such views.
    #[inline(always)]
    pub(super) unsafe fn new(map: RawStorage) -> Self {
        Self { table: Table::new(map), scope: PhantomData }
    }

    /// Gives `key` the `value`, unless it has one. Of all the calls with one key, exactly one
    /// returns `true`, and its value is the one kept.
    ///
    /// # Errors
    ///
    /// Hands the value back if the key is new and the map is full. The host's next read then fails.
    #[inline(always)]
    pub fn insert(&self, key: K, value: V) -> Result<bool, Full<V>> {
        // SAFETY: only the thread that claimed a slot writes its value.
        unsafe {
            let (slot, is_new) = self.table.claim(key).ok_or(Full(value))?;
            if is_new {
                arch::write(self.table.map.slot(slot), value);
            }
            Ok(is_new)
        }
    }
}

/// Merges values by key into a `DeviceMap`: a group-by. The host passes `&mut map`.
///
/// Any thread may aggregate, from anywhere in a kernel. Each call is an atomic operation on device
/// memory, which suits many keys. For a few thousand or fewer, or keys that come in clusters, a
/// [`SharedAggregator`](crate::SharedAggregator) is far faster.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn total(thread: Thread, sales: Items<(u32, u64)>, totals: Aggregator<u32, Sum<u64>>) {
///     thread.for_each(&sales, |_, (shop, amount)| {
///         let _ = totals.aggregate(shop, Sum(amount));
///     });
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let sales = DeviceVec::from_slice(&[(7, 10), (2, 5), (7, 30)])?;
/// let mut totals = DeviceMap::with_capacity(2)?;
/// kernels.launch(total, over(&sales), (&sales, &mut totals))?;
/// assert_eq!(totals.to_vec()?, [(2, Sum(5)), (7, Sum(40))]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Aggregator<'a, K, V> {
    table: Table<K>,
    scope: InKernel<'a, V>,
}

// Eight items are what `Thread::for_each` loads at once.
storage_param!(Aggregator<K: Number, V: Aggregate>, Role::WRITES.told(), needs Needs { items_per_thread: 8, ..Needs::NONE });

impl<K: Number, V: Aggregate> Aggregator<'_, K, V> {
    /// Needs a live map from `K` to `V` that is reached only by such views, and whose vacant slots
    /// hold the identity.
    #[inline(always)]
    pub(super) unsafe fn new(map: RawStorage) -> Self {
        Self { table: Table::new(map), scope: PhantomData }
    }

    /// Merges `value` into that of `key`.
    ///
    /// # Errors
    ///
    /// Hands the value back if the key is new and the map is full. The host's next read then fails.
    #[inline(always)]
    pub fn aggregate(&self, key: K, value: V) -> Result<(), Full<V>> {
        // SAFETY: the slot holds a value from the start, and every access to it is atomic.
        unsafe {
            let (slot, _) = self.table.claim(key).ok_or(Full(value))?;
            value.merge_into(Place::Device(self.table.map.slot::<V>(slot).cast()));
        }
        Ok(())
    }
}
