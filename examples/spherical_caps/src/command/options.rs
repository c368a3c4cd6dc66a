//! The command line.

use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use warpvec::Device;

use super::input::{Format, WantedModels};

/// Finds where overlapping spheres cut each other, and how much of each is exposed.
///
/// With no result named, it prints the counts of caps and vertices and the total area. With any, it
/// computes only what that needs, and the total area. An OUT of `-` is standard output, and the
/// summary then goes to standard error.
#[derive(Parser)]
#[command(name = "spherical_caps", version, allow_negative_numbers = true)]
pub struct Options {
    /// `x y z r` on each line, or PDB, mmCIF or PQR, perhaps in gzip; `-` is standard input [default: a generated cluster]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Add this to every radius; 1.4 is water, in ångströms [default: 0]
    #[arg(long, value_name = "R", value_parser = |text: &str| length(text).ok_or("the probe is a radius from 0 to 1e15, such as 1.4"))]
    pub probe: Option<f64>,

    /// auto, cpu or cuda[:N] [default: cuda if built with the feature `gpu`, or else cpu]
    #[arg(long)]
    pub device: Option<Device>,

    /// The precision of all that follows the subtraction of centres
    #[arg(long, value_enum, default_value_t = Float::F64)]
    pub precision: Float,

    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,

    /// The format of the files [default: told by their content]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Input")]
    pub format: Option<Format>,

    /// Also use hetero atoms, other than water
    #[arg(long, help_heading = "Input")]
    pub hetatm: bool,

    /// Also use hydrogens
    #[arg(long, help_heading = "Input")]
    pub hydrogens: bool,

    /// Use only these chains, such as `A,B`
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Input")]
    pub chains: Vec<String>,

    /// The model or frame, by its number in the file, or each in turn [default: the first]
    #[arg(long, value_name = "N|all", value_parser = models, help_heading = "Input")]
    pub model: Option<WantedModels>,

    /// Radii that replace the usual ones: lines of `RESIDUE ATOM RADIUS` or `ELEMENT RADIUS`, or a file of FreeSASA's
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub radii: Option<PathBuf>,

    /// The radius of each sphere that has no other
    #[arg(long, value_name = "R", help_heading = "Input", value_parser = |text: &str| length(text).ok_or("a radius is from 0 to 1e15"))]
    pub radius: Option<f64>,

    /// Write CSV with each atom's file, model, chain, residue, name, element, radius and area
    #[arg(long, value_name = "OUT", help_heading = "Results")]
    pub atoms: Option<PathBuf>,

    /// Write CSV with each residue's names, and its whole, polar, apolar and relative areas
    #[arg(long, value_name = "OUT", help_heading = "Results")]
    pub residues: Option<PathBuf>,

    /// Write CSV `id,area`, in input order
    #[arg(long, value_name = "OUT", help_heading = "Results")]
    pub areas: Option<PathBuf>,

    /// Write CSV `sphere,cap,theta,other,x,y,z,exposed`, with each vertex on both its circles
    #[arg(long, value_name = "OUT", help_heading = "Results")]
    pub vertices: Option<PathBuf>,

    /// Draw one sphere with its caps, exposed arcs and numbered exposed vertices
    #[arg(long, value_name = "OUT", help_heading = "Results")]
    pub svg: Option<PathBuf>,

    /// The sphere to draw, counted from 0 [default: the one with the most exposed area]
    #[arg(long, value_name = "ID", requires = "svg", help_heading = "Results")]
    pub sphere: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Float {
    F32,
    F64,
}

fn length(text: &str) -> Option<f64> {
    text.parse().ok().filter(|length| (0.0..=crate::caps::MAX_MAGNITUDE).contains(length))
}

fn models(text: &str) -> Result<WantedModels, &'static str> {
    if text == "all" {
        return Ok(WantedModels::All);
    }
    text.parse().map(WantedModels::Numbered).map_err(|_| "a model is a whole number, or `all`")
}

impl Options {
    pub fn inputs(&self) -> Vec<&Path> {
        self.files.iter().chain(&self.radii).map(PathBuf::as_path).collect()
    }

    pub fn outputs(&self) -> Vec<&Path> {
        [&self.areas, &self.atoms, &self.residues, &self.vertices, &self.svg]
            .into_iter()
            .filter_map(Option::as_deref)
            .collect()
    }

    /// Whether the run may measure more than one structure.
    pub fn has_several(&self) -> bool {
        self.files.len() > 1 || self.model.is_some_and(WantedModels::is_all)
    }
}
