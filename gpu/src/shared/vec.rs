//! The vectors of a warp and of a block.

use core::cell::Cell;
use core::marker::PhantomData;

use super::{SharedSlice, insert, shared_bytes, sort};
use crate::arch::{self, Access, Op, Shared, Word};
use crate::launch::{FromLaunch, Needs, Param, Setup, Watched};
use crate::plain::Layout;
use crate::scope::{Crew, InKernel, WarpPlace};
use crate::storage::Shortfall;
use crate::{
    Allocator, AnyBits, Block, Full, Handle, PackedPusher, Pusher, RowPusher, SortKey, Team, Warp,
};

/// A [`SharedVec`] for each warp.
pub type WarpVec<'a, T, const N: usize> = SharedVec<'a, Warp<'static>, T, N>;

/// A [`SharedVec`] for each block.
pub type BlockVec<'a, T, const N: usize> = SharedVec<'a, Block<'static>, T, N>;

/// A vector of up to `N` items on the chip, which the threads of a warp or of a block build together.
/// A kernel takes it as a [`WarpVec`] or a [`BlockVec`], and the host passes no argument for it.
///
/// It starts empty. Any thread of its team may [`push`](Self::push) or
/// [`insert_sorted`](Self::insert_sorted), from anywhere. The other methods wait for the team, so
/// **every thread of it must make the same call**, as for those of a [`Warp`] or a [`Block`].
///
/// If it overflows, reading any container that the launch wrote fails, with the kernel's name and
/// the `N` that was needed, unless it is [`lossy`](Self::lossy). `launch_growing` cannot raise a
/// constant, so it fails in the same way.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn sorted_evens(
///     warp: Warp,
///     input: Packed<u32>,
///     mut evens: WarpVec<u32, 64>,
///     output: PackedPusher<u32>,
/// ) {
///     for (r, row) in input.dealt_to(&warp) {
///         for i in warp.stride(row.len()) {
///             if row[i] % 2 == 0 {
///                 let _ = evens.push(row[i]);
///             }
///         }
///         evens.sort();
///         let _ = evens.append_to_packed(&output, r);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let input = DevicePacked::from_slices(&[vec![8, 1, 2], vec![3], vec![6, 4]])?;
/// let mut output = DevicePacked::with_rows(3)?;
/// kernels.launch_growing(sorted_evens, over(&input).per_warp(), (&input, &mut output))?;
/// assert_eq!(output.to_vecs()?, [vec![2, 8], vec![], vec![4, 6]]);
/// # Ok::<(), Error>(())
/// ```
pub struct SharedVec<'a, Owner, T, const N: usize> {
    state: &'a State,
    scope: InKernel<'a, (Owner, T)>,
}

pub struct State {
    /// The header, and then the slots.
    memory: Shared,
    warp: WarpPlace,
    watched: Watched,
    is_lossy: Cell<bool>,
}

// The header's words: every item offered since the vector was last empty, the greatest such count
// that was too many, and the lock of insertion.
const COUNT: u32 = 0;
const NEED: u32 = 4;
const LOCK: u32 = 8;
/// A block's header goes on with its mailbox.
const MAILBOX: u32 = 16;

/// Counts are pulled back to this, so that they cannot wrap.
const MAX_COUNT: u32 = 1 << 31;

// SAFETY: reaches only the shared memory that it asks for, by indices that are below `N`.
unsafe impl<Owner: Team + 'static, T: AnyBits, const N: usize> Param
    for SharedVec<'static, Owner, T, N>
{
    type Source = FromLaunch;
    type Raw = ();
    type State = State;
    type View<'a> = SharedVec<'a, Owner, T, N>;

    const LAYOUT: Layout =
        Layout::named("SharedVec").and(T::LAYOUT).number(N).number(Owner::IS_BLOCK as usize);
    const NEEDS: Needs = if Owner::IS_BLOCK {
        Needs::common(Self::BYTES)
    } else {
        Needs { warp_bytes: Self::BYTES, spins: true, ..<Warp as Param>::NEEDS }
    };

    #[inline(always)]
    unsafe fn enter((): &(), setup: &mut Setup) -> State {
        let memory = if Owner::IS_BLOCK {
            setup.shared(Self::BYTES)
        } else {
            setup.shared_by_warp(Self::BYTES)
        };
        let state = State {
            memory,
            warp: setup.warp(),
            watched: setup.watched(),
            is_lossy: Cell::new(false),
        };
        // SAFETY: `Param`'s contract, and the header is the team's.
        unsafe {
            let crew = Self::view(&state).crew();
            if crew.rank() == 0 {
                memory.store([0_u32; 4]);
            }
            crew.wait();
        }
        state
    }

    #[inline(always)]
    unsafe fn view(state: &State) -> SharedVec<'_, Owner, T, N> {
        SharedVec { state, scope: PhantomData }
    }

    #[inline(always)]
    fn shortfall(state: &State) -> Shortfall {
        if state.is_lossy.get() {
            return Shortfall::NONE;
        }
        // SAFETY: the words are the header's. Whichever thread pushed last sees the final count.
        let load = |word| unsafe { u32::load_shared(state.memory.offset(word)) };
        Shortfall::new(load(COUNT).max(load(NEED)), N as u32)
    }
}

