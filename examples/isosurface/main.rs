//! Meshes a gyroid by marching tetrahedra. The triangles come in order, and share their vertices.
//!
//! The kernels are in `kernels/src/isosurface.rs`.

mod mesh;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use example_kernels::isosurface::Grid;
use glam::Vec3;
use warpvec::{Device, Kernels, include_kernels};

#[derive(Parser)]
struct Options {
    /// Where to run: auto, cpu, cpu:SEED, cuda or cuda:N [default: cuda if built with `gpu`, or else cpu]
    #[arg(long)]
    device: Option<Device>,
    /// The grid has 2 to this power of points along a side. Up to 7, the host checks the result
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=9))]
    bits: u32,
    /// Write the mesh to this PLY file, which must not exist
    #[arg(long)]
    ply: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Options { device, bits, ply } = Options::parse();
    device.inspect(Device::set_default);
    let kernels = Kernels::load(include_kernels!(example_kernels))?.strict();

    let (field, mut mesh) = (mesh::field(&kernels, Grid(bits))?, mesh::Mesh::new()?);
    mesh.extract(&kernels, Grid(bits), &field)?;
    let (vertices, triangles) = (mesh.vertices.to_vec()?, mesh.triangles.to_vec()?);
    println!(
        "{}: {} triangles share {} vertices",
        kernels.device(),
        triangles.len(),
        vertices.len()
    );
    if bits <= 7 {
        let expected = mesh_on_host(Grid(bits), &field.to_vec()?);
        ensure!(vertices == expected.0 && triangles == expected.1, "the host made another mesh");
        let mut sides = HashSet::new();
        let face_one_way = triangles
            .iter()
            .all(|&[a, b, c]| [(a, b), (b, c), (c, a)].iter().all(|&side| sides.insert(side)));
        ensure!(face_one_way, "neighbouring triangles face opposite ways");
    }
    ply.map_or(Ok(()), |path| {
        write_ply(&path, &vertices, &triangles)
            .with_context(|| format!("cannot write {}", path.display()))
    })
}

fn mesh_on_host(grid: Grid, field: &[f32]) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut vertices, mut indices) = (Vec::new(), HashMap::new());
    let mut index = |edge| {
        *indices.entry(edge).or_insert_with(|| {
            vertices.push(grid.crossing(field, edge));
            vertices.len() as u32 - 1
        })
    };
    let cubes = (0..field.len() as u32).filter_map(|point| grid.crossed_cube(field, point));
    let triangles =
        cubes.flat_map(|cube| grid.triangles(cube)).map(|edges| edges.map(&mut index)).collect();
    (vertices, triangles)
}

fn write_ply(path: &Path, vertices: &[Vec3], triangles: &[[u32; 3]]) -> io::Result<()> {
    let mut file = BufWriter::new(File::create_new(path)?);
    writeln!(file, "ply\nformat ascii 1.0\nelement vertex {}", vertices.len())?;
    writeln!(file, "property float x\nproperty float y\nproperty float z")?;
    writeln!(
        file,
        "element face {}\nproperty list uchar uint vertex_indices\nend_header",
        triangles.len()
    )?;
    vertices.iter().try_for_each(|Vec3 { x, y, z }| writeln!(file, "{x} {y} {z}"))?;
    triangles.iter().try_for_each(|[a, b, c]| writeln!(file, "3 {a} {b} {c}"))?;
    file.flush()
}
