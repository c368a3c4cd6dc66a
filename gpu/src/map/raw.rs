//! A map or a multimap as the parameter of a kernel written by other means.

use super::ledger::Account;
use super::{Aggregate, Aggregator, Map, MapInserter, MapKey, MultiMap};
use crate::Plain;
use crate::storage::raw_twin;

raw_twin! {
    /// A `DeviceMap`, from its `as_raw`, `as_raw_mut` or `as_raw_aggregating`.
    ///
    /// It is for kernels that are launched by other means, as a [`RawVec`](crate::RawVec) is.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// use warpvec_gpu::RawMap;
    ///
    /// unsafe fn body(counts: RawMap<u32, Sum<u32>>) {
    ///     // SAFETY: the twin is from `as_raw_aggregating`, and this is its only view.
    ///     let _ = unsafe { counts.aggregator() }.aggregate(7, Sum(1));
    /// }
    /// # static mut TWIN: Option<RawMap<u32, Sum<u32>>> = None;
    /// # #[kernel]
    /// # pub fn entry() { unsafe { body(TWIN.unwrap()) } }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// # let stream = kernels.stream();
    /// # let launch = |threads: u32, twin| {
    /// #     unsafe { TWIN = Some(twin) };
    /// #     kernels.launch(entry, Shape::new(1, threads), ())
    /// # };
    /// let mut counts = DeviceMap::with_capacity(1)?;
    /// launch(3, counts.as_raw_aggregating(stream)?)?;
    /// assert_eq!(counts.to_vec()?, [(7, Sum(3))]);
    /// # Ok::<(), Error>(())
    /// ```
    RawMap<K, V>
}

impl<K: MapKey, V: Plain> RawMap<K, V> {
    /// The view that looks up.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items`](crate::RawVec::items).
    #[inline(always)]
    pub unsafe fn map(&self) -> Map<'_, K, V> {
        // SAFETY: the twin names live storage of this type, which the launch only reads.
        unsafe { Map::new(self.storage) }
    }

    /// The view that inserts.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::atomics`](crate::RawVec::atomics).
    #[inline(always)]
    pub unsafe fn inserter(&self) -> MapInserter<'_, K, V> {
        // SAFETY: the twin names live storage of this type, which the launch reaches only by views of this kind.
        unsafe { MapInserter::new(Account::Raw(self.storage)) }
    }

    /// The view that merges values.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::atomics`](crate::RawVec::atomics), with a twin from `as_raw_aggregating`.
    #[inline(always)]
    pub unsafe fn aggregator(&self) -> Aggregator<'_, K, V>
    where
        V: Aggregate,
    {
        // SAFETY: the twin names live storage of this type, which the launch reaches only by views of this kind.
        unsafe { Aggregator::new(Account::Raw(self.storage)) }
    }
}

raw_twin! {
    /// A `DeviceMultiMap`, from its `as_raw`. It is used as a [`RawMap`] is.
    RawMultiMap<K, V>
}

impl<K: MapKey, V: Plain> RawMultiMap<K, V> {
    /// The view that looks up.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items`](crate::RawVec::items).
    #[inline(always)]
    pub unsafe fn multimap(&self) -> MultiMap<'_, K, V> {
        // SAFETY: the caller keeps the multimap live and unchanged.
        unsafe { MultiMap::new(self.storage) }
    }
}
