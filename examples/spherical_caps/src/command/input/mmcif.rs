//! The `_atom_site` loop of the mmCIF format.

use std::collections::HashMap;
use std::io::Read;

use super::element::NamePlace;
use super::error::{Fault, Problem};
use super::labels::{Label, Residue};
use super::lines::Lines;
use super::models::{Mark, Models};
use super::molecule::Atom;
use super::{Choice, Format, Input, radii};

const CATEGORY: &str = "_atom_site.";

/// Whether two lines in a row start a CIF data block, unlike a title such as `data_set_1`.
pub fn opens_block(first: &str, second: &str) -> bool {
    let second = second.trim_start();
    after("data_", first.trim_start()).is_some() && (second.starts_with('_') || is_loop(second))
}

/// What follows a keyword, which has no case.
fn after<'a>(keyword: &str, text: &'a str) -> Option<&'a str> {
    text.split_at_checked(keyword.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(keyword))
        .map(|(_, rest)| rest)
}

fn is_loop(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("loop_"))
}

/// Reads the `_atom_site` loop of each data block.
pub fn read(lines: &mut Lines<impl Read>, choice: &Choice) -> Result<Input, Fault> {
    let (mut models, mut row) = (Models::new(choice), Vec::new());
    while let Some(tags) = read_tags(lines)? {
        let columns = Columns::new(&tags).map_err(|problem| problem.at(lines.last_number()))?;
        // A model's rows need not lie together.
        let (mut names, mut current) = (HashMap::new(), None);
        while let Some(line) = read_row(lines, tags.len(), &mut row)? {
            let name = value(&row, columns.model);
            if current.as_deref() != Some(name) {
                let new = names.len();
                let index = *names.entry(name.to_owned()).or_insert(new);
                models.mark(if index == new {
                    Mark::Model(name.parse().ok())
                } else {
                    Mark::Again(index)
                })?;
                current = Some(name.to_owned());
            }
            models.add(&columns.atom(&row), line)?;
        }
        models.mark(Mark::EndOfPart)?;
    }
    models.finish(Format::Mmcif, lines.last_number())
}

/// Finds the next such loop, and returns its tags without their category.
fn read_tags(lines: &mut Lines<impl Read>) -> Result<Option<Vec<String>>, Fault> {
    let mut tags = Vec::new();
    let mut in_text_field = false;
    let mut in_loop_header = false;
    while let Some((_, text)) = lines.advance()? {
        in_text_field ^= text.starts_with(';');
        let Some(first) = tokens(text).next().filter(|_| !in_text_field) else {
            continue;
        };
        if !tags.is_empty() && after(CATEGORY, first).is_none() {
            lines.put_back();
            return Ok(Some(tags));
        }
        for word in tokens(text) {
            match after(CATEGORY, word) {
                Some(tag) if in_loop_header => tags.push(tag.to_owned()),
                _ => in_loop_header = is_loop(word),
            }
        }
    }
    Ok(None)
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
        if text.starts_with('_') || after("data_", text).is_some() || is_loop(text) {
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
    /// The residue's place in its polymer.
    place: Option<usize>,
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
            place: find("label_seq_id"),
            model: find("pdbx_PDB_model_num"),
        })
    }

    fn atom<'a>(&self, row: &'a [String]) -> Atom<'a> {
        let [chain, number, insertion] = self.residue.map(|column| value(row, column));
        let residue = Residue { chain, number, insertion, name: &row[self.residue_name] };
        let is_hetero = match value(row, self.group) {
            // Some programs give no residue a place.
            "" => {
                self.place.is_some_and(|place| row[place] == ".")
                    && !radii::is_standard(residue.name)
            }
            group => group.eq_ignore_ascii_case("HETATM"),
        };
        Atom {
            label: Label { residue, name: &row[self.name], element: value(row, self.element) },
            name_place: NamePlace::Unknown,
            location: value(row, self.location),
            centre: self.centre.map(|column| row[column].as_str()),
            radius: None,
            is_hetero,
        }
    }
}
