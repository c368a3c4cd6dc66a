//! The atom records of the PDB format, which has fixed columns.
//!
//! `pdbtbx` reads this format and mmCIF, but reorders atoms, refuses records without their last
//! columns and panics on a bad coordinate. Spheres must keep the file's order, and errors its lines.

use std::io::Read;
use std::ops::Range;

use super::Input;
use super::error::{Fault, Problem};
use super::lines::Lines;
use super::molecule::{Atom, Molecule};

// Byte offsets, so one less than the columns in the format's description.
const NAME: Range<usize> = 12..16;
const LOCATION: Range<usize> = 16..17;
/// One column wider than the standard has it, for names such as `TIP3`.
const RESIDUE_NAME: Range<usize> = 17..21;
const RESIDUE: [Range<usize>; 3] = [21..22, 22..26, 26..27];
const CENTRE: [Range<usize>; 3] = [30..38, 38..46, 46..54];
const B_FACTOR: Range<usize> = 60..66;
const ELEMENT: Range<usize> = 76..78;

/// What follows the keyword of an atom record. An indented record counts, so that it is refused
/// as misaligned and not passed over.
pub fn after_atom_keyword(text: &str) -> Option<&str> {
    let text = text.trim_start();
    text.strip_prefix("ATOM").or(text.strip_prefix("HETATM"))
}

/// Whether this is an atom record with a serial number, unlike a title such as `ATOM POSITIONS`.
pub fn is_numbered_atom(text: &str) -> bool {
    after_atom_keyword(text)
        .is_some_and(|rest| rest.trim_start().starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether this is a record that may list chains or symmetry operators called `X, Y, Z`.
pub fn is_prose(text: &str) -> bool {
    text.starts_with("REMARK") || text.starts_with("COMPND")
}

/// Whether the atoms after this record, if any came before it, belong to another model.
pub fn ends_model(text: &str) -> bool {
    let keyword = text.split_whitespace().next();
    matches!(keyword, Some("END" | "ENDMDL" | "MODEL"))
}

/// Whether a record has its decimal points in the columns where PDB puts them.
pub fn is_aligned(record: &str) -> bool {
    CENTRE.into_iter().all(|axis| has_decimals(record, axis, 3))
        && (has_b_factor(record) || field(record, B_FACTOR).is_empty())
}

pub fn has_b_factor(record: &str) -> bool {
    has_decimals(record, B_FACTOR, 2)
}

fn has_decimals(record: &str, columns: Range<usize>, decimals: usize) -> bool {
    record.as_bytes().get(columns.end - decimals - 1) == Some(&b'.')
}

/// Empty where the record stops short of the columns.
fn field(record: &str, columns: Range<usize>) -> &str {
    let present = columns.start..columns.end.min(record.len());
    record.get(present).unwrap_or_default().trim()
}

fn atom(record: &str, in_first_model: bool) -> Result<Atom<'_>, Problem> {
    if !record.get(..CENTRE[2].end).is_some_and(str::is_ascii) {
        return Err(Problem::ShortPdbRecord);
    }
    let field = |columns| field(record, columns);
    // Old files number their lines in the element's columns.
    let element = Some(field(ELEMENT)).filter(|e| e.chars().all(char::is_alphabetic));
    Ok(Atom {
        name: field(NAME),
        element: element.unwrap_or_default(),
        residue_name: field(RESIDUE_NAME),
        residue: RESIDUE.map(field),
        location: field(LOCATION),
        centre: CENTRE.map(field),
        is_hetero: record.starts_with("HETATM"),
        in_first_model,
    })
}

/// Reads from the first atom record on.
pub fn read(lines: &mut Lines<impl Read>) -> Result<Input, Fault> {
    let mut molecule = Molecule::default();
    let mut in_first_model = true;
    while let Some((line, text)) = lines.advance()? {
        if after_atom_keyword(text).is_some() {
            atom(text, in_first_model)
                .and_then(|atom| molecule.add(&atom))
                .map_err(|problem| problem.at(line))?;
        } else if ends_model(text) {
            in_first_model = false;
        }
    }
    molecule.finish("PDB").map_err(|problem| problem.at(lines.last_number()))
}
