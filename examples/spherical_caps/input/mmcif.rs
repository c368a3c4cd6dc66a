//! The `_atom_site` loop of the mmCIF format.

use std::io::Read;

use super::Input;
use super::error::{Fault, Problem};
use super::lines::Lines;
use super::molecule::{Atom, Molecule};

/// Whether two lines in a row start a CIF data block, unlike a title such as `data_set_1`.
pub fn opens_block(first: &str, second: &str) -> bool {
    let second = second.trim_start();
    first.trim_start().starts_with("data_") && (second.starts_with('_') || is_loop(second))
}

fn is_loop(text: &str) -> bool {
    text.trim().eq_ignore_ascii_case("loop_")
}

/// Reads the first `_atom_site` loop.
pub fn read(lines: &mut Lines<impl Read>) -> Result<Input, Fault> {
    let tags = read_tags(lines)?;
    let columns = Columns::new(&tags).map_err(|problem| problem.at(lines.last_number()))?;

    let mut molecule = Molecule::default();
    let mut first_model = None;
    let mut row = Vec::new();
    while let Some(line) = read_row(lines, tags.len(), &mut row)? {
        let model = value(&row, columns.model);
        let in_first_model = first_model.get_or_insert_with(|| model.to_owned()) == model;
        molecule.add(&columns.atom(&row, in_first_model)).map_err(|problem| problem.at(line))?;
    }
    match first_model {
        Some(_) => molecule.finish("mmCIF"),
        None => Err(Problem::NoAtomSites),
    }
    .map_err(|problem| problem.at(lines.last_number()))
}

/// Finds the loop, and returns its tags without their category.
fn read_tags(lines: &mut Lines<impl Read>) -> Result<Vec<String>, Fault> {
    let mut tags = Vec::new();
    let mut in_text_field = false;
    let mut in_loop_header = false;
    while let Some((_, text)) = lines.advance()? {
        in_text_field ^= text.starts_with(';');
        let Some(word) = tokens(text).next().filter(|_| !in_text_field) else {
            continue;
        };
        match word.strip_prefix("_atom_site.") {
            Some(tag) if in_loop_header => tags.push(tag.to_owned()),
            _ if tags.is_empty() => in_loop_header = is_loop(word),
            _ => {
                lines.put_back();
                return Ok(tags);
            }
        }
    }
    Err(Problem::NoAtomSites.at(lines.last_number()))
}

/// Fills `row` with the loop's next `width` values, and returns the line that they start on.
///
/// A row may run over several lines but must end with one. That stops a row that has lost a value
/// from shifting all the rows after it.
fn read_row(
    lines: &mut Lines<impl Read>,
    width: usize,
    row: &mut Vec<String>,
) -> Result<Option<usize>, Fault> {
    row.clear();
    let mut start = None;
    while row.len() < width
        && let Some((line, text)) = lines.advance()?
    {
        let text = text.trim_start();
        if text.starts_with('_') || text.starts_with("data_") || is_loop(text) {
            break;
        }
        row.extend(tokens(text).map(str::to_owned));
        if !row.is_empty() {
            start.get_or_insert(line);
        }
    }
    match start {
        Some(line) if row.len() != width => Err(Problem::UnevenCifRow(width).at(line)),
        _ => Ok(start),
    }
}

/// The unquoted values of a line, up to its comment.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let token;
        (token, rest) = match rest.chars().next()? {
            '#' => return None,
            quote @ ('\'' | '"') => split_at_closing(quote, &rest[1..]),
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        Some(token)
    })
}

/// A quote closes a value only at the end of a word, so `'O5''` is the name `O5'`.
fn split_at_closing(quote: char, text: &str) -> (&str, &str) {
    text.match_indices(quote)
        .map(|(at, _)| (&text[..at], &text[at + 1..]))
        .find(|(_, rest)| rest.chars().next().is_none_or(char::is_whitespace))
        .unwrap_or((text, ""))
}

/// Empty where the column is absent, or its value is unknown (`?`) or does not apply (`.`).
fn value(row: &[String], column: Option<usize>) -> &str {
    column
        .map(|column| row[column].as_str())
        .filter(|value| !matches!(*value, "?" | "."))
        .unwrap_or_default()
}

/// Where a row keeps each part of an [`Atom`].
struct Columns {
    name: usize,
    residue_name: usize,
    centre: [usize; 3],
    element: Option<usize>,
    residue: [Option<usize>; 3],
    location: Option<usize>,
    group: Option<usize>,
    model: Option<usize>,
}

impl Columns {
    fn new(tags: &[String]) -> Result<Self, Problem> {
        let find = |name: &str| tags.iter().position(|tag| tag.eq_ignore_ascii_case(name));
        let require = |name| find(name).ok_or(Problem::MissingTag(name));
        Ok(Self {
            centre: [require("Cartn_x")?, require("Cartn_y")?, require("Cartn_z")?],
            name: require("label_atom_id").or_else(|e| find("auth_atom_id").ok_or(e))?,
            residue_name: require("label_comp_id").or_else(|e| find("auth_comp_id").ok_or(e))?,
            element: find("type_symbol"),
            residue: [
                find("auth_asym_id").or(find("label_asym_id")),
                find("auth_seq_id").or(find("label_seq_id")),
                find("pdbx_PDB_ins_code"),
            ],
            location: find("label_alt_id"),
            group: find("group_PDB"),
            model: find("pdbx_PDB_model_num"),
        })
    }

    fn atom<'a>(&self, row: &'a [String], in_first_model: bool) -> Atom<'a> {
        Atom {
            name: &row[self.name],
            element: value(row, self.element),
            residue_name: &row[self.residue_name],
            residue: self.residue.map(|column| value(row, column)),
            location: value(row, self.location),
            centre: self.centre.map(|column| row[column].as_str()),
            is_hetero: value(row, self.group) == "HETATM",
            in_first_model,
        }
    }
}
