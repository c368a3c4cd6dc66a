//! A hash map on a device.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use bytemuck::cast;
use warpvec_gpu::__private::{Header, PadMap, Word, home_slot, slots_for};
use warpvec_gpu::{
    Aggregate, Aggregator, Map, MapInserter, Number, Plain, RawMap, SharedAggregator,
};

use crate::launch::lends;
use crate::storage::{
    Kind, Memory, Storage, array, container_methods, item_layout, lossy_method, raw_methods,
};
use crate::{Device, Error, Kernels, Result, over};

/// A hash map on a device, which kernels can insert into, aggregate into and look up.
///
/// Keys are numbers of 32 or 64 bits, and every value of them is a key like any other. They are
/// compared by their bits, so `0.0` and `-0.0` are two keys, and a NaN is equal to itself.
///
/// A map that is offered more keys than fit refuses the new ones and counts them, and reading it
/// then fails.
///
/// ```
/// use warpvec::{Code, Device, DeviceMap, DeviceVec, Kernels, over};
/// use warpvec_gpu::prelude::*;
///
/// #[kernel]
/// pub fn count(thread: Thread, keys: Items<u32>, counts: SharedAggregator<u32, Sum<u32>>) {
///     thread.for_each(&keys, |_, key| counts.aggregate(key, Sum(1)));
/// }
///
/// # Device::cpu().set_default();
/// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let keys = DeviceVec::from_slice(&[7, 0, 7])?;
/// let mut counts = DeviceMap::with_capacity(10)?;
/// kernels.launch(count, over(&keys), (&keys, &mut counts))?;
/// assert_eq!(counts.to_vec()?, [(0, Sum(1)), (7, Sum(2))]);
/// # Ok::<(), warpvec::Error>(())
/// ```
pub struct DeviceMap<K: Number, V: Plain> {
    storage: Storage,
    entries: PhantomData<(K, V)>,
}

container_methods!(DeviceMap<K: Number, V: Plain>);
raw_methods!(DeviceMap<K: Number, V: Plain> => RawMap);
lossy_method!(
    /// A map keeps the keys that came first, as [`partial_to_vec`](Self::partial_to_vec) describes.
    DeviceMap<K: Number, V: Plain>
);

struct Hashed<K, V>(PhantomData<fn() -> (K, V)>);

impl<K: Number, V: Plain> Hashed<K, V> {
    fn entries(storage: &Storage) -> Result<Vec<(K, V)>> {
        let (stream, slots) = (storage.stream_to_read(), storage.extent);
        // SAFETY: the stream is the last writer's, and a slot that has a key has a value.
        unsafe {
            let keys = storage.index.download::<K::Bits>(&stream, 0..slots + 1)?;
            let values = storage.items.download::<MaybeUninit<V>>(&stream, 0..slots + 1)?;
            let taken = keys
                .into_iter()
                .zip(values)
                .enumerate()
                .filter(|(_, (key, _))| *key != Word::ALL_ONES);
            Ok(taken
                .map(|(slot, (key, value))| {
                    (cast(if slot == slots { K::Bits::ALL_ONES } else { key }), value.assume_init())
                })
                .collect())
        }
    }

    /// Replaces the table with one for `capacity` keys that holds `entries`, which are not more. Of
    /// equal keys the first is kept, as in a kernel.
    fn rebuild(storage: &mut Storage, capacity: usize, entries: &[(K, V)]) -> Result<()> {
        let slots = slots_for(capacity)
            .ok_or_else(|| Error::TooLarge { count: capacity as u128, unit: "keys".to_owned() })?;
        let stream = storage.stream_to_write()?;
        let index = Memory::zeroed(array(Layout::new::<K>(), slots + 1)?, &stream)?;
        let items = Memory::zeroed(array(storage.item, slots + 1)?, &stream)?;
        let mut len = 0;
        // SAFETY: the allocations are new, and the header counts the keys that they are given.
        unsafe {
            if entries.is_empty() {
                index.fill(&stream, 0..index.bytes(), 0xFF)?;
            } else {
                let (mut keys, mut values) = (
                    vec![K::Bits::ALL_ONES; slots + 1],
                    vec![MaybeUninit::<V>::zeroed(); slots + 1],
                );
                for &(key, value) in entries {
                    let (mut slot, bits) = home_slot(key, slots);
                    while keys[slot] != bits && keys[slot] != Word::ALL_ONES {
                        slot = (slot + 1) % slots;
                    }
                    if keys[slot] != bits {
                        (keys[slot], values[slot]) = (bits, MaybeUninit::new(value));
                        len += 1;
                    }
                }
                index.upload(&stream, 0, &keys)?;
                items.upload(&stream, 0, &values)?;
            }
            storage.set_len(len)?;
        }
        (storage.index, storage.items, storage.is_padded) = (index, items, false);
        (storage.capacity, storage.extent) = (capacity, slots);
        Ok(())
    }
}

