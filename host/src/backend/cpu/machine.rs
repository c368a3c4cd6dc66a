//! Runs threads that can stop and wait, on one core.
//!
//! Without a seed it holds one block, and runs each thread until it must wait. With one it holds
//! several, switches threads at random at every atomic access, and groups lanes at random. Either
//! way it takes on more blocks if those that it has are [stalled](super::stalls).

use std::collections::VecDeque;
use std::{ptr, thread};

use fastrand::Rng;
use warpvec_gpu::__private::WARP;
use warpvec_gpu::__private::cpu::{Lane, Site};

use super::fiber::{Fiber, Link, Stop};
use super::launch::{BlockMemory, Launch};
use super::races::Races;
use super::stacks::Stacks;
use super::stalls::{Progress, Turn};
use super::waits::{Released, Waits, lanes_of};

const LANES: usize = WARP as usize;

/// Enough for one block to wait on another that waits on a third.
const SEEDED_BLOCKS: usize = 3;

/// Stands for the block of the thread that a machine helps.
const HELPED: usize = usize::MAX;

/// A place for a block that is in progress.
struct Resident {
    memory: BlockMemory,
    fibers: Vec<Fiber>,
    waits: Waits,
    races: Races,
}

/// A thread: its resident block, and its number there.
type Id = (usize, usize);

/// Each thread that has not ended is in one of the four lists, or in its block's waits.
pub(super) struct Machine<'a> {
    launch: &'a Launch,
    blocks: Vec<Resident>,
    stacks: Stacks,
    ready: VecDeque<Id>,
    spinning: Vec<Id>,
    /// Threads that are stuck, while another block has the core to itself.
    asleep: Vec<Id>,
    /// Threads that ask to be grouped with others at the same site and key.
    converging: Vec<(Id, Site, u64)>,
    rng: Option<Rng>,
    /// One step in this many groups lanes. The longer the wait, the larger the groups.
    patience: u32,
    progress: Progress<'a>,
    /// Whether a block that ends makes way for the next, and not only for one that others wait for.
    takes_all_blocks: bool,
}

/// Runs blocks until there are none left.
pub(super) fn run(launch: &Launch) {
    let blocks =
        if launch.seed.is_some() { SEEDED_BLOCKS.min(launch.geometry.blocks()) } else { 1 };
    let mut machine = Machine::new(launch, blocks, true);
    let _working = launch.work();
    (0..blocks).for_each(|block| machine.admit(block));
    machine.finish();
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        for fiber in self.blocks.iter_mut().flat_map(|block| &mut block.fibers) {
            fiber.abandon(&mut self.stacks);
        }
        self.launch.remove_residents(self.blocks.len());
    }
}

impl<'a> Machine<'a> {
    fn new(launch: &'a Launch, blocks: usize, takes_all_blocks: bool) -> Self {
        let mut machine = Self {
            launch,
            blocks: Vec::new(),
            stacks: Stacks::reserving(blocks * launch.geometry.block_threads() as usize),
            ready: VecDeque::new(),
            spinning: Vec::new(),
            asleep: Vec::new(),
            converging: Vec::new(),
            rng: launch.seed.map(Rng::with_seed),
            patience: 256,
            progress: Progress::new(launch),
            takes_all_blocks,
        };
        for _ in 0..blocks {
            launch.add_resident();
            machine.add_place();
        }
        machine
    }

    /// A machine to [`help`](Self::help) a thread that runs as a plain call, with the rest of its block.
    ///
    /// # Safety
    ///
    /// Nothing else runs those threads, and the block's memory outlives the machine.
    pub unsafe fn after(launch: &'a Launch, helped: Lane) -> Self {
        let mut machine = Self::new(launch, 1, false);
        machine.seat(0, launch.lanes_like(helped).skip(helped.index() as usize + 1));
        machine
    }

    /// Hears how the helped thread's turn went, and gives each of its own threads one.
    pub fn help(&mut self, turn: Option<Turn>) {
        if let Some(Err(cause)) = turn.map(|turn| self.hear(HELPED, turn)) {
            self.launch.fail(cause);
        }
        self.run_steps(self.ready.len() + self.spinning.len());
    }

    /// Runs the threads that it has, and any that it takes on, to their ends.
    pub fn finish(mut self) {
        self.moved();
        self.run_steps(usize::MAX);
    }

    fn run_steps(&mut self, most: usize) {
        for _ in 0..most {
            let Some(thread) = self.choose().filter(|_| !self.launch.has_failed()) else { return };
            if let Err(cause) = self.step(thread) {
                self.launch.fail(cause);
            }
        }
    }

    fn add_place(&mut self) {
        let threads = self.launch.geometry.block_threads() as usize;
        self.blocks.push(Resident {
            memory: self.launch.block_memory(),
            fibers: Vec::new(),
            waits: Waits::new(threads),
            races: Races::new(threads),
        });
    }

    /// Puts the launch's next block in an empty place.
    fn admit(&mut self, block: usize) {
        let memory = &mut self.blocks[block].memory;
        if self.launch.next_block(memory) {
            let lanes = self.launch.lanes(memory, ptr::null::<Link>());
            self.seat(block, lanes);
        }
    }

    fn seat(&mut self, block: usize, lanes: impl Iterator<Item = Lane>) {
        let Resident { fibers, waits, races, .. } = &mut self.blocks[block];
        races.clear();
        fibers.extend(lanes.map(|lane| Fiber::new(lane, self.launch.patience())));
        waits.start(fibers.len());
        self.ready.extend((0..fibers.len()).map(|thread| (block, thread)));
    }

