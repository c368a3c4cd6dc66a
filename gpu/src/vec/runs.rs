//! A [`Batch`] in which each input has a run of outputs, still to be made by its iterator.
//!
//! A lane's inputs come in pieces of neighbours, so one scan of the warp places all the runs of a piece. They
//! leave through shared memory, so that the stores coalesce.

use core::mem::MaybeUninit;

use super::batch::{Batch, Room};
use super::claim::{copy_out, fill_run, run_len};
use crate::Plain;
use crate::arch::unroll::{items_within, unrolled};
use crate::arch::{self, Shared};
use crate::scope::{Group, Strip};
use crate::storage::RawStorage;

/// The pieces that a thread expands at once.
const MOST_PIECES: usize = 4;

/// The inputs that a thread expands at once, each of which leaves an iterator in registers. A piece is at most what
/// one load brings, and shorter if the outputs are large.
pub(super) const fn expand_width<I, T, Run>() -> usize {
    let size = if size_of::<I>() > size_of::<T>() { size_of::<I>() } else { size_of::<T>() };
    items_within(256, size_of::<I>() + size_of::<Run>(), MOST_PIECES * items_within(16, size, 4))
}

/// The inputs of a piece, where a thread has `width` in all.
pub(super) const fn piece_width(width: usize) -> usize {
    width.div_ceil(MOST_PIECES)
}

/// The group's outputs are in the order of their inputs: each lane's first piece, then each lane's second.
pub(super) struct Runs<Run, const K: usize, const P: usize> {
    /// Each is initialised if its length is not zero.
    runs: [MaybeUninit<Run>; K],
    /// What each run said of its length, asked once.
    lens: [u32; K],
    len: u32,
}

#[inline(always)]
fn ended_early() -> ! {
    panic!("an iterator ended before the length that it gave")
}

/// Puts the `len` items of a run in `slots`. Needs those to be this lane's.
#[inline(always)]
unsafe fn stage<Run: Iterator<Item: Copy>>(mut run: Run, len: u32, slots: Shared) {
    /// The runs that are too short to repay the start of a loop, if an iterator's steps are light.
    const fn short<Run>() -> usize {
        if size_of::<Run>() <= 16 { 3 } else { 0 }
    }
    // SAFETY: each index is below the length, and so of a slot of the run's.
    let put = |index: u32, item| unsafe {
        slots.offset(index * size_of::<Run::Item>() as u32).write(item)
    };
    let mut stored = 0;
    if len <= short::<Run>() as u32 {
        unrolled!(index < short::<Run>() => {
            if let Some(item) = run.next() && (index as u32) < len {
                put(index as u32, item);
                stored += 1;
            }
        });
    } else {
        // Over a range or a slice, this is a counted loop with no other test.
        run.take(len as usize).for_each(
            #[inline(always)]
            |item| {
                arch::keep_rolled();
                put(stored, item);
                stored += 1;
            },
        );
    }
    if stored < len {
        ended_early()
    }
}

impl<Run: ExactSizeIterator<Item: Plain>, const K: usize, const P: usize> Runs<Run, K, P> {
    #[inline(always)]
    pub fn new<I: Plain, R: IntoIterator<IntoIter = Run>>(
        strip: Strip<I, K, P>,
        expand: &mut impl FnMut(usize, I) -> R,
    ) -> Self {
        // They are zeroed for the reason that a strip's items are.
        let (mut runs, mut lens, mut len) = ([const { MaybeUninit::zeroed() }; K], [0; K], 0);
        strip.for_each(
            #[inline(always)]
            |k, input| {
                let run = expand(strip.index(k), input).into_iter();
                lens[k] = run_len(run.len());
                if lens[k] > 0 || const { !core::mem::needs_drop::<Run>() } {
                    runs[k].write(run);
                }
            },
        );
        unrolled!(k < K => { len += lens[k] as usize });
        Self { runs, lens, len: run_len(len) }
    }

    /// Gives each run of the first piece that has items to `store`, with its length and the items before it.
    #[inline(always)]
    unsafe fn take_piece(&mut self, mut store: impl FnMut(Run, u32, u32)) {
        let mut before = 0;
        unrolled!(k < P => {
            if self.lens[k] > 0 {
                // SAFETY: the run is initialised, and the piece is taken once.
                store(unsafe { self.runs[k].assume_init_read() }, self.lens[k], before);
            }
            before += self.lens[k];
        });
    }

    /// Stores the group's first pieces from `start` on, and returns how many items they have.
    #[inline(always)]
    unsafe fn store_piece(
        &mut self,
        vec: &RawStorage,
        group: Group,
        room: Room,
        start: usize,
    ) -> usize {
        let mut len = 0;
        unrolled!(k < P => { len += self.lens[k] });
        // SAFETY: the group branches on its votes. The lanes whose pieces fit both the room and the vector come
        // first, and their slots have no gaps. Syncs separate the writes of the room from its reads.
        unsafe {
            let (before, total, mut staged, mut is_staged);
            if room.items > 0 && !Group::whole_warp().any(len > u32::MAX / arch::WARP) {
                let (warp, limit) = (
                    Group::whole_warp(),
                    vec.capacity.saturating_sub(start).min(room.items as usize) as u32,
                );
                let end = warp.scan(len, warp.len(), |a, b| a + b);
                (staged, is_staged) = (warp.shuffle(end, warp.len() - 1), end <= limit);
                (before, total) = (u64::from(end - len), u64::from(staged));
                if staged > limit {
                    staged = warp.shuffle(end - len, warp.ballot(!is_staged).trailing_zeros());
                }
            } else {
                ((before, total), staged, is_staged) = (group.prefix_sum(len), 0, false);
            }
            is_staged &= len > 0;
            if is_staged {
                self.take_piece(
                    #[inline(always)]
                    |run, len, in_piece| {
                        stage(
                            run,
                            len,
                            room.slots
                                .offset((before as u32 + in_piece) * size_of::<Run::Item>() as u32),
                        )
                    },
                );
            } else if len > 0 {
                self.take_piece(
                    #[inline(always)]
                    |mut run, len, in_piece| {
                        fill_run(vec, start + before as usize + in_piece as usize, len, |_| {
                            arch::keep_rolled();
                            run.next().unwrap_or_else(|| ended_early())
                        });
                    },
                );
            }
            // The user's code has run, and a lane that has panicked would give the next scan any value.
            arch::muster_warp();
            if staged > 0 {
                let warp = Group::whole_warp();
                warp.sync();
                copy_out::<Run::Item>(vec, warp, room.slots, staged, start);
                warp.sync();
            }
            total as usize
        }
    }
}

impl<Run: ExactSizeIterator<Item: Plain>, const K: usize, const P: usize> Batch
    for Runs<Run, K, P>
{
    type Item = Run::Item;
    const KIND: u64 = 64 + K as u64;

    #[inline(always)]
    fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    unsafe fn store(mut self, vec: &RawStorage, group: Group, room: Room, mut start: usize) {
        // Dropping a run is user code too, and later runs have slots waiting.
        arch::fail_on_unwind(
            #[inline(always)]
            || {
                unrolled!(_piece < K / P => {
                    // SAFETY: each piece has its part of the claim, and the next then takes its place.
                    unsafe {
                        start += self.store_piece(vec, group, room, start);
                        unrolled!(k < K - P => {
                            self.runs[k] = (&raw const self.runs[k + P]).read();
                            self.lens[k] = self.lens[k + P];
                        });
                    }
                })
            },
        );
    }
}