fn vacate(storage: &mut Storage) -> Result<()> {
    let stream = storage.stream_to_write()?;
    storage.is_padded = false;
    // SAFETY: the stream is ordered.
    unsafe { storage.index.fill(&stream, 0..storage.index.bytes(), 0xFF) }
}

impl<K: Number, V: Plain> Kind for Hashed<K, V> {
    fn name(&self) -> &'static str {
        "DeviceMap"
    }

    fn grow(&self, storage: &mut Storage, need: usize) -> Result<()> {
        // The need counts a refused key each time it came, and may be far more than is wanted.
        let capacity = need.clamp(2 * storage.capacity, 16 * storage.capacity.max(64));
        Self::rebuild(storage, capacity, &Self::entries(storage)?)
    }

    fn len(&self, _: &Storage, header: &Header) -> usize {
        (header.need - header.aside) as usize
    }

    /// A slot may have a key whose value was never written.
    fn recover(&self, storage: &mut Storage, _: Header) -> Result<Header> {
        vacate(storage).map(|()| Header::default())
    }
}

impl<K: Number, V: Plain> DeviceMap<K, V> {
    /// An empty map with room for `capacity` keys, on the default device. It takes two to four
    /// slots for each.
    ///
    /// # Errors
    ///
    /// If the device cannot be used, or has not that much memory.
    #[track_caller]
    pub fn with_capacity(capacity: usize) -> Result<Self> {
        Self::with_capacity_in(capacity, &Device::get_default()?)
    }

    /// An empty map with room for `capacity` keys, on `device`.
    ///
    /// # Errors
    ///
    /// If the device has not that much memory.
    #[track_caller]
    pub fn with_capacity_in(capacity: usize, device: &Device) -> Result<Self> {
        Self::build(capacity, &[], device)
    }

    /// A map of `entries`, on the default device. Of equal keys, the first is kept.
    ///
    /// # Errors
    ///
    /// As for [`with_capacity`](Self::with_capacity).
    #[track_caller]
    pub fn from_slice(entries: &[(K, V)]) -> Result<Self> {
        Self::from_slice_in(entries, &Device::get_default()?)
    }

    /// As [`from_slice`](Self::from_slice), on `device`.
    ///
    /// # Errors
    ///
    /// If the device has not that much memory.
    #[track_caller]
    pub fn from_slice_in(entries: &[(K, V)], device: &Device) -> Result<Self> {
        Self::build(entries.len(), entries, device)
    }

    #[track_caller]
    fn build(capacity: usize, entries: &[(K, V)], device: &Device) -> Result<Self> {
        let mut storage =
            Storage::new(&Hashed::<K, V>(PhantomData), item_layout::<V>(), device.stream())?;
        Hashed::rebuild(&mut storage, capacity, entries)?;
        Ok(Self { storage, entries: PhantomData })
    }

    /// The keys that the map has room for.
    pub fn capacity(&self) -> usize {
        self.storage.capacity
    }

