//! Numbers, with a decimal point or a decimal comma.

use super::error::{Excerpt, Fault, Problem};

/// Parses a number that has a decimal point, if anything.
pub fn parse(text: &str, quantity: &'static str) -> Result<f64, Problem> {
    text.parse().map_err(|_| refusal(text, quantity))
}

/// Whether a table would read `text` as a number.
pub fn is_number(text: &str) -> bool {
    with_either_mark(text).is_some()
}

fn with_either_mark(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| {
        let (whole, fraction) = text.split_once(',')?;
        // A comma at either end is a separator that was not recognised.
        if whole.is_empty() || fraction.is_empty() {
            return None;
        }
        text.replace(',', ".").parse().ok()
    })
}

fn refusal(text: &str, quantity: &'static str) -> Problem {
    if text.is_empty() {
        return Problem::Empty { quantity };
    }
    Problem::NotANumber { quantity, text: text.into() }
}

/// Whether `text` is written as 1234 would be with a thousands separator.
fn could_be_thousands(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|b| b.is_ascii_digit());
    let unsigned = text.trim_start_matches(['+', '-']);
    unsigned.split_once(',').is_some_and(|(high, low)| {
        high.len() <= 3 && !high.starts_with('0') && low.len() == 3 && digits(low)
    })
}

/// Parses the numbers of one table, and holds them to one decimal mark.
pub struct Decimals {
    mark: Option<char>,
    /// Something has shown that commas here do not separate thousands.
    comma_is_decimal: bool,
    /// The first number with a comma, and its line.
    first_comma: Option<(usize, Excerpt)>,
}

impl Decimals {
    pub fn new(comma_is_decimal: bool) -> Self {
        Self { mark: None, comma_is_decimal, first_comma: None }
    }

    pub fn parse(
        &mut self,
        text: &str,
        quantity: &'static str,
        line: usize,
    ) -> Result<f64, Problem> {
        let value = with_either_mark(text).ok_or_else(|| refusal(text, quantity))?;
        if let Some(mark) = text.chars().find(|c| matches!(c, '.' | ',')) {
            if *self.mark.get_or_insert(mark) != mark {
                return Err(Problem::MixedDecimalMarks(text.into()));
            }
            if mark == ',' && !self.comma_is_decimal {
                self.comma_is_decimal = !could_be_thousands(text);
                self.first_comma.get_or_insert_with(|| (line, text.into()));
            }
        }
        Ok(value)
    }

    /// Refuses a table whose every comma could have separated thousands.
    pub fn finish(self) -> Result<(), Fault> {
        match self.first_comma {
            Some((line, text)) if !self.comma_is_decimal => {
                Err(Problem::AmbiguousComma(text).at(line))
            }
            _ => Ok(()),
        }
    }
}
