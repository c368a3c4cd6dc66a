//! Where a kernel's thread panicked, which only a panic hook is told.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic;
use std::sync::Once;

thread_local! {
    /// Whether the launch that this thread is running, if any, keeps its panics off standard error.
    static IS_QUIET: Cell<Option<bool>> = const { Cell::new(None) };
    static PLACE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Notes the places of this thread's panics until it is dropped.
pub(super) struct Listening(Option<bool>);

impl Listening {
    /// The program's own hook runs as before, but for a launch that `is_quiet`.
    pub fn new(is_quiet: bool) -> Self {
        static HOOKED: Once = Once::new();
        HOOKED.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                let is_quiet = IS_QUIET.get();
                if is_quiet.is_some() {
                    PLACE.set(panic.location().map(ToString::to_string));
                }
                if is_quiet != Some(true) {
                    earlier(panic);
                }
            }));
        });
        Self(IS_QUIET.replace(Some(is_quiet)))
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        IS_QUIET.set(self.0);
    }
}

/// The place of the last panic, unless the program has since set a hook that does not call this one.
pub(super) fn take_place() -> Option<String> {
    PLACE.take()
}

pub(super) fn message(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
