//! A vector in the host's pinned memory, and the copies to and from it that do not wait.

use std::marker::PhantomData;
use std::{fmt, slice};

use warpvec_gpu::Plain;

use crate::backend::Address;
use crate::storage::{array, item_layout, reallocate};
use crate::{Device, DeviceVec, Error, PendingCheck, Result};

/// A vector in the host's memory that a device copies at the link's full speed, while the host goes on.
///
/// It holds one copy at a time. Looking at its items waits for that copy alone, and so does starting
/// another. Pinning memory is slow, so keep one for many copies.
///
/// ```
/// use warpvec::{Device, DeviceVec, PinnedVec};
///
/// # Device::cpu().set_default();
/// let (mut frame, mut on_device) = (PinnedVec::filled(3, 0)?, DeviceVec::with_capacity(3)?);
/// frame.items()?.copy_from_slice(&[1, 2, 3]);
/// on_device.upload_later(&mut frame)?;
/// // ... launch kernels ...
/// on_device.download_later(&mut frame)?;
/// // ... work on the host ...
/// assert_eq!(frame.items()?, [1, 2, 3]);
/// # Ok::<(), warpvec::Error>(())
/// ```
pub struct PinnedVec<T: Plain> {
    device: Device,
    /// Of room for `capacity` items, which is pinned unless it has no bytes.
    address: Address,
    capacity: usize,
    /// How many of them are written, once any `copy` has ended.
    len: usize,
    /// The check of a vector, queued after a copy to or from it. It gives the length.
    copy: Option<PendingCheck>,
    items: PhantomData<T>,
}

impl<T: Plain> PinnedVec<T> {
    /// `len` copies of `item`, for the default device.
    ///
    /// # Errors
    ///
    /// If the device cannot be used, or that much memory cannot be pinned.
    pub fn filled(len: usize, item: T) -> Result<Self> {
        Self::filled_in(len, item, &Device::get_default()?)
    }

    /// `len` copies of `item`, for `device`.
    ///
    /// # Errors
    ///
    /// If that much memory cannot be pinned.
    pub fn filled_in(len: usize, item: T, device: &Device) -> Result<Self> {
        let mut pinned = Self::with_capacity(len, device)?;
        pinned.resize(len, item).map(|()| pinned)
    }

    fn with_capacity(capacity: usize, device: &Device) -> Result<Self> {
        let layout = array(item_layout::<T>(), capacity)?;
        let address =
            if layout.size() > 0 { device.stream().backend().pin(layout)? } else { layout.align() };
        Ok(Self {
            device: device.clone(),
            address,
            capacity,
            len: 0,
            copy: None,
            items: PhantomData,
        })
    }

    /// The items, once any copy has ended.
    ///
    /// # Errors
    ///
    /// If they were downloaded from a vector that had a fault, or the device has failed.
    pub fn items(&mut self) -> Result<&mut [T]> {
        if let Some(copy) = &self.copy {
            (self.len, self.copy) = (copy.wait_for_len()?, None);
        }
        // SAFETY: that many items are written, and no copy is under way.
        Ok(unsafe { slice::from_raw_parts_mut(self.address as *mut T, self.len) })
    }

    /// Whether [`items`](Self::items) would return without a wait.
    pub fn is_ready(&self) -> bool {
        self.copy.as_ref().is_none_or(PendingCheck::is_ready)
    }

    /// Truncates to `len` items, or appends copies of `item` until there are that many.
    ///
    /// # Errors
    ///
    /// As for [`items`](Self::items), and if that much memory cannot be pinned. The items are then unchanged.
    pub fn resize(&mut self, len: usize, item: T) -> Result<()> {
        let old = self.items()?.len();
        if len > self.capacity {
            let larger =
                Self::with_capacity(len.max(self.capacity + self.capacity / 4), &self.device)?;
            // SAFETY: the new memory has room for the items.
            unsafe {
                (larger.address as *mut T).copy_from_nonoverlapping(self.address as *const T, old)
            };
            *self = larger;
        }
        // SAFETY: the slots are within the capacity, and no copy is under way.
        (old..len).for_each(|slot| unsafe { (self.address as *mut T).add(slot).write(item) });
        self.len = len;
        Ok(())
    }

