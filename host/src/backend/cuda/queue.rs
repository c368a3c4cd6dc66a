//! A CUDA stream.

use std::any::Any;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use warpvec_gpu::__private::{Plan, Watch, Watched};

use super::driver::{Failure, driver};
use super::graph::CudaGraph;
use super::relay::Relay;
use super::sys::{
    CUevent, CUgraph, CUstream, DISABLE_TIMING, DeviceAttribute, NON_BLOCKING, PitchedRows, RowCopy,
};
use super::watches::Post;
use super::{Cuda, capture, discovery, pending, suspects};
use crate::backend::{Address, Capture, Graph, Held, Pending, Prepared, Queue};
use crate::failure::{Serial, Untold};
use crate::{Error, Result, lock};

pub(super) struct CudaStream {
    /// What keeps the stream alive, if it is not one of the library's own.
    borrowed: Option<Held>,
    pub cuda: Arc<Cuda>,
    pub raw: CUstream,
    /// Missing only if the stream could not be made.
    post: Option<Post>,
    /// The era of the last launch, whose numbers the watch may hold.
    era: AtomicU64,
    untold: Arc<Untold>,
    /// Whether another library has its handle.
    is_shared: AtomicBool,
    /// The last capture that was found open on it.
    captured: Mutex<Weak<Capture>>,
}

// SAFETY: a stream may be used from any thread that makes its context current.
unsafe impl Send for CudaStream {}
// SAFETY: the driver does its own locking.
unsafe impl Sync for CudaStream {}

struct Event<'a>(CUevent, &'a Cuda);

impl<'a> Event<'a> {
    /// Needs `cuda`'s context to be current.
    fn new(cuda: &'a Cuda, flags: u32) -> Result<Self, Failure> {
        let mut event = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { driver!(cuEventCreate(&raw mut event, flags)) }?;
        Ok(Self(event, cuda))
    }
}

impl Drop for Event<'_> {
    fn drop(&mut self) {
        // SAFETY: the event is live. The driver keeps what a queued wait still needs.
        let _ = self.1.with(|| unsafe { driver!(cuEventDestroy_v2(self.0)) });
    }
}

