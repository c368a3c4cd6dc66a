//! Tables with one sphere in each row.

use std::io::Read;

use super::Input;
use super::error::{Fault, Problem};
use super::fields::{Content, Separator};
use super::header::{Header, quantity_named};
use super::lines::Lines;
use super::number::{Decimals, is_number};
use super::spheres::{self, QUANTITIES, Spheres};

/// Where a table keeps its numbers, as its header and first row show.
pub struct Layout {
    separator: Separator,
    /// The columns of x, y, z and the radius.
    columns: [usize; 4],
    /// The first row's line and shape, which the other rows are held to.
    first_line: usize,
    shape: Shape,
    /// There is no header, and the rows would also make sense as `id x y z r`.
    may_start_with_id: bool,
}

#[derive(Clone, Copy)]
struct Shape {
    fields: usize,
    /// The fields up to the last number. Free text after that may vary from row to row.
    through_last_number: usize,
}

impl Shape {
    fn of(fields: &[&str]) -> Self {
        let last_number = fields.iter().rposition(|field| is_number(field));
        Self { fields: fields.len(), through_last_number: last_number.map_or(0, |at| at + 1) }
    }

    fn fits(self, header: &Header) -> bool {
        (self.through_last_number..=self.fields).contains(&header.width())
    }
}

impl Layout {
    /// The layout of a table whose first row is `row`. Fails if that row gives no sphere.
    pub fn new(row: &str, line: usize, header: Option<&Header>) -> Result<Self, Problem> {
        let separator = separator(row, header);
        let fields = separator.split(row);
        let shape = Shape::of(&fields);
        let layout = Self {
            separator,
            columns: header.map_or(Ok([0, 1, 2, 3]), Header::columns)?,
            first_line: line,
            shape,
            may_start_with_id: header.is_none() && fields.get(4).is_some_and(|f| is_number(f)),
        };
        spheres::checked(layout.values(&fields, line, &mut layout.decimals())?)?;
        match header {
            Some(header) if !shape.fits(header) => Err(Problem::UnevenRow {
                found: shape.fields,
                expected: header.width(),
                model_line: header.line,
            }),
            _ => Ok(layout),
        }
    }

    /// As [`Layout::new`], under a comment that names columns. That may be a header, as `savetxt`
    /// in `numpy` writes it, or prose that only mentions the usual order.
    pub fn under_comment(row: &str, line: usize, comment: &Header) -> Result<Self, Problem> {
        let shape = Shape::of(&separator(row, Some(comment)).split(row));
        // With numbers to spare, the words before `x` could name columns too.
        let x_is_first = comment.starts_with_x() || shape.through_last_number <= QUANTITIES.len();
        let is_prose = !shape.fits(comment) && comment.is_in_default_order() && x_is_first;
        Self::new(row, line, (!is_prose).then_some(comment))
    }

    /// Whether a line that was taken for a title is more likely a header with unknown names.
    pub fn is_headed_by(&self, title: &str) -> bool {
        let names = self.separator.split(title);
        names.len() == self.shape.fields
            && match self.separator {
                Separator::Whitespace => names.iter().any(|name| quantity_named(name).is_some()),
                _ => names.iter().filter(|name| !name.is_empty()).count() >= QUANTITIES.len(),
            }
    }

    fn decimals(&self) -> Decimals {
        // Spreadsheets turn to semicolons exactly where the comma is the decimal mark.
        Decimals::new(self.separator == Separator::Semicolon)
    }

    fn values(
        &self,
        fields: &[&str],
        line: usize,
        decimals: &mut Decimals,
    ) -> Result<[f64; 4], Problem> {
        let needed = self.columns.into_iter().fold(0, usize::max) + 1;
        if fields.len() < needed {
            return Err(Problem::ShortLine { found: fields.len(), needed });
        }
        // A field lost or gained would shift other numbers into the columns that are read.
        if fields.len() != self.shape.fields
            && Shape::of(fields).through_last_number != self.shape.through_last_number
        {
            return Err(Problem::UnevenRow {
                found: fields.len(),
                expected: self.shape.fields,
                model_line: self.first_line,
            });
        }
        if let Some(&label) = fields.iter().find(|field| is_summary_label(field)) {
            return Err(Problem::SummaryRow(label.into()));
        }
        let mut value = |i: usize| decimals.parse(fields[self.columns[i]], QUANTITIES[i], line);
        Ok([value(0)?, value(1)?, value(2)?, value(3)?])
    }
}

/// Whether a cell marks a spreadsheet's row of totals, which would pass for one huge sphere.
fn is_summary_label(field: &str) -> bool {
    const LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

    let field = field.trim_end_matches(':');
    LABELS.iter().any(|label| field.eq_ignore_ascii_case(label))
}

/// The header's separator if the row has it too. A header in a comment often has spaces instead.
fn separator(row: &str, header: Option<&Header>) -> Separator {
    header
        .map(|header| header.separator)
        .filter(|&separator| separator != Separator::Whitespace)
        .filter(|separator| separator.split(row).len() >= QUANTITIES.len())
        .unwrap_or_else(|| Separator::of_row(row))
}

/// Reads the rows, starting with the one that `layout` was made from.
pub fn read(lines: &mut Lines<impl Read>, layout: &Layout) -> Result<Input, Fault> {
    let mut spheres: Spheres = Spheres::default();
    let mut decimals = layout.decimals();
    while let Some((line, text)) = lines.advance()? {
        if let Content::Fields(row) = Content::of(text) {
            layout
                .values(&layout.separator.split(row), line, &mut decimals)
                .and_then(|values| spheres.push(values))
                .map_err(|problem| problem.at(line))?;
        }
    }
    decimals.finish()?;

    let spheres = spheres.into_vec();
    if layout.may_start_with_id && spheres.iter().all(|s| s.centre[0].fract() == 0.0) {
        return Err(Problem::AmbiguousColumns(layout.shape.fields).at(layout.first_line));
    }
    Ok(Input { spheres, note: None })
}
