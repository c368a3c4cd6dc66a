//! A set of small numbers, as a bit for each.

use std::alloc::Layout;

use warpvec_gpu::__private::WORD_BITS;
use warpvec_gpu::{BitSet, BitSetAtomics};

use crate::launch::{Extent, lends};
use crate::storage::{Kind, Storage, container_methods, raw_methods, reallocate};
use crate::{Device, Result, Work};

/// A fixed number of bits on a device, which kernels can test and set: the vertices that a search has
/// visited, or the cells that are alive. It cannot overflow.
///
/// ```
/// use warpvec::{Code, Device, DeviceBitSet, DeviceCell, DeviceVec, Kernels};
///
/// # Device::cpu().set_default();
/// let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut set = DeviceBitSet::from_bools(&[true, false, false, true, false])?;
/// kernels.flip(&mut set)?;
///
/// let (mut count, mut members) = (DeviceCell::new(0)?, DeviceVec::with_capacity(5)?);
/// kernels.count_ones(&set, &mut count)?;
/// kernels.list_ones(&set, &mut members)?;
/// assert_eq!((count.get()?, members.to_vec()?), (3, vec![1, 2, 4]));
/// # Ok::<(), warpvec::Error>(())
/// ```
pub struct DeviceBitSet {
    pub(crate) storage: Storage,
}

container_methods! { DeviceBitSet<> }
raw_methods! { DeviceBitSet<> => RawBitSet }

struct Bits;

impl Kind for Bits {
    fn name(&self) -> &'static str {
        "DeviceBitSet"
    }
}

impl DeviceBitSet {
    /// That many bits, all clear, on the default device.
    ///
    /// # Errors
    ///
    /// If the device cannot be used, or has not that much memory.
    #[track_caller]
    pub fn with_bits(bits: usize) -> Result<Self> {
        Self::with_bits_in(bits, &Device::get_default()?)
    }

    /// That many bits, all clear, on `device`.
    ///
    /// # Errors
    ///
    /// If the device has not that much memory.
    #[track_caller]
    pub fn with_bits_in(bits: usize, device: &Device) -> Result<Self> {
        let mut storage = Storage::new(&Bits, Layout::new::<u32>(), device.stream())?;
        reallocate(&mut storage, 0, bits.div_ceil(WORD_BITS))?;
        storage.extent = bits;
        Ok(Self { storage })
    }

    /// A bit for each of `bools`, on the default device.
    ///
    /// # Errors
    ///
    /// As for [`with_bits`](Self::with_bits).
    #[track_caller]
    pub fn from_bools(bools: &[bool]) -> Result<Self> {
        Self::from_bools_in(bools, &Device::get_default()?)
    }

    /// A bit for each of `bools`, on `device`.
    ///
    /// # Errors
    ///
    /// If the device has not that much memory.
    #[track_caller]
    pub fn from_bools_in(bools: &[bool], device: &Device) -> Result<Self> {
        let set = Self::with_bits_in(bools.len(), device)?;
        let word = |bools: &[bool]| bools.iter().rfold(0, |word, &bit| word << 1 | u32::from(bit));
        let words = Vec::from_iter(bools.chunks(WORD_BITS).map(word));
        // SAFETY: the storage is new.
        unsafe { set.storage.items.upload(device.stream(), 0, &words) }.map(|()| set)
    }

    /// The number of bits, set or not.
    pub fn bits(&self) -> usize {
        self.storage.extent
    }

    /// Copies the set to the host, as the indices of the bits that are set, in order.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check).
    pub fn to_vec(&self) -> Result<Vec<usize>> {
        self.check()?;
        let Storage { items, capacity, .. } = &self.storage;
        // SAFETY: the stream is the last writer's, and any bits are a word.
        let words = unsafe { items.download::<u32>(&self.storage.stream_to_read(), 0..*capacity) }?;
        Ok((0..self.bits())
            .filter(|bit| words[bit / WORD_BITS] >> (bit % WORD_BITS) & 1 != 0)
            .collect())
    }

    /// Sets one bit, such as that of a search's source, and tells whether it was clear. It waits for the device.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if there is no such bit.
    pub fn insert(&mut self, index: usize) -> Result<bool> {
        self.check()?;
        self.storage.check_range(index..index.saturating_add(1), self.bits(), true)?;
        let (stream, at, bit) =
            (self.storage.stream_to_write()?, index / WORD_BITS, 1 << (index % WORD_BITS));
        // SAFETY: the stream is ordered, and any bits are a word.
        unsafe {
            let word = self.storage.items.download::<u32>(&stream, at..at + 1)?[0];
            self.storage.items.upload(&stream, at, &[word | bit]).map(|()| word & bit == 0)
        }
    }

    /// Sets or clears every bit, and removes any fault. It neither waits nor allocates.
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn fill(&mut self, bit: bool) -> Result<()> {
        self.storage.forfeit();
        self.fill_from(0, bit)?;
        // SAFETY: the header of a bit set counts nothing.
        unsafe { self.storage.set_len(0) }
    }

    /// Clears every bit, as [`fill`](Self::fill) does.
    ///
    /// # Errors
    ///
    /// If the device has failed.
    pub fn clear(&mut self) -> Result<()> {
        self.fill(false)
    }

    /// Keeps the first `bits` bits, or adds copies of `bit` until there are that many.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), and if the device has not that much memory. The set is then unchanged.
    pub fn resize(&mut self, bits: usize, bit: bool) -> Result<()> {
        self.check()?;
        let (old, words) = (self.bits(), bits.div_ceil(WORD_BITS));
        let (kept, stream) = (words.min(self.storage.capacity), self.storage.stream_to_write()?);
        if bits > old && !old.is_multiple_of(WORD_BITS) {
            let (last, past_the_end) = (old / WORD_BITS, u32::MAX << (old % WORD_BITS));
            // SAFETY: the stream is ordered, and only bits that are past the end change.
            unsafe {
                let word = self.storage.items.download::<u32>(&stream, last..last + 1)?[0];
                let word = if bit { word | past_the_end } else { word & !past_the_end };
                self.storage.items.upload(&stream, last, &[word])?;
            }
        }
        if words != self.storage.capacity {
            reallocate(&mut self.storage, kept, words)?;
        }
        self.storage.extent = bits;
        self.fill_from(kept, bit)
    }

    /// Sets or clears all the bits from word number `first` on.
    fn fill_from(&mut self, first: usize, bit: bool) -> Result<()> {
        let stream = self.storage.stream_to_write()?;
        let bytes = first * size_of::<u32>()..self.storage.items.bytes();
        // SAFETY: the stream is ordered.
        unsafe { self.storage.items.fill(&stream, bytes, if bit { u8::MAX } else { 0 }) }
    }
}

impl Work for &DeviceBitSet {}

impl Extent for &DeviceBitSet {
    fn extent(self) -> [usize; 3] {
        [self.bits(), 1, 1]
    }
}

lends!([] &DeviceBitSet => BitSet<'static>);
lends!([] mut DeviceBitSet => BitSetAtomics<'static>, Everything);
