//! Working in, and beside, a graph that another library captures.

use std::time::{Duration, Instant};
use std::{ptr, thread};

use cust::memory::mem_get_info;
use cust::sys::{self, CUgraphExec, CUresult, CUstream};
use test_kernels::recording::double;
use test_kernels::shapes::add_indices;
use test_kernels::whole::{Add, Numbers, POISON};
use warpvec::{DeviceVec, Error, over};

use super::Caller;
use crate::harness::back_ends::load;
use crate::harness::{On, Result};

#[track_caller]
fn assert_ok(result: CUresult) {
    assert_eq!(result, CUresult::CUDA_SUCCESS);
}

struct Graph(CUgraphExec, CUstream);

impl Graph {
    /// Captures the caller's stream in the strictest mode while `work` runs, and checks that the capture survives.
    fn capture(caller: &Caller, work: impl FnOnce() -> Result) -> Result<Self> {
        let (stream, mut graph, mut launchable) =
            (caller.stream.as_inner(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: the stream is live, and the pointers are to locals.
        unsafe {
            assert_ok(sys::cuStreamBeginCapture_v2(
                stream,
                sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL,
            ));
            work()?;
            assert_ok(sys::cuStreamEndCapture(stream, &raw mut graph));
            assert_ok(sys::cuGraphInstantiateWithFlags(&raw mut launchable, graph, 0));
            assert_ok(sys::cuGraphDestroy(graph));
        }
        Ok(Self(launchable, stream))
    }

    fn launch(&self) {
        // SAFETY: both are live, and the stream is the one that was captured.
        assert_ok(unsafe { sys::cuGraphLaunch(self.0, self.1) });
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: it is live.
        unsafe { sys::cuGraphExecDestroy(self.0) };
    }
}

pub fn captured_launches_run_with_the_contents_of_each_time(on: &On) -> Result {
    let caller = Caller::new()?;
    let adopted = caller.adopt(on)?;
    // The input is of another stream, and the host knows a length that will not last.
    let (mut input, mut output) = (on.room(5000)?, adopted.room(5000)?);
    let sort = adopted.record(|kernels, vec| kernels.sort(Numbers, vec));
    sort.replay(&mut output)?;
    let graph = Graph::capture(&caller, || {
        output.clear()?;
        adopted.launch(double, over(&input), (&input, &mut output))?;
        Ok(sort.replay(&mut output)?)
    })?;
    for count in [3, 5000, 0, 70] {
        input.clear()?;
        input.extend_from_slice(&Vec::from_iter((0..count).rev()))?;
        adopted.stream().release_scratch();
        graph.launch();
        assert_eq!(output.to_vec()?, Vec::from_iter((0..count).map(|n| 2 * n)));
    }
    Ok(())
}

pub fn a_graph_keeps_what_it_uses_and_then_frees_it(on: &On) -> Result {
    const LEN: usize = 1 << 26;
    let (caller, free) = (Caller::new()?, || mem_get_info().map(|(free, _)| free));
    let adopted = caller.adopt(on)?;
    let (mut sum, before) = (adopted.cell(0)?, free()?);
    let mut dropped = adopted.filled(LEN, 1)?;
    let graph = Graph::capture(&caller, || {
        adopted.reduce(Add, &dropped, 0, &mut sum)?;
        adopted.fill(&mut dropped, 2)?;
        drop(dropped);
        Ok(())
    })?;
    adopted.stream().release_scratch();
    let bystander = adopted.filled(LEN, 7_u32)?;
    for expected in [LEN, 2 * LEN] {
        graph.launch();
        assert_eq!((sum.get()? as usize, bystander.read(..1)?), (expected, vec![7]));
    }

    drop((graph, bystander));
    // The driver lets go of a graph's objects on a thread of its own.
    let deadline = Instant::now() + Duration::from_secs(30);
    while free()? + 2 * LEN < before {
        assert!(Instant::now() < deadline, "the graph's memory was never freed");
        adopted.stream().wait()?;
        adopted.stream().release_scratch();
        thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

pub fn a_capture_survives_all_other_work_and_drops(on: &On) -> Result {
    // The library knows of one stream, and not of the other.
    for is_known in [true, false] {
        let caller = Caller::new()?;
        let _adopted = is_known.then(|| caller.adopt(on)).transpose()?;
        let (escaped, kernels) = (on.numbers(9)?, load(&on.device())?);
        escaped.as_ptr(on.stream())?;
        Graph::capture(&caller, || {
            let (mut vec, beside) = (on.numbers(3)?, on.beside()?);
            beside.launch(add_indices, over(&vec), (&mut vec,))?;
            vec.check_later()?.wait()?;
            assert_eq!(vec.to_vec()?, [0, 2, 4]);
            drop((vec, beside, escaped, kernels));
            drop(on.numbers(3)?);
            on.stream().release_scratch();
            Ok(())
        })?;
    }
    Ok(())
}

pub fn a_drop_waits_for_work_that_has_the_address(on: &On) -> Result {
    let (mut large, escaped) = (on.filled(1 << 28, 0)?, on.numbers(1)?);
    escaped.as_ptr(on.stream())?;
    (0..50).try_for_each(|_| on.launch(add_indices, over(&large), (&mut large,)))?;
    let pending = large.check_later()?;
    drop(escaped);
    assert_eq!(pending.poll(), Some(Ok(())));
    Ok(())
}

pub fn what_a_capture_cannot_hold_is_refused_and_does_not_spoil_it(on: &On) -> Result {
    let caller = Caller::new()?;
    let adopted = caller.adopt(on)?;
    let (mut own, mut other) = (adopted.numbers(3)?, on.numbers(3)?);
    let step = |on: &On, vec: &mut DeviceVec<u32>| on.launch(add_indices, over(3), (vec,));
    let graph = Graph::capture(&caller, || {
        step(&adopted, &mut own)?;
        other.clear()?;
        let refusals = [
            (own.len().map(drop), "read a container"),
            (adopted.stream().wait(), "wait"),
            (step(on, &mut own), "second stream"),
            (step(&adopted, &mut other), "on another stream during the capture"),
        ];
        for (result, cause) in refusals {
            let error = result.expect_err("it cannot be captured");
            assert!(
                matches!(error, Error::NotRecordable { .. }) && error.to_string().contains(cause),
                "{error}"
            );
        }
        Ok(())
    })?;
    assert_eq!(own.to_vec()?, [0, 1, 2]);
    graph.launch();
    assert_eq!(own.to_vec()?, [0, 2, 4]);
    Ok(())
}

pub fn a_panic_in_one_launch_of_a_graph_spares_the_next(on: &On) -> Result {
    let caller = Caller::new()?;
    let adopted = caller.adopt(on)?;
    let mut vec = adopted.room(3)?;
    let graph = Graph::capture(&caller, || Ok(adopted.inclusive_scan(Add, &mut vec)?))?;
    for second in [POISON, 2, POISON] {
        vec.clear()?;
        vec.extend_from_slice(&[1, second, 3])?;
        graph.launch();
        match vec.to_vec() {
            Err(error) => assert!(
                second == POISON && error.to_string().contains("this one is wrong"),
                "{error}"
            ),
            Ok(sums) => assert_eq!(sums, [1, 3, 6]),
        }
    }
    Ok(())
}