    /// Takes on up to as many blocks again as it has, and tells whether it could take any.
    fn widen(&mut self) -> bool {
        let (launch, before) = (self.launch, self.ready.len());
        let threads = launch.geometry.block_threads() as usize;
        let is_full = self.blocks.iter().all(|block| !block.fibers.is_empty());
        for _ in 0..if is_full { self.blocks.len() } else { 0 } {
            if !(launch.add_resident() && self.stacks.try_reserve(threads)) {
                launch.remove_residents(1);
                break;
            }
            self.add_place();
        }
        for block in 0..self.blocks.len() {
            if self.blocks[block].fibers.is_empty() {
                self.admit(block);
            }
        }
        self.ready.len() > before
    }

    fn moved(&mut self) {
        self.progress.moved();
        self.spinning.append(&mut self.asleep);
    }

    /// Hears how the turn of a thread of `block` went, and tells whether it should sleep.
    fn hear(&mut self, block: usize, turn: Turn) -> Result<bool, String> {
        let threads = self.blocks.len() * self.launch.geometry.block_threads() as usize;
        if turn == Turn::Stuck && !self.progress.stuck(threads) {
            return Ok(false);
        }
        // Once every block has started, threads that wait for ever would do so on a GPU too.
        if turn == Turn::Moving || !self.launch.has_blocks_left() || self.widen() {
            self.moved();
            return Ok(false);
        }
        let focus = self.progress.stalled(block)?;
        if focus.is_none() {
            self.spinning.append(&mut self.asleep);
        }
        Ok(focus.is_some_and(|focus| focus != block))
    }

    fn choose(&mut self) -> Option<Id> {
        let Some(mut rng) = self.rng.take() else {
            if self.ready.is_empty() && !self.spinning.is_empty() {
                // What they wait for is on another core.
                thread::yield_now();
                self.ready.extend(self.spinning.drain(..));
            }
            return self.ready.pop_front();
        };
        if !self.converging.is_empty() && (self.ready.is_empty() || rng.u32(..self.patience) == 0) {
            self.group(&mut rng);
        }
        if self.ready.is_empty() || rng.usize(..8 + self.spinning.len()) == 0 {
            self.ready.extend(self.spinning.drain(..));
        }
        let index = rng.usize(..self.ready.len().max(1));
        self.rng = Some(rng);
        self.ready.swap_remove_back(index)
    }

    /// Lets one converging lane go on, with all or some of those that could go with it.
    fn group(&mut self, rng: &mut Rng) {
        let ((block, first), site, key) = self.converging[rng.usize(..self.converging.len())];
        let (warp, allowed) =
            (first / LANES, if rng.u8(..4) == 0 { rng.u32(..) } else { u32::MAX });
        let mut mask = 0;
        self.converging.retain(|&((its_block, thread), its_site, its_key)| {
            let lane = 1 << (thread % LANES);
            let joins = (its_block, thread / LANES, its_key) == (block, warp, key)
                && its_site == site
                && (thread == first || allowed & lane != 0);
            mask |= if joins { lane } else { 0 };
            !joins
        });
        self.release(block, warp, mask);
        if rng.u8(..16) == 0 {
            self.patience = 1 << rng.u32(1..12);
        }
    }

    fn release(&mut self, block: usize, warp: usize, mask: u32) {
        for thread in lanes_of(mask).map(|lane| warp * LANES + lane) {
            self.blocks[block].fibers[thread].mask = mask;
            self.ready.push_back((block, thread));
        }
    }

    fn step(&mut self, id @ (block, thread): Id) -> Result<(), String> {
        let Resident { fibers, waits, races, .. } = &mut self.blocks[block];
        let threads = fibers.len();
        let mut released = Released::None;
        // SAFETY: a thread is ready only if it has not ended and what it stopped for is done. `run`
        // abandons those that are left, before their block's memory goes.
        match unsafe { fibers[thread].resume(self.launch, &mut self.stacks) } {
            Stop::Preempt => self.ready.push_back(id),
            Stop::Spin => {
                // What it waits for may be asleep.
                self.spinning.append(&mut self.asleep);
                self.spinning.push(id);
            }
            Stop::Poll(turn) => match self.hear(block, turn)? {
                true => self.asleep.push(id),
                false => self.spinning.push(id),
            },
            Stop::Converge(site, key) => self.converging.push((id, site, key)),
            Stop::Exchange(mask, request) => {
                // SAFETY: the thread is in no list, so it runs again only once released.
                released = unsafe { waits.exchange(thread, mask, request) }?
            }
            Stop::Barrier(barrier, site) => released = waits.barrier(barrier, site)?,
            Stop::Access(address, index, access, site) => {
                races.access(thread, address, index, access, site)?;
                self.ready.push_back(id);
            }
            Stop::WarpSynced => {
                races.warp_synced(thread);
                self.ready.push_back(id);
            }
            Stop::Ended => {
                if waits.end() {
                    fibers.clear();
                    if self.takes_all_blocks {
                        self.admit(block);
                    }
                }
                self.moved();
            }
        }
        match released {
            Released::None => return self.blocks[block].waits.deadlock().map_or(Ok(()), Err),
            Released::Lanes(mask) => self.release(block, thread / LANES, mask),
            Released::All => {
                self.blocks[block].races.clear();
                self.ready.extend((0..threads).map(|thread| (block, thread)));
            }
        }
        Ok(())
    }
}
