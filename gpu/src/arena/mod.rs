//! The views of a `DeviceArena`: a vector whose runs are known by handles.

mod handle;
mod pool;

pub use handle::Handle;
pub use pool::Pool;

use core::ops::Index;

use crate::launch::{Role, storage_param};
use crate::scope::Crew;
use crate::storage::{RawStorage, raw_twin};
use crate::{AnyBits, Full, Items, Plain, Pusher};

/// Allocates runs in a `DeviceArena`. The host passes `&mut arena`.
///
/// Any thread may allocate, from anywhere in a kernel. The runs can be read from the next launch on.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn spell(words: ItemsMut<Handle<u8>>, arena: Allocator<u8>) {
///     for (i, word) in words {
///         let run = match i {
///             0 => arena.alloc_slice(b"none"),
///             _ => arena.alloc_with(i, |_| b'I'),
///         };
///         *word = run.unwrap_or_default();
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut words = DeviceVec::filled(4, Handle::default())?;
/// let mut arena = DeviceArena::with_capacity(10)?;
/// kernels.launch(spell, over(&words), (&mut words, &mut arena))?;
/// assert_eq!(arena.read(words.to_vec()?[3])?, b"III");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Allocator<'a, T> {
    items: Pusher<'a, T>,
    tag: u32,
}

storage_param!(Allocator<T: Plain>, Role::APPENDS.told());

impl<T: Plain> Allocator<'_, T> {
    /// Needs a live arena of `T` that is only allocated from while the view lasts.
    #[inline(always)]
    unsafe fn new(arena: RawStorage) -> Self {
        // SAFETY: the arena is live, and is only allocated from, as a pusher needs.
        Self { items: unsafe { Pusher::new(arena) }, tag: arena.extent as u32 }
    }

    /// Allocates a run that holds `item(0)` to `item(len - 1)`.
    ///
    /// # Errors
    ///
    /// If the arena has no room for it. The host's next read then fails with the capacity that was
    /// needed.
    ///
    /// # Panics
    ///
    /// If `len` is 2^32 or more.
    #[inline(always)]
    #[track_caller]
    pub fn alloc_with(&self, len: usize, item: impl FnMut(usize) -> T) -> Result<Handle<T>, Full> {
        Ok(Handle::new(self.items.extend_with(len, item)?, len as u32, self.tag))
    }

    /// Allocates one run for a whole team, which fills it together.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn alloc_by(
        &self,
        crew: Crew,
        len: u32,
        item: impl FnMut(usize) -> T,
    ) -> Result<Handle<T>, Full>
    where
        T: AnyBits,
    {
        Ok(Handle::new(self.items.extend_by(crew, len, item)?, len, self.tag))
    }

    /// Allocates a run that holds a copy of `items`.
    ///
    /// # Errors
    ///
    /// As for [`alloc_with`](Self::alloc_with).
    #[inline(always)]
    pub fn alloc_slice(&self, items: &[T]) -> Result<Handle<T>, Full> {
        self.alloc_with(items.len(), |k| items[k])
    }
}

/// The runs of a `DeviceArena`, to read. The host passes `&arena`.
///
/// Indexing by a handle panics where [`get`](Self::get) gives `None`.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// # #[kernel]
/// # pub fn count_up(handles: ItemsMut<Handle<usize>>, arena: Allocator<usize>) {
/// #     for (len, handle) in handles {
/// #         *handle = arena.alloc_with(len, |k| k + 1).unwrap_or_default();
/// #     }
/// # }
/// #[kernel]
/// pub fn sum_runs(handles: Items<Handle<usize>>, arena: Arena<usize>, sums: ItemsMut<usize>) {
///     assert_eq!(arena.get(Handle::default()), None);
///     for (i, sum) in sums {
///         *sum = arena[handles[i]].iter().sum();
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// # let mut handles = DeviceVec::filled(4, Handle::default())?;
/// # let mut arena = DeviceArena::with_capacity(6)?;
/// # kernels.launch(count_up, over(&handles), (&mut handles, &mut arena))?;
/// // A kernel has put the run `1..=i` in `arena`, and its handle in `handles[i]`.
/// let mut sums = DeviceVec::filled(4, 0)?;
/// kernels.launch(sum_runs, over(&sums), (&handles, &arena, &mut sums))?;
/// assert_eq!(sums.to_vec()?, [0, 1, 3, 6]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Arena<'a, T> {
    items: Items<'a, T>,
    tag: u32,
}

storage_param!(Arena<T: Plain>, Role::READS);

impl<T> Arena<'_, T> {
    /// Needs a live arena of `T` that nothing changes while the view lasts.
    #[inline(always)]
    unsafe fn new(arena: RawStorage) -> Self {
        // SAFETY: the arena is live, and nothing changes its items.
        Self { items: unsafe { Items::new(arena) }, tag: arena.extent as u32 }
    }

    /// The run that `handle` names, or `None` if it is not one of this arena's.
    #[inline(always)]
    pub fn get(&self, handle: Handle<T>) -> Option<&[T]> {
        self.items.get(handle.range_in(self.tag)?)
    }
}

impl<T> Index<Handle<T>> for Arena<'_, T> {
    type Output = [T];

    #[inline(always)]
    #[track_caller]
    fn index(&self, handle: Handle<T>) -> &[T] {
        match self.get(handle) {
            Some(run) => run,
            None => panic!("the handle is from another arena, or from before this one was cleared"),
        }
    }
}

raw_twin! {
    /// A `DeviceArena`, from its `as_raw` or `as_raw_mut`.
    ///
    /// It is for kernels that are launched by other means, as a [`RawVec`](crate::RawVec) is.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// use warpvec_gpu::RawArena;
    ///
    /// unsafe fn body(arena: RawArena<u32>) {
    ///     // SAFETY: the twin is from `as_raw_mut`, and this is its only view.
    ///     let handle = unsafe { arena.allocator() }.alloc_slice(&[1, 2]);
    ///     assert_eq!(handle.map(|run| run.len()), Ok(2));
    /// }
    /// # static mut TWIN: Option<RawArena<u32>> = None;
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
    /// let mut arena = DeviceArena::with_capacity(6)?;
    /// launch(3, arena.as_raw_mut(stream)?)?;
    /// assert_eq!(arena.len()?, 6);
    /// # Ok::<(), Error>(())
    /// ```
    RawArena<T>
}

impl<T: Plain> RawArena<T> {
    /// The view that reads.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::items`](crate::RawVec::items).
    #[inline(always)]
    pub unsafe fn arena(&self) -> Arena<'_, T> {
        // SAFETY: the twin names live storage of this type, which the launch only reads.
        unsafe { Arena::new(self.storage) }
    }

    /// The view that allocates.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::atomics`](crate::RawVec::atomics).
    #[inline(always)]
    pub unsafe fn allocator(&self) -> Allocator<'_, T> {
        // SAFETY: the twin names live storage of this type, which the launch reaches only by views of this kind.
        unsafe { Allocator::new(self.storage) }
    }
}
