//! The memory behind every container, and the one record of overflow that they all keep.

use core::fmt;

use crate::arch::{self, Order, Word};

/// The largest need that is counted exactly. Counters are pulled back to it, so they cannot wrap.
pub const MAX_NEED: u64 = 1 << 61;

/// A container's state, in device memory. All zeros is an empty container.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Header {
    /// The capacity that the work so far has asked for. Above the capacity, it is an overflow.
    pub need: u64,
    /// A second counter, whose meaning each kind of container gives.
    pub aside: u64,
    /// The first fault in anything that the contents were computed from.
    pub mark: Mark,
}

/// Why contents cannot be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Mark {
    /// One of the constants below, or zero for no fault.
    pub kind: u64,
    /// The host's label for where the fault arose.
    pub origin: u64,
    /// What was asked for.
    pub value: u64,
    /// What there was.
    pub limit: u64,
}

impl Mark {
    /// A container needed `value` slots, and had `limit`.
    pub const OVERFLOW: u64 = 1;
    /// An item was meant for row `value`, of `limit` rows.
    pub const NO_SUCH_ROW: u64 = 2;
    /// A kernel failed part way.
    pub const KERNEL_FAILED: u64 = 3;
}

impl Header {
    /// The fault of a container with this header, if it has one.
    #[inline(always)]
    pub fn fault(&self, capacity: usize, label: u64) -> Option<Mark> {
        if self.mark.kind != 0 {
            return Some(self.mark);
        }
        (self.need > capacity as u64).then_some(Mark {
            kind: Mark::OVERFLOW,
            origin: label,
            value: self.need,
            limit: capacity as u64,
        })
    }
}

/// A container as a kernel receives it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawStorage {
    /// The state.
    pub header: *mut Header,
    /// What locates the items: row lengths, row offsets or keys.
    pub index: *mut u8,
    /// The items.
    pub items: *mut u8,
    /// The need above which the container has overflowed.
    pub capacity: usize,
    /// The number of rows or of slots, or an arena's tag.
    pub extent: usize,
    /// The host's label for the container.
    pub label: u64,
}

impl RawStorage {
    #[inline(always)]
    pub(crate) fn need(&self) -> *mut u64 {
        self.header.cast()
    }

    #[inline(always)]
    pub(crate) fn aside(&self) -> *mut u64 {
        self.need().wrapping_add(1)
    }

    #[inline(always)]
    pub(crate) fn slot<T>(&self, index: usize) -> *mut T {
        self.items.cast::<T>().wrapping_add(index)
    }

    /// The container's fault, judged by a need that no thread of this launch changes.
    ///
    /// # Safety
    ///
    /// The storage is live, and only the calling thread accesses its mark.
    #[inline(always)]
    pub(crate) unsafe fn fault(&self, need: *const u64) -> Option<Mark> {
        // SAFETY: the caller's.
        let (need, mark) = unsafe {
            (Word::load(need, Order::Relaxed), arch::read(&raw const (*self.header).mark))
        };
        Header { need, aside: 0, mark }.fault(self.capacity, self.label)
    }

    /// Records `mark`, unless an earlier one is there.
    ///
    /// # Safety
    ///
    /// As for [`fault`](Self::fault).
    #[inline(always)]
    pub(crate) unsafe fn inherit(&self, mark: Mark) {
        // SAFETY: the caller's.
        unsafe {
            let own = &raw mut (*self.header).mark;
            if arch::read(own).kind == 0 {
                arch::write(own, mark);
            }
        }
    }
}

/// A container, and memory that is the launch's alone.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct WithScratch {
    /// The container.
    pub storage: RawStorage,
    /// The memory, aligned to 16 bytes.
    pub scratch: *mut u64,
    /// Its size.
    pub scratch_words: usize,
}

impl From<RawStorage> for WithScratch {
    #[inline(always)]
    fn from(storage: RawStorage) -> Self {
        Self { storage, scratch: core::ptr::null_mut(), scratch_words: 0 }
    }
}

/// A container had no room. Holds the item that it refused, where there is one to hand back.
///
/// A device container also counts the refusal, so the host's next read fails whether or not the
/// kernel looks at this.
///
/// ```
/// use warpvec_gpu::{Full, InlineVec};
///
/// let mut letters = InlineVec::<char, 1>::new();
/// assert_eq!(letters.push('a'), Ok(()));
/// assert_eq!(letters.push('b'), Err(Full('b')));
/// assert_eq!(letters.extend_from_slice(&['c']), Err(Full(())));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full<T = ()>(pub T);

impl<T> fmt::Display for Full<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the container is full")
    }
}

impl<T: fmt::Debug> core::error::Error for Full<T> {}

/// Declares the raw twin of a container's views.
macro_rules! raw_twin {
    ($(#[$doc:meta])* $name:ident<$($type:ident),*>) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        pub struct $name<$($type),*> {
            storage: $crate::storage::RawStorage,
            items: core::marker::PhantomData<($($type,)*)>,
        }

        impl<$($type),*> $name<$($type),*> {
            #[doc(hidden)]
            pub fn from_storage(storage: $crate::storage::RawStorage) -> Self {
                Self { storage, items: core::marker::PhantomData }
            }
        }

        // SAFETY: holds only device addresses and sizes.
        #[cfg(feature = "cust")]
        unsafe impl<$($type: Copy),*> cust_core::DeviceCopy for $name<$($type),*> {}
    };
}

pub(crate) use raw_twin;
