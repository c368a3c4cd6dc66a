//! The atom records of the PDB format, which has fixed columns.
//!
//! `pdbtbx` reads this format and mmCIF, but reorders atoms, refuses records without their last
//! columns and panics on a bad coordinate. Spheres must keep the file's order, and errors its lines.

use std::ops::Range;

use super::element::NamePlace;
use super::error::Problem;
use super::labels::{Label, Residue};
use super::molecule::{Atom, is_water};
use super::radii;

// Byte offsets, so one less than the columns in the format's description.
const NAME: Range<usize> = 12..16;
const LOCATION: Range<usize> = 16..17;
const RESIDUE_NAME: Range<usize> = 17..20;
/// The standard leaves it blank. It may end a name such as `TIP3`, or begin a chain of two letters.
const SPARE: usize = 20;
const CHAIN: Range<usize> = 21..22;
const RESIDUE_NUMBER: Range<usize> = 22..26;
const INSERTION: Range<usize> = 26..27;
pub const CENTRE: [Range<usize>; 3] = [30..38, 38..46, 46..54];
const OCCUPANCY: Range<usize> = 54..60;
const B_FACTOR: Range<usize> = 60..66;
const ELEMENT: Range<usize> = 76..78;

/// What the records so far have shown of the program that wrote them.
#[derive(Default)]
pub struct Habits {
    /// Names start in column 13 whatever their elements, so that column says nothing.
    justifies_names: bool,
    /// Some name has started in column 14.
    indents_names: bool,
    has_long_chains: bool,
    /// The last record's.
    pub chain: String,
}

/// Whether this is a record that may list chains or symmetry operators called `X, Y, Z`.
pub fn is_prose(text: &str) -> bool {
    text.starts_with("REMARK") || text.starts_with("COMPND")
}

/// Whether a record has the decimal points of x, y and z in the columns where PDB puts them.
pub fn has_centre(record: &str) -> bool {
    CENTRE.into_iter().all(|axis| has_decimals(record, axis, 3))
}

/// Whether a record fits PDB's columns. PQR has a charge and a radius where the occupancy and the B factor are, but
/// they are wider, or the charge is no occupancy.
pub fn is_aligned(record: &str) -> bool {
    let is_missing = |text: &str| {
        text.chars().all(|c| c == '*') || text.parse().is_ok_and(|x: f64| !x.is_finite())
    };
    let (occupancy, b_factor) = (field(record, OCCUPANCY), field(record, B_FACTOR));
    let has_occupancy =
        is_missing(occupancy) || has_decimals(record, OCCUPANCY, 2) && !occupancy.starts_with('-');
    let ends_in_place = !record.as_bytes().get(B_FACTOR.end).is_some_and(u8::is_ascii_digit);
    let has_any_b_factor = is_missing(b_factor) || b_factor.parse::<f64>().is_ok();
    has_centre(record)
        && (has_b_factor(record) && (ends_in_place || has_occupancy)
            || b_factor.is_empty()
            || has_occupancy
                && has_any_b_factor
                && ends_in_place
                && b_factor.contains(|c: char| !c.is_ascii_digit()))
}

pub fn has_b_factor(record: &str) -> bool {
    has_decimals(record, B_FACTOR, 2)
}

fn has_decimals(record: &str, columns: Range<usize>, decimals: usize) -> bool {
    record.as_bytes().get(columns.end - decimals - 1) == Some(&b'.')
}

/// Empty where the record stops short of the columns.
pub fn field(record: &str, columns: Range<usize>) -> &str {
    let present = columns.start..columns.end.min(record.len());
    record.get(present).unwrap_or_default().trim()
}

fn residue<'a>(record: &'a str, habits: &mut Habits) -> Residue<'a> {
    let field = |columns| field(record, columns);
    let (short, long) = (field(RESIDUE_NAME), field(RESIDUE_NAME.start..SPARE + 1));
    if long != short && !field(CHAIN).is_empty() && !is_water(long, false) {
        // `PHEN` has no backbone, and `LYSH` of chain A follows other residues of chain A.
        let is_amino_acid =
            radii::is_standard(short) && ["N", "CA", "C", "O"].contains(&field(NAME));
        let is_whole = is_amino_acid || is_water(short, true) || short.len() < RESIDUE_NAME.len();
        habits.has_long_chains |= is_whole && habits.chain != field(CHAIN);
    }
    let (name, chain) = if habits.has_long_chains {
        (short, field(SPARE..CHAIN.end))
    } else {
        (long, field(CHAIN))
    };
    chain.clone_into(&mut habits.chain);
    Residue { chain, number: field(RESIDUE_NUMBER), insertion: field(INSERTION), name }
}

fn name_place(record: &str, residue: &str, habits: &mut Habits) -> NamePlace {
    let name = field(record, NAME);
    if name.len() == NAME.len() {
        return NamePlace::Unknown;
    } else if !field(record, NAME.start..NAME.start + 1).starts_with(char::is_alphabetic) {
        habits.indents_names = true;
        return NamePlace::OfOneLetter;
    }
    let has_one_letter = !name.chars().nth(1).is_some_and(char::is_alphabetic);
    habits.justifies_names |= has_one_letter || radii::is_standard(residue) && name != "SE";
    // A file of nothing but `CA` shows no habit.
    let is_of_amino_acid = ["CA", "CD", "CE", "HE", "HG", "HO", "ND", "NE"]
        .iter()
        .any(|start| name.starts_with(start));
    if habits.justifies_names || is_of_amino_acid && !habits.indents_names {
        NamePlace::Unknown
    } else {
        NamePlace::OfTwoLetters
    }
}

pub fn atom<'a>(record: &'a str, habits: &mut Habits) -> Result<Atom<'a>, Problem> {
    if !record.get(..CENTRE[2].end).is_some_and(str::is_ascii) {
        return Err(Problem::ShortPdbRecord);
    }
    let (residue, field) = (residue(record, habits), |columns| field(record, columns));
    // Old files number their lines in the element's columns.
    let element = Some(field(ELEMENT)).filter(|e| e.chars().all(char::is_alphabetic));
    Ok(Atom {
        label: Label { residue, name: field(NAME), element: element.unwrap_or_default() },
        name_place: name_place(record, residue.name, habits),
        location: field(LOCATION),
        centre: CENTRE.map(field),
        radius: None,
        is_hetero: record.starts_with("HETATM"),
    })
}
