//! Launches as a CUDA graph.
//!
//! It is built node by node. A capture would make other threads' calls fail while it was open.

use std::ptr;
use std::sync::Arc;

use super::driver::{Failure, driver};
use super::overlap::Overlap;
use super::program::{CudaFunction, parameters};
use super::queue::CudaStream;
use super::sys::{CUgraph, CUgraphExec, KernelNode};
use super::{Cuda, suspects};
use crate::Result;
use crate::backend::{Graph, Prepared, Queue};
use crate::failure::Serial;

pub(super) struct CudaGraph {
    cuda: Arc<Cuda>,
    raw: CUgraphExec,
    /// They keep their modules loaded.
    launches: Vec<Prepared>,
    names: Vec<&'static str>,
}

// SAFETY: a graph may be used from any thread that makes its context current, by one at a time.
unsafe impl Send for CudaGraph {}
// SAFETY: only `&mut self` reaches the driver.
unsafe impl Sync for CudaGraph {}

impl CudaGraph {
    pub fn new(stream: &CudaStream, mut launches: Vec<Prepared>) -> Result<Self> {
        for launch in &mut launches {
            let geometry = launch.geometry;
            let resident =
                launch.function.resident_blocks(geometry.block_threads(), geometry.shared_bytes)?;
            // SAFETY: the arguments start with their plan.
            let plan = unsafe { &mut *launch.arguments() };
            stream.post_to(Serial::next(false), plan)?;
            // A graph's launches are for the most items that there can be, so the last block often has time to spare.
            if geometry.blocks() <= resident as usize / 2 {
                plan.lead_block = geometry.grid[0] - 1;
            }
        }
        let (mut graph, mut raw) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the pointers are to locals, and the executable graph does not need the other.
        stream.cuda.with(|| unsafe {
            driver!(cuGraphCreate(&raw mut graph, 0))?;
            let made = chain(graph, &mut launches, stream.cuda.overlap)
                .and_then(|()| driver!(cuGraphInstantiateWithFlags(&raw mut raw, graph, 0)));
            made.and(driver!(cuGraphDestroy(graph)))
        })?;
        let mut names = Vec::from_iter(launches.iter().map(|launch| CudaFunction::of(launch).name));
        names.sort_unstable();
        names.dedup();
        Ok(Self { cuda: Arc::clone(&stream.cuda), raw, launches, names })
    }
}

/// Adds a node for each launch, after the one before. Needs a live graph, and its context to be current.
unsafe fn chain(
    graph: CUgraph,
    launches: &mut [Prepared],
    overlap: Option<Overlap>,
) -> Result<(), Failure> {
    let mut last = None;
    for launch in launches {
        let (mut parameters, geometry) = (parameters(launch.arguments()), launch.geometry);
        let kernel = KernelNode {
            function: CudaFunction::of(launch).raw,
            grid: geometry.grid,
            block: geometry.block,
            shared_bytes: geometry.shared_bytes,
            parameters: parameters.as_mut_ptr(),
            extra: ptr::null_mut(),
        };
        let (mut node, after) =
            (ptr::null_mut(), if overlap.is_some() { &[] } else { last.as_slice() });
        let first = after.first().map_or(ptr::null(), ptr::from_ref);
        // SAFETY: the pointers are to locals, and the driver copies the parameters before it returns.
        unsafe {
            driver!(cuGraphAddKernelNode(
                &raw mut node,
                graph,
                first,
                after.len(),
                &raw const kernel
            ))
        }?;
        if let Some((overlap, last)) = overlap.zip(last) {
            // SAFETY: both are nodes of the graph, and such a device has prepared all its kernels.
            unsafe { overlap.link(graph, last, node) }?;
        }
        last = Some(node);
    }
    Ok(())
}

impl Graph for CudaGraph {
    unsafe fn launch(&mut self, queue: &dyn Queue) -> Result<()> {
        let stream = CudaStream::of(queue).raw;
        self.names.iter().for_each(|name| suspects::add(self.cuda.context, stream, name));
        // SAFETY: `Graph`'s contract.
        self.cuda.with(|| unsafe { driver!(cuGraphLaunch(self.raw, stream)) })
    }
}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        // SAFETY: the graph is live. The driver keeps what a queued launch of it still needs.
        let _ = self.cuda.with(|| unsafe { driver!(cuGraphExecDestroy(self.raw)) });
        self.launches.clear();
    }
}
