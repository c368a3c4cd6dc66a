//! The command line.

use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use warpvec::Device;

/// Finds where overlapping spheres cut each other, and how much of each is exposed.
///
/// With no result named, it prints the counts of caps and vertices and the total area. With any, it
/// computes only what that needs, and the total area. An OUT of `-` is standard output, and the
/// summary then goes to standard error.
#[derive(Parser)]
#[command(name = "spherical_caps", allow_negative_numbers = true)]
pub struct Options {
    /// `x y z r` on each line, or PDB, mmCIF or PQR; `-` is standard input [default: a generated cluster]
    pub file: Option<PathBuf>,

    /// Add this to every radius; 1.4 is water, in ångströms
    #[arg(long, value_name = "R", default_value_t = 0.0, value_parser = probe)]
    pub probe: f64,

    /// auto, cpu or cuda[:N] [default: cuda if built with the feature `gpu`, or else cpu]
    #[arg(long)]
    pub device: Option<Device>,

    /// The precision of all that follows the subtraction of centres
    #[arg(long, value_enum, default_value_t = Float::F64)]
    pub precision: Float,

    /// Write CSV `id,area`, in input order
    #[arg(long, value_name = "OUT")]
    pub areas: Option<PathBuf>,

    /// Write CSV `sphere,cap,theta,other,x,y,z,exposed`, with each vertex on both its circles
    #[arg(long, value_name = "OUT")]
    pub vertices: Option<PathBuf>,

    /// Draw one sphere with its caps, exposed arcs and numbered exposed vertices
    #[arg(long, value_name = "OUT")]
    pub svg: Option<PathBuf>,

    /// The sphere to draw, counted from 0 [default: the one with the most exposed area]
    #[arg(long, value_name = "ID", requires = "svg")]
    pub sphere: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Float {
    F32,
    F64,
}

fn probe(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|probe| (0.0..=1e15).contains(probe))
        .ok_or("the probe is a radius from 0 to 1e15, such as 1.4")
}

impl Options {
    pub fn outputs(&self) -> Vec<&Path> {
        [&self.areas, &self.vertices, &self.svg].into_iter().filter_map(Option::as_deref).collect()
    }
}
