//! The whole programs of the examples, at sizes whose results are known.

#[path = "../../examples/isosurface/mesh.rs"]
mod mesh;
#[path = "../../examples/bfs/search.rs"]
mod search;
#[path = "../../examples/molecular_dynamics/system.rs"]
mod system;

use std::fmt::Debug;

use anyhow::{Result, ensure};
use example_kernels::bfs::UNSEEN;
use example_kernels::isosurface::Grid;
use warpvec::{Kernels, include_kernels};

use crate::bench::{Bench, median};

/// Checks a result that is known only at the full size.
fn expect<T: Debug + PartialEq>(bench: &Bench, name: &str, found: T, known: T) -> Result<()> {
    ensure!(
        found == known || bench.halvings() > 0,
        "{name}: the result is {found:?}, not {known:?}"
    );
    Ok(())
}

fn bfs(bench: &Bench, kernels: &Kernels, name: &str) -> Result<()> {
    let is_grid = name == "bfs-grid";
    let graph = search::graph(kernels, is_grid, bench.size(22).ilog2())?;
    let (mut search, level) =
        (search::Search::new(graph.rows())?, search::record_level(kernels, &graph, is_grid));
    let time = bench.time(|| search.run(kernels, &level, 0).map(drop))?;

    let reached =
        search.distances.to_vec()?.into_iter().zip(1_u64..).filter(|found| found.0 != UNSEEN);
    let checksum: u64 = reached.map(|(distance, vertex)| u64::from(distance + 1) * vertex).sum();
    expect(
        bench,
        name,
        checksum,
        if is_grid { 21_018_267_855_355_904 } else { 15_117_459_275_073 },
    )?;
    bench.report(name, "warpvec", time);
    Ok(())
}

fn molecular_dynamics(bench: &Bench, kernels: &Kernels, name: &str) -> Result<()> {
    let (positions, side) = system::lattice((64 >> (bench.halvings() / 3)).max(4));
    let [wide, narrow] = [side, 0.88 * side].map(|side| system::space(side, positions.len()));
    let (wide, narrow, is_squeezed) = (wide?, narrow?, name == "md-squeeze");
    let start = || system::System::new(&positions, wide, &kernels.device());

    let mut system = start()?;
    system.find_neighbours(kernels, wide)?;
    expect(bench, name, system.lists.lens()?.into_iter().sum::<usize>(), 81_802_294)?;

    let (steps, space) =
        (
            if is_squeezed { 20 } else { 10 },
            |step| if is_squeezed && step >= 10 { narrow } else { wide },
        );
    let time = median(|| {
        system = start()?;
        Ok(kernels.stream().time(|| system.run(kernels, steps, space))?)
    })?;
    let velocities = system.velocities.to_vec()?;
    let energy: f64 = velocities.iter().map(|v| f64::from(v.length_squared()) / 2.0).sum();
    expect(bench, name, energy.round(), if is_squeezed { 117_152.0 } else { 1_015.0 })?;
    bench.report(name, "warpvec", if is_squeezed { time } else { time / steps as u32 });
    Ok(())
}

fn isosurface(bench: &Bench, kernels: &Kernels, name: &str) -> Result<()> {
    let grid = Grid(9 - bench.halvings() / 3);
    let (field, mut mesh) = (mesh::field(kernels, grid)?, mesh::Mesh::new()?);
    let time = bench.time(|| mesh.extract(kernels, grid, &field))?;

    let (corners, vertices) = (mesh.triangles.to_vec()?.into_flattened(), mesh.vertices.len()?);
    let used =
        corners.iter().try_fold(0, |used, &index| (index <= used).then_some(used.max(index + 1)));
    ensure!(used == Some(vertices as u32), "{name}: the vertices are not numbered by first use");
    expect(bench, name, (corners.len() / 3, vertices), (28_911_588, 14_485_863))?;
    bench.report(name, "warpvec", time);
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    type Program = fn(&Bench, &Kernels, &str) -> Result<()>;
    let programs: [(&str, Program); 5] = [
        ("bfs-rmat", bfs),
        ("bfs-grid", bfs),
        ("md-step", molecular_dynamics),
        ("md-squeeze", molecular_dynamics),
        ("isosurface", isosurface),
    ];
    for (name, program) in programs.into_iter().filter(|(name, _)| bench.wants(name)) {
        program(bench, &Kernels::load(include_kernels!(example_kernels))?.strict(), name)?;
    }
    Ok(())
}
