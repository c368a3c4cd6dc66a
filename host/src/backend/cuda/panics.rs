//! The text of a panic on the GPU.
//!
//! A thread that panics knows where its message starts, and neither its length nor its values.

use std::borrow::Cow;
use std::ffi::CStr;

use warpvec_gpu::__private::Record;

use crate::failure::describe_panic;

/// Stands for a value that the GPU did not keep.
const UNKNOWN: &str = "_";

/// Makes each of the module's byte arrays one longer than its initialiser, so that it ends in a zero.
pub(super) fn end_strings(ptx: &str) -> String {
    let lengthen = |line: &str| {
        let (declaration, bytes) =
            line.strip_prefix(".global .align 1 .b8 ")?.split_once("] = {")?;
        let (name, len) = declaration.split_once('[')?;
        Some(format!(".global .align 1 .b8 {name}[{}] = {{{bytes}", len.parse::<usize>().ok()? + 1))
    };
    ptx.split_inclusive('\n').map(|line| lengthen(line).map_or(line.into(), Cow::Owned)).collect()
}

pub(super) fn describe(record: &Record) -> String {
    let bytes = |text| CStr::from_bytes_until_nul(text).unwrap_or_default().to_bytes();
    let values = &record.values[..record.values.len().min(record.value_count as usize)];
    let file = String::from_utf8_lossy(bytes(&record.file));
    let place = format!("{file}:{}:{}", record.line, record.column);
    describe_panic(
        record.thread,
        record.block,
        &message(bytes(&record.message), values),
        Some(place),
    )
}

fn message(bytes: &[u8], values: &[u64]) -> String {
    // A template is never UTF-8. Plain text is, but for a character that the log may have cut.
    let text = match str::from_utf8(bytes) {
        Err(error) if error.error_len().is_some() => fill_in(bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    if !text.contains(char::is_alphanumeric) {
        return "the device `cpu` gives the message".to_owned();
    }
    values.iter().fold(text, |text, value| text.replacen("{}", &value.to_string(), 1))
}

/// The literal pieces of one of `core`'s templates, each of which follows its length.
fn fill_in(mut template: &[u8]) -> String {
    const BARE_VALUE: u8 = 0xC0;
    let mut text = String::new();
    while let [first, rest @ ..] = template {
        let len = match *first {
            len @ ..0x80 => usize::from(len),
            BARE_VALUE => 0,
            // The options of a value hold zeros, at the first of which the copy has ended.
            _ => return text + UNKNOWN,
        };
        let piece;
        (piece, template) = rest.split_at(len.min(rest.len()));
        text += &if *first == BARE_VALUE { UNKNOWN.into() } else { String::from_utf8_lossy(piece) };
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_what_is_known_of_it() {
        assert_eq!(message("naïve {}".as_bytes(), &[]), "naïve {}");
        assert_eq!(message(b"no row {}: it has {}", &[3, 2]), "no row 3: it has 2");
        assert_eq!(message(b"\x04len \xC0\x08, index \xC0", &[]), "len _, index _");
        assert_eq!(message(b"\x02x=\xC3\x20", &[]), "x=_");
        for unknown in [&b""[..], b"\xC0\x02: \xC0"] {
            assert!(message(unknown, &[]).contains("`cpu` gives the message"));
        }
    }

    #[test]
    fn only_initialised_byte_arrays_are_lengthened() {
        let rest = ".global .align 8 .u64 b[2] = {1, 2};\n.shared .align 1 .b8 c[4];";
        let ptx = |len| format!(".global .align 1 .b8 a[{len}] = {{104, 105}};\n{rest}");
        assert_eq!(end_strings(&ptx(2)), ptx(3));
    }
}