impl CudaStream {
    pub fn new(cuda: Arc<Cuda>) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        cuda.with(|| unsafe { driver!(cuStreamCreate(&raw mut raw, NON_BLOCKING)) })?;
        Self::of_raw(cuda, raw, None)
    }

    /// Needs a stream of `cuda`'s context, which is live for as long as `owner`.
    pub unsafe fn borrowing(cuda: Arc<Cuda>, raw: CUstream, owner: Held) -> Result<Self> {
        Self::of_raw(cuda, raw, Some(owner)).inspect(|stream| _ = stream.share())
    }

    /// The handle, for another library.
    pub fn share(&self) -> CUstream {
        if !self.is_shared.swap(true, Ordering::Relaxed) {
            self.cuda.pool.share_stream(self.raw);
        }
        self.raw
    }

    /// The capture that is open on it, and its graph.
    fn open_capture(&self) -> Result<Option<(u64, CUgraph)>> {
        if !self.is_shared.load(Ordering::Relaxed) {
            return Ok(None);
        }
        // SAFETY: the stream is live.
        self.cuda.queueing(|| unsafe { capture::open_on(self.raw) })
    }

    /// Refuses what needs the work to run now, if that would go to another library's graph. The driver's own
    /// refusal would spoil the capture.
    pub fn check_uncaptured(&self, action: &str) -> Result<()> {
        self.open_capture()?.map_or(Ok(()), |_| {
            Err(Error::NotRecordable {
                action: action.to_owned(),
                reason: "another library is capturing the stream; do it before or after the capture",
            })
        })
    }

    fn of_raw(cuda: Arc<Cuda>, raw: CUstream, borrowed: Option<Held>) -> Result<Self> {
        let (era, untold) = (AtomicU64::new(0), Arc::default());
        cuda.pool.add_stream(raw);
        let (is_shared, captured) = (false.into(), Mutex::default());
        let mut stream = Self { borrowed, cuda, raw, post: None, era, untold, is_shared, captured };
        let post = stream.cuda.with(|| lock(&stream.cuda.watches).take(&stream.untold))?;
        stream.post = Some(post);
        stream.forget_launches(post).map(|()| stream)
    }

    fn forget_launches(&self, post: Post) -> Result<()> {
        // SAFETY: only this stream uses its watch.
        unsafe { self.fill_once(post.watch, 0, size_of::<Watch>()) }
    }

    /// Gives the plan of a launch on this stream its watch and its log.
    pub fn post_to(&self, serial: Serial, plan: &mut Plan) -> Result<()> {
        let post = self.post.expect("the stream was made");
        if self.era.load(Ordering::Relaxed) != serial.era() {
            self.forget_launches(post)?;
            self.era.store(serial.era(), Ordering::Relaxed);
        }
        plan.watched = Watched { watch: post.watch as *mut Watch, launch: serial.number() };
        plan.log = post.log;
        Ok(())
    }

    pub fn of(queue: &dyn Queue) -> &Self {
        (queue as &dyn Any).downcast_ref().expect("the queue is of this device")
    }

    /// Puts the later work of one stream after all that another has so far. Needs both to be live, and of this context.
    pub unsafe fn order(&self, earlier: CUstream, later: CUstream) -> Result<()> {
        self.cuda.with(|| {
            let event = Event::new(&self.cuda, DISABLE_TIMING)?;
            // SAFETY: the streams and the event are live.
            unsafe {
                driver!(cuEventRecord(event.0, earlier))?;
                driver!(cuStreamWaitEvent(later, event.0, 0))
            }
        })
    }

    fn synchronize(&self) -> Result<(), Failure> {
        // SAFETY: the stream is live.
        let wait = || unsafe { driver!(cuStreamSynchronize(self.raw)) };
        suspects::clear_after(self.cuda.context, self.raw, || {
            self.cuda.pool.note_wait(self.raw, wait)
        })?;
        lock(&self.cuda.watches).collect();
        Ok(())
    }

    /// Needs the context to be current, and both ranges to stay valid until the copy ends.
    unsafe fn start_upload(
        &self,
        to: Address,
        from: *const u8,
        bytes: usize,
    ) -> Result<(), Failure> {
        // SAFETY: the context is current, and both ranges stay valid until the copy ends.
        unsafe { driver!(cuMemcpyHtoDAsync_v2(to as u64, from.cast(), bytes, self.raw)) }
    }

    /// Needs what [`start_upload`](Self::start_upload) does.
    unsafe fn start_download(
        &self,
        to: *mut u8,
        from: Address,
        bytes: usize,
    ) -> Result<(), Failure> {
        // SAFETY: the context is current, and both ranges stay valid until the copy ends.
        unsafe { driver!(cuMemcpyDtoHAsync_v2(to.cast(), from as u64, bytes, self.raw)) }
    }
}

impl Queue for CudaStream {
    unsafe fn upload(&self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        self.check_uncaptured("copy from the host")?;
        // SAFETY: `Queue`'s contract. The driver takes any memory, and the wait ends the copy before the
        // host's borrow.
        unsafe {
            match Relay::of(self, bytes) {
                Some(relay) => relay.upload(to, from, bytes),
                None => self.cuda.with(|| {
                    self.start_upload(to, from, bytes)?;
                    self.synchronize()
                }),
            }
        }
    }

    unsafe fn download(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        self.check_uncaptured("read a container on the host")?;
        // SAFETY: as in `upload`.
        unsafe {
            match Relay::of(self, bytes) {
                Some(relay) => relay.download(to, from, bytes),
                None => self.cuda.with(|| {
                    self.start_download(to, from, bytes)?;
                    self.synchronize()
                }),
            }
        }
    }

    unsafe fn upload_pinned(&self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        self.check_uncaptured("copy from the host")?;
        // SAFETY: `Queue`'s contract.
        self.cuda.with(|| unsafe { self.start_upload(to, from, bytes) })
    }

    unsafe fn download_pinned(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        self.check_uncaptured("read a container on the host")?;
        // SAFETY: `Queue`'s contract.
        self.cuda.with(|| unsafe { self.start_download(to, from, bytes) })
    }

    unsafe fn download_later(&self, header: Address) -> Result<Box<dyn Pending>> {
        self.check_uncaptured("check a container")?;
        // SAFETY: `Queue`'s contract.
        Ok(Box::new(unsafe { pending::Download::start(&self.cuda, self.raw, header) }?))
    }

    unsafe fn copy_once(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: `Queue`'s contract.
        self.cuda.queueing(|| unsafe {
            driver!(cuMemcpyDtoDAsync_v2(to as u64, from as u64, bytes, self.raw))
        })
    }

