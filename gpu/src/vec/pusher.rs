//! Appending directly to a vector.

use core::marker::PhantomData;

use super::claim::{claim, claim_run, fill_run, run_len};
use crate::launch::{Role, storage_param};
use crate::scope::{Crew, Group, InKernel, Steps};
use crate::storage::RawStorage;
use crate::{AnyBits, Full, Plain, Team, arch};

/// Appends to a `DeviceVec`, and tells where each item went. The host passes `&mut vec`.
///
/// Any thread may push, from anywhere in a kernel. The lanes of a warp that push together share one
/// atomic operation. Items from different threads end up in no particular order.
///
/// If the kernel has no use for the index, a [`Stage`](crate::Stage) is several times faster.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn spell(starts: ItemsMut<usize>, letters: Pusher<u8>) {
///     for (i, start) in starts {
///         let pushed = match i {
///             0 => letters.push(b'a').ok(),
///             1 => letters.extend_from_slice(b"bc").ok(),
///             _ => letters.extend_with(3, |k| b'd' + k as u8).ok(),
///         };
///         *start = pushed.unwrap_or(usize::MAX);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let (mut starts, mut letters) = (DeviceVec::filled(3, 0)?, DeviceVec::with_capacity(6)?);
/// kernels.launch(spell, over(&starts), (&mut starts, &mut letters))?;
/// let start = starts.to_vec()?[2];
/// assert_eq!(letters.read(start..start + 3)?, b"def");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Pusher<'a, T> {
    pub(super) vec: RawStorage,
    scope: InKernel<'a, T>,
}

storage_param!(Pusher<T: Plain>, Role::APPENDS.told());

impl<T: Plain> Pusher<'_, T> {
    /// Needs a live vector of `T` that is only appended to while the view lasts.
    #[inline(always)]
    pub(crate) unsafe fn new(vec: RawStorage) -> Self {
        Self { vec, scope: PhantomData }
    }

    /// Appends `item`, and returns its index.
    ///
    /// # Errors
    ///
    /// Hands the item back if the vector is full. The host's next read then fails with the capacity
    /// that was needed.
    #[inline(always)]
    pub fn push(&self, item: T) -> Result<usize, Full<T>> {
        // SAFETY: the group makes one claim, of a slot for each lane.
        let index = unsafe {
            let group = Group::converged(self.vec.header as u64);
            claim(&self.vec, group, group.len().into()) + group.rank() as usize
        };
        if index >= self.vec.capacity {
            return Err(Full(item));
        }
        // SAFETY: the slot is this thread's, and inside the allocation.
        unsafe { arch::write(self.vec.slot(index), item) };
        Ok(index)
    }

    /// Appends `item(0)` to `item(len - 1)` as a run that stays together, and returns the index of
    /// the first. The index of an empty run means nothing.
    ///
    /// # Errors
    ///
    /// If the whole run does not fit, none of it is made or stored, and all of it is counted.
    ///
    /// # Panics
    ///
    /// If `len` is 2^32 or more.
    #[inline(always)]
    #[track_caller]
    pub fn extend_with(&self, len: usize, mut item: impl FnMut(usize) -> T) -> Result<usize, Full> {
        let len = run_len(len);
        // SAFETY: the group makes one claim, and each lane fills its own part of it.
        unsafe {
            let group = Group::converged(self.vec.header as u64);
            let (before, total) = group.prefix_sum(len);
            let start = claim(&self.vec, group, total) + before as usize;
            if fill_run(&self.vec, start, len, |k| item(k as usize)) {
                Ok(start)
            } else {
                Err(Full(()))
            }
        }
    }

    /// Appends a copy of `items`, as [`extend_with`](Self::extend_with) does.
    ///
    /// # Errors
    ///
    /// If they do not all fit.
    #[inline(always)]
    pub fn extend_from_slice(&self, items: &[T]) -> Result<usize, Full> {
        self.extend_with(items.len(), |k| items[k])
    }
}

impl<T: AnyBits> Pusher<'_, T> {
    /// As [`extend_with`](Self::extend_with), for one run that a warp or a block makes together.
    /// Neighbouring threads make neighbouring items, so the stores coalesce. [`Team`] has an example.
    ///
    /// **Every thread of the team must make the same call**, with the same `len`.
    ///
    /// # Errors
    ///
    /// If the whole run does not fit, none of it is made or stored, and all of it is counted.
    ///
    /// # Panics
    ///
    /// If `len` is 2^31 or more.
    #[inline(always)]
    #[track_caller]
    pub fn extend_together(
        &self,
        team: &impl Team,
        len: usize,
        item: impl FnMut(usize) -> T,
    ) -> Result<usize, Full> {
        self.extend_by(Crew::of(team), Steps::checked(len), item)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn extend_by(
        &self,
        crew: Crew,
        len: u32,
        mut item: impl FnMut(usize) -> T,
    ) -> Result<usize, Full> {
        if len == 0 {
            return Ok(0);
        }
        let vec = &self.vec;
        // SAFETY: the vector is live.
        let start = crew.claim(vec.need(), len, || unsafe { claim_run(vec, len) }) as usize;
        if start.saturating_add(len as usize) > vec.capacity {
            return Err(Full(()));
        }
        arch::fail_on_unwind(
            #[inline(always)]
            || {
                for first in Steps::new(len, 0, crew.size()) {
                    let k = first as u32 + crew.rank();
                    let made = (k < len).then(|| item(k as usize));
                    arch::reconverge();
                    if let Some(made) = made {
                        // SAFETY: the slot is inside the allocation, and is dealt to this thread. One
                        // that a thread leaves out holds a `T` all the same.
                        unsafe { arch::write(vec.slot(start + k as usize), made) };
                    }
                }
            },
        );
        Ok(start)
    }
}
