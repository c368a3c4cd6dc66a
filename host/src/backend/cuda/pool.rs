//! Device memory that has been dropped, and is kept for the next allocation. To free it would wait for the GPU.
//!
//! The driver has pools of its own, but CUDA IPC refuses their memory, and so then do some builds of MPI that
//! are given a vector's address. These blocks come from `cuMemAlloc`, on any driver.
//!
//! Work that is still queued may use a block that has been dropped. So a stream takes one only when each other
//! stream has finished all that it had at that time. No stream ever waits for another on the pool's account.

use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use super::capture;
use super::driver::{Failure, NOT_READY, driver};
use super::sys::{CUcontext, CUstream};
use crate::backend::Address;
use crate::lock;

/// A pool keeps at most one part in this many of the card's memory, since no other library can reclaim it.
const PARTS_OF_CARD: usize = 32;
/// What the driver takes for an allocation, however small.
const LEAST_BYTES: usize = 512;

/// Several handles to a device can share a context, and each can use the others' containers.
static POOLS: Mutex<Vec<(usize, Weak<Pool>)>> = Mutex::new(Vec::new());

/// The pool of one context. The methods that call the driver need that context to be current.
pub(super) struct Pool {
    most_bytes: usize,
    /// Whether any stream has ever been shared.
    is_shared: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The blocks that have been dropped so far. It is the pool's clock.
    now: u64,
    /// By size, and then by the time of the drop.
    blocks: BTreeMap<(usize, u64), Address>,
    /// What those take of the card.
    bytes: usize,
    /// Each live stream, and a time such that the work which it had then has ended.
    streams: Vec<(usize, u64)>,
    /// Those whose handles another library has, and on which it could open a capture.
    shared: Vec<usize>,
}

impl State {
    fn take_all(&mut self) -> impl Iterator<Item = Address> + use<> {
        self.bytes = 0;
        mem::take(&mut self.blocks).into_values()
    }
}

impl Pool {
    pub fn of(context: CUcontext, card_bytes: usize) -> Arc<Self> {
        let mut pools = lock(&POOLS);
        pools.retain(|(_, pool)| pool.strong_count() > 0);
        let mut own = pools.iter().filter(|(owner, _)| *owner == context.addr());
        own.find_map(|(_, pool)| pool.upgrade()).unwrap_or_else(|| {
            let (most_bytes, is_shared) = (card_bytes / PARTS_OF_CARD, false.into());
            let pool = Arc::new(Self { most_bytes, is_shared, state: Mutex::default() });
            pools.push((context.addr(), Arc::downgrade(&pool)));
            pool
        })
    }

    /// Counts a stream in, before it is given any container. It must stay live until it is removed.
    pub fn add_stream(&self, stream: CUstream) {
        let state = &mut *lock(&self.state);
        state.streams.push((stream.addr(), state.now));
    }

    /// Counts a stream out, once it has been waited for.
    pub fn remove_stream(&self, stream: CUstream) {
        let State { streams, shared, .. } = &mut *lock(&self.state);
        let place = streams.iter().position(|&(raw, _)| raw == stream.addr());
        streams.swap_remove(place.expect("it was added"));
        if !streams.iter().any(|&(raw, _)| raw == stream.addr()) {
            shared.retain(|&raw| raw != stream.addr());
        }
    }

    /// Notes that another library has the handle of a stream that is counted in.
    pub fn share_stream(&self, stream: CUstream) {
        // Whatever hands the stream to a thread that could meet its capture orders this too.
        self.is_shared.store(true, Ordering::Relaxed);
        lock(&self.state).shared.push(stream.addr());
    }

    pub fn is_shared(&self) -> bool {
        self.is_shared.load(Ordering::Relaxed)
    }

    /// The number of a capture that is open on one of the streams.
    pub fn open_capture(&self) -> Result<Option<u64>, Failure> {
        let state = lock(&self.state);
        // SAFETY: a stream is live until it is removed, which needs this lock.
        let mut open =
            state.shared.iter().map(|&stream| unsafe { capture::open_on(stream as CUstream) });
        Ok(open.find_map(Result::transpose).transpose()?.map(|(number, _)| number))
    }

    /// Runs a `wait` for `stream`, and notes that its work so far has ended.
    pub fn note_wait(
        &self,
        stream: CUstream,
        wait: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let before = lock(&self.state).now;
        wait()?;
        for (_, ended) in
            lock(&self.state).streams.iter_mut().filter(|(raw, _)| *raw == stream.addr())
        {
            *ended = before.max(*ended);
        }
        Ok(())
    }

    /// A block of `bytes`, or up to a quarter more, that work on `stream` can use at once. Also its size.
    pub fn take(
        &self,
        bytes: usize,
        stream: CUstream,
    ) -> Result<Option<(Address, usize)>, Failure> {
        let state = &mut *lock(&self.state);
        let sizes = (bytes, 0)..=(bytes + bytes / 4, u64::MAX);
        let Some((&(size, dropped), &address)) = state.blocks.range(sizes).next() else {
            return Ok(None);
        };
        for (other, ended) in &mut state.streams {
            if *other != stream.addr() && *ended < dropped {
                let other = *other as CUstream;
                // SAFETY: a stream is live until it is removed, which needs this lock.
                let is_captured = || unsafe { capture::open_on(other) }.map(|open| open.is_some());
                if state.shared.contains(&other.addr()) && is_captured()? {
                    // To ask after its work would spoil the capture.
                    return Ok(None);
                }
                // SAFETY: the stream is live, as above.
                match unsafe { driver!(cuStreamQuery(other)) } {
                    Err(Failure { code: NOT_READY, .. }) => return Ok(None),
                    idle => *ended = idle.map(|()| state.now)?,
                }
            }
        }
        state.blocks.remove(&(size, dropped));
        state.bytes -= size.max(LEAST_BYTES);
        Ok(Some((address, size)))
    }

    /// Keeps a block. If it is too large it is freed, and if the pool is full so is all that came before.
    ///
    /// # Safety
    ///
    /// It came from `cuMemAlloc` with this size, and only work that the pool's streams have already uses it.
    pub unsafe fn keep(&self, address: Address, size: usize) -> Result<(), Failure> {
        if size > self.most_bytes {
            // SAFETY: nothing new uses it.
            return unsafe { free([address]) };
        }
        let mut state = lock(&self.state);
        let is_full = state.bytes + size.max(LEAST_BYTES) > self.most_bytes;
        let evicted = is_full.then(|| state.take_all());
        state.now += 1;
        state.bytes += size.max(LEAST_BYTES);
        let key = (size, state.now);
        state.blocks.insert(key, address);
        drop(state);
        // SAFETY: they have left the pool, so nothing new uses them.
        unsafe { free(evicted.into_iter().flatten()) }
    }

    /// Frees all the blocks.
    pub fn empty(&self) -> Result<(), Failure> {
        let blocks = lock(&self.state).take_all();
        // SAFETY: they have left the pool, so nothing new uses them.
        unsafe { free(blocks) }
    }
}

/// Frees `blocks` of the current context. The driver first waits for all its work.
///
/// # Safety
///
/// They came from `cuMemAlloc` or are idle, and only work that is already queued uses them.
pub(super) unsafe fn free(blocks: impl IntoIterator<Item = Address>) -> Result<(), Failure> {
    // SAFETY: nothing new uses them, and the call waits for what does.
    blocks.into_iter().try_for_each(|block| unsafe { driver!(cuMemFree_v2(block as u64)) })
}
