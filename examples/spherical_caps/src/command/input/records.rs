//! The records that PDB and PQR files share.

use std::io::Read;

use super::error::{Fault, Problem};
use super::format::MAX_PREAMBLE_LINES;
use super::lines::Lines;
use super::models::{Mark, Models};
use super::{Choice, Format, Input, pdb, pqr};

const KEYWORDS: [&str; 2] = ["ATOM", "HETATM"];

/// What follows the keyword of an atom record. An indented record counts, so that it is refused
/// as misaligned and not passed over.
pub fn after_atom_keyword(text: &str) -> Option<&str> {
    KEYWORDS.iter().find_map(|keyword| text.trim_start().strip_prefix(keyword))
}

/// Whether this is an atom record, unlike a title such as `ATOM POSITIONS`. Past 99,999 atoms, a serial number is
/// letters or stars.
pub fn is_atom(text: &str) -> bool {
    after_atom_keyword(text).is_some_and(|rest| {
        rest.trim_start().starts_with(|c: char| c.is_ascii_digit()) || has_atoms_numbers(text)
    })
}

fn has_atoms_numbers(text: &str) -> bool {
    pdb::has_centre(text) || pqr::has_shape(text)
}

/// Whether a line has an atom that no reader would take: under a mistyped keyword, or after another record.
pub fn hides_atom(text: &str) -> bool {
    const WITHOUT_ATOMS: [&str; 3] = ["#", "REMARK", "USER"];
    const WITH_LIKE_COLUMNS: [&str; 2] = ["SIGATM", "TER"];

    let starts_with =
        |starts: &[&str]| starts.iter().any(|start| text.trim_start().starts_with(start));
    let indent = text.len() - text.trim_start().len();
    let mut later = KEYWORDS
        .iter()
        .flat_map(|keyword| text.match_indices(keyword))
        .filter(|&(at, _)| at > indent);
    !starts_with(&WITHOUT_ATOMS)
        && (later.any(|(at, _)| has_atoms_numbers(&text[at..]))
            || !starts_with(&KEYWORDS)
                && !starts_with(&WITH_LIKE_COLUMNS)
                && has_atoms_numbers(text))
}

/// What a record says of the models.
pub fn mark_of(text: &str) -> Option<Mark> {
    let mut words = text.split_whitespace();
    Some(match words.next()? {
        "MODEL" => Mark::Model(words.next().and_then(|number| number.parse().ok())),
        "ENDMDL" => Mark::EndOfModel,
        "END" => Mark::EndOfPart,
        _ => return None,
    })
}

/// Reads the rest of a file, in which the last `mark` so far was that one.
pub fn read(
    lines: &mut Lines<impl Read>,
    format: Format,
    mark: Option<Mark>,
    choice: &Choice,
) -> Result<Input, Fault> {
    let (mut models, mut habits) = (Models::new(choice), pdb::Habits::default());
    mark.map_or(Ok(()), |mark| models.mark(mark))?;
    while let Some((line, text)) = lines.advance()? {
        if hides_atom(text) {
            return Err(Problem::HiddenAtom.at(line));
        } else if if models.has_atoms() {
            after_atom_keyword(text).is_some()
        } else {
            is_atom(text)
        } {
            let atom = if format == Format::Pqr {
                pqr::atom(text, &mut habits)
            } else {
                pdb::atom(text, &mut habits)
            };
            models.add(&atom.map_err(|problem| problem.at(line))?, line)?;
        } else if let Some(mark) = mark_of(text) {
            models.mark(mark)?;
        } else if !models.has_atoms() && line > MAX_PREAMBLE_LINES {
            return Err(Problem::NoAtomRecords.at(line));
        }
    }
    models.finish(format, lines.last_number())
}
