//! Sorting each row in place.
//!
//! A row that fits in a warp's registers, a *chunk*, is sorted there by as few lanes as hold it, so
//! that a warp does many short rows at once. Longer rows are listed, and a second launch sorts them
//! by a bitonic network whose steps the whole grid shares. `sort_rows` leaves the longest to [`RadixRows`].

use core::marker::PhantomData;

use super::shares::Shares;
use super::{RadixRows, Routine, RowKernels};
use crate::arch::unroll::{items_within, unrolled, with_constant};
use crate::arch::{self, Op, Order, Shared, WARP, Word};
use crate::launch::{Needs, Setup};
use crate::plain::Layout;
use crate::rows::Row;
use crate::scope::{Group, network};
use crate::storage::RawStorage;
use crate::{Plain, SortKey, packed};

const WARPS: u32 = 4;

// The words of the scratch.
const TASK_COUNT: usize = 0;
const MOST_CHUNKS: usize = 1;
const SHARES: usize = 2;
const TASKS: usize = SHARES + Shares::WORDS;

/// One chunk's worth of a long row's work in each step. A row has a power of two of them.
#[derive(Clone, Copy)]
#[repr(C)]
struct Task {
    row: u32,
    chunk: u32,
}

/// What both launches work on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RowSort<T> {
    storage: RawStorage,
    is_packed: usize,
    scratch: *mut u64,
    items: PhantomData<T>,
}

impl<T: SortKey> RowSort<T> {
    /// The items in a lane's registers.
    const WIDTH: usize = match items_within(128, size_of::<T>(), 16) {
        1 => 2,
        width => width,
    };
    /// The longest row that the first launch sorts.
    pub const CHUNK: usize = Self::WIDTH * WARP as usize;
    /// The rows that a block of the first launch sorts.
    pub const TILE: usize = (WARPS * WARP) as usize;
    /// The words of scratch that must be zero.
    pub const ZEROED_WORDS: usize = TASKS;

    /// Small items leave through shared memory, as each lane's own stores would scatter. One item of
    /// padding for each lane spreads them over the banks.
    const WARP_BYTES: u32 = match size_of::<T>() {
        size @ ..=16 => WARP * ((Self::WIDTH + 1) * size) as u32,
        _ => 0,
    };
    pub(crate) const NEEDS: Needs = Needs {
        shared_bytes: WARPS * Self::WARP_BYTES,
        cooperative: true,
        block_threads: WARPS * WARP,
        ..Needs::NONE
    };

    /// The sort of fewer than 2^32 rows, which nothing else reaches. If any can be longer than a
    /// chunk, it needs [`scratch_words`](Self::scratch_words), of which the first
    /// [`ZEROED_WORDS`](Self::ZEROED_WORDS) begin as zero.
    #[inline(always)]
    pub fn new(storage: RawStorage, is_packed: bool, scratch: *mut u64) -> Self {
        Self { storage, is_packed: is_packed.into(), scratch, items: PhantomData }
    }

    /// The words of scratch for rows that hold at most `items` in all.
    pub fn scratch_words(items: usize) -> usize {
        // A long row has fewer than twice as many tasks as it has chunks' worth of items.
        TASKS + 2 * items.div_ceil(Self::CHUNK)
    }

    #[inline(always)]
    fn word(&self, index: usize) -> *mut u64 {
        self.scratch.wrapping_add(index)
    }

    /// The first slot and the length of a row.
    #[inline(always)]
    unsafe fn span(&self, row: usize) -> (usize, usize) {
        // SAFETY: the storage is live, and its lengths do not change.
        unsafe {
            if self.is_packed != 0 {
                let range = packed::range(&self.storage, row);
                (range.start, range.end - range.start)
            } else {
                (row * self.storage.capacity, Row::<T>::new(&self.storage, row).len())
            }
        }
    }

    /// Sorts a run for each `lanes` lanes of the warp, which all pass that run's slot and length.
    ///
    /// Needs runs that fit their lanes, and that no other warp reaches.
    #[inline(always)]
    unsafe fn sort_runs<const E: usize>(
        &self,
        warp: Group,
        shared: Shared,
        (start, len): (usize, u32),
        lanes: u32,
    ) {
        let lane = arch::lane();
        let (member, slots) = (lane & (lanes - 1), self.storage.slot::<T>(start));
        let mut items = [T::GREATEST; E];
        // SAFETY: every index is below its run's length. The warp syncs between reading a run and
        // writing it, and around its use of its own shared memory.
        unsafe {
            unrolled!(k < E => {
                let index = member + k as u32 * lanes;
                if index < len {
                    items[k] = arch::read_slot(slots.add(index as usize));
                }
            });
            network::sort(warp, &mut items, lanes);
            T::COMPARISON.muster();
            warp.sync();

            if const { Self::WARP_BYTES == 0 } {
                unrolled!(k < E => {
                    let index = member as usize * E + k;
                    if index < len as usize {
                        arch::write_slot(slots.add(index), items[k]);
                    }
                });
                return;
            }
            let place = |lane: u32, k: u32| {
                shared.offset((lane * (E as u32 + 1) + k) * size_of::<T>() as u32)
            };
            unrolled!(k < E => { place(lane, k as u32).write(items[k]) });
            warp.sync();

            // At least `E` lanes store each run, which is a sector or two at a time.
            let team = lanes.max(E as u32);
            let mut holder = lane / team * lanes;
            while holder < WARP {
                let (start, len) = warp.shuffle((start, len), holder);
                let mut index = lane & (team - 1);
                while index < len {
                    let item = place(holder + index / E as u32, index % E as u32).read::<T>();
                    arch::write_slot(self.storage.slot(start + index as usize), item);
                    index += team;
                }
                holder += WARP / team * lanes;
            }
        }
    }

