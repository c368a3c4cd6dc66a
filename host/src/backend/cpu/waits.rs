//! Who in a block is waiting for whom, and what to say when they never will arrive.

use std::collections::BTreeMap;

use warpvec_gpu::__private::WARP;
use warpvec_gpu::__private::cpu::{Exchange, Site};

const LANES: usize = WARP as usize;

/// The threads of one block that are at a barrier or in a warp instruction.
pub(super) struct Waits {
    threads: usize,
    ended: usize,
    waiting: usize,
    /// For each thread.
    exchanges: Vec<Option<(u32, Exchange)>>,
    /// For each warp, the lanes that have an exchange.
    arrived: Vec<u32>,
    /// For each barrier that has threads, where they called it and how many they are.
    barriers: Vec<(u32, Site, usize)>,
}

/// The threads that may now go on, as a mask of one warp or the whole block.
pub(super) enum Released {
    None,
    Lanes(u32),
    All,
}

pub(super) fn lanes_of(mask: u32) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 != 0)
}

fn different_calls(a: Site, b: Site) -> String {
    format!("threads that must make one call together made different ones, at {a} and at {b}")
}

impl Waits {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            ended: 0,
            waiting: 0,
            exchanges: vec![None; threads],
            arrived: vec![0; threads.div_ceil(LANES)],
            barriers: Vec::new(),
        }
    }

    /// Begins a block of which this many threads, at most those of `new`, are left.
    pub fn start(&mut self, threads: usize) {
        self.threads = threads;
    }

    /// Counts a thread out, and tells whether it was the last.
    pub fn end(&mut self) -> bool {
        self.ended = (self.ended + 1) % self.threads;
        self.ended == 0
    }

    pub fn barrier(&mut self, id: u32, site: Site) -> Result<Released, String> {
        let index = self.barriers.iter().position(|barrier| barrier.0 == id).unwrap_or_else(|| {
            self.barriers.push((id, site, 0));
            self.barriers.len() - 1
        });
        let (_, first, count) = &mut self.barriers[index];
        if !std::ptr::eq(*first, site) && *first != site {
            return Err(different_calls(first, site));
        }
        *count += 1;
        self.waiting += 1;
        if *count < self.threads {
            return Ok(Released::None);
        }
        self.barriers.clear();
        self.waiting = 0;
        Ok(Released::All)
    }

    /// # Safety
    ///
    /// The thread that made `request` stays stopped until it is released or abandoned.
    pub unsafe fn exchange(
        &mut self,
        thread: usize,
        mask: u32,
        request: Exchange,
    ) -> Result<Released, String> {
        let warp = thread / LANES;
        self.exchanges[thread] = Some((mask, request));
        self.arrived[warp] |= 1 << (thread % LANES);
        self.waiting += 1;
        if self.arrived[warp] & mask != mask {
            return Ok(Released::None);
        }

        let exchanges = &mut self.exchanges[warp * LANES..];
        let of = |lane: usize| exchanges[lane].expect("the lane has arrived");
        if lanes_of(mask).any(|lane| of(lane).0 != mask) {
            return Ok(Released::None);
        }
        if let Some(other) = lanes_of(mask).find(|&lane| !of(lane).1.pairs_with(&request)) {
            return Err(different_calls(of(other).1.site(), request.site()));
        }
        // SAFETY: the lanes are all stopped, and their requests pair.
        unsafe { Exchange::resolve(mask, |lane| of(lane as usize).1) };
        lanes_of(mask).for_each(|lane| exchanges[lane] = None);
        self.arrived[warp] &= !mask;
        self.waiting -= mask.count_ones() as usize;
        Ok(Released::Lanes(mask))
    }

    /// Describes the deadlock, if every thread that has not ended is waiting.
    pub fn deadlock(&self) -> Option<String> {
        if self.waiting == 0 || self.waiting + self.ended < self.threads {
            return None;
        }
        let mut waiting = BTreeMap::<Site, usize>::new();
        let exchanges = self.exchanges.iter().flatten().map(|(_, request)| (request.site(), 1));
        for (site, count) in
            self.barriers.iter().map(|&(_, site, count)| (site, count)).chain(exchanges)
        {
            *waiting.entry(site).or_default() += count;
        }
        let places = waiting
            .iter()
            .map(|(site, count)| format!("{count} wait at {site}"))
            .collect::<Vec<_>>();
        Some(format!(
            "a warp or block collective was not called by all of its threads: of {}, {} have returned and {}",
            self.threads,
            self.ended,
            places.join(", "),
        ))
    }
}
