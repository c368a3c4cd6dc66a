//! The CPU as a device. Its memory is the host's, and it does each piece of work as it is queued.

mod calls;
mod fiber;
mod launch;
mod machine;
mod queue;
mod races;
mod waits;

use std::alloc::{self, Layout};
use std::sync::Arc;

use super::{Address, Backend, Entry, Function, Geometry, Identity, Program, Queue, Traits};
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
            team_threads: 1,
            line_threads: 1,
            busy_threads: 1,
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

    fn allocate(&self, layout: Layout, _: &dyn Queue) -> Result<Address> {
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

    unsafe fn free(&self, address: Address, layout: Layout) {
        // SAFETY: the caller's, and `allocate` aligned the layout in the same way.
        unsafe { alloc::dealloc(address as *mut u8, aligned(layout).expect("it was allocated")) };
    }

    fn create_queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::Immediate))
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

    unsafe fn launch(&self, _: &dyn Queue, geometry: Geometry, arguments: *const ()) -> Result<()> {
        // SAFETY: the caller's.
        let launch = unsafe { Launch::new(self.entry.run, arguments, geometry, self.seed) };
        match self.seed {
            Some(_) => machine::run(&launch),
            None if self.entry.cooperative && geometry.block_threads() > 1 => {
                launch.on_all_cores(machine::run)
            }
            None => launch.on_all_cores(calls::run),
        }
        launch.into_failure().map_or(Ok(()), |cause| {
            Err(Error::KernelFailed {
                kernel: self.entry.name.to_owned(),
                cause,
                device_usable: true,
            })
        })
    }
}
