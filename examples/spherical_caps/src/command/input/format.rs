//! Reads past titles and headers to the first line that shows the format.

use std::io::Read;

use super::error::{Fault, Problem};
use super::fields::{Content, words};
use super::foreign::Signs;
use super::header::{DUMP_HEADER, Header};
use super::lines::Lines;
use super::models::Mark;
use super::table::Layout;
use super::{Choice, Format, mmcif, pdb, pqr, records};

/// Far more than the records that come before the atoms in any PDB file.
pub const MAX_PREAMBLE_LINES: usize = 100_000;

/// What a format's reader needs of the lines that it does not see.
pub enum Start {
    Table(Layout),
    Records(Format, Option<Mark>),
    Mmcif,
}

/// Tells the format, and leaves `lines` at the first line for that format's reader.
pub fn detect(lines: &mut Lines<impl Read>, name: &str, choice: &Choice) -> Result<Start, Fault> {
    match choice.format {
        Some(Format::Mmcif) => return Ok(Start::Mmcif),
        Some(format @ (Format::Pdb | Format::Pqr)) => return Ok(Start::Records(format, None)),
        Some(Format::Table) | None => {}
    }
    let mut preamble = Preamble {
        named_pqr: name.to_ascii_lowercase().trim_end_matches(".gz").ends_with(".pqr"),
        is_table: choice.format.is_some(),
        radius: choice.radius,
        ..Preamble::default()
    };
    let mut signs = Signs::default();
    let mut lines_of_text = 0;
    let problem = loop {
        let Some((line, text)) = lines.advance()? else {
            break Problem::NoSpheres;
        };
        if let Some(format) =
            signs.format_of(text, line).filter(|_| !preamble.is_table && preamble.header.is_none())
        {
            return Err(Problem::ForeignFormat(format).at(line));
        }
        match Content::of(text) {
            Content::Blank => {}
            Content::Comment(comment) => preamble.add_comment(comment, line),
            Content::Fields(_) if lines_of_text == MAX_PREAMBLE_LINES => {
                break Problem::PreambleTooLong { limit: MAX_PREAMBLE_LINES };
            }
            Content::Fields(text) => {
                lines_of_text += 1;
                if let Some(format) = preamble.add(text, line)? {
                    lines.put_back();
                    return Ok(format);
                }
            }
        }
    };
    Err(preamble
        .under_header
        .or(preamble.damaged_row)
        .unwrap_or_else(|| problem.at(lines.last_number())))
}

/// What the lines so far have shown.
#[derive(Default)]
struct Preamble {
    named_pqr: bool,
    is_table: bool,
    radius: Option<f64>,
    /// The last record that bears on models.
    mark: Option<Mark>,
    /// The first line that would be a lost atom, if records follow.
    hidden_atom: Option<Fault>,
    /// Why the line under the header is no row. It is no error if atoms follow, since any record can hold the words
    /// X, Y and Z.
    under_header: Option<Fault>,
    header: Option<Header>,
    commented_header: Option<Header>,
    /// The last line that was passed over, and its number.
    title: Option<(usize, String)>,
    /// The first line that looks like a row but gives no sphere. It is an error only if rows follow
    /// with no header between, since PDB files and export details have such lines too.
    damaged_row: Option<Fault>,
}

impl Preamble {
    fn add_comment(&mut self, comment: &str, line: usize) {
        // In `columns: r x y z`, the label is not a column.
        let names = comment.split_once(": ").map_or(comment, |(_, rest)| rest);
        if let Some(header) = Header::parse(names, line) {
            self.commented_header = Some(header);
        }
    }

