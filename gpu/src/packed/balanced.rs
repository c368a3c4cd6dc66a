//! Visiting the items of chosen rows, with as many for each thread however unequal the rows are.
//!
//! A warp takes a few rows, and deals the items of the short ones to its lanes. It cuts the long ones into chunks,
//! and lists those in scratch. Once every row has been seen, all the warps share out the list.
//!
//! Rows go out by tickets to blocks that are running, so the wait for the list always ends. Only checked indices
//! come of what threads tell each other, so a wrong call reaches no memory that it should not.

use core::marker::PhantomData;

use super::Packed;
use crate::Plain;
use crate::arch::unroll::unrolled;
use crate::arch::{self, Op, Order, Shared, WARP, Word};
use crate::launch::{Duty, FromHost, Needs, Param, Role, Setup};
use crate::plain::Layout;
use crate::scope::{Group, InKernel, Indices, WarpPlace};
use crate::storage::{RawStorage, WithScratch};

/// The most items of a short row, and of a chunk. A warp with 32 such rows is then not long behind the others.
const CHUNK: usize = if cfg!(loom) { 1 } else { 256 };

/// The fewest rows that a warp takes. With fewer, more blocks would queue for tickets and for their outputs.
const LEAST_ROWS: usize = if cfg!(loom) { 1 } else { 8 };

// The scratch starts with counters, each in a line of the cache to itself. Two words for each chunk follow.
const TICKETS: usize = 0;
const LISTED: usize = 16;
/// The rows that have been seen, below a bit that is set if any of them was listed.
const SEEN: usize = 32;
/// The number of rows, as the first block to say so has it, plus one.
const CALL: usize = 33;
const COUNTER_WORDS: usize = 48;
const HAS_LIST: u64 = 1 << 63;

/// The rows of a `DevicePacked`, to visit all the items of some of them: the edges of a frontier, say. The host
/// passes `&packed`.
///
/// Neighbouring threads get neighbouring items, and one long row is shared by the whole device. The launch fills the
/// device, whatever it is `over`.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn edges_from(graph: Balanced<u32>, frontier: Items<u32>, edges: Stage<(usize, u32)>) {
///     graph.for_each(&frontier, |from, to| edges.push((from, to)));
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let graph = DevicePacked::from_slices(&[vec![1, 2], vec![0], vec![7]])?;
/// let (frontier, mut edges) = (DeviceVec::from_slice(&[2, 0])?, DeviceVec::with_capacity(3)?);
/// kernels.launch(edges_from, over(&frontier), (&graph, &frontier, &mut edges))?;
/// let mut found = edges.to_vec()?;
/// found.sort();
/// assert_eq!(found, [(0, 1), (0, 2), (2, 7)]);
/// # Ok::<(), Error>(())
/// ```
pub struct Balanced<'a, T> {
    balance: &'a Balance,
    scope: InKernel<'a, T>,
}

/// One thread's part in a balanced visit.
pub struct Balance {
    raw: WithScratch,
    /// A word by which the block's first thread tells the others.
    news: Shared,
    barrier: u32,
    warp: WarpPlace,
    duty: Duty,
}

// SAFETY: it only reads the rows, and the scratch is accessed atomically.
unsafe impl<T: Plain> Param for Balanced<'static, T> {
    type Source = FromHost;
    type Raw = WithScratch;
    type State = Balance;
    type View<'a> = Balanced<'a, T>;

    const LAYOUT: Layout = Layout::named("Balanced").and(T::LAYOUT);
    const NEEDS: Needs = Needs { fills_device: true, cooperative: false, ..Needs::block(16) };

    #[inline(always)]
    unsafe fn enter(raw: &WithScratch, setup: &mut Setup) -> Balance {
        Balance {
            raw: WithScratch { storage: raw.storage.read_only(setup.read_only()), ..*raw },
            news: setup.shared(16),
            barrier: setup.barrier(),
            warp: WarpPlace::find(),
            duty: Duty::new(),
        }
    }

    #[inline(always)]
    unsafe fn view(balance: &Balance) -> Balanced<'_, T> {
        Balanced { balance, scope: PhantomData }
    }

    #[inline(always)]
    unsafe fn leave(balance: &Balance, _: u32) {
        assert!(
            balance.duty.is_done(),
            "a thread returned without using its `Balanced`; every thread must"
        );
    }

    #[inline(always)]
    fn container(raw: &WithScratch) -> Option<(RawStorage, Role)> {
        Some((raw.storage, Role::READS))
    }
}

/// Some items of one row.
#[derive(Clone, Copy, Default)]
struct Span {
    row: u32,
    /// Where they start among all the items.
    start: usize,
    len: usize,
}

