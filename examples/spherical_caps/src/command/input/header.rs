//! The line that names a table's columns.

use super::error::Problem;
use super::fields::Separator;
use super::spheres::QUANTITIES;

/// The index of the radius in [`QUANTITIES`]; x, y and z come before it.
const RADIUS: usize = 3;

/// Comes before the names in a dump of LAMMPS.
pub const DUMP_HEADER: &str = "ITEM: ATOMS";

pub struct Header {
    pub line: usize,
    pub is_of_dump: bool,
    /// Whether each name is in quotes, as R writes them.
    pub is_quoted: bool,
    pub separator: Separator,
    /// For each column up to the last that has a name, its index in [`QUANTITIES`], if it has one.
    quantities: Vec<Option<usize>>,
}

impl Header {
    /// Takes `text` as a header if it names x, y and z.
    pub fn parse(text: &str, line: usize) -> Option<Self> {
        use Separator::{Comma, Semicolon, Tab, Whitespace};

        [Semicolon, Comma, Tab, Whitespace]
            .into_iter()
            .map(|separator| Self::split(text, separator, line))
            .find(|header| (0..RADIUS).all(|axis| header.quantities.contains(&Some(axis))))
    }

    fn split(text: &str, separator: Separator, line: usize) -> Self {
        let of_dump = text.strip_prefix(DUMP_HEADER);
        let mut names = separator.split(of_dump.unwrap_or(text));
        let is_quoted = text.matches('"').count() == 2 * names.len();
        if separator == Separator::Whitespace {
            // In `x (nm) y (nm)`, the units are not columns.
            names.retain(|name| !name.starts_with(['(', '[']));
        }
        while names.pop_if(|name| name.is_empty()).is_some() {}
        // A dump's `xu` is x, not wrapped into the box. It serves where there is no other.
        if of_dump.is_some() && !names.contains(&"x") {
            names
                .iter_mut()
                .filter(|name| matches!(**name, "xu" | "yu" | "zu"))
                .for_each(|name| *name = &name[..1]);
        }
        let quantities = names.into_iter().map(quantity_named).collect();
        Self { line, is_of_dump: of_dump.is_some(), is_quoted, separator, quantities }
    }

    pub fn width(&self) -> usize {
        self.quantities.len()
    }

    /// Whether the names come in the order that a table without a header has.
    pub fn is_in_default_order(&self) -> bool {
        self.quantities.iter().flatten().is_sorted()
    }

    pub fn starts_with_x(&self) -> bool {
        self.quantities.first() == Some(&Some(0))
    }

    /// The columns of x, y and z, and of the radius unless it `may_lack` that and does.
    pub fn columns(&self, may_lack: bool) -> Result<Vec<usize>, Problem> {
        let column = |index: usize| {
            let (quantity, header_line) = (QUANTITIES[index], self.line);
            let mut named = (0..self.width()).filter(|&at| self.quantities[at] == Some(index));
            match (named.next(), named.next()) {
                (Some(column), None) => Ok(column),
                (None, _) => Err(Problem::MissingColumn { quantity, header_line }),
                (Some(_), Some(_)) => Err(Problem::RepeatedColumn { quantity, header_line }),
            }
        };
        let lacks = may_lack && !self.quantities.contains(&Some(RADIUS));
        (0..QUANTITIES.len() - usize::from(lacks)).map(column).collect()
    }
}

/// The index in [`QUANTITIES`] of a column's name, whatever its case, punctuation and unit.
pub fn quantity_named(name: &str) -> Option<usize> {
    const AFFIXES: [&str; 6] = ["", "pos", "position", "coord", "centre", "center"];

    let name: String = name
        .chars()
        .take_while(|c| !matches!(c, '(' | '['))
        .filter(|c| c.is_alphanumeric())
        .map(|c| c.to_ascii_lowercase())
        .collect();
    if matches!(name.as_str(), "r" | "rad" | "radius" | "radii") {
        return Some(RADIUS);
    }
    // ParaView numbers the axes.
    if let Some(axis) = ["points0", "points1", "points2"].into_iter().position(|own| own == name) {
        return Some(axis);
    }
    ['x', 'y', 'z'].into_iter().position(|axis| {
        let affix = name.strip_prefix(axis).or(name.strip_suffix(axis));
        affix.is_some_and(|affix| AFFIXES.contains(&affix))
    })
}
