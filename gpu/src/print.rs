//! The text behind [`device_println!`](crate::device_println), which is the same on every back end.
//!
//! `core::fmt` calls through pointers, so a kernel that used it would take 255 registers, and a stack
//! whose size the assembler cannot find.

use crate::arch;

/// The bytes that are printed at once, so that no other thread's come between them.
const LINE_BYTES: usize = 255;

/// Text on its way out.
pub struct Line {
    /// `len` bytes that are not zero, and room for one that is.
    bytes: [u8; LINE_BYTES + 1],
    len: usize,
}

impl Default for Line {
    #[inline(always)]
    fn default() -> Self {
        Self { bytes: [0; _], len: 0 }
    }
}

impl Line {
    /// Prints the rest, and a line break.
    #[inline]
    pub fn end(&mut self) {
        '\n'.print(self);
        self.flush();
    }

    #[inline]
    fn flush(&mut self) {
        self.bytes[self.len] = 0;
        arch::print(&self.bytes[..=self.len]);
        self.len = 0;
    }
}

/// A value that a kernel can print.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot print `{Self}`",
    note = "`device_println!` takes numbers, `bool`, `char` and `&str`, and slices and arrays of those"
)]
pub trait Print {
    /// Adds it to `line`.
    fn print(&self, line: &mut Line);
}

impl Print for char {
    #[inline(never)]
    fn print(&self, line: &mut Line) {
        // A zero would end the driver's string.
        let shown = if *self == '\0' { '␀' } else { *self };
        if line.len + shown.len_utf8() > LINE_BYTES {
            line.flush();
        }
        line.len += shown.encode_utf8(&mut line.bytes[line.len..]).len();
    }
}

impl Print for str {
    #[inline]
    fn print(&self, line: &mut Line) {
        self.chars().for_each(|character| character.print(line));
    }
}

impl Print for bool {
    #[inline]
    fn print(&self, line: &mut Line) {
        if *self { "true" } else { "false" }.print(line);
    }
}

impl<T: Print + ?Sized> Print for &T {
    #[inline]
    fn print(&self, line: &mut Line) {
        T::print(self, line);
    }
}

impl<T: Print + ?Sized> Print for &mut T {
    #[inline]
    fn print(&self, line: &mut Line) {
        T::print(self, line);
    }
}

impl<T: Print> Print for [T] {
    #[inline]
    fn print(&self, line: &mut Line) {
        '['.print(line);
        for (index, item) in self.iter().enumerate() {
            if index > 0 {
                ", ".print(line);
            }
            item.print(line);
        }
        ']'.print(line);
    }
}

impl<T: Print, const N: usize> Print for [T; N] {
    #[inline]
    fn print(&self, line: &mut Line) {
        self.as_slice().print(line);
    }
}

macro_rules! numbers {
    ($($formatter:ident: $($type:ty)*;)*) => {$($(
        impl Print for $type {
            #[inline]
            fn print(&self, line: &mut Line) {
                $formatter::Buffer::new().format(*self).print(line);
            }
        }
    )*)*};
}

numbers! {
    itoa: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    ryu: f32 f64;
}
