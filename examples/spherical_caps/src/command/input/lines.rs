//! Turns bytes into numbered lines of bounded length.

use std::io::{BufRead, BufReader, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytes;

use super::error::{Fault, Problem};

/// Bounds the memory and time spent on an input that has no line ends.
pub const MAX_LINE_BYTES: usize = 64 * 1024;

/// Starts a terminal's colour code, which would hide the keyword of an atom record.
const ESCAPE: u8 = 0x1b;

/// A cursor over lines that end in LF, CRLF or CR, in UTF-8 or in UTF-16 with a byte-order mark.
///
/// Bytes that are not UTF-8 become U+FFFD: harmless in a title, and an error in a number.
pub struct Lines<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    bytes: Vec<u8>,
    text: String,
    /// Of the line in `text`, counted from 1; 0 before the first.
    number: usize,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    after_cr: bool,
    /// The next line to give is the one already in `text`.
    repeat: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader: BufReader::new(DecodeReaderBytes::new(reader)),
            bytes: Vec::new(),
            text: String::new(),
            number: 0,
            after_cr: false,
            repeat: false,
        }
    }

    /// The next line's number and text, without its line end.
    pub fn advance(&mut self) -> Result<Option<(usize, &str)>, Fault> {
        if !std::mem::take(&mut self.repeat) {
            let number = self.number + 1;
            if !self.read_line().map_err(|problem| problem.at(number))? {
                return Ok(None);
            }
            self.number = number;
            self.text.clear();
            self.text.push_str(&String::from_utf8_lossy(&self.bytes));
        }
        Ok(Some((self.number, &self.text)))
    }

    /// Makes `advance` give the current line again.
    pub fn put_back(&mut self) {
        self.repeat = true;
    }

    /// The line to blame for something that the input never gave.
    pub fn last_number(&self) -> usize {
        self.number.max(1)
    }

    /// Fills `bytes` with the next line, if there is one.
    fn read_line(&mut self) -> Result<bool, Problem> {
        self.bytes.clear();
        loop {
            let chunk = match self.reader.fill_buf() {
                Ok([]) => return Ok(!self.bytes.is_empty()),
                Ok(chunk) => chunk,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(Problem::Io(error)),
            };
            if std::mem::take(&mut self.after_cr) && chunk[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }

            let end = chunk.iter().position(|&b| matches!(b, b'\n' | b'\r' | 0 | ESCAPE));
            let length = end.unwrap_or(chunk.len());
            if self.bytes.len() + length > MAX_LINE_BYTES {
                return Err(Problem::LineTooLong { limit: MAX_LINE_BYTES });
            }
            self.bytes.extend_from_slice(&chunk[..length]);
            match chunk.get(length) {
                None => self.reader.consume(length),
                Some(0) => return Err(Problem::NotText),
                Some(&ESCAPE) => return Err(Problem::ColourCodes),
                Some(&line_end) => {
                    self.after_cr = line_end == b'\r';
                    self.reader.consume(length + 1);
                    return Ok(true);
                }
            }
        }
    }
}
