//! Tables with one sphere in each row.

use std::io::Read;

use super::error::{Fault, Problem};
use super::fields::{Content, Separator};
use super::header::{DUMP_HEADER, Header, quantity_named};
use super::lines::Lines;
use super::number::{Decimals, is_number};
use super::spheres::{self, MAX_SPHERES, QUANTITIES, Spheres};
use super::tally::{Omission, Origin, Tally};
use super::{Choice, Format, Input, Labels, Structure};

/// Where a table keeps its numbers, as its header and first row show.
pub struct Layout {
    separator: Separator,
    /// The columns of x, y, z and any radius.
    columns: Vec<usize>,
    /// For a table that has none.
    radius: Option<f64>,
    is_dump: bool,
    /// The first row's line and shape, which the other rows are held to.
    first_line: usize,
    shape: Shape,
    /// There is no header, and the rows would also make sense as `id x y z r`.
    may_start_with_id: bool,
    /// Rows have a field more than the header, which could be their names.
    may_have_row_names: bool,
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
    pub fn new(
        row: &str,
        line: usize,
        header: Option<&Header>,
        radius: Option<f64>,
    ) -> Result<Self, Problem> {
        let separator = separator(row, header);
        let fields = separator.split(row);
        let shape = Shape::of(&fields);
        let has_spare_field = header.is_some_and(|header| fields.len() == header.width() + 1)
            && fields.last().is_some_and(|last| !last.is_empty());
        // R quotes all text and no number, and has no name for the column of the rows' names.
        let has_row_names = has_spare_field
            && header.is_some_and(|header| header.is_quoted)
            && row.trim_start().starts_with('"')
            && row.matches('"').count() < 2 * fields.len();
        let columns = match header {
            Some(header) => header.columns(radius.is_some())?,
            None if radius.is_some() && fields.iter().skip(3).all(|field| field.is_empty()) => {
                vec![0, 1, 2]
            }
            None => vec![0, 1, 2, 3],
        };
        let layout = Self {
            separator,
            radius: radius.filter(|_| columns.len() < QUANTITIES.len()),
            columns: columns
                .into_iter()
                .map(|column| column + usize::from(has_row_names))
                .collect(),
            is_dump: header.is_some_and(|header| header.is_of_dump),
            first_line: line,
            shape,
            // The user expects no radii, so even four numbers could be `id x y z`.
            may_start_with_id: header.is_none()
                && fields.get(4 - usize::from(radius.is_some())).is_some_and(|f| is_number(f)),
            may_have_row_names: has_spare_field && !has_row_names,
        };
        spheres::checked(layout.values(&fields, line, &mut layout.decimals())?)?;
        match header.filter(|_| !has_row_names) {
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
    pub fn under_comment(
        row: &str,
        line: usize,
        comment: &Header,
        radius: Option<f64>,
    ) -> Result<Self, Problem> {
        let shape = Shape::of(&separator(row, Some(comment)).split(row));
        // With numbers to spare, the words before `x` could name columns too.
        let x_is_first = comment.starts_with_x() || shape.through_last_number <= QUANTITIES.len();
        let is_prose = !shape.fits(comment) && comment.is_in_default_order() && x_is_first;
        Self::new(row, line, (!is_prose).then_some(comment), radius)
    }

    /// Whether a line that was taken for a title is more likely a header with unknown names.
    pub fn is_headed_by(&self, title: &str) -> bool {
        let names = self.separator.split(title);
        names.len() == self.shape.fields
            && match self.separator {
                Separator::Whitespace => names.iter().any(|name| quantity_named(name).is_some()),
                _ => names.iter().filter(|name| !name.is_empty()).count() >= self.columns.len(),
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
        let needed = self.columns.iter().copied().fold(0, usize::max) + 1;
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
        Ok([value(0)?, value(1)?, value(2)?, self.radius.map_or_else(|| value(3), Ok)?])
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
        .filter(|separator| separator.split(row).len() >= QUANTITIES.len() - 1)
        .unwrap_or_else(|| Separator::of_row(row))
}

/// Reads the rows, starting with the one that `layout` was made from. A dump may have several frames.
pub fn read(
    lines: &mut Lines<impl Read>,
    layout: &Layout,
    choice: &Choice,
) -> Result<Input, Fault> {
    let unusable = [(!choice.chains.is_empty(), "--chains"), (choice.radii.is_some(), "--radii")];
    if let Some((_, option)) = unusable.into_iter().find(|&(is_given, _)| is_given) {
        return Err(Problem::NotForTables(option).at(layout.first_line));
    }
    let (mut structures, mut frames, mut rows, mut kept) = (Vec::new(), 0, 0, 0);
    while frames == 0 || layout.is_dump && skip_to_rows(lines)? {
        let spheres = read_frame(lines, layout)?;
        (frames, rows) = (frames + 1, rows + spheres.len());
        if choice.model.wants(frames - 1, frames) && !spheres.is_empty() {
            kept += spheres.len();
            if kept > MAX_SPHERES {
                return Err(Problem::TooManySpheres { limit: MAX_SPHERES }.at(lines.last_number()));
            }
            let tally = Tally::of(
                spheres.len(),
                if layout.radius.is_some() { Origin::Option } else { Origin::File },
            );
            structures.push(Structure { model: frames, spheres, labels: Labels::default(), tally });
        }
    }
    match &mut structures[..] {
        [] => return Err(Problem::NoSuchModel { first: 1, last: frames }.at(lines.last_number())),
        [only] => only.tally.leave_out(Omission::Model, rows - kept),
        _ => {}
    }
    Ok(Input { format: Format::Table, structures })
}

/// Passes over what a dump has between frames, and tells whether there is another.
fn skip_to_rows(lines: &mut Lines<impl Read>) -> Result<bool, Fault> {
    while let Some((_, text)) = lines.advance()? {
        if text.starts_with(DUMP_HEADER) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn read_frame(lines: &mut Lines<impl Read>, layout: &Layout) -> Result<Vec<crate::Sphere>, Fault> {
    let mut spheres: Spheres = Spheres::default();
    let (mut decimals, mut rows, mut counts_rows) =
        (layout.decimals(), 0, layout.may_have_row_names);
    while let Some((line, text)) = lines.advance()? {
        if layout.is_dump && text.starts_with("ITEM:") {
            lines.put_back();
            break;
        } else if let Content::Fields(row) = Content::of(text) {
            let fields = layout.separator.split(row);
            rows += 1;
            counts_rows = counts_rows && fields[0].parse() == Ok(rows);
            layout
                .values(&fields, line, &mut decimals)
                .and_then(|values| spheres.push(values))
                .map_err(|problem| problem.at(line))?;
        }
    }
    decimals.finish()?;

    let spheres = spheres.into_vec();
    if layout.may_start_with_id && spheres.iter().all(|s| s.centre[0].fract() == 0.0) {
        return Err(Problem::AmbiguousColumns(layout.shape.fields).at(layout.first_line));
    } else if counts_rows && rows > 1_usize {
        return Err(Problem::UnnamedIds.at(layout.first_line));
    }
    Ok(spheres)
}
