//! Reads spheres from tables of `x y z r` and from PDB, mmCIF and PQR files.
//!
//! A file that could mean two things is refused, with the line and the way to settle it.
//! `docs/input-formats.md` lists what is accepted.

mod custom;
mod element;
mod error;
mod fields;
mod foreign;
mod format;
mod header;
mod labels;
mod lines;
mod mmcif;
mod models;
mod molecule;
mod number;
mod pdb;
mod pqr;
mod radii;
mod records;
mod spheres;
mod table;
mod tally;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

pub use custom::Radii;
pub use error::InputError;
use error::{Fault, Problem};
use format::Start;
pub use labels::{Label, Labels, Residue};
use lines::Lines;
pub use tally::{Origin, Tally};

use crate::Sphere;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Pdb,
    #[value(alias = "cif")]
    Mmcif,
    Pqr,
    Table,
}

impl Format {
    pub fn name(self) -> &'static str {
        ["PDB", "mmCIF", "PQR", "table"][self as usize]
    }
}

/// Which of a file's models, or frames, are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WantedModels {
    #[default]
    First,
    Numbered(usize),
    All,
}

impl WantedModels {
    fn wants(self, index: usize, number: usize) -> bool {
        self.is_all() || self == Self::Numbered(number) || self == Self::First && index == 0
    }

    pub fn is_all(self) -> bool {
        self == Self::All
    }
}

/// What the user has said of the input.
#[derive(Debug, Default)]
pub struct Choice {
    pub format: Option<Format>,
    pub model: WantedModels,
    /// All of them, if it is empty.
    pub chains: Vec<String>,
    pub hetatm: bool,
    pub hydrogens: bool,
    pub radii: Option<Radii>,
    /// For what has no other.
    pub radius: Option<f64>,
}

/// A model of a molecule, or a frame of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Structure {
    pub model: usize,
    /// At least one, in the order of the file. Each number is finite and at most 10^15 in magnitude, and no radius is
    /// negative.
    pub spheres: Vec<Sphere>,
    /// One for each sphere, or none for a table.
    pub labels: Labels,
    pub tally: Tally,
}

/// What is wanted of a file: at least one structure.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub format: Format,
    pub structures: Vec<Structure>,
}

/// Reads the file at `path`, or standard input if `path` is `-`.
pub fn read(path: &Path, choice: &Choice) -> Result<Input, InputError> {
    let (reader, name) = open(path)?;
    parse(reader, &name, choice)
}

pub fn read_radii(path: &Path) -> Result<Radii, InputError> {
    let (reader, name) = open(path)?;
    lines_of(reader)
        .and_then(|mut lines| Radii::read(&mut lines))
        .map_err(|fault| fault.in_file(&name))
}

/// What messages call a file.
pub fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

fn open(path: &Path) -> Result<(Box<dyn Read>, String), InputError> {
    let name = name_of(path);
    if path == Path::new("-") {
        return Ok((Box::new(io::stdin().lock()), name));
    }
    match File::open(path) {
        Ok(file) => Ok((Box::new(file), name)),
        Err(cause) => Err(InputError::Open { name, cause }),
    }
}

/// Reads spheres from `reader`. `name` appears in errors, and if it ends in `.pqr`, atom records are PQR even
/// where they would also pass for PDB.
fn parse(reader: impl Read, name: &str, choice: &Choice) -> Result<Input, InputError> {
    let parsed =
        lines_of(reader).and_then(|mut lines| match format::detect(&mut lines, name, choice)? {
            Start::Table(layout) => table::read(&mut lines, &layout, choice),
            Start::Records(format, mark) => records::read(&mut lines, format, mark, choice),
            Start::Mmcif => mmcif::read(&mut lines, choice),
        });
    parsed.map_err(|fault| fault.in_file(name))
}

/// The lines of a text, or of one in gzip.
fn lines_of<'a>(reader: impl Read + 'a) -> Result<Lines<Box<dyn Read + 'a>>, Fault> {
    // `niffler` reports any failure to read as a file that is too short, and any title that starts with `BZ` as bzip2.
    let mut reader = BufReader::new(reader);
    reader.fill_buf().map_err(|error| Problem::Io(error).at(1))?;
    let unpacked = niffler::sniff(Box::new(reader)).and_then(|(reader, format)| match format {
        niffler::Format::Gzip => niffler::get_reader(reader).map(|(unpacked, _)| unpacked),
        _ => Ok(reader),
    });
    unpacked.map(Lines::new).map_err(|_| Problem::NoSpheres.at(1))
}