    /// Removes all items and any fault, once any copy has ended.
    pub fn clear(&mut self) {
        self.copy.take().inspect(PendingCheck::wait_in_silence);
        self.len = 0;
    }

    fn check_device(&self, vec: &DeviceVec<T>) -> Result<()> {
        crate::tape::refuse("copy to or from a `PinnedVec`")?;
        if self.device == vec.device() {
            return Ok(());
        }
        let (belongs_to, used_on) = (self.device.to_string(), vec.device().to_string());
        Err(Error::WrongDevice { what: "the `PinnedVec`".to_owned(), belongs_to, used_on })
    }

    /// Notes the copy that has been `queued` for `vec`. After an error, none is under way.
    fn follow(&mut self, vec: &DeviceVec<T>, queued: Result<()>) -> Result<()> {
        let copy = queued.and_then(|()| vec.check_later());
        self.copy = Some(copy.inspect_err(|_| _ = vec.storage.stream_to_read().queue().wait())?);
        Ok(())
    }
}

impl<T: Plain> DeviceVec<T> {
    /// Starts to replace the contents of `pinned` with the vector's, as the work that is queued leaves them.
    ///
    /// It does not wait, once `pinned` has grown to the vector's length or, while only the device knows
    /// that, to its capacity. That much is copied.
    ///
    /// # Errors
    ///
    /// If `pinned` is for another device, or cannot grow; it is then unchanged. If the vector has a fault,
    /// [`PinnedVec::items`] fails.
    pub fn download_later(&self, pinned: &mut PinnedVec<T>) -> Result<()> {
        pinned.check_device(self)?;
        let (most, stream) = (self.len_bound(), self.storage.stream_to_read());
        if most > pinned.capacity {
            *pinned = PinnedVec::with_capacity(most, &pinned.device)?;
        }
        pinned.clear();
        let queued = match most * size_of::<T>() {
            0 => Ok(()),
            // SAFETY: the stream is the last writer's, and `pinned` has room and leaves it alone until the check.
            bytes => unsafe {
                stream.queue().download_pinned(
                    pinned.address as *mut u8,
                    self.storage.items.address(),
                    bytes,
                )
            },
        };
        pinned.follow(self, queued)
    }

    /// Starts to replace the vector's contents with those of `pinned`, and removes any fault. It does not
    /// wait, once the vector has grown to that length.
    ///
    /// # Errors
    ///
    /// If `pinned` is for another device or has a fault, or the vector cannot grow; it is then unchanged.
    pub fn upload_later(&mut self, pinned: &mut PinnedVec<T>) -> Result<()> {
        pinned.check_device(self)?;
        let items = pinned.items()?;
        self.storage.forfeit();
        if items.len() > self.capacity() {
            reallocate(&mut self.storage, 0, items.len())?;
        }
        self.clear()?;
        let (stream, to) = (self.storage.stream_to_write()?, self.storage.items.address());
        // SAFETY: the stream is ordered, the vector is cleared, `pinned` keeps its items until the check, and they
        // are written before they are counted.
        let queued = unsafe {
            match size_of_val(items) {
                0 => Ok(()),
                bytes => stream.queue().upload_pinned(to, items.as_ptr().cast(), bytes),
            }
            .and_then(|()| self.storage.set_len_later(items.len()))
        };
        pinned.follow(self, queued)
    }
}

impl<T: Plain> Drop for PinnedVec<T> {
    fn drop(&mut self) {
        self.clear();
        let layout = array(item_layout::<T>(), self.capacity).expect("it was allocated");
        if layout.size() > 0 {
            // SAFETY: it was pinned with this layout, and its copy has ended.
            unsafe { self.device.stream().backend().unpin(self.address, layout) };
        }
    }
}

impl<T: Plain> fmt::Debug for PinnedVec<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "PinnedVec with room for {} items, for {}", self.capacity, self.device)
    }
}
