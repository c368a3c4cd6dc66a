//! Reads past titles and headers to the first line that shows the format.

use std::io::Read;
use std::path::Path;

use super::error::{Fault, Problem};
use super::fields::{Content, words};
use super::header::Header;
use super::lines::Lines;
use super::table::Layout;
use super::{mmcif, pdb, pqr};

/// Far more than the records that come before the atoms in any PDB file.
pub const MAX_PREAMBLE_LINES: usize = 100_000;

pub enum Format {
    Table(Layout),
    Pdb,
    Pqr,
    Mmcif,
}

/// Tells the format, and leaves `lines` at the first line for that format's reader.
pub fn detect(lines: &mut Lines<impl Read>, name: &str) -> Result<Format, Fault> {
    let extension = Path::new(name).extension();
    let mut preamble = Preamble {
        named_pqr: extension.is_some_and(|e| e.eq_ignore_ascii_case("pqr")),
        ..Preamble::default()
    };
    let mut lines_of_text = 0;
    let problem = loop {
        let Some((line, text)) = lines.advance()? else {
            break Problem::NoSpheres;
        };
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
    Err(preamble.damaged_row.unwrap_or_else(|| problem.at(lines.last_number())))
}

/// What the lines so far have shown.
#[derive(Default)]
struct Preamble {
    named_pqr: bool,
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
    fn add(&mut self, text: &str, line: usize) -> Result<Option<Format>, Fault> {
        let here = |problem: Problem| problem.at(line);

        if !pdb::is_prose(text)
            && let Some(header) = Header::parse(text, line)
        {
            self.header = Some(header);
            self.damaged_row = None;
            return Ok(None);
        }
        if let Some(header) = &self.header {
            let layout = Layout::new(text, line, Some(header)).map_err(here)?;
            return Ok(Some(Format::Table(layout)));
        }
        if pdb::is_numbered_atom(text) {
            return self.format_of_atom(text).map(Some).map_err(here);
        }
        if let Some((_, previous)) = &self.title
            && mmcif::opens_block(previous, text)
        {
            return Ok(Some(Format::Mmcif));
        }

        let layout = match &self.commented_header {
            Some(comment) => Layout::under_comment(text, line, comment),
            None => Layout::new(text, line, None),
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

    /// Accepts a table that has no header line, if nothing above it was part of it.
    fn start_table(&mut self, layout: Layout) -> Result<Format, Fault> {
        match (self.damaged_row.take(), &self.title) {
            (Some(fault), _) => Err(fault),
            (None, Some((line, title))) if layout.is_headed_by(title) => {
                Err(Problem::UnknownHeader.at(*line))
            }
            _ => Ok(Format::Table(layout)),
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
        match pqr::numbers(record) {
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
