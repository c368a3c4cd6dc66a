//! Finding races on a block's shared memory.
//!
//! Two accesses to an item race if they are by different threads, they are not both reads or both
//! updates, and no barrier of the block, nor a sync of their common warp, lies between them. That
//! does not depend on the order in which the schedule happened to run them.

use std::collections::HashMap;

use warpvec_gpu::__private::WARP;
use warpvec_gpu::__private::cpu::{Access, Site};

/// One thread's latest access of one kind to an item.
#[derive(Clone, Copy)]
struct Record {
    thread: usize,
    /// How often its warp had synchronised by then.
    syncs: u64,
    access: Access,
    site: Site,
}

/// The accesses of one block since its last barrier.
pub(super) struct Races {
    by_address: HashMap<usize, Vec<Record>>,
    /// For each thread, the syncs of its warp that it has passed.
    syncs: Vec<u64>,
}

impl Races {
    pub fn new(threads: usize) -> Self {
        Self { by_address: HashMap::new(), syncs: vec![0; threads] }
    }

    /// Forgets all accesses, as at a barrier or at the start of a block.
    pub fn clear(&mut self) {
        self.by_address.clear();
    }

    pub fn warp_synced(&mut self, thread: usize) {
        self.syncs[thread] += 1;
    }

    /// Records an access to item `index`, or describes its race with an earlier one.
    pub fn access(
        &mut self,
        thread: usize,
        address: usize,
        index: u32,
        access: Access,
        site: Site,
    ) -> Result<(), String> {
        let own = Record { thread, syncs: self.syncs[thread], access, site };
        let records = self.by_address.entry(address).or_default();
        if let Some(earlier) = records.iter().find(|earlier| earlier.races_with(&own)) {
            return Err(format!(
                "there is a race on item {index} of a shared array: {earlier}, and {own}, with no `sync` between"
            ));
        }
        records.retain(|earlier| (earlier.thread, earlier.access) != (thread, access));
        records.push(own);
        Ok(())
    }
}

impl Record {
    fn races_with(&self, later: &Self) -> bool {
        let warp = |record: &Self| record.thread / WARP as usize;
        let is_ordered =
            self.thread == later.thread || (warp(self) == warp(later) && self.syncs < later.syncs);
        !is_ordered && (self.access != later.access || self.access == Access::Write)
    }
}

impl std::fmt::Display for Record {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verb = match self.access {
            Access::Read => "reads",
            Access::Write => "writes",
            Access::Update => "updates",
        };
        write!(formatter, "thread {} {verb} it at {}", self.thread, self.site)
    }
}
