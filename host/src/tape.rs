//! Noting what a thread queues, and which containers it uses, so that a recording can do it again.
//!
//! The work is queued as ever while it is noted. So the host's knowledge of each container stays true, whether or
//! not the notes turn out to be of use.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::backend::{Address, Held, Prepared};
use crate::stream::Spare;
use crate::{Error, Result, Stream};

/// How much of a container a write can change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It takes items off the end, and leaves their slots for a later write to fill.
    Taking,
    /// It appends, and the header holds the length.
    Header,
    /// It appends, and the index holds the lengths.
    Index,
    Everything,
}

/// One piece of queued work.
#[derive(Clone)]
pub(crate) enum Op {
    Fill { to: Address, byte: u8, bytes: usize },
    Copy { to: Address, from: Address, bytes: usize },
    Launch(Prepared),
}

/// What the work did with a container of its state.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    /// How often it was read or written.
    pub uses: u64,
    /// Whether it was cleared before any other use.
    pub is_forfeit: bool,
    pub reach: Option<Reach>,
}

impl Usage {
    pub fn note_write(&mut self, reach: Reach) {
        self.uses += 1;
        self.reach = match self.reach {
            // It can fill the slots that were left.
            Some(Reach::Taking) => Some(Reach::Everything),
            Some(_) if reach == Reach::Taking => Some(Reach::Everything),
            before => before.max(Some(reach)),
        };
    }
}

/// Set once a container that the work only read, and that is not of its state, is written or dropped. That waits
/// for the lock, so whoever holds it can queue the work again.
pub(crate) type Staleness = Arc<Mutex<bool>>;

pub(crate) struct Tape {
    /// Where the work will be queued again.
    stream: Stream,
    pub staleness: Staleness,
    pub ops: Vec<Op>,
    /// The containers of the state, by the address of the header.
    pub members: Vec<(Address, Usage)>,
    /// The allocations of those.
    allocations: Vec<Address>,
    /// The allocations that have been made meanwhile, scratch among them.
    pub made: Vec<(Address, Held)>,
    /// The scratch of each stream, by the address of its usual home.
    pub scratch: BTreeMap<usize, Spare>,
    /// Whether the work did something that is not in `ops`.
    pub is_partial: bool,
}

thread_local! {
    static TAPE: RefCell<Option<Tape>> = const { RefCell::new(None) };
}

/// Puts back the tape that a thread had, however the work ends.
struct Earlier(Option<Tape>);

impl Drop for Earlier {
    fn drop(&mut self) {
        TAPE.set(self.0.take());
    }
}

impl Tape {
    pub fn new(stream: &Stream, staleness: &Staleness) -> Self {
        Self {
            stream: stream.clone(),
            staleness: Arc::clone(staleness),
            ops: Vec::new(),
            members: Vec::new(),
            allocations: Vec::new(),
            made: Vec::new(),
            scratch: BTreeMap::new(),
            is_partial: false,
        }
    }

    /// Adds a container to the state, by its allocations. The first is its header.
    pub fn admit(&mut self, allocations: [Address; 3]) {
        self.members.push((allocations[0], Usage::default()));
        self.allocations.extend(allocations);
    }

    /// Notes what `work` does on this thread.
    pub fn run<R>(self, work: impl FnOnce() -> R) -> (R, Self) {
        let _earlier = Earlier(TAPE.replace(Some(self)));
        (work(), TAPE.take().expect("the work has put the tape back"))
    }

    /// What has been done with the container that has this header, if that is of the state.
    pub fn usage(&mut self, header: Address) -> Option<&mut Usage> {
        self.members.iter_mut().find(|member| member.0 == header).map(|member| &mut member.1)
    }

    /// Whether the work may write the allocation at `address`.
    pub fn owns(&self, address: Address) -> bool {
        self.allocations.contains(&address) || self.made.iter().any(|made| made.0 == address)
    }
}

/// Calls `visit` with this thread's tape, if it has one.
pub(crate) fn with<R>(visit: impl FnOnce(&mut Tape) -> R) -> Option<R> {
    // A container may be dropped as its thread ends.
    TAPE.try_with(|tape| tape.borrow_mut().as_mut().map(visit)).ok()?
}

pub(crate) fn is_running() -> bool {
    with(|_| ()).is_some()
}

/// Does `work` unnoted: the library's own accounts, which a replay keeps by other means.
pub(crate) fn aside<R>(work: impl FnOnce() -> R) -> R {
    let _earlier = is_running().then(|| Earlier(TAPE.take()));
    work()
}

/// Notes work that `stream` has been given.
pub(crate) fn note(stream: &Stream, op: impl FnOnce() -> Op) -> Result<()> {
    with(|tape| {
        tape.ops.push(op());
        if *stream == tape.stream {
            Ok(())
        } else if stream.device() == tape.stream.device() {
            // A replay must not overtake it.
            tape.stream.queue().follow(stream.queue())
        } else {
            tape.is_partial = true;
            Ok(())
        }
    })
    .unwrap_or(Ok(()))
}

/// Refuses what the host must have a part in each time.
pub(crate) fn refuse(action: &str) -> Result<()> {
    if !is_running() {
        return Ok(());
    }
    Err(Error::NotRecordable {
        action: action.to_owned(),
        reason: "a replay runs without the host; do it between replays, or have a kernel do it",
    })
}
