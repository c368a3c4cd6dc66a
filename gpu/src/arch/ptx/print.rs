//! Printing, by the driver's `vprintf`.

unsafe extern "C" {
    fn vprintf(format: *const u8, arguments: *const u8) -> i32;
}

/// Prints `text`, whose last byte is its only zero.
#[inline(always)]
pub(crate) fn print(text: &[u8]) {
    let arguments = [text.as_ptr()];
    // SAFETY: the one argument is a string that ends in a zero.
    unsafe { vprintf(c"%s".as_ptr().cast(), arguments.as_ptr().cast()) };
}