    /// The number of keys.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn len(&self) -> Result<usize> {
        self.storage.checked_len()
    }

    /// Whether there are no keys.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Copies all the entries to the host, in the order of their keys.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn to_vec(&self) -> Result<Vec<(K, V)>> {
        self.check()?;
        self.partial_to_vec()
    }

    /// Copies the entries that are stored to the host, even if others were refused. There may be a
    /// few more than the capacity, and an aggregate may lack values that came as the map filled.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn squares(thread: Thread, below: usize, map: MapInserter<usize, usize>) {
    ///     for n in thread.grid_stride(below) {
    ///         let _ = map.insert(n, n * n);
    ///     }
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let mut map = DeviceMap::with_capacity(4)?;
    /// kernels.launch(squares, over(100), (100, &mut map))?;
    /// assert!(map.to_vec().is_err());
    /// let stored = map.partial_to_vec()?;
    /// assert!(stored.len() >= 4 && stored.iter().all(|&(n, square)| square == n * n));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn partial_to_vec(&self) -> Result<Vec<(K, V)>> {
        let mut entries = Hashed::<K, V>::entries(&self.storage)?;
        entries.sort_unstable_by(|a, b| a.0.key_cmp(&b.0));
        Ok(entries)
    }

    /// Removes all entries, and any fault. It neither waits nor allocates.
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn clear(&mut self) -> Result<()> {
        vacate(&mut self.storage)?;
        // SAFETY: there are no keys.
        unsafe { self.storage.set_len(0) }
    }

    /// Makes room for at least `additional` more keys. The entries go through the host.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if the device has not that much memory. The map is then
    /// unchanged.
    pub fn reserve(&mut self, additional: usize) -> Result<()> {
        let need = self.len()?.saturating_add(additional);
        if need > self.capacity() {
            let entries = Hashed::<K, V>::entries(&self.storage)?;
            Hashed::rebuild(&mut self.storage, need, &entries)?;
        }
        Ok(())
    }
}

impl<K: Number, V: Aggregate> DeviceMap<K, V> {
    /// As [`as_raw_mut`](Self::as_raw_mut), and ready for the twin's `aggregator`. It waits for the
    /// work that writes the map, and takes a copy through the host unless the map is empty.
    ///
    /// # Errors
    ///
    /// If the stream is of another device.
    pub fn as_raw_aggregating(&mut self, stream: &crate::Stream) -> Result<RawMap<K, V>> {
        let is_empty = self.storage.header()?.need == 0;
        let raw = self.as_raw_mut(stream)?;
        let (slots, Storage { index, items, .. }) = (0..self.storage.extent + 1, &self.storage);
        // SAFETY: the stream is ordered, and the values of slots that have keys are kept.
        unsafe {
            if is_empty {
                items.repeat(stream, slots, V::IDENTITY)?;
            } else {
                let mut values = items.download::<MaybeUninit<V>>(stream, slots.clone())?;
                let keys = index.download::<K::Bits>(stream, slots)?;
                let vacant = values.iter_mut().zip(keys).filter(|(_, key)| *key == Word::ALL_ONES);
                vacant.for_each(|(value, _)| _ = value.write(V::IDENTITY));
                items.upload(stream, 0, &values)?;
            }
        }
        Ok(raw)
    }

    fn lend_to_aggregate(&mut self, kernels: &Kernels) -> Result<()> {
        if self.storage.is_padded {
            return Ok(());
        }
        let mut padding = [MaybeUninit::new(0); 8];
        const { assert!(size_of::<V>() <= 32) };
        // SAFETY: the value fits, and a launch has ordered its stream before it lends.
        unsafe {
            padding.as_mut_ptr().cast::<V>().write_unaligned(V::IDENTITY);
            let pad = PadMap {
                map: self.storage.raw(),
                key_words: size_of::<K>() / 4,
                value_words: size_of::<V>() / 4,
                padding,
            };
            kernels.run(over(self.storage.extent + 1), pad)?;
        }
        self.storage.is_padded = true;
        Ok(())
    }
}

lends!([K: Number, V: Plain] &DeviceMap<K, V> => Map<'static, K, V>);
lends!([K: Number, V: Plain] mut DeviceMap<K, V> => MapInserter<'static, K, V>, Index);
lends!([K: Number, V: Aggregate] mut DeviceMap<K, V> => Aggregator<'static, K, V>, Everything, DeviceMap::lend_to_aggregate);
lends!([K: Number, V: Aggregate] mut DeviceMap<K, V> => SharedAggregator<'static, K, V>, Everything, DeviceMap::lend_to_aggregate);
