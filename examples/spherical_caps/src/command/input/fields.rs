//! Splits a line of a table into its comment and its fields.

use super::number::is_number;

/// What a line of a table holds.
pub enum Content<'a> {
    /// Nothing, or only the separators of a spreadsheet's empty row.
    Blank,
    /// The text after the comment marker.
    Comment(&'a str),
    /// The line, less any comment at its end.
    Fields(&'a str),
}

impl<'a> Content<'a> {
    pub fn of(line: &'a str) -> Self {
        if line.chars().all(is_punctuation) {
            return Self::Blank;
        }
        let start = line.trim_start();
        if start.starts_with(['#', '%']) && !is_spreadsheet_error(start) || start.starts_with("//")
        {
            return Self::Comment(start.trim_start_matches(['#', '%', '/']).trim_start());
        }
        // A `#` that touches a word may be part of a label, as in `atom #1` or `#ff8800`.
        let stands_alone = |&at: &usize| {
            line[..at].ends_with(char::is_whitespace)
                && line[at + 1..].chars().next().is_none_or(char::is_whitespace)
        };
        let mut hashes = line.match_indices('#').map(|(at, _)| at);
        Self::Fields(hashes.find(stands_alone).map_or(line, |at| &line[..at]))
    }
}

fn is_punctuation(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '"')
}

/// The words of a line whose separator is not known.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_punctuation).filter(|word| !word.is_empty())
}

/// Whether the line starts with a cell such as `#DIV/0!` or `#N/A`, which is damage, not a comment.
fn is_spreadsheet_error(line: &str) -> bool {
    let code = words(line).next().and_then(|word| word.strip_prefix('#'));
    code.is_some_and(|code| {
        code.contains(char::is_uppercase)
            && !code.contains(char::is_lowercase)
            && (code.ends_with(['!', '?']) || code.starts_with("N/") || code == "NV")
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    Semicolon,
    Comma,
    /// One tab, so that a field may be empty or hold spaces.
    Tab,
    /// Any run of spaces and tabs.
    Whitespace,
}

impl Separator {
    /// The separator that finds the most numbers in `row`.
    pub fn of_row(row: &str) -> Self {
        let fitness = |separator: &Self| {
            let fields = separator.split(row);
            // Commas between tabs are part of the numbers, as in `1,000.5`.
            let splits_at_tabs = !fields.iter().any(|field| field.contains('\t'));
            let numbers = fields.iter().filter(|field| is_number(field)).count();
            (splits_at_tabs, numbers, fields.len() > 1)
        };
        // Of equals the last wins, which is the one least likely to be there by chance.
        [Self::Whitespace, Self::Comma, Self::Semicolon]
            .into_iter()
            .max_by_key(fitness)
            .unwrap_or(Self::Whitespace)
    }

    /// The fields of `line`, trimmed and unquoted. Separators between quotes do not count.
    pub fn split(self, line: &str) -> Vec<&str> {
        let mut quoted = false;
        let ends_field = |c: char| {
            quoted ^= c == '"';
            !quoted && self.matches(c)
        };
        line.split(ends_field)
            .filter(|field| self != Self::Whitespace || !field.is_empty())
            .map(|field| unquote(field.trim()))
            .collect()
    }

    fn matches(self, c: char) -> bool {
        match self {
            Self::Semicolon => c == ';',
            Self::Comma => c == ',',
            Self::Tab => c == '\t',
            Self::Whitespace => c.is_whitespace(),
        }
    }
}

fn unquote(field: &str) -> &str {
    let inner = field.strip_prefix('"').and_then(|f| f.strip_suffix('"'));
    inner.map_or(field, str::trim)
}
