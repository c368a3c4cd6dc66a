//! Reads spheres from tables of `x y z r` and from PDB, mmCIF and PQR files.
//!
//! A file that could mean two things is refused, with the line and the way to settle it.
//! `docs/input-formats.md` lists what is accepted.

mod error;
mod fields;
mod format;
mod header;
mod lines;
mod mmcif;
mod molecule;
mod number;
mod pdb;
mod pqr;
mod radii;
mod spheres;
mod table;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use error::Fault;
pub use error::InputError;
use format::Format;
use lines::Lines;

/// A sphere. Each number is finite and at most 10^15 in magnitude, and the radius is not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    pub centre: [f64; 3],
    pub radius: f64,
}

/// What a file holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// At least one sphere, in the order of the file.
    pub spheres: Vec<Sphere>,
    /// For a molecule, one line that says which atoms and radii were used.
    pub note: Option<String>,
}

/// Reads the file at `path`, or standard input if `path` is `-`.
///
/// # Errors
///
/// If the file cannot be opened, and as [`parse`].
pub fn read(path: &Path) -> Result<Input, InputError> {
    if path == Path::new("-") {
        return parse(io::stdin().lock(), "standard input");
    }
    let name = path.display().to_string();
    match File::open(path) {
        Ok(file) => parse(file, &name),
        Err(cause) => Err(InputError::Open { name, cause }),
    }
}

/// Reads spheres from `reader`, telling the format by its content.
///
/// `name` appears in errors. If it ends in `.pqr`, atom records are PQR even where they would also
/// pass for PDB.
///
/// # Errors
///
/// If the input cannot be read, holds no spheres, is damaged or ambiguous, or passes a limit.
pub fn parse(reader: impl Read, name: &str) -> Result<Input, InputError> {
    parse_lines(&mut Lines::new(reader), name).map_err(|fault| fault.in_file(name))
}

fn parse_lines(lines: &mut Lines<impl Read>, name: &str) -> Result<Input, Fault> {
    match format::detect(lines, name)? {
        Format::Table(layout) => table::read(lines, &layout),
        Format::Pdb => pdb::read(lines),
        Format::Pqr => pqr::read(lines),
        Format::Mmcif => mmcif::read(lines),
    }
}
