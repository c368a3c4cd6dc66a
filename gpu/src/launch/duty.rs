//! A call that each thread owes before it returns.

use core::cell::Cell;

/// Whether this thread has made the call. It lives in a register, and usually folds away.
pub struct Duty(Cell<bool>);

impl Duty {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self(Cell::new(false))
    }

    #[inline(always)]
    pub(crate) fn done(&self) {
        self.0.set(true);
    }

    #[inline(always)]
    pub(crate) fn is_done(&self) -> bool {
        self.0.get()
    }
}