    /// Returns the format if this line is the first of the data.
    fn add(&mut self, text: &str, line: usize) -> Result<Option<Start>, Fault> {
        let here = |problem: Problem| problem.at(line);

        if self.under_header.is_none() {
            if !pdb::is_prose(text)
                && let Some(header) = Header::parse(text, line)
            {
                self.header = Some(header);
                self.damaged_row = None;
                return Ok(None);
            } else if text.starts_with(DUMP_HEADER) {
                return Err(here(Problem::ScaledDump));
            }
            match self
                .header
                .as_ref()
                .map(|header| Layout::new(text, line, Some(header), self.radius))
            {
                Some(Ok(layout)) => return Ok(Some(Start::Table(layout))),
                Some(Err(problem)) if self.is_table => return Err(here(problem)),
                Some(Err(problem)) => self.under_header = Some(here(problem)),
                None => {}
            }
        }
        if !self.is_table
            && let Some(start) = self.start_molecule(text, line)?
        {
            return Ok(Some(start));
        }

        let layout = match &self.commented_header {
            Some(comment) => Layout::under_comment(text, line, comment, self.radius),
            None => Layout::new(text, line, None, self.radius),
        };
        match layout {
            Ok(layout) => return self.start_table(layout).map(Some),
            Err(problem) if self.damaged_row.is_none() && looks_like_row(text) => {
                self.damaged_row = Some(here(with_title_hint(problem)));
            }
            Err(_) => {}
        }
        self.title = Some((line, text.to_owned()));
        Ok(None)
    }

    fn start_molecule(&mut self, text: &str, line: usize) -> Result<Option<Start>, Fault> {
        if records::is_atom(text) {
            let format = self
                .format_of_atom(text)
                .map_err(|problem| self.under_header.take().unwrap_or(problem.at(line)))?;
            return self
                .hidden_atom
                .take()
                .map_or(Ok(Some(Start::Records(format, self.mark))), Err);
        } else if self.hidden_atom.is_none() && records::hides_atom(text) {
            self.hidden_atom = Some(Problem::HiddenAtom.at(line));
        }
        self.mark = records::mark_of(text).or(self.mark);
        Ok(self
            .title
            .as_ref()
            .is_some_and(|(_, previous)| mmcif::opens_block(previous, text))
            .then_some(Start::Mmcif))
    }

    /// Accepts a table that has no header line, if nothing above it was part of it.
    fn start_table(&mut self, layout: Layout) -> Result<Start, Fault> {
        match (self.under_header.take().or(self.damaged_row.take()), &self.title) {
            (Some(fault), _) => Err(fault),
            (None, Some((line, title))) if layout.is_headed_by(title) => {
                Err(Problem::UnknownHeader.at(*line))
            }
            _ => Ok(Start::Table(layout)),
        }
    }

    /// PQR puts the charge and the radius where PDB has the occupancy and the B factor.
    fn format_of_atom(&self, record: &str) -> Result<Format, Problem> {
        if self.named_pqr {
            return Ok(Format::Pqr);
        }
        if pdb::is_aligned(record) {
            return Ok(Format::Pdb);
        }
        let has_pdb_precision = |n: &str| n.split_once('.').is_some_and(|(_, f)| f.len() == 2);
        match pqr::Record::split(record).map(|record| record.numbers) {
            Ok([.., q, r]) if !(has_pdb_precision(q) && has_pdb_precision(r)) => Ok(Format::Pqr),
            // The PDB reader can say which coordinate is damaged.
            _ if pdb::has_b_factor(record) => Ok(Format::Pdb),
            _ => Err(Problem::PdbOrPqr),
        }
    }
}

/// Adds the way out for a line that was never meant as `x y z r`, where that is plausible.
fn with_title_hint(problem: Problem) -> Problem {
    match problem {
        Problem::NotANumber { .. } => Problem::NeitherTitleNorRow(Box::new(problem)),
        _ => problem,
    }
}

/// Whether a line starts with a value, or has several that make up half of its words.
fn looks_like_row(text: &str) -> bool {
    let values = words(text).filter(|word| looks_like_value(word)).count();
    words(text).next().is_some_and(looks_like_value)
        || values >= 2 && 2 * values >= words(text).count()
}

/// Whether a word is a number, a number with a typing error, or a stand-in for a missing one.
fn looks_like_value(word: &str) -> bool {
    const MISSING: [&str; 5] = ["na", "n/a", "null", "none", "?"];

    let letters = word.chars().filter(|c| c.is_alphabetic()).count();
    let is_time = word.contains(':');
    word.parse::<f64>().is_ok()
        || word.contains(char::is_numeric) && letters <= 1 && !is_time
        || word.starts_with('#')
        || MISSING.iter().any(|m| word.eq_ignore_ascii_case(m))
}