    unsafe fn spread(
        &self,
        to: Address,
        to_pitch: usize,
        from: Address,
        row_bytes: usize,
        rows: usize,
    ) -> Result<()> {
        self.check_uncaptured("grow rows")?;
        let most_pitch = discovery::attribute(self.cuda.device, DeviceAttribute::MostPitch)?;
        if to_pitch > most_pitch as usize {
            // Rows of gigabytes are few.
            // SAFETY: `Queue`'s contract.
            return (0..rows).try_for_each(|row| unsafe {
                self.copy_once(to + row * to_pitch, from + row * row_bytes, row_bytes)
            });
        }
        let (from, to) =
            (PitchedRows::on_device(from, row_bytes), PitchedRows::on_device(to, to_pitch));
        let copy = RowCopy { from, to, row_bytes, rows };
        // Only this form takes any pitch. It runs on the null stream, so it is fenced by waits.
        self.cuda.with(|| {
            self.synchronize()?;
            // SAFETY: `Queue`'s contract.
            unsafe {
                driver!(cuMemcpy2DUnaligned_v2(&raw const copy))
                    .and_then(|()| driver!(cuStreamSynchronize(ptr::null_mut())))
            }
        })
    }

    unsafe fn fill_once(&self, to: Address, byte: u8, bytes: usize) -> Result<()> {
        // SAFETY: `Queue`'s contract.
        self.cuda.queueing(|| unsafe { driver!(cuMemsetD8Async(to as u64, byte, bytes, self.raw)) })
    }

    fn untold(&self) -> &Arc<Untold> {
        &self.untold
    }

    fn wait(&self) -> Result<()> {
        self.check_uncaptured("wait")?;
        self.cuda.with(|| self.synchronize())
    }

    fn follow(&self, other: &dyn Queue) -> Result<()> {
        let other = Self::of(other);
        if self.open_capture()?.is_none() {
            other.check_uncaptured("use a container on a second stream")?;
        } else if other.open_capture()?.is_none() {
            // A graph cannot wait for work outside it.
            return other.wait();
        }
        // SAFETY: it is live, and of this device.
        unsafe { self.order(other.raw, self.raw) }
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        self.check_uncaptured("time work")?;
        let event = || self.cuda.with(|| Event::new(&self.cuda, 0));
        let (start, end) = (event()?, event()?);
        let mut milliseconds = 0.0;
        // SAFETY: the events and the stream are live, and the pointer is to a local.
        unsafe {
            self.cuda.with(|| driver!(cuEventRecord(start.0, self.raw)))?;
            work()?;
            self.cuda.with(|| {
                driver!(cuEventRecord(end.0, self.raw))?;
                self.synchronize()?;
                driver!(cuEventElapsedTime(&raw mut milliseconds, start.0, end.0))
            })?;
        }
        Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1e3))
    }

    fn watch(&self) -> Option<Address> {
        self.post.map(|post| post.watch)
    }

    fn graph(&self, launches: Vec<Prepared>) -> Result<Box<dyn Graph>> {
        Ok(Box::new(CudaGraph::new(self, launches)?))
    }

    fn capture(&self) -> Result<Option<Arc<Capture>>> {
        let Some((number, graph)) = self.open_capture()? else { return Ok(None) };
        let mut last = lock(&self.captured);
        if let Some(known) = last.upgrade().filter(|known| known.number == number) {
            return Ok(Some(known));
        }
        let new = Arc::new(Capture { number, held: Mutex::default() });
        // SAFETY: the graph is live while its capture is open.
        self.cuda.with(|| unsafe { capture::tie(&new, graph) })?;
        // Each launch of the graph uses the same numbers again.
        self.forget_launches(self.post.expect("the stream was made"))?;
        *last = Arc::downgrade(&new);
        Ok(Some(new))
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        let borrowed = self.borrowed.take();
        // The wait clears this stream's suspects, before its handle can be reused.
        let _ = self.wait();
        self.cuda.pool.remove_stream(self.raw);
        let _ = self.cuda.with(|| match borrowed.map(drop) {
            Some(()) => Ok(()),
            // SAFETY: the stream is live, and is the library's own.
            None => unsafe { driver!(cuStreamDestroy_v2(self.raw)) },
        });
        if let Some(post) = self.post {
            lock(&self.cuda.watches).give_back(post);
        }
    }
}
