//! The PQR format: PDB records with loose columns, which end in a charge and a radius.

use super::element::NamePlace;
use super::error::Problem;
use super::labels::{Label, Residue};
use super::molecule::Atom;
use super::pdb::{self, Habits};

/// The keyword, the serial number, the atom's name, the residue's name and its number. A chain is optional.
const LEAST_LABELS: usize = 5;

/// A record's words before x, and the text of its x, y, z, charge and radius.
pub struct Record<'a> {
    labels: Vec<&'a str>,
    pub numbers: [&'a str; 5],
}

impl<'a> Record<'a> {
    /// The chain is optional, so fields cannot be counted from the start; and counting from the end
    /// would take a record that has lost its radius for a whole one. So x is the first with a point, or a whole
    /// number that comes after the residue's.
    pub fn split(record: &'a str) -> Result<Self, Problem> {
        let words = Vec::from_iter(record.split_whitespace());
        let (labels, rest) =
            words.split_at(words.iter().position(|word| word.contains('.')).unwrap_or(words.len()));
        let (mut labels, mut numbers) = (labels.to_vec(), numbers_in(rest.iter().copied()));
        if numbers.len() != 5
            && pdb::has_centre(record)
            && let Some(rest) = record.get(pdb::CENTRE[2].end..)
        {
            // Coordinates of 1,000 or more fill their columns.
            let centre = pdb::CENTRE.map(|axis| pdb::field(record, axis));
            numbers = centre.into_iter().chain(numbers_in(rest.split_whitespace())).collect();
        }
        let found = numbers.len();
        while numbers.len() < 5
            && labels.len() + usize::from(is_fused(&labels)) > LEAST_LABELS
            && let [.., number, whole] = labels[..]
            && whole.parse::<i64>().is_ok()
            && number.contains(|c: char| c.is_ascii_digit())
        {
            numbers.insert(0, whole);
            labels.pop();
        }
        Ok(Self {
            labels,
            numbers: numbers.try_into().map_err(|_| Problem::UnevenPqrRecord(found))?,
        })
    }

    fn label(&self) -> Label<'a> {
        let (name, residue, chain, number) =
            match self.labels.get(2 - usize::from(is_fused(&self.labels))..).unwrap_or_default() {
                &[name, residue, chain, .., number] => (name, residue, chain, number),
                // A number of four digits touches its chain.
                &[name, residue, number] => {
                    let (chain, number) =
                        number.split_at(number.find(|c: char| !c.is_alphabetic()).unwrap_or(0));
                    (name, residue, chain, number)
                }
                few => (few.first().copied().unwrap_or_default(), "", "", ""),
            };
        let (number, insertion) =
            number.split_at(number.trim_end_matches(char::is_alphabetic).len());
        Label { residue: Residue { chain, number, insertion, name: residue }, name, element: "" }
    }
}

/// Whether the serial number touches the keyword, as in `HETATM10000`.
fn is_fused(labels: &[&str]) -> bool {
    labels.first().is_some_and(|keyword| keyword.len() > "HETATM".len())
}

fn numbers_in<'a>(words: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut numbers = Vec::from_iter(words.flat_map(split_before_minus));
    // Some writers keep PDB's element symbol.
    numbers.pop_if(|last| last.len() <= 2 && last.starts_with(char::is_alphabetic));
    numbers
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

/// Whether a line has the labels and the numbers of a record, whatever its keyword.
pub fn has_shape(text: &str) -> bool {
    let is_number = |word: &&str| word.parse::<f64>().is_ok();
    Record::split(text).is_ok_and(|Record { labels, numbers }| {
        (LEAST_LABELS - 1..=LEAST_LABELS + 1).contains(&labels.len())
            && !labels[2..4].iter().all(is_number)
            && numbers.iter().all(is_number)
    })
}

pub fn atom<'a>(text: &'a str, habits: &mut Habits) -> Result<Atom<'a>, Problem> {
    let record = Record::split(text)?;
    let [x, y, z, _charge, radius] = record.numbers;
    let (label, name_place) = if pdb::has_centre(text)
        && let Ok(atom) = pdb::atom(text, habits)
    {
        (Label { element: "", ..atom.label }, atom.name_place)
    } else {
        let label = record.label();
        // In a chain named `1`, a record that has lost a value is like one with no chain and a whole x.
        if !x.contains('.')
            && label.residue.chain.is_empty()
            && label.residue.number == habits.chain
        {
            return Err(Problem::UnevenPqrRecord(4));
        }
        label.residue.chain.clone_into(&mut habits.chain);
        (label, NamePlace::Unknown)
    };
    Ok(Atom {
        label,
        name_place,
        location: "",
        centre: [x, y, z],
        radius: Some(radius),
        is_hetero: false,
    })
}