impl<T: Plain> Balanced<'_, T> {
    /// The words at the start of the scratch that must be zero.
    #[doc(hidden)]
    pub const ZEROED_WORDS: usize = COUNTER_WORDS;

    /// The scratch for rows with room for so many `items`. It can list every row once.
    #[doc(hidden)]
    pub const fn scratch_words(items: usize) -> usize {
        COUNTER_WORDS + 2 * (2 * items / CHUNK)
    }

    /// Calls `visit` with the number of the row and the item, for this thread's share of the items of `rows`. A row
    /// that is named twice is visited twice.
    ///
    /// **Every thread of the launch must call it**, with the same `rows`.
    ///
    /// # Panics
    ///
    /// If one of the rows does not exist.
    #[inline(always)]
    #[track_caller]
    pub fn for_each(self, rows: &[u32], mut visit: impl FnMut(usize, T)) {
        let balance = self.balance;
        // SAFETY: the storage is live packed rows of `T`, which nothing changes.
        let packed = unsafe { Packed::<T>::new(balance.raw.storage) };
        balance.duty.done();
        balance.check_call(rows.len());
        if arch::runs_alone() {
            for row in Indices::of_thread(rows.len()).map(|index| rows[index] as usize) {
                packed[row].iter().for_each(|&item| visit(row, item));
            }
        } else if !arch::cannot_wait() {
            // SAFETY: a thread that leaves this out fails the launch.
            arch::fail_on_unwind(
                #[inline(always)]
                || unsafe { balance.visit(packed, rows, &mut visit) },
            );
        }
    }
}

impl Balance {
    #[inline(always)]
    fn word(&self, index: usize) -> *mut u64 {
        self.raw.scratch.wrapping_add(index)
    }

    /// The chunks that the list has room for.
    #[inline(always)]
    fn most_chunks(&self) -> usize {
        (self.raw.scratch_words - COUNTER_WORDS) / 2
    }

    /// With rows of different numbers, some would be left out or waited for in vain.
    #[inline(always)]
    #[track_caller]
    fn check_call(&self, rows: usize) {
        if arch::CHECKS_COLLECTIVES && cfg!(not(loom)) {
            // SAFETY: the word is live, and is accessed atomically.
            let first = unsafe { Word::compare_and_swap(self.word(CALL), 0, rows as u64 + 1) };
            assert!(
                first == 0 || first == rows as u64 + 1,
                "the threads passed `Balanced::for_each` different numbers of rows"
            );
        }
    }

    /// Gives the block the `value` of its first thread. Needs every thread to call it.
    #[inline(always)]
    unsafe fn tell_block(&self, value: u64) -> u64 {
        // SAFETY: one barrier follows the write, and the other the reads.
        unsafe {
            if arch::thread_in_block() == 0 {
                self.news.write(value);
            }
            arch::muster_block(self.barrier);
            let value = self.news.read();
            arch::barrier(self.barrier);
            value
        }
    }

    /// Needs every thread of the launch to call it.
    #[inline(always)]
    #[track_caller]
    unsafe fn visit<T: Plain>(
        &self,
        packed: Packed<'_, T>,
        rows: &[u32],
        visit: &mut impl FnMut(usize, T),
    ) {
        let (WarpPlace { index: own_warp, lanes }, lane) = (self.warp, arch::lane());
        let (is_first, warps) = (arch::thread_in_block() == 0, arch::block_warps() as usize);
        // SAFETY: the counters are live, and are accessed atomically. The block branches on what it is told.
        unsafe {
            let take_ticket = || {
                if is_first {
                    Word::fetch(self.word(TICKETS), Op::Add, 1, Order::Relaxed)
                } else {
                    0
                }
            };
            let mut ticket = take_ticket();
            let all_warps = arch::block_count() * warps;
            let is_few = rows.len() < all_warps * WARP as usize / 2;
            let width = if is_few { LEAST_ROWS } else { WARP as usize };
            // A block's last warp may be short.
            let tile = (warps - 1) * width
                + width.min(arch::block_threads() as usize - (warps - 1) * WARP as usize);
            loop {
                let first = self.tell_block(ticket) as usize * tile;
                if first >= rows.len() {
                    break;
                }
                // Its wait passes meanwhile.
                ticket = take_ticket();
                let start = first + own_warp as usize * width;
                let own = rows.len().saturating_sub(start).min(width.min(lanes as usize));
                let mut span = Span::default();
                if (lane as usize) < own {
                    let row = rows[start + lane as usize];
                    let range = packed.range(row as usize);
                    span = Span { row, start: range.start, len: range.len() };
                }
                if own > 0 {
                    let mut span = self.list_long(span, own as u64);
                    // Only what the list had no room for can be longer.
                    while Group::every_lane().any(span.len > 0) {
                        let len = span.len.min(CHUNK);
                        self.spread(packed.items(), Span { len, ..span }, visit);
                        (span.start, span.len) = (span.start + len, span.len - len);
                    }
                }
            }

            let listed = self.tell_block(if is_first { self.wait_for_list(rows.len()) } else { 0 });
            let rank = arch::block_index() * warps + own_warp as usize;
            for chunk in Indices::strided(listed as usize, rank, all_warps) {
                let [start, both] = [0, 1]
                    .map(|k| Word::load(self.word(COUNTER_WORDS + 2 * chunk + k), Order::Relaxed));
                let items = &packed.items()[start as usize..][..both as u32 as usize];
                for index in Indices::strided(items.len(), lane as usize, lanes as usize) {
                    visit((both >> 32) as usize, items[index]);
                }
                arch::reconverge();
            }
        }
    }

