//! Breadth-first search. One level is recorded, and the device repeats it until the frontier is empty.
//!
//! The kernels are in `kernels/src/bfs.rs`.

mod search;

use std::collections::VecDeque;

use anyhow::{Result, ensure};
use clap::Parser;
use example_kernels::bfs::UNSEEN;
use warpvec::{Device, Kernels, include_kernels};

#[derive(Parser)]
struct Options {
    /// Where to run: auto, cpu, cpu:SEED, cuda or cuda:N [default: cuda if built with `gpu`, or else cpu]
    #[arg(long)]
    device: Option<Device>,
    /// Each graph has 2 to this power of vertices
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u32).range(..=26))]
    bits: u32,
}

fn main() -> Result<()> {
    let Options { device, bits } = Options::parse();
    device.inspect(Device::set_default);
    let kernels = Kernels::load(include_kernels!(example_kernels))?.strict();

    for (name, is_grid) in [("R-MAT graph", false), ("grid", true)] {
        let graph = search::graph(&kernels, is_grid, bits)?;
        let mut search = search::Search::new(graph.rows())?;
        let levels = search.run(&kernels, &search::record_level(&kernels, &graph, is_grid), 0)?;
        let distances = search.distances.to_vec()?;
        let reached = distances.iter().filter(|&&distance| distance != UNSEEN).count();
        println!("{}: {reached} vertices of the {name} lie in {levels} levels", kernels.device());
        ensure!(distances == search_on_host(&graph.to_vecs()?), "the host found other distances");
    }
    Ok(())
}

fn search_on_host(graph: &[Vec<u32>]) -> Vec<u32> {
    let (mut distances, mut queue) = (vec![UNSEEN; graph.len()], VecDeque::from([(0, 0)]));
    while let Some((vertex, distance)) = queue.pop_front() {
        if distances[vertex] == UNSEEN {
            distances[vertex] = distance;
            queue.extend(graph[vertex].iter().map(|&next| (next as usize, distance + 1)));
        }
    }
    distances
}
