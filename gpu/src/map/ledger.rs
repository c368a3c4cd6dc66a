//! Keeping a map's count of keys, without making every new key queue at the header.
//!
//! A look at the header allows a thread some rounds of claims, in proportion to the room that is left. It
//! posts what it has counted when those are spent, and when it leaves. So a thread in a roomy map comes to
//! the header twice, and one in a map that is nearly full does for each key.

use core::cell::Cell;
use core::panic::RefUnwindSafe;

use crate::arch::{self, Op, Order, Word};
use crate::launch::Needs;
use crate::scope::Group;
use crate::storage::RawStorage;

/// What the header says of another key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Room {
    Free,
    /// The map has its capacity, and has not overflowed. It must not refuse the key that got the last place.
    JustFull,
    Overflowed,
}

/// How far a thread may run ahead of the header.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Credit {
    /// Not at all, since nothing will post its count as it leaves.
    None,
    /// By its share of the room, so that the kernel is refused a key soon after the map is full.
    Share,
    /// By all of the room, where the kernel is not told. Searches that grow long still bring it back.
    Whole,
}

/// A map, and what a thread has done to it and not yet posted.
pub struct Ledger {
    pub(super) map: RawStorage,
    credit: Credit,
    /// The keys stored, in the low half, and those refused.
    unposted: Cell<u32>,
    rounds: Cell<u32>,
    /// As of the last look.
    room: Cell<Room>,
}

// A view that holds one can be used after a panic as far as its map can.
impl RefUnwindSafe for Ledger {}

impl Ledger {
    /// Enough items for each thread that few come to the header. `Thread::for_each` loads as many at once.
    pub(super) const NEEDS: Needs = Needs { items_per_thread: 8, ..Needs::NONE };

    const MOST_ROUNDS: u32 = 1 << 10;
    /// The highest bit of each count, at which it is posted.
    const LARGE: u32 = 0x8000_8000;
    /// About as many as a large card holds at once. The others have posted, or not begun.
    const MOST_THREADS: usize = 1 << 18;

    #[inline(always)]
    pub(super) fn with_credit(map: RawStorage, credit: Credit) -> Self {
        let room = Cell::new(Room::Free);
        Self { map, credit, unposted: Cell::new(0), rounds: Cell::new(0), room }
    }

    #[inline(always)]
    pub(super) fn new(map: RawStorage) -> Self {
        Self::with_credit(map, Credit::Share)
    }

    /// The room for another key. The whole group looks again if a lane that `asks` has no rounds left.
    ///
    /// Needs a live map, and the whole group to call.
    #[inline(always)]
    pub(super) unsafe fn room(&self, group: Group, asks: bool) -> Room {
        if group.any(asks && self.rounds.get() == 0) {
            // SAFETY: the header starts with these words. A refusal that is in the first and not yet in
            // the second looks like a key, but then the map is full anyway.
            let [need, not_stored] = unsafe { arch::load_two(self.map.need()) };
            let capacity = self.map.capacity as u64;
            let (room, rounds) = match capacity.saturating_sub(need.saturating_sub(not_stored)) {
                0 if need > capacity => (Room::Overflowed, u64::MAX),
                0 => (Room::JustFull, 0),
                // Together the threads take half of it at most.
                left if self.credit == Credit::Share => {
                    let threads = arch::thread_count().min(Self::MOST_THREADS) as u32;
                    (Room::Free, left >> (u32::BITS + 1 - (threads - 1).leading_zeros()))
                }
                left => (Room::Free, left),
            };
            let most = if self.credit == Credit::None { 1 } else { Self::MOST_ROUNDS };
            self.room.set(room);
            self.rounds.set(rounds.clamp(1, most.into()) as u32);
        }
        self.room.get()
    }

    /// Counts a round, in which each lane may have stored a key or been refused. A lane that `is_far` from
    /// its key's home suggests that the map is fuller than it seemed.
    ///
    /// Needs what [`room`](Self::room) does.
    #[inline(always)]
    pub(super) unsafe fn count(
        &self,
        group: Group,
        is_stored: bool,
        is_refused: bool,
        is_far: bool,
    ) {
        let [stored, refused] = [is_stored, is_refused].map(|is| group.ballot(is).count_ones());
        if group.rank() == 0 {
            self.unposted.set(self.unposted.get() + stored + (refused << 16));
        }
        self.rounds.set(self.rounds.get().saturating_sub((stored + refused).min(1)));
        if group.any(self.rounds.get() == 0 || is_far || self.unposted.get() & Self::LARGE != 0) {
            // SAFETY: the map is live.
            unsafe { self.post() };
            self.rounds.set(0);
            // A lane may panic at a refusal, and the header must then show why.
            group.sync();
        }
    }

    /// Needs a live map.
    #[inline(always)]
    pub(super) unsafe fn post(&self) {
        let unposted = u64::from(self.unposted.take());
        let (stored, refused) = (unposted & 0xFFFF, unposted >> 16);
        // SAFETY: the header is accessed atomically.
        unsafe {
            if unposted > 0 {
                Word::fetch(self.map.need(), Op::Add, stored + refused, Order::Relaxed);
            }
            if refused > 0 {
                Word::fetch(self.map.not_stored(), Op::Add, refused, Order::Relaxed);
            }
        }
    }
}

/// How a view reaches its map: through the thread's ledger, or from a raw twin, which has none.
#[derive(Clone, Copy)]
pub(super) enum Account<'a> {
    Kept(&'a Ledger),
    Raw(RawStorage),
}

impl<'a> From<&'a Ledger> for Account<'a> {
    #[inline(always)]
    fn from(ledger: &'a Ledger) -> Self {
        Self::Kept(ledger)
    }
}

impl Account<'_> {
    #[inline(always)]
    pub fn map(self) -> RawStorage {
        match self {
            Self::Kept(ledger) => ledger.map,
            Self::Raw(map) => map,
        }
    }
}

/// Makes a parameter of a view whose state has counts to `post` as the thread leaves. The state has a `new`
/// from the map, and the view an `unsafe fn new` from a reference to the state.
macro_rules! counting_param {
    ($view:ident<$($type:ident: $bound:path),*>, $state:ty, $role:expr, $needs:expr) => {
        // SAFETY: the host lends the map to this view alone.
        unsafe impl<$($type: $bound),*> $crate::launch::Param for $view<'static, $($type),*> {
            type Source = $crate::launch::FromHost;
            type Raw = $crate::storage::RawStorage;
            type State = $state;
            type View<'a> = $view<'a, $($type),*>;

            const LAYOUT: $crate::plain::Layout = $crate::plain::Layout::named(stringify!($view))
                $(.and(<$type as $crate::Plain>::LAYOUT))*;
            const NEEDS: $crate::launch::Needs = $needs;

            #[inline(always)]
            unsafe fn enter(raw: &Self::Raw, _: &mut $crate::launch::Setup) -> $state {
                <$state>::new(*raw)
            }

            #[inline(always)]
            unsafe fn view(state: &$state) -> Self::View<'_> {
                // SAFETY: `Param`'s contract.
                unsafe { $view::new(state.into()) }
            }

            #[inline(always)]
            unsafe fn leave(state: &$state, _: u32) {
                // SAFETY: `Param`'s contract.
                unsafe { state.post() }
            }

            #[inline(always)]
            fn container(raw: &Self::Raw) -> Option<(Self::Raw, $crate::launch::Role)> {
                Some((*raw, const { $role }))
            }
        }
    };
}

pub(super) use counting_param;
