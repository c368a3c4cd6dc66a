//! Breadth-first search, and two graphs to try it on.

use warpvec_gpu::prelude::*;

/// The distance of a vertex that has not been reached.
pub const UNSEEN: u32 = u32::MAX;

/// Leaves only `root` seen.
#[kernel]
pub fn start(root: u32, distances: ItemsMut<u32>, frontier: Stage<u32>) {
    for (vertex, distance) in distances {
        *distance = if vertex == root as usize { 0 } else { UNSEEN };
        if *distance == 0 {
            frontier.push(root);
        }
    }
}

/// Of the threads that reach a vertex, the one that gives it its distance pushes it.
#[inline(always)]
fn visit(vertex: u32, distance: u32, distances: Atomics<u32>, next: Stage<u32>) {
    let known = &distances[vertex as usize];
    if known.load() == UNSEEN && known.compare_exchange(UNSEEN, distance).is_ok() {
        next.push(vertex);
    }
}

/// Finds the next level with a thread for each vertex, which starts soonest if all have few edges.
#[kernel]
pub fn by_vertex(
    thread: Thread,
    graph: Packed<u32>,
    frontier: Items<u32>,
    distances: Atomics<u32>,
    next: Stage<u32>,
) {
    for from in thread.grid_stride(frontier.len()).map(|i| frontier[i] as usize) {
        let distance = distances[from].load() + 1;
        graph[from].iter().for_each(|&to| visit(to, distance, distances, next));
    }
}

/// The same with a thread for each edge, for any graph.
#[kernel]
pub fn by_edge(
    graph: Balanced<u32>,
    frontier: Items<u32>,
    distances: Atomics<u32>,
    next: Stage<u32>,
) {
    graph.for_each(&frontier, |from, to| visit(to, distances[from].load() + 1, distances, next));
}

/// An R-MAT graph of 2^`bits` vertices, with 16 edges for each. A few vertices have a great many of them.
#[kernel]
pub fn rmat(thread: Thread, bits: u32, arcs: Stage<(u32, u32)>) {
    for edge in thread.grid_stride(16 << bits) {
        let ends = (0..bits).fold([0_u32; 2], |[u, v], bit| {
            let r = (crate::random(1, 32 * edge as u64 + u64::from(bit)) >> 32) as u32 % 100;
            [2 * u + u32::from(r >= 76), 2 * v + u32::from(matches!(r, 57..76 | 95..))]
        });
        let [u, v] = ends.map(|end| end.wrapping_mul(0x9E37_79B1) % (1 << bits));
        arcs.extend_from_slice(&[(u, v), (v, u)]);
    }
}

/// A grid of 2^`bits` vertices, about as wide as it is high. It has very many levels.
#[kernel]
pub fn grid(thread: Thread, bits: u32, arcs: Stage<(u32, u32)>) {
    let width = 1 << (bits / 2);
    for u in thread.grid_stride(1 << bits).map(|u| u as u32) {
        for (v, exists) in [(u + 1, (u + 1) % width != 0), (u + width, u + width < 1 << bits)] {
            if exists {
                arcs.extend_from_slice(&[(u, v), (v, u)]);
            }
        }
    }
}

warpvec_gpu::row_kernels! {
    /// Groups arcs into rows.
    pub Neighbours: u32
}