    #[inline(always)]
    fn warp_memory(mut setup: Setup) -> Shared {
        setup.shared(WARPS * Self::WARP_BYTES).offset(arch::warp_in_block() * Self::WARP_BYTES)
    }

    /// Lists the tasks of the rows, one for each lane, that are longer than a chunk.
    #[inline(always)]
    unsafe fn list_long_rows(&self, warp: Group, row: usize, len: usize) {
        let mut long = warp.ballot(len > Self::CHUNK);
        while long != 0 {
            // SAFETY: the lane is in the warp, and the scratch has room for every row's tasks.
            unsafe {
                let (row, len) = warp.shuffle((row, len), long.trailing_zeros());
                let chunks = 2_usize << arch::bits::log2(((len - 1) / Self::CHUNK) as u64);
                let first = warp.once(|| {
                    Word::fetch(self.word(MOST_CHUNKS), Op::Max, chunks as u64, Order::Relaxed);
                    Word::fetch(self.word(TASK_COUNT), Op::Add, chunks as u64, Order::Relaxed)
                }) as usize;
                let mut chunk = arch::lane() as usize;
                while chunk < chunks {
                    let task = Task { row: row as u32, chunk: chunk as u32 };
                    arch::write(self.word(TASKS + first + chunk).cast(), task);
                    chunk += WARP as usize;
                }
            }
            long &= long - 1;
        }
    }

    /// Sorts the rows of up to a chunk, and lists the others. `span` gives the first slot and the
    /// length of what to sort in a row.
    ///
    /// Needs a launch that meets `NEEDS`, with a thread for each row.
    #[inline(always)]
    pub(crate) unsafe fn sort_short_rows(
        &self,
        setup: Setup,
        span: impl FnOnce(usize) -> (usize, usize),
    ) {
        let (shared, row) = (Self::warp_memory(setup), arch::thread_index());
        // SAFETY: warps are whole, and branch only on the results of votes. Each row is dealt to
        // one warp, and `lanes` holds the longest that it sorts.
        unsafe {
            let warp = Group::warp();
            let has_work = row < self.storage.extent && size_of::<T>() > 0;
            let (start, len) = if has_work { span(row) } else { (0, 0) };
            if arch::runs_alone() {
                // The CPU's fast schedule pays for each shuffle, and has no need of a network.
                return arch::sort_alone(self.storage.slot::<T>(start), len);
            }
            self.list_long_rows(warp, row, len);

            let len = if (2..=Self::CHUNK).contains(&len) { len as u32 } else { 0 };
            let mut lanes = 1;
            while warp.any(len > lanes * Self::WIDTH as u32) {
                lanes *= 2;
            }
            for round in 0..lanes {
                let run = warp
                    .shuffle((start, len), (round * WARP + arch::lane()) >> lanes.trailing_zeros());
                if warp.any(run.1 > 0) {
                    with_constant!(E = Self::WIDTH, in [2, 4, 8, 16] => self.sort_runs::<E>(warp, shared, run, lanes));
                }
            }
        }
    }
}

/// The work of one step, in rows that have at least `2^level` chunks.
#[derive(Clone, Copy)]
struct Step {
    level: u32,
    /// The chunks' worth of items in each bitonic sequence, as a power of two. Zero sorts chunks.
    span: u32,
}

impl Step {
    /// Step `index`, where each lane merges `2^width` items at once.
    #[inline(always)]
    fn nth(mut index: u32, width: u32) -> Self {
        let mut level = 0_u32;
        while index > level.div_ceil(width) {
            index -= level.div_ceil(width) + 1;
            level += 1;
        }
        Self { level, span: level.saturating_sub(index * width) }
    }
}