impl<Owner: Team, T: AnyBits, const N: usize> SharedVec<'_, Owner, T, N> {
    const HEADER_BYTES: u32 = MAILBOX + if Owner::IS_BLOCK { Crew::MAILBOX_BYTES } else { 0 };
    const BYTES: u32 = Self::HEADER_BYTES + shared_bytes::<T>(N);

    #[inline(always)]
    fn crew(&self) -> Crew {
        let mailbox = self.state.memory.offset(MAILBOX);
        if Owner::IS_BLOCK { Crew::Block { mailbox } } else { Crew::Warp(self.state.warp) }
    }

    /// The first `len` slots, or all if there are fewer.
    #[inline(always)]
    fn slots(&self, len: u32) -> SharedSlice<'_, T> {
        // SAFETY: `N` slots follow the header, whose size is a multiple of 16.
        unsafe { SharedSlice::new(self.state.memory.offset(Self::HEADER_BYTES), len.min(N as u32)) }
    }

    /// Counts `len` more items, and returns how many came before.
    #[inline(always)]
    fn count(&self, len: u32) -> u32 {
        // SAFETY: the word is the header's.
        unsafe { Word::fetch_shared(self.state.memory.offset(COUNT), Op::Add, len) }
    }

    /// Keeps a count that has passed the capacity from wrapping.
    #[inline(always)]
    fn limit(&self, count: u32) {
        if count > MAX_COUNT {
            // SAFETY: the word is the header's.
            unsafe { Word::fetch_shared(self.state.memory.offset(COUNT), Op::Min, MAX_COUNT) };
        }
    }

    /// Declares that what does not fit may go, as for a top-k by [`insert_sorted`](Self::insert_sorted).
    /// An overflow is then no fault. Every thread must say so, and none waits for it.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn two_least(block: Block, input: Items<u32>, least: BlockVec<u32, 2>, out: Pusher<u32>) {
    ///     let mut least = least.lossy();
    ///     for i in block.stride(input.len()) {
    ///         least.insert_sorted(input[i]);
    ///     }
    ///     let _ = least.append_to(&out);
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let (input, mut out) = (DeviceVec::from_slice(&[9, 1, 4, 7])?, DeviceVec::with_capacity(2)?);
    /// kernels.launch(two_least, Shape::new(1, 64), (&input, &mut out))?;
    /// assert_eq!(out.to_vec()?, [1, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline(always)]
    #[must_use]
    pub fn lossy(self) -> Self {
        self.state.is_lossy.set(true);
        self
    }

    /// Appends `item`, and returns its index. Any thread may.
    ///
    /// # Errors
    ///
    /// Hands the item back if the vector is full. The host hears of that too.
    #[inline(always)]
    #[track_caller]
    pub fn push(&self, item: T) -> Result<usize, Full<T>> {
        let index = self.count(1) as usize;
        if index >= N {
            self.limit(index as u32 + 1);
            if !self.state.is_lossy.get() {
                self.state.watched.note_crowded(N as u32);
            }
            return Err(Full(item));
        }
        self.slots(N as u32).set(index, item);
        Ok(index)
    }

    /// Inserts `item` into a vector that is in order, and keeps it so. Any thread may, though not
    /// while another pushes.
    ///
    /// A full vector keeps its smallest items, and counts as overflowed. Where all the items come
    /// before any is read, to [`push`](Self::push) them and [`sort`](Self::sort) is faster.
    #[inline(always)]
    #[track_caller]
    pub fn insert_sorted(&self, item: T)
    where
        T: SortKey,
    {
        if arch::cannot_wait() {
            return;
        }
        let lock = self.state.memory.offset(LOCK);
        arch::note_access(self.slots(0).slot(0), 0, Access::Update);
        let count = |len| {
            let before = self.count(len);
            self.limit(before + len);
            before
        };
        // SAFETY: the lock is the header's.
        unsafe { insert::insert(self.slots(N as u32), lock, item, count) }
    }

    /// Waits for the team, and gives the items that are there then.
    ///
    /// ```
    /// # use warpvec::*;
    /// # use warpvec_gpu::prelude::*;
    /// #[kernel]
    /// pub fn median(block: Block, input: Items<u32>, list: BlockVec<u32, 9>, output: Atomics<u32>) {
    ///     for i in block.stride(input.len()) {
    ///         list.insert_sorted(input[i]);
    ///     }
    ///     let items = list.items();
    ///     output[0].store(items.get(items.len() / 2));
    /// }
    ///
    /// # Device::cpu().set_default();
    /// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
    /// let (input, mut output) = (DeviceVec::from_slice(&[9, 1, 4, 7, 3])?, DeviceCell::new(0)?);
    /// kernels.launch(median, Shape::new(1, 64), (&input, &mut output))?;
    /// assert_eq!(output.get()?, 4);
    /// # Ok::<(), Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn items(&self) -> SharedSlice<'_, T> {
        let items = self.gather();
        // No thread pushes again before all have the length.
        self.crew().muster();
        items
    }

    /// As [`items`](Self::items), for a caller that waits again before any thread can push.
    #[inline(always)]
    #[track_caller]
    fn gather(&self) -> SharedSlice<'_, T> {
        self.crew().wait();
        // SAFETY: the word is the header's.
        self.slots(unsafe { self.state.memory.offset(COUNT).load() })
    }

    /// Removes all items. An overflow stays on record.
    #[inline(always)]
    #[track_caller]
    pub fn clear(&mut self) {
        self.crew().muster();
        self.empty();
    }

    /// Empties the vector of a team that has just waited, and waits again.
    #[inline(always)]
    #[track_caller]
    fn empty(&mut self) {
        let crew = self.crew();
        if crew.rank() == 0 {
            let (count, need) = (self.state.memory.offset(COUNT), self.state.memory.offset(NEED));
            // SAFETY: the words are the header's.
            unsafe {
                let offered = count.load::<u32>();
                if offered > N as u32 {
                    Word::fetch_shared(need, Op::Max, offered);
                }
                count.store(0_u32);
            }
        }
        crew.wait();
    }

    /// Puts the items in order.
    #[inline(always)]
    #[track_caller]
    pub fn sort(&mut self)
    where
        T: SortKey,
    {
        sort::sort::<T, N>(self.crew(), self.gather());
    }

    /// Moves the items to the end of a vector, as one run, and returns the index of the first. The
    /// index of an empty run means nothing. This vector is left empty.
    ///
    /// # Errors
    ///
    /// If the whole run does not fit, none of it is stored, and all of it is counted.
    #[inline(always)]
    #[track_caller]
    pub fn append_to(&mut self, vec: &Pusher<'_, T>) -> Result<usize, Full> {
        let items = self.gather();
        let start = vec.extend_by(self.crew(), items.len() as u32, reader(items));
        self.crew().wait();
        self.empty();
        start
    }

    /// As [`append_to`](Self::append_to), for a run in an arena.
    ///
    /// # Errors
    ///
    /// As there.
    #[inline(always)]
    #[track_caller]
    pub fn append_to_arena(&mut self, arena: &Allocator<'_, T>) -> Result<Handle<T>, Full> {
        let items = self.gather();
        let handle = arena.alloc_by(self.crew(), items.len() as u32, reader(items));
        self.crew().wait();
        self.empty();
        handle
    }

    /// As [`append_to`](Self::append_to), for the end of one of some packed rows.
    ///
    /// # Errors
    ///
    /// As there.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn append_to_packed(
        &mut self,
        packed: &PackedPusher<'_, T>,
        row: usize,
    ) -> Result<usize, Full> {
        let items = self.gather();
        let start = packed.extend_by(self.crew(), row, items.len() as u32, reader(items));
        self.crew().wait();
        self.empty();
        start
    }

    /// As [`append_to`](Self::append_to), for the end of a row that has a capacity of its own.
    ///
    /// # Errors
    ///
    /// If the whole run does not fit, the row keeps the first items, and counts all.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn append_to_row(&mut self, rows: &RowPusher<'_, T>, row: usize) -> Result<usize, Full> {
        let items = self.gather();
        let start = rows.extend_by(self.crew(), row, items.len() as u32, reader(items));
        self.crew().wait();
        self.empty();
        start
    }
}

/// Reads the items for a run of their length, between two waits of the team.
#[inline(always)]
fn reader<T: AnyBits>(items: SharedSlice<'_, T>) -> impl Fn(usize) -> T {
    // SAFETY: a run asks only for the items below its length, and any bits are a `T`.
    move |index| unsafe { items.slot(index as u32).load() }
}
