//! The PQR format: PDB records with loose columns, which end in a charge and a radius.

use std::io::Read;

use super::error::{Fault, Problem};
use super::lines::Lines;
use super::spheres::Spheres;
use super::{Input, number, pdb};

/// The text of a record's x, y, z, charge and radius.
///
/// The chain is optional, so fields cannot be counted from the start; and counting from the end
/// would take a record that has lost its radius for a whole one. So x is the first with a point.
pub fn numbers(record: &str) -> Result<[&str; 5], Problem> {
    let mut numbers: Vec<&str> = record
        .split_whitespace()
        .skip_while(|word| !word.contains('.'))
        .flat_map(split_before_minus)
        .collect();
    // Some writers keep PDB's element symbol.
    numbers.pop_if(|last| last.len() <= 2 && last.starts_with(char::is_alphabetic));
    let found = numbers.len();
    numbers.try_into().map_err(|_| Problem::UnevenPqrRecord(found))
}

/// Parts numbers that fill their columns, as in `-100.125-200.250`.
fn split_before_minus(mut word: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut pairs = word.as_bytes().windows(2);
        let last_digit = pairs.position(|pair| pair[0].is_ascii_digit() && pair[1] == b'-');
        let number;
        (number, word) = word.split_at(last_digit.map_or(word.len(), |at| at + 1));
        (!number.is_empty()).then_some(number)
    })
}

fn values(record: &str) -> Result<[f64; 4], Problem> {
    let [x, y, z, _charge, radius] = numbers(record)?;
    Ok([
        number::parse(x, "x")?,
        number::parse(y, "y")?,
        number::parse(z, "z")?,
        number::parse(radius, "the radius")?,
    ])
}

/// Reads from the first atom record on.
pub fn read(lines: &mut Lines<impl Read>) -> Result<Input, Fault> {
    let mut spheres: Spheres = Spheres::default();
    let mut atoms = 0_usize;
    let mut in_first_model = true;
    while let Some((line, text)) = lines.advance()? {
        if pdb::after_atom_keyword(text).is_some() {
            atoms += 1;
            if in_first_model {
                values(text)
                    .and_then(|values| spheres.push(values))
                    .map_err(|problem| problem.at(line))?;
            }
        } else if pdb::ends_model(text) {
            in_first_model = false;
        }
    }
    let spheres = spheres.into_vec();
    let note = format!(
        "PQR: {} of {atoms} atoms (all of the first model), radii from the file",
        spheres.len()
    );
    Ok(Input { spheres, note: Some(note) })
}
