//! A map as the parameter of a kernel written by other means.

use super::{Aggregate, Aggregator, Map, MapInserter};
use crate::storage::raw_twin;
use crate::{Number, Plain};

raw_twin! {
    /// A `DeviceMap`, from its `as_raw`, `as_raw_mut` or `as_raw_aggregating`.
    RawMap<K, V>
}

impl<K: Number, V: Plain> RawMap<K, V> {
    /// The view that looks up.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items`](crate::RawVec::items).
    #[inline(always)]
    pub unsafe fn map(&self) -> Map<'_, K, V> {
        // SAFETY: the caller's.
        unsafe { Map::new(self.storage) }
    }

    /// The view that inserts.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::atomics`](crate::RawVec::atomics).
    #[inline(always)]
    pub unsafe fn inserter(&self) -> MapInserter<'_, K, V> {
        // SAFETY: the caller's.
        unsafe { MapInserter::new(self.storage) }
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
        // SAFETY: the caller's.
        unsafe { Aggregator::new(self.storage) }
    }
}
