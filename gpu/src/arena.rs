//! The views of a `DeviceArena`: a vector whose runs are known by handles.

use core::marker::PhantomData;
use core::ops::{Index, Range};

use crate::launch::storage_param;
use crate::plain::Layout;
use crate::storage::{RawStorage, raw_twin};
use crate::{Full, Items, Plain, Pusher};

/// A run of items in a `DeviceArena`.
///
/// It is an offset, not a pointer, so it is plain data that means the same on the host and in any
/// kernel, and outlasts the arena's growth. It also names its arena, and is refused by any other,
/// or by its own once that is cleared. The default handle belongs to no arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Handle<T> {
    start: usize,
    len: u32,
    /// The arena's tag, which is never zero.
    tag: u32,
    items: PhantomData<T>,
}

// SAFETY: holds only numbers, with no padding between them.
unsafe impl<T: Plain> Plain for Handle<T> {
    const LAYOUT: Layout = Layout::of::<Self>("Handle").and(T::LAYOUT);
    const PADDED: bool = false;
}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self { start: 0, len: 0, tag: 0, items: PhantomData }
    }
}

impl<T> Handle<T> {
    /// The number of items in the run.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether the run has no items.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Where the run lies, if it is in the arena with this tag.
    #[doc(hidden)]
    #[inline(always)]
    pub fn range_in(&self, tag: u32) -> Option<Range<usize>> {
        (self.tag == tag).then(|| self.start..self.start + self.len())
    }
}

/// Allocates runs in a `DeviceArena`. The host passes `&mut arena`.
///
/// Any thread may allocate, from anywhere in a kernel. The runs can be read from the next launch on.
#[derive(Clone, Copy)]
pub struct Allocator<'a, T> {
    items: Pusher<'a, T>,
    tag: u32,
}

storage_param!(Allocator<T: Plain>, writes mark);

impl<T: Plain> Allocator<'_, T> {
    /// Needs a live arena of `T` that is only allocated from while the view lasts.
    #[inline(always)]
    unsafe fn new(arena: RawStorage) -> Self {
        // SAFETY: the caller's.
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
    pub fn alloc_with(&self, len: usize, item: impl FnMut(usize) -> T) -> Result<Handle<T>, Full> {
        let start = self.items.extend_with(len, item)?;
        Ok(Handle {
            start: if len == 0 { 0 } else { start },
            len: len as u32,
            tag: self.tag,
            items: PhantomData,
        })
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
#[derive(Clone, Copy)]
pub struct Arena<'a, T> {
    items: Items<'a, T>,
    tag: u32,
}

storage_param!(Arena<T: Plain>, reads need);

impl<T> Arena<'_, T> {
    /// Needs a live arena of `T` that nothing changes while the view lasts.
    #[inline(always)]
    unsafe fn new(arena: RawStorage) -> Self {
        // SAFETY: the caller's.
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
    fn index(&self, handle: Handle<T>) -> &[T] {
        match self.get(handle) {
            Some(run) => run,
            None => panic!("the handle is from another arena, or from before this one was cleared"),
        }
    }
}

raw_twin! {
    /// A `DeviceArena`, from its `as_raw` or `as_raw_mut`.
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
        // SAFETY: the caller's.
        unsafe { Arena::new(self.storage) }
    }

    /// The view that allocates.
    ///
    /// # Safety
    ///
    /// As for [`RawVec::atomics`](crate::RawVec::atomics).
    #[inline(always)]
    pub unsafe fn allocator(&self) -> Allocator<'_, T> {
        // SAFETY: the caller's.
        unsafe { Allocator::new(self.storage) }
    }
}
