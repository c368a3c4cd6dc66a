//! Why an input is refused.

use std::collections::TryReserveError;
use std::{fmt, io};

use thiserror::Error;

/// An input that gave no spheres. The message is complete without a chain of sources.
#[derive(Debug, Error)]
pub enum InputError {
    #[error("cannot open {name}: {cause}")]
    Open { name: String, cause: io::Error },
    #[error("{name}, line {line}: {problem}")]
    Content { name: String, line: usize, problem: Problem },
}

/// A problem and its line, in a file not yet named.
#[derive(Debug)]
pub struct Fault {
    line: usize,
    problem: Problem,
}

impl Fault {
    pub fn in_file(self, name: &str) -> InputError {
        InputError::Content { name: name.to_owned(), line: self.line, problem: self.problem }
    }
}

/// What is wrong with a line.
#[derive(Debug, Error)]
pub enum Problem {
    #[error("cannot read: {0}")]
    Io(io::Error),
    #[error(
        "this is not text; unpack it if it is compressed other than by gzip, export it as CSV if it is a \
         workbook, or save it as UTF-8"
    )]
    NotText,
    #[error("the line has terminal escape codes; save the text without colours")]
    ColourCodes,
    #[error("the line is longer than the limit of {limit} bytes; put one sphere on each line")]
    LineTooLong { limit: usize },
    #[error("there are more spheres than the limit of {limit}; split the input")]
    TooManySpheres { limit: usize },
    #[error("no sphere in the first {limit} lines of text; give one on each line, as `x y z r`")]
    PreambleTooLong { limit: usize },
    #[error("the input ends with no spheres; give one on each line, as `x y z r`")]
    NoSpheres,
    #[error("there is not enough memory to hold the input up to here; split it")]
    OutOfMemory(#[from] TryReserveError),
    #[error(
        "this is a {0} file, which is not read; convert it to PDB, mmCIF, PQR or a table of `x y z r`"
    )]
    ForeignFormat(&'static str),
    #[error("there is no such model; they are numbered from {first} to {last}")]
    NoSuchModel { first: usize, last: usize },
    #[error(
        "there is no chain {absent}; the chains are {present}, and --chains takes them with commas between"
    )]
    NoSuchChain { absent: Excerpt, present: Excerpt },
    #[error("a table has no names of chains or atoms for {0} to go by; leave that out")]
    NotForTables(&'static str),
    #[error(
        "a line of radii is `RESIDUE ATOM RADIUS`, `ANY ATOM RADIUS` or `ELEMENT RADIUS`, with a decimal point"
    )]
    NotARadiusLine,
    #[error("an earlier line gives this atom the radius {0}; remove one")]
    SecondRadius(f64),

    #[error("{quantity} is empty; give a number")]
    Empty { quantity: &'static str },
    #[error("{quantity} is {text}, which is not a number; write it like `-1.5` or `2e-3`")]
    NotANumber { quantity: &'static str, text: Excerpt },
    #[error("{quantity} is {value}; give a finite number")]
    NotFinite { quantity: &'static str, value: f64 },
    #[error("{quantity} is {value:e}, beyond the limit of ±{limit:e}; use a larger unit")]
    TooLarge { quantity: &'static str, value: f64, limit: f64 },
    #[error("the radius is {0}, which is negative; give 0 or more")]
    NegativeRadius(f64),
    #[error(
        "the file has both points and commas in its numbers, as in {0}; use one decimal mark and \
         no thousands separator"
    )]
    MixedDecimalMarks(Excerpt),
    #[error(
        "the comma in {0} could mark decimals or thousands; use decimal points and no thousands \
         separator"
    )]
    AmbiguousComma(Excerpt),

    #[error(
        "the line has {found} of the {needed} fields needed for x, y, z and the radius; put each \
         sphere whole on one line, and `#` before other text; if there are no radii, give --radius"
    )]
    ShortLine { found: usize, needed: usize },
    #[error(
        "the line has {found} fields where line {model_line} has {expected}; give every row the \
         same columns"
    )]
    UnevenRow { found: usize, expected: usize, model_line: usize },
    #[error("the row labelled {0} looks like a summary, not a sphere; remove or rename it")]
    SummaryRow(Excerpt),
    #[error(
        "the header on line {header_line} has no column for {quantity}; name the columns `x`, \
         `y`, `z` and `r`; if there are no radii, give --radius"
    )]
    MissingColumn { quantity: &'static str, header_line: usize },
    #[error("the header on line {header_line} has two columns for {quantity}; rename one")]
    RepeatedColumn { quantity: &'static str, header_line: usize },
    #[error(
        "this looks like a header, but does not name x, y and z; name the columns `x`, `y`, `z` \
         and `r`, or start the line with `#` if they are in that order"
    )]
    UnknownHeader,
    #[error(
        "the first of {0} columns holds only whole numbers, so it could be x or an id; add a \
         header, such as `id x y z r`"
    )]
    AmbiguousColumns(usize),
    #[error(
        "each row has one field more than the header, and the first counts the rows; give that column a name"
    )]
    UnnamedIds,
    #[error("this dump has no columns `x`, `y` and `z`; write those, and not scaled ones")]
    ScaledDump,
    #[error(
        "{0} (if this is a title, start it with `#`; if a label, name the columns in a header)"
    )]
    NeitherTitleNorRow(Box<Problem>),

    #[error(
        "this atom record could be PQR, or PDB that has lost its alignment; give a PQR file \
         `--format pqr` or a name that ends in `.pqr`, or restore the PDB columns"
    )]
    PdbOrPqr,
    #[error("a PDB atom record needs ASCII text up to column 54, where z ends; restore the line")]
    ShortPdbRecord,
    #[error(
        "a PQR atom record ends in 5 numbers (x, y, z, charge, radius), but this one has \
         {0}; restore the line"
    )]
    UnevenPqrRecord(usize),
    #[error(
        "this line has an atom, but does not start with `ATOM` or `HETATM`, or has two; restore it, or start it with `REMARK`"
    )]
    HiddenAtom,
    #[error("there is no `ATOM` or `HETATM` record")]
    NoAtomRecords,
    #[error(
        "these {found} atoms are the first of the {expected} of a frame, so the file seems cut short; remove them"
    )]
    CutFrame { found: usize, expected: usize },
    #[error("the `_atom_site` loop has no `{0}`; export the structure as PDBx/mmCIF")]
    MissingTag(&'static str),
    #[error("this `_atom_site` row does not have one value for each of its {0} tags; restore it")]
    UnevenCifRow(usize),
    #[error("there is no `_atom_site` loop with atoms; export the structure as PDBx/mmCIF")]
    NoAtomSites,
    #[error(
        "no radius is known for atom {atom} of residue {residue}; check its element, or give \
         one by --radii or --radius"
    )]
    UnknownRadius { atom: Excerpt, residue: Excerpt },
    #[error("all {atoms} atoms are left out: {omissions}")]
    NoAtomsUsed { atoms: usize, omissions: String },
}

impl Problem {
    pub fn at(self, line: usize) -> Fault {
        Fault { line, problem: self }
    }
}

/// Text from the input, cut short and made safe to print on a terminal.
#[derive(Debug)]
pub struct Excerpt(String);

impl From<&str> for Excerpt {
    fn from(text: &str) -> Self {
        const MAX_CHARS: usize = 40;
        let printable = |c: char| if c.is_control() { '\u{fffd}' } else { c };
        let mut chars = text.chars().map(printable);
        let mut excerpt: String = chars.by_ref().take(MAX_CHARS).collect();
        excerpt.extend(chars.next().map(|_| '…'));
        Self(excerpt)
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.0)
    }
}
