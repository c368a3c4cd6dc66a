//! Runs threads that can stop and wait, on one core.
//!
//! Without a seed it holds one block, and runs each thread until it must wait. With one it holds
//! several, switches threads at random at every atomic access, and groups lanes at random.

use std::collections::VecDeque;
use std::{ptr, thread};

use fastrand::Rng;
use warpvec_gpu::__private::WARP;
use warpvec_gpu::__private::cpu::Site;

use super::fiber::{Fiber, Link, Stacks, Stop};
use super::launch::{BlockMemory, Launch};
use super::races::Races;
use super::waits::{Released, Waits, lanes_of};

const LANES: usize = WARP as usize;

/// Enough for one block to wait on another that waits on a third.
const SEEDED_BLOCKS: usize = 3;

/// A block that is in progress.
struct Resident {
    memory: BlockMemory,
    fibers: Vec<Fiber>,
    waits: Waits,
    races: Races,
}

/// A thread: its resident block, and its number there.
type Id = (usize, usize);

/// Each thread that has not ended is in one of the three lists, or in its block's waits.
struct Machine<'a> {
    launch: &'a Launch,
    blocks: Vec<Resident>,
    stacks: Stacks,
    ready: VecDeque<Id>,
    spinning: Vec<Id>,
    /// Threads that ask to be grouped with others at the same site and key.
    converging: Vec<(Id, Site, u64)>,
    rng: Option<Rng>,
    /// One step in this many groups lanes. The longer the wait, the larger the groups.
    patience: u32,
}

/// Runs blocks until there are none left.
pub(super) fn run(launch: &Launch) {
    let mut machine = Machine {
        launch,
        blocks: Vec::new(),
        stacks: Stacks::default(),
        ready: VecDeque::new(),
        spinning: Vec::new(),
        converging: Vec::new(),
        rng: launch.seed.map(Rng::with_seed),
        patience: 256,
    };
    for block in 0..if launch.seed.is_some() { SEEDED_BLOCKS } else { 1 } {
        let threads = launch.geometry.block_threads() as usize;
        machine.blocks.push(Resident {
            memory: launch.block_memory(),
            fibers: Vec::new(),
            waits: Waits::new(threads),
            races: Races::new(threads),
        });
        machine.admit(block);
    }
    while !launch.has_failed()
        && let Some(thread) = machine.choose()
    {
        if let Err(cause) = machine.step(thread) {
            launch.fail(cause);
        }
    }
    for fiber in machine.blocks.iter_mut().flat_map(|block| &mut block.fibers) {
        fiber.abandon(&mut machine.stacks);
    }
}

impl Machine<'_> {
    /// Puts the launch's next block in a place whose threads have all ended.
    fn admit(&mut self, block: usize) {
        let Resident { memory, fibers, races, .. } = &mut self.blocks[block];
        races.clear();
        fibers.clear();
        if self.launch.next_block(memory) {
            fibers.extend(self.launch.lanes(memory, ptr::null::<Link>()).map(Fiber::new));
            self.ready.extend((0..fibers.len()).map(|thread| (block, thread)));
        }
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
            Stop::Spin => self.spinning.push(id),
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
            Stop::Ended if waits.end() => self.admit(block),
            Stop::Ended => {}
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
