//! Telling that threads wait for each other in loops of their own.
//!
//! A GPU runs thousands of threads at once, so a kernel may spin on an atomic until another sets it. The
//! CPU starts those others only when it finds that the threads which it has are getting nowhere.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::launch::{Launch, MOST_THREADS};

/// How long one block has the core to itself before its wait is taken to be for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// What a thread's atomic accesses have shown of late.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    Moving,
    /// It has come back to one place, and found the same there.
    Stuck,
}

/// Cuts one thread's atomic accesses into turns.
#[derive(Default)]
pub(super) struct Poller {
    /// The accesses of this turn. At zero, the next one becomes the landmark.
    count: Cell<u32>,
    /// A place, and what was seen there.
    landmark: Cell<(usize, u64)>,
    was_stuck: Cell<bool>,
    /// How often the landmark has been given up. The loop may be long, so each time it gets twice as long.
    misses: Cell<u32>,
}

impl Poller {
    /// Starts again, for another thread.
    #[inline]
    pub fn reset(&self) {
        self.count.set(0);
        self.was_stuck.set(false);
    }

    /// Counts an access, and ends a turn that has had at least `patience` of them.
    #[inline]
    pub fn poll(&self, place: usize, seen: u64, patience: u32) -> Option<Turn> {
        let count = self.count.replace(self.count.get() + 1);
        if count == 0 {
            self.landmark.set((place, seen));
        }
        let (landmark, before) = self.landmark.get();
        let turn = if place != landmark {
            (count >= patience << (1 + self.misses.get())).then_some(Turn::Moving)?
        } else if seen == before {
            (count >= patience).then_some(Turn::Stuck)?
        } else {
            (count >= patience || self.was_stuck.get()).then_some(Turn::Moving)?
        };
        let misses = self.misses.get();
        self.misses.set(if place == landmark {
            misses.saturating_sub(1)
        } else {
            (misses + 1).min(12)
        });
        // A thread that is stuck keeps its landmark, to see a change that comes between its turns.
        self.count.set((turn == Turn::Stuck).into());
        self.was_stuck.set(turn == Turn::Stuck);
        Some(turn)
    }
}

/// Whether one core is getting anywhere.
pub(super) struct Progress<'a> {
    launch: &'a Launch,
    /// Turns that were stuck, since a thread last moved.
    stuck: usize,
    /// Whether the launch counts this core as stalled.
    is_stalled: bool,
    /// The block that has the core to itself, and since when.
    focus: Option<(usize, Instant)>,
}

impl<'a> Progress<'a> {
    pub fn new(launch: &'a Launch) -> Self {
        Self { launch, stuck: 0, is_stalled: false, focus: None }
    }

    pub fn moved(&mut self) {
        (self.stuck, self.focus) = (0, None);
        if self.is_stalled {
            self.is_stalled = false;
            self.launch.count_moving(1);
        }
    }

    /// Counts a turn that was stuck, and tells whether each of `threads` has had time to move.
    pub fn stuck(&mut self, threads: usize) -> bool {
        self.stuck += 1;
        self.stuck > 2 * threads
    }

    /// Hears that a thread of `block` is stuck, and that the blocks which are left cannot start. Gives the
    /// block that should run alone, if no core is moving: a loop that only looks like a wait then ends.
    pub fn stalled(&mut self, block: usize) -> Result<Option<usize>, String> {
        if !self.is_stalled {
            self.is_stalled = true;
            self.launch.count_moving(-1);
        }
        if self.launch.is_moving() {
            self.focus = None;
            return Ok(None);
        }
        let (focus, since) = *self.focus.get_or_insert_with(|| (block, Instant::now()));
        if since.elapsed() > LONGEST_WAIT {
            return Err(format!(
                "its threads spin on an atomic, and seem to wait for blocks that cannot start, since the CPU \
                 runs at most {MOST_THREADS} threads at once; launch fewer, or end the launch where they wait"
            ));
        }
        Ok(Some(focus))
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.moved();
    }
}
