//! Giving a new key a slot, within the map's capacity.
//!
//! Threads that bring one key try the free slots in one order, so they meet in the first that any of them
//! gets. A key of several words is claimed a word at a time, and belongs to the thread that sets the last.
//! One that loses a word to another key reads the bucket again. So no thread ever waits for another.

use super::key::{Key, MOST_WORDS};
use super::ledger::{Account, Credit, Ledger, Room};
use super::table::NEAR;
use super::{BUCKET_SLOTS, BURIED, Live, Sketch, VACANT};
use crate::arch::unroll::unrolled;
use crate::arch::{Op, Order, Word};
use crate::scope::Group;

/// So many buckets are seldom full in a row, unless the map is over its capacity.
const FAR: usize = 6;

/// A key's slot.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub slot: usize,
    /// Whether this thread put the key there.
    pub is_new: bool,
}

/// How a key stands. The first three are on their way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
enum Standing {
    Searching,
    /// It has passed a slot that might take the key. The key may still lie further on.
    PastOpening,
    /// The key was not there when the launch began.
    Absent,
    Found,
    Stored,
    Refused,
}

/// A thread's way to a slot.
struct Probe {
    /// As it is stored.
    key: Key,
    standing: Standing,
    bucket: usize,
    /// From the key's home.
    distance: usize,
    /// The slot of that bucket that has the key, or is to be tried for it.
    k: u8,
}

impl Probe {
    #[inline(always)]
    fn is_pending(&self) -> bool {
        self.standing <= Standing::Absent
    }

    #[inline(always)]
    fn slot(&self) -> usize {
        self.bucket * BUCKET_SLOTS + usize::from(self.k)
    }

    #[inline(always)]
    fn claim(&self) -> Option<Claim> {
        (self.standing != Standing::Refused)
            .then_some(Claim { slot: self.slot(), is_new: self.standing == Standing::Stored })
    }
}

impl Live {
    /// The slot for `key`. Counts a refusal and gives `None` if the key is new and the map is full.
    ///
    /// Needs the account to be this map's, and keys only to be added in this launch.
    #[inline(always)]
    pub(super) unsafe fn claim(&self, key: Key, account: Account<'_>) -> Option<Claim> {
        let passing = Ledger::with_credit(self.map, Credit::None);
        let ledger = if let Account::Kept(ledger) = account { ledger } else { &passing };
        let mut probe = self.probe(key, Standing::Searching);
        // SAFETY: the group goes round the loop together, and the probe stays among the buckets.
        unsafe {
            let group = Group::converged(self.map.header as u64);
            loop {
                let opening = if probe.is_pending() { self.look(&mut probe) } else { None };
                let is_absent = probe.standing == Standing::Absent;
                if group.any(is_absent) {
                    let room = ledger.room(group, is_absent);
                    if is_absent {
                        self.try_opening(&mut probe, opening, room);
                    }
                    let is_refused = is_absent && probe.standing == Standing::Refused;
                    let is_far = probe.standing == Standing::Absent && probe.distance > FAR;
                    ledger.count(
                        group,
                        is_absent && probe.standing == Standing::Stored,
                        is_refused,
                        is_far,
                    );
                }
                if !group.any(probe.is_pending()) {
                    break;
                }
            }
            if probe.standing == Standing::Refused {
                Sketch::add(&raw mut (*self.census()).refused, &probe.key, self.form.key);
            }
        }
        probe.claim()
    }

    /// The slot for `key`, in a table that began the launch empty. It heeds no capacity and counts nothing,
    /// so it gives `None` only if every slot is taken.
    #[inline(always)]
    pub unsafe fn place(&self, key: Key) -> Option<Claim> {
        let mut probe = self.probe(key, Standing::Absent);
        // SAFETY: as in `claim`.
        unsafe {
            let group = Group::converged(0);
            while group.any(probe.is_pending()) {
                let opening = if probe.is_pending() { self.look(&mut probe) } else { None };
                if probe.is_pending() {
                    self.try_opening(&mut probe, opening, Room::Free);
                }
            }
        }
        probe.claim()
    }

    #[inline(always)]
    fn probe(&self, key: Key, standing: Standing) -> Probe {
        let (bucket, key) = self.locate(key);
        Probe { key, standing, bucket, distance: 0, k: 0 }
    }

