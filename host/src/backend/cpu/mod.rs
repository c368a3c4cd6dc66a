//! The CPU as a device. Its memory is the host's, and it does each piece of work as it is queued.

mod calls;
mod fiber;
#[cfg(target_os = "linux")]
mod guard;
mod launch;
mod machine;
mod panics;
mod queue;
mod races;
mod stacks;
mod stalls;
mod waits;

use std::alloc::{self, Layout};
use std::sync::Arc;
use std::thread;

use warpvec_gpu::__private::cpu::Dealing;
use warpvec_gpu::__private::{Plan, Step, Watch, Watched};

use super::{
    Address, Allocation, Backend, Entry, Function, Geometry, Identity, Program, Queue, Traits,
};
use crate::failure::error_of;
use crate::failure::{self, Serial};
use crate::{Error, Result};
use launch::Launch;

pub(crate) struct Cpu {
    traits: Traits,
    seed: Option<u64>,
}

impl Cpu {
    pub fn new(seed: Option<u64>) -> Self {
        let fast = Traits {
            identity: Identity::Cpu { seed },
            name: "cpu".to_owned(),
            model: "this computer's processor".to_owned(),
            shared_bytes: 1 << 20,
            block_threads: 32,
            team_threads: 32,
            line_threads: 1,
            dealing: Dealing::Stretches,
            busy_threads: 1,
            cache_bytes: None,
            // Enough to balance many cores, and fixed so that results do not depend on their number.
            most_blocks: Some(256),
        };
        let traits = match seed {
            None => fast,
            // Two warps a block reach the paths where bugs hide.
            Some(seed) => Traits {
                name: format!("cpu:{seed}"),
                model: format!("one core, shuffling threads by seed {seed}"),
                block_threads: 64,
                team_threads: 64,
                line_threads: 32,
                dealing: Dealing::AsTheGpu,
                most_blocks: Some(8),
                ..fast
            },
        };
        Self { traits, seed }
    }
}

fn aligned(layout: Layout) -> Option<Layout> {
    layout.align_to(16).ok()
}

impl Backend for Cpu {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    fn allocate(&self, layout: Layout, _: &dyn Queue, _: bool) -> Result<Allocation> {
        Ok(Allocation { address: self.pin(layout)?, bytes: layout.size(), align: layout.align() })
    }

    unsafe fn free(&self, Allocation { address, bytes, align }: Allocation, _: bool) {
        // SAFETY: it came from `pin` with this layout, and the CPU leaves no work queued.
        unsafe { self.unpin(address, Layout::from_size_align_unchecked(bytes, align)) }
    }

    fn pin(&self, layout: Layout) -> Result<Address> {
        // SAFETY: the size is not zero.
        match aligned(layout).map(|layout| unsafe { alloc::alloc_zeroed(layout) }) {
            Some(memory) if !memory.is_null() => Ok(memory.expose_provenance()),
            _ => Err(Error::OutOfMemory {
                device: self.traits.name.clone(),
                bytes: layout.size(),
                free: None,
            }),
        }
    }

    unsafe fn unpin(&self, address: Address, layout: Layout) {
        // SAFETY: the caller's, and `pin` aligned the layout in the same way.
        unsafe { alloc::dealloc(address as *mut u8, aligned(layout).expect("it was allocated")) };
    }

    fn create_queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::Immediate::default()))
    }

    fn load(self: Arc<Self>, _: Option<&'static str>) -> Result<Box<dyn Program>> {
        Ok(Box::new(Linked { seed: self.seed }))
    }
}

/// The kernels are already part of this program.
struct Linked {
    seed: Option<u64>,
}

impl Program for Linked {
    fn function(&self, entry: &Entry) -> Result<Arc<dyn Function>> {
        Ok(Arc::new(Body { entry: *entry, seed: self.seed }))
    }
}

struct Body {
    entry: Entry,
    seed: Option<u64>,
}

impl Function for Body {
    fn most_block_threads(&self) -> u32 {
        1024
    }

    fn stage_bytes(&self) -> u32 {
        match self.seed {
            // Cores contend for the counter's cache line, so flushes should be rare.
            None => 1024,
            // For most seeds, stages fill often.
            Some(seed) if seed % 3 == 1 => 128,
            Some(_) => 32,
        }
    }

    fn resident_blocks(&self, _: u32, _: u32) -> Result<u32> {
        Ok(256)
    }

    unsafe fn launch(
        &self,
        _: &dyn Queue,
        geometry: Geometry,
        serial: Serial,
        arguments: *mut Plan,
    ) -> Result<()> {
        let (mut watch, number) = (Watch::default(), serial.number());
        // SAFETY: the caller's, and the watch outlives the threads.
        unsafe {
            // Only the seeded device starts threads to have them find the gate closed.
            if self.seed.is_none() && (*arguments).gate.as_ref().is_some_and(|&gate| gate != 0) {
                return Ok(());
            }
            (*arguments).watched = Watched { watch: &raw mut watch, launch: number };
            let body = Launch::new(self.entry, arguments, geometry, self.seed, number);
            let Some(account) = run(body) else { return Ok(()) };
            failure::record(number, account);
            (*arguments).step = Step::Blame;
            calls::run_here(&Launch::new(self.entry, arguments, Geometry::LONE, None, number));
        }
        Err(error_of(watch.cause(), None))
    }
}

/// Runs all the threads, and gives the account of the first failure.
fn run(launch: Launch) -> Option<String> {
    let schedule = || match launch.seed {
        Some(_) => machine::run(&launch),
        None if launch.has_waits() => launch.on_all_cores(machine::run),
        None => launch.on_all_cores(calls::run),
    };
    if thread::panicking() {
        // This is in a destructor, where a kernel's thread could not tell whether it is unwinding itself.
        thread::scope(|scope| _ = scope.spawn(schedule));
    } else {
        schedule();
    }
    launch.into_failure()
}