impl<T: SortKey> RowSort<T> {
    /// Needs the step before to have finished, and the task to be this warp's alone.
    #[inline(always)]
    unsafe fn work<const E: usize>(&self, warp: Group, shared: Shared, task: Task, step: Step) {
        let chunk_len = Self::CHUNK;
        // SAFETY: the tasks of a step reach different items, all below the row's length.
        unsafe {
            let (start, len) = self.span(task.row as usize);
            if 2 * len <= chunk_len << step.level {
                return;
            }
            if step.span == 0 {
                let first = task.chunk as usize * chunk_len;
                if first < len {
                    self.sort_runs::<E>(
                        warp,
                        shared,
                        (start + first, chunk_len.min(len - first) as u32),
                        WARP,
                    );
                }
                return;
            }

            // Each lane takes `E` items at equal strides through a sequence. A merge's first step
            // sets the upper half against the lower in mirror image.
            let stride = (WARP as usize) << step.span;
            let column = task.chunk as usize * WARP as usize + arch::lane() as usize;
            let (offset, mirrored) = (column & (stride - 1), step.span == step.level);
            let index = |k: usize| {
                let within = if mirrored && k >= E / 2 { stride - 1 - offset } else { offset };
                (column - offset) * E + k * stride + within
            };
            let mut items = [T::GREATEST; E];
            unrolled!(k < E => {
                if index(k) < len {
                    items[k] = arch::read_slot(self.storage.slot(start + index(k)));
                }
            });
            network::merge(&mut items, mirrored);
            unrolled!(k < E => {
                if index(k) < len {
                    arch::write_slot(self.storage.slot(start + index(k)), items[k]);
                }
            });
        }
    }

    /// Sorts the rows that the first launch listed, with any number of blocks that meet `NEEDS`.
    ///
    /// First each chunk is sorted. Then, for each doubling, strided steps merge down to the size of a
    /// chunk, and each chunk is sorted again. A step starts when the one before has finished.
    #[inline(always)]
    pub(crate) unsafe fn sort_long_rows(&self, setup: Setup) {
        let (shared, work) = (Self::warp_memory(setup), Shares(self.word(SHARES)));
        // SAFETY: warps are whole, and branch only on what all their lanes know. A ticket is for
        // one share of one step, and the warp's syncs order that work with its first lane's.
        unsafe {
            let warp = Group::warp();
            let (tasks, most_chunks) =
                (arch::read(self.word(TASK_COUNT)), arch::read(self.word(MOST_CHUNKS)));
            let shares = tasks.min(arch::block_count() as u64 * u64::from(WARPS));
            if shares == 0 {
                return;
            }
            loop {
                let ticket = warp.once(|| work.take_ticket());
                let step = Step::nth((ticket / shares) as u32, const { Self::WIDTH.ilog2() });
                if step.level > arch::bits::log2(most_chunks) {
                    return;
                }
                let share = ticket % shares;
                if arch::lane() == 0 {
                    work.wait_for_step(ticket, share);
                }
                warp.sync();
                // The first lane may have given up.
                T::COMPARISON.muster();

                let mut task = share;
                while task < tasks {
                    let listed = arch::read(self.word(TASKS + task as usize).cast());
                    with_constant!(E = Self::WIDTH, in [2, 4, 8, 16] => self.work::<E>(warp, shared, listed, step));
                    task += shares;
                }

                warp.sync();
                T::COMPARISON.muster();
                if arch::lane() == 0 {
                    work.finish();
                }
            }
        }
    }
}

/// The first launch of `sort_rows`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SortShortRows<R: RowKernels>(pub RowSort<R::Item>, pub RadixRows<R::Item>);

impl<R: RowKernels> Routine for SortShortRows<R> {
    const NAME: &'static str = "sort_rows";
    const SYMBOL: &'static str = R::SYMBOLS[1];
    const ITEMS: Layout = <R::Item as Plain>::LAYOUT;
    const NEEDS: Needs = RowSort::<R::Item>::NEEDS;

    #[inline(always)]
    fn output(&self) -> Option<RawStorage> {
        Some(self.0.storage)
    }

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        // SAFETY: the launch has a thread for each row, which asks for its span once.
        unsafe {
            self.0.sort_short_rows(setup, |row| {
                let (start, len) = self.0.span(row);
                (start, if self.1.offer(start, len) { 0 } else { len })
            });
        }
    }
}

/// The second launch of `sort_rows`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SortLongRows<R: RowKernels>(pub RowSort<R::Item>);

impl<R: RowKernels> Routine for SortLongRows<R> {
    const NAME: &'static str = "sort_rows";
    const SYMBOL: &'static str = R::SYMBOLS[2];
    const ITEMS: Layout = <R::Item as Plain>::LAYOUT;
    const NEEDS: Needs = Needs { resident: true, spins: true, ..RowSort::<R::Item>::NEEDS };

    #[inline(always)]
    fn output(&self) -> Option<RawStorage> {
        Some(self.0.storage)
    }

    #[inline(always)]
    unsafe fn run(&self, setup: Setup) {
        // SAFETY: the host has shaped the launch and sized the scratch for these rows.
        unsafe { self.0.sort_long_rows(setup) }
    }
}