    /// Lists the chunks of each lane's `span` if that is long, counts the warp's `rows` as seen, and returns what
    /// is left to this lane. Needs the whole warp.
    #[inline(always)]
    unsafe fn list_long(&self, mut span: Span, rows: u64) -> Span {
        let (lanes, lane) = (self.warp.lanes, arch::lane());
        // SAFETY: the warp branches on its votes. A claim gives it entries of its own, and it writes those that exist.
        unsafe {
            arch::muster_warp();
            let warp = Group::every_lane();
            let mut long = warp.ballot(span.len > CHUNK);
            if long != 0 {
                let chunks = if span.len > CHUNK { span.len.div_ceil(CHUNK) } else { 0 };
                let through = warp.scan(chunks, lanes, usize::wrapping_add);
                let total = warp.shuffle(through, lanes - 1) as u64;
                let claimed =
                    warp.once(|| Word::fetch(self.word(LISTED), Op::Add, total, Order::Relaxed));
                let first = (claimed as usize).wrapping_add(through - chunks);
                let fitting = chunks.min(self.most_chunks().saturating_sub(first));
                while long != 0 {
                    let (Span { row, start, len }, first, fitting) =
                        warp.shuffle((span, first, fitting), long.trailing_zeros());
                    for chunk in Indices::strided(fitting, lane as usize, lanes as usize) {
                        let entry = self
                            .word(COUNTER_WORDS + 2 * (first + chunk).min(self.most_chunks() - 1));
                        let len = (len - chunk * CHUNK).min(CHUNK);
                        Word::store(entry, (start + chunk * CHUNK) as u64, Order::Relaxed);
                        Word::store(
                            entry.add(1),
                            u64::from(row) << 32 | len as u64,
                            Order::Relaxed,
                        );
                    }
                    long &= long - 1;
                }
                let listed = span.len.min(fitting * CHUNK);
                (span.start, span.len) = (span.start + listed, span.len - listed);
                warp.sync();
                if lane == 0 {
                    // Pairs with the fence in `wait_for_list`.
                    Word::fetch(self.word(SEEN), Op::Or, HAS_LIST, Order::Release);
                }
            }
            if lane == 0 {
                Word::fetch(self.word(SEEN), Op::Add, rows, Order::Relaxed);
            }
            span
        }
    }

    /// Waits until all the `rows` have been seen, and returns how many chunks are listed.
    #[inline(always)]
    unsafe fn wait_for_list(&self, rows: usize) -> u64 {
        // SAFETY: the counters are live, and are accessed atomically.
        unsafe {
            let mut round = 0;
            loop {
                let seen = Word::load(self.word(SEEN), Order::Relaxed);
                if seen & !HAS_LIST < rows as u64 {
                    arch::back_off(round);
                    round = 3.min(round + 1);
                } else if seen & HAS_LIST == 0 {
                    return 0;
                } else {
                    // Acquires the entries, which `list_long` has released.
                    arch::fence();
                    return Word::load(self.word(LISTED), Order::Relaxed)
                        .min(self.most_chunks() as u64);
                }
            }
        }
    }

    /// Deals the items of the warp's spans, of at most a chunk each, to its lanes. Needs the whole warp.
    #[inline(always)]
    unsafe fn spread<T: Plain>(&self, items: &[T], span: Span, visit: &mut impl FnMut(usize, T)) {
        let (lanes, lane) = (self.warp.lanes, arch::lane());
        // SAFETY: the warp goes round together, and each lane that is asked is one of its own.
        unsafe {
            let warp = Group::every_lane();
            let end = warp.scan(span.len as u32, lanes, u32::wrapping_add);
            let origin = span.start.wrapping_sub(end.wrapping_sub(span.len as u32) as usize);
            let (total, mut round) = (warp.shuffle(end, lanes - 1), 0);
            while round < total {
                // The item is of the first span that ends after it.
                let (item, mut owner) = (round + lane, 0);
                unrolled!(step < WARP.ilog2() as usize => {
                    let beyond = owner + (WARP >> 1 >> step);
                    if warp.shuffle(end, (beyond - 1).min(lanes - 1)) <= item {
                        owner = beyond;
                    }
                });
                let (row, origin) = warp.shuffle((span.row, origin), owner.min(lanes - 1));
                if item < total {
                    visit(row as usize, items[origin.wrapping_add(item as usize)]);
                }
                arch::muster_warp();
                round += lanes;
            }
        }
    }
}
