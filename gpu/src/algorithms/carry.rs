//! Carrying any value from tile to tile in one pass, as a [`Lookback`](crate::scope::Lookback) does a count.
//!
//! Tiles form groups of a warp's width. A warp scans what the tiles of a group come to, and the groups are combined
//! from left to right. A tile starts from the nearest group whose result covers all before it, and whichever that
//! is, the grouping is the same.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::tile::LANES;
use crate::AnyBits;
use crate::arch::unroll::{items_within, unrolled};
use crate::arch::{self, Order, Word, Words};
use crate::scope::Group;

/// The tiles of a group.
pub(super) const GROUP: usize = LANES as usize;

/// What two parts come to, either of which may be empty.
#[inline(always)]
pub(super) fn join<T>(
    earlier: Option<T>,
    later: Option<T>,
    combine: impl Fn(T, T) -> T,
) -> Option<T> {
    match (earlier, later) {
        (Some(earlier), Some(later)) => Some(combine(earlier, later)),
        (earlier, later) => earlier.or(later),
    }
}

/// The status holds what its own tile comes to.
const OWN: u64 = 1 << 32;
/// The status holds what its tile and all before it come to. Only the last of a group comes to that.
const INCLUSIVE: u64 = 2 << 32;

/// A status for each tile. Each 32 bits of its value share a word with a copy of its flag, so a value is
/// whole if the flags agree, and every access is relaxed.
pub(super) struct Carry<T> {
    statuses: *mut u64,
    values: PhantomData<T>,
}

impl<T: AnyBits> Carry<T> {
    /// The earlier groups that a warp reads at once. It must look back faster than new tiles start.
    const DEPTH: usize = items_within(16, size_of::<T>(), 4);

    /// The zeroed words that so many tiles need.
    pub const fn words(tiles: usize) -> usize {
        tiles * Words::<T>::COUNT
    }

    #[inline(always)]
    pub fn new(statuses: *mut u64) -> Self {
        Self { statuses, values: PhantomData }
    }

    #[inline(always)]
    fn word(&self, tile: usize, offset: u32) -> *mut u64 {
        self.statuses.wrapping_add(Self::words(tile) + offset as usize / 4)
    }

    #[inline(always)]
    unsafe fn publish(&self, tile: usize, flag: u64, value: T) {
        Words::new(MaybeUninit::new(value)).for_each(
            #[inline(always)]
            // SAFETY: the tile has a status, which is accessed atomically.
            |offset, bits| unsafe {
                let word = flag | u64::from(arch::freeze(*bits));
                Word::store(self.word(tile, offset), word, Order::Relaxed);
            },
        );
    }

    /// The flags that all the words of a tile's status have, and its value.
    #[inline(always)]
    unsafe fn read(&self, tile: usize) -> (u64, T) {
        let (mut flags, mut value) = (OWN | INCLUSIVE, Words::new(MaybeUninit::uninit()));
        value.for_each(
            #[inline(always)]
            |offset, bits| {
                // SAFETY: the tile has a status, which is accessed atomically.
                let word = unsafe { Word::load(self.word(tile, offset), Order::Relaxed) };
                flags &= word;
                bits.write(word as u32);
            },
        );
        // SAFETY: every word is set, and any bits are a `T`.
        (flags, unsafe { value.value.assume_init() })
    }

    /// Tells later tiles this one's `own` value, and gives every lane what `initial` and the earlier ones come to.
    ///
    /// Needs a whole warp to call it, for a tile that has a status.
    #[inline(always)]
    pub unsafe fn before(
        &self,
        tile: usize,
        own: T,
        initial: Option<T>,
        combine: impl Fn(T, T) -> T + Copy,
    ) -> Option<T> {
        let (lane, group) = (arch::lane() as usize, tile / GROUP);
        let place = tile - group * GROUP;
        // SAFETY: the warp branches on its votes, and each earlier tile has a status.
        unsafe {
            let warp = Group::whole_warp();
            if lane == 0 {
                self.publish(tile, OWN, own);
            }
            // Entry `k` is this lane's tile of the group that is `k` before the tile's own.
            let mut seen = [(OWN, own); 5];
            let between = loop {
                if lane < place {
                    seen[0] = self.read(group * GROUP + lane);
                }
                unrolled!(k < Self::DEPTH => {
                    if k < group {
                        seen[k + 1] = self.read((group - k - 1) * GROUP + lane);
                    }
                });
                let (mut between, mut is_pending) = (None, false);
                unrolled!(k < Self::DEPTH => {
                    if between.is_none() {
                        is_pending |= warp.any(seen[k].0 == 0);
                        between = (k == group || warp.any(seen[k + 1].0 & INCLUSIVE != 0)).then_some(k);
                    }
                });
                if let Some(between) = between.filter(|_| !is_pending) {
                    break between;
                }
                // The lanes give up together, or those that stayed would take a missing vote for a status.
                if warp.any(arch::glimpses_failure()) {
                    arch::give_up();
                }
                arch::pause();
            };

            let mut groups = initial;
            unrolled!(step < Self::DEPTH => {
                let k = Self::DEPTH - step;
                if k <= between {
                    groups = join(groups, Some(warp.reduce(seen[k].1, LANES, combine)), combine);
                } else if k == between + 1 && k <= group {
                    groups = Some(warp.shuffle(seen[k].1, LANES - 1));
                }
            });
            let in_group = warp.scan(seen[0].1, place as u32 + 1, combine);
            if lane == GROUP - 1 && place == lane {
                let through = groups.map_or(in_group, |groups| combine(groups, in_group));
                self.publish(tile, INCLUSIVE, through);
            }
            let earlier = place.checked_sub(1).map(|last| warp.shuffle(in_group, last as u32));
            join(groups, earlier, combine)
        }
    }
}
