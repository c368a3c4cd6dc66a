//! The memory behind every container, and the one record of overflow that they all keep.

use core::fmt;
use core::mem::offset_of;

use crate::arch::{Op, Order, ReadOnly, Word};

/// The largest need that is counted exactly. Counters are pulled back to it, so they cannot wrap.
pub const MAX_NEED: u64 = 1 << 61;

/// A container's state, in device memory. All zeros is an empty container.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Header {
    /// The capacity that the work so far has asked for. Above the capacity, it is an overflow.
    pub need: u64,
    /// A second counter. Each kind of container has its own meaning for it, and reaches it by its own name:
    /// [`unfilled`](Self::unfilled), [`not_stored`](Self::not_stored), and their like on [`RawStorage`].
    pub aside: u64,
    /// The first fault in anything that the contents were computed from.
    pub mark: Mark,
    /// One more than the label of a container whose refusals may have left these contents short, in a
    /// launch that was not strict. It travels as a mark does, and only warns. Zero is no doubt.
    pub doubt: u64,
}

/// Set in the label of a container whose overflow is no fault.
pub const LOSSY: u64 = 1 << 63;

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
    /// The kernel `origin` failed part way, in launch number `value`.
    pub const KERNEL_FAILED: u64 = 3;
    /// A vector in shared memory overflowed. Many threads report that at once, so what they must
    /// agree on shares a word: the kernel's label is above these bits of `kind`, and `value` is a
    /// [`Shortfall`].
    pub const SHARED_OVERFLOW: u64 = 4;
    /// A copy was to read up to item `value` of a vector that had `limit`.
    pub const READ_PAST_END: u64 = 5;
    /// The same for the items that it was to replace.
    pub const WRITE_PAST_END: u64 = 6;
    /// A growing scope was undone, and had not saved the container `origin`.
    pub const UNDONE: u64 = 7;
    const KIND_BITS: u32 = 8;

    /// The mark of a vector in the shared memory of the kernel with this label.
    #[inline(always)]
    pub(crate) fn shared_overflow(kernel: u64, shortfall: Shortfall) -> Self {
        let kind = kernel << Self::KIND_BITS | Self::SHARED_OVERFLOW;
        Self { kind, origin: 0, value: shortfall.0, limit: 0 }
    }

    #[inline(always)]
    fn is_shared_overflow(&self) -> bool {
        self.kind % (1 << Self::KIND_BITS) == Self::SHARED_OVERFLOW
    }

    /// Needs a live mark that is only accessed atomically.
    #[inline(always)]
    pub(crate) unsafe fn load(at: *const Self) -> Self {
        // SAFETY: a mark is four live words, which are accessed only atomically.
        let word = |index| unsafe { Word::load(at.cast::<u64>().add(index), Order::Relaxed) };
        Self { kind: word(0), origin: word(1), value: word(2), limit: word(3) }
    }

    /// Needs what [`load`](Self::load) does.
    #[inline(always)]
    pub(crate) unsafe fn store(self, at: *mut Self) {
        // SAFETY: the mark is live, and is accessed only atomically.
        unsafe {
            Word::store(&raw mut (*at).kind, self.kind, Order::Relaxed);
            Word::store(&raw mut (*at).origin, self.origin, Order::Relaxed);
            Word::store(&raw mut (*at).value, self.value, Order::Relaxed);
            Word::store(&raw mut (*at).limit, self.limit, Order::Relaxed);
        }
    }

    /// The same mark, with each field as its documentation says.
    pub fn unpacked(self) -> Self {
        if !self.is_shared_overflow() {
            return self;
        }
        Self {
            kind: Self::SHARED_OVERFLOW,
            origin: self.kind >> Self::KIND_BITS,
            value: self.value >> 32,
            limit: self.value & u64::from(u32::MAX),
        }
    }
}

/// The need and the capacity of a vector in shared memory, in one word that orders by need.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shortfall(u64);

impl Shortfall {
    /// Everything fitted.
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub(crate) fn new(need: u32, capacity: u32) -> Self {
        if need > capacity { Self(u64::from(need) << 32 | u64::from(capacity)) } else { Self::NONE }
    }
}

impl Header {
    /// The least `aside` of a vector or a cell that a failed launch has cut. The slots that such a vector
    /// counts may never have been written, so kernels find it empty.
    pub const CUT: u64 = 1 << 63;

    /// Of a vector: the slots at its end that a refused run has left empty, or [`CUT`](Self::CUT).
    #[inline(always)]
    pub fn unfilled(&self) -> u64 {
        self.aside
    }

    /// Of a vector: whether a failed launch has cut it.
    pub fn is_cut(&self) -> bool {
        self.unfilled() >= Self::CUT
    }

    /// Of a map: the part of its need that was refused or has been removed.
    pub fn not_stored(&self) -> u64 {
        self.aside
    }

