//! Printing, on the process's standard output.

/// Prints `text`, which is UTF-8, but for the zero that ends it.
pub(crate) fn print(text: &[u8]) {
    std::print!("{}", std::string::String::from_utf8_lossy(&text[..text.len() - 1]));
}
