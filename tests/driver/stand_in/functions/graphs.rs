//! Graphs of launches. No stream is ever captured.

use std::slice;

use cust::sys::CUDA_KERNEL_NODE_PARAMS;

use super::functions;
use super::modules::launch;
use crate::stand_in::INVALID_VALUE;
use crate::stand_in::machine::{Graph, Handle, Machine, Verdict, new_handle};

fn graph_in(machine: &mut Machine, gpu: usize, graph: Handle) -> Verdict<&mut Graph> {
    machine.owned(machine.graphs.get(&graph).map(|graph| graph.gpu), gpu)?;
    machine.graphs.get_mut(&graph).ok_or(INVALID_VALUE)
}

functions! {
    fn cuGraphCreate(graph: &mut Handle, _flags: u32) |machine, gpu| {
        *graph = new_handle();
        machine.graphs.insert(*graph, Graph { gpu, nodes: Vec::new() });
    }

    fn cuGraphAddKernelNode(
        node: &mut Handle,
        graph: Handle,
        after: Option<&Handle>,
        count: usize,
        kernel: &CUDA_KERNEL_NODE_PARAMS,
    ) |machine, gpu| {
        let bytes = machine.functions.get(&kernel.func.addr()).map(|function| function.parameter_bytes);
        let bytes = machine.expect(bytes, "the function must be live")?;
        // SAFETY: the parameter is as large as the PTX says, and these kernels' are whole words.
        let words = unsafe { slice::from_raw_parts((*kernel.kernelParams).cast(), bytes / 8) };
        let nodes = &mut graph_in(machine, gpu, graph)?.nodes;
        let follows_the_last = (after.copied().unwrap_or(0), count) == (nodes.len(), nodes.len().min(1));
        nodes.push((kernel.func.addr(), words.to_vec()));
        *node = nodes.len();
        machine.require(follows_the_last, "each node must follow the one before")?;
    }

    fn cuGraphInstantiateWithFlags(copy: &mut Handle, graph: Handle, _flags: u64) |machine, gpu| {
        let nodes = graph_in(machine, gpu, graph)?.nodes.clone();
        *copy = new_handle();
        machine.graphs.insert(*copy, Graph { gpu, nodes });
    }

    fn cuGraphLaunch(graph: Handle, stream: Handle) |machine, gpu| {
        for (function, words) in graph_in(machine, gpu, graph)?.nodes.clone() {
            launch(machine, gpu, function, stream, &words)?;
        }
    }

    fn cuGraphDestroy(graph: Handle) |machine, gpu| {
        graph_in(machine, gpu, graph)?;
        machine.graphs.remove(&graph);
    }

    fn cuGraphExecDestroy(graph: Handle) |machine, gpu| {
        graph_in(machine, gpu, graph)?;
        machine.graphs.remove(&graph);
    }

    fn cuStreamGetCaptureInfo_v2(
        stream: Handle,
        status: &mut u32,
        _number: *mut u64,
        _graph: *mut Handle,
        _nodes: *mut (),
        _count: *mut usize,
    ) |machine, gpu| {
        machine.owned(machine.streams.get(&stream).map(|stream| stream.gpu), gpu)?;
        *status = 0;
    }

    // It is too old to start a launch early.
    fn cuDriverGetVersion(version: &mut i32) |_machine| {
        *version = 12_020;
    }

    fn cuGetProcAddress(_name: *const u8, _function: *mut (), _version: i32, _flags: u64) |machine| {
        machine.require(false, "the driver must be new enough for the function")?;
    }

    fn cuUserObjectCreate(_object: *mut (), _data: *mut (), _release: *mut (), _count: u32, _flags: u32) |machine| {
        machine.require(false, "only a capture needs an object")?;
    }

    fn cuGraphRetainUserObject(_graph: Handle, _object: Handle, _count: u32, _flags: u32) |machine| {
        machine.require(false, "only a capture needs an object")?;
    }
}

/// With no capture, the mode makes no difference.
#[unsafe(no_mangle)]
extern "C" fn cuThreadExchangeStreamCaptureMode(_mode: *mut u32) -> u32 {
    0
}