    /// The fault of a container with this header, if it has one.
    #[inline(always)]
    pub fn fault(&self, capacity: usize, label: u64) -> Option<Mark> {
        if self.mark.kind != 0 {
            return Some(self.mark);
        }
        (self.need > capacity as u64 && label & LOSSY == 0).then_some(Mark {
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
    /// The host's label for the container, perhaps with [`LOSSY`].
    pub label: u64,
}

impl RawStorage {
    #[inline(always)]
    pub(crate) fn need(&self) -> *mut u64 {
        self.header.wrapping_byte_add(offset_of!(Header, need)).cast()
    }

    #[inline(always)]
    fn aside(&self) -> *mut u64 {
        self.header.wrapping_byte_add(offset_of!(Header, aside)).cast()
    }

    /// Of a vector: see [`Header::unfilled`]. A failure cuts a cell by the same word.
    #[inline(always)]
    pub(crate) fn unfilled(&self) -> *mut u64 {
        self.aside()
    }

    /// Of a map: see [`Header::not_stored`].
    #[inline(always)]
    pub(crate) fn not_stored(&self) -> *mut u64 {
        self.aside()
    }

    /// Of a cell: the blocks that have finished.
    #[inline(always)]
    pub(crate) fn finished_blocks(&self) -> *mut u64 {
        self.aside()
    }

    /// Of rows: their need before this launch, which the host has copied there.
    #[inline(always)]
    pub(crate) fn earlier_need(&self) -> *mut u64 {
        self.aside()
    }

    #[inline(always)]
    pub(crate) fn slot<T>(&self, index: usize) -> *mut T {
        self.items.cast::<T>().wrapping_add(index)
    }

    /// The same storage, for a launch that writes none of it.
    #[inline(always)]
    pub(crate) fn read_only(self, read_only: ReadOnly) -> Self {
        Self {
            header: read_only.derive(self.header),
            index: read_only.derive(self.index),
            items: read_only.derive(self.items),
            ..self
        }
    }

    /// The container's fault, judged by a need that no thread of this launch changes.
    ///
    /// # Safety
    ///
    /// The storage is live, and the launch changes its mark only by [`inherit`](Self::inherit).
    #[inline(always)]
    pub(crate) unsafe fn fault(&self, need: *const u64) -> Option<Mark> {
        // SAFETY: the header is live, and its words are accessed atomically.
        unsafe {
            let (mark, need) =
                (Mark::load(&raw const (*self.header).mark), Word::load(need, Order::Relaxed));
            Header { need, mark, ..Header::default() }.fault(self.capacity, self.label)
        }
    }

    /// The container's mark, if it has one. Needs what [`fault`](Self::fault) does.
    #[inline(always)]
    pub(crate) unsafe fn mark(&self) -> Option<Mark> {
        // SAFETY: the header is live, and its mark is accessed only atomically.
        Some(unsafe { Mark::load(&raw const (*self.header).mark) }).filter(|mark| mark.kind != 0)
    }

    /// The overflow so far of live storage, whatever its mark.
    #[inline(always)]
    pub(crate) unsafe fn overflow(&self) -> Option<Mark> {
        // SAFETY: the header is live, and its need is accessed atomically.
        let need = unsafe { Word::load(self.need(), Order::Relaxed) };
        Header { need, ..Header::default() }.fault(self.capacity, self.label)
    }

    /// The doubt of live storage.
    #[inline(always)]
    pub(crate) unsafe fn doubt(&self) -> u64 {
        // SAFETY: the header is live, and its doubt is accessed atomically.
        unsafe { Word::load(&raw const (*self.header).doubt, Order::Relaxed) }
    }

    /// Records a fault, if there is one, and a doubt, unless it is zero or an earlier one is there.
    /// Needs what [`fault`](Self::fault) does.
    #[inline(always)]
    pub(crate) unsafe fn inherit_both(&self, fault: Option<Mark>, doubt: u64) {
        // SAFETY: the header is live, and its mark and doubt change only by atomic swaps.
        unsafe {
            if let Some(mark) = fault {
                self.inherit(mark);
            }
            if doubt != 0 {
                Word::compare_and_swap(&raw mut (*self.header).doubt, 0, doubt);
            }
        }
    }

    /// Takes on the fault and the doubt of `source`. Needs what [`fault`](Self::fault) does, of both.
    #[inline(always)]
    pub(crate) unsafe fn inherit_from(&self, source: &Self) {
        // SAFETY: both are live, and no thread changes the source's need.
        unsafe { self.inherit_both(source.fault(source.need()), source.doubt()) }
    }

    /// Records `mark`, unless an earlier one is there. Any thread may.
    ///
    /// The accesses are relaxed: the thread that sets `kind` owns the other fields, and they are read
    /// after the launch has ended.
    ///
    /// # Safety
    ///
    /// As for [`fault`](Self::fault).
    #[inline(always)]
    pub(crate) unsafe fn inherit(&self, mark: Mark) {
        // SAFETY: the header is live, and its words are accessed atomically.
        unsafe {
            let own = &raw mut (*self.header).mark;
            let (kind, value) = (&raw mut (*own).kind, &raw mut (*own).value);
            // The loads keep the threads that have nothing to add from queueing on one address.
            let mut before = Word::load(kind, Order::Relaxed);
            if before == 0 {
                before = Word::compare_and_swap(kind, 0, mark.kind);
            }
            if mark.is_shared_overflow() {
                if (before == 0 || before == mark.kind)
                    && Word::load(value, Order::Relaxed) < mark.value
                {
                    Word::fetch(value, Op::Max, mark.value, Order::Relaxed);
                }
            } else if before == 0 {
                Word::store(&raw mut (*own).origin, mark.origin, Order::Relaxed);
                Word::store(value, mark.value, Order::Relaxed);
                Word::store(&raw mut (*own).limit, mark.limit, Order::Relaxed);
            }
        }
    }
}

/// A container, and memory that is the launch's alone.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct WithScratch {
    /// The memory, aligned to 16 bytes.
    pub scratch: *mut u64,
    /// Its size.
    pub scratch_words: usize,
    /// The container.
    pub storage: RawStorage,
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
    ($(#[$doc:meta])* $name:ident<$($type:ident $(= $default:ty)?),*>) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        pub struct $name<$($type $(= $default)?),*> {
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

        // SAFETY: it is `repr(C)`, and the kernel's parameter is this same type.
        #[cfg(all(feature = "cudarc", not(target_os = "cuda")))]
        unsafe impl<$($type),*> cudarc::driver::DeviceRepr for $name<$($type),*> {}
    };
}

pub(crate) use raw_twin;