    /// Reads the probe's bucket, and finds the key or takes the search a step on. Once the key is known to
    /// be absent, it points the probe at the bucket's first opening, and gives the first word there.
    #[inline(always)]
    unsafe fn look(&self, probe: &mut Probe) -> Option<u64> {
        // SAFETY: the bucket exists. The search never leaves the spare, which has a vacancy.
        unsafe {
            let (firsts, mut found, mut opening) = (self.firsts(probe.bucket), None, None);
            unrolled!(back < BUCKET_SLOTS => {
                let (k, mut is_open) = (BUCKET_SLOTS - 1 - back, false);
                if firsts.0[k] == probe.key.0[0] {
                    // Another thread may be part way through putting this very key there.
                    let is_equal;
                    (is_equal, is_open) = self.compare_rest(probe.bucket * BUCKET_SLOTS + k, &probe.key);
                    found = if is_equal { Some(k as u8) } else { found };
                }
                if is_open | (firsts.0[k] <= BURIED) {
                    (probe.k, opening) = (k as u8, Some(firsts.0[k]));
                }
            });
            if let Some(found) = found {
                (probe.standing, probe.k) = (Standing::Found, found);
            } else if probe.standing == Standing::Absent {
            } else if !firsts.has_vacancy()
                && !self.is_furthest(probe.distance)
                && probe.distance + 1 < self.map.extent
            {
                probe.standing =
                    if opening.is_some() { Standing::PastOpening } else { probe.standing };
                (probe.bucket, probe.distance) = (self.after(probe.bucket), probe.distance + 1);
            } else if core::mem::replace(&mut probe.standing, Standing::Absent)
                == Standing::PastOpening
            {
                // It starts again from the bucket before its home, as if that had no opening.
                let back = probe.distance + 1;
                probe.bucket =
                    probe.bucket + if probe.bucket < back { self.map.extent } else { 0 } - back;
                (probe.distance, opening) = (usize::MAX, None);
            }
            opening
        }
    }

    /// Whether a slot has the words of `key` after the first, and whether it may yet get them.
    #[inline(always)]
    unsafe fn compare_rest(&self, slot: usize, key: &Key) -> (bool, bool) {
        let (mut is_equal, mut is_open) = (true, self.form.key.words() > 1);
        unrolled!(i < MOST_WORDS - 1 => {
            if i + 1 < self.form.key.words() {
                // SAFETY: the form has this word.
                let word = unsafe { self.load_word(slot, i + 1) };
                is_equal &= word == key.0[i + 1];
                is_open &= (word == key.0[i + 1]) | (word == VACANT);
            }
        });
        (is_equal, is_open)
    }

    /// Tries for the probe's slot, whose first word was `opening`, or moves on if the bucket had none.
    ///
    /// Without room it leaves a free slot as it is, but still by a swap. A load might miss the key that
    /// got the last place, and a release on each count would make every insertion pay for this case. The
    /// swap cannot come before that key's, because it follows from a count that followed from that.
    #[inline(always)]
    unsafe fn try_opening(&self, probe: &mut Probe, opening: Option<u64>, room: Room) {
        let (slot, first) = (probe.slot(), probe.key.0[0]);
        let Some(before) = opening.filter(|_| room != Room::Overflowed) else {
            (probe.bucket, probe.distance) =
                (self.after(probe.bucket), probe.distance.wrapping_add(1));
            if room == Room::Overflowed || probe.distance >= self.map.extent {
                probe.standing = Standing::Refused;
            }
            return;
        };
        // SAFETY: the slot exists, and the census is accessed atomically.
        unsafe {
            let reach = &raw mut (*self.census()).reach;
            if probe.distance > NEAR && Word::load(reach, Order::Relaxed) < probe.distance as u64 {
                Word::fetch(reach, Op::Max, probe.distance as u64, Order::Relaxed);
            }
            let (mut is_own, mut is_lost) = (false, false);
            if self.form.key.words() == 1 || before != first {
                let seen = self.swap_word(
                    slot,
                    0,
                    before,
                    if room == Room::Free { first } else { before },
                );
                (is_own, is_lost) = (seen == before, seen != before && seen != first);
            }
            if is_own && room != Room::Free {
                probe.standing = Standing::Refused;
                return;
            }
            unrolled!(i < MOST_WORDS - 1 => {
                if i + 1 < self.form.key.words() && !is_lost {
                    let seen = self.swap_word(slot, i + 1, VACANT, probe.key.0[i + 1]);
                    (is_own, is_lost) = (seen == VACANT, seen != VACANT && seen != probe.key.0[i + 1]);
                }
            });
            if !is_lost {
                probe.standing = if is_own { Standing::Stored } else { Standing::Found };
            }
        }
    }
}
