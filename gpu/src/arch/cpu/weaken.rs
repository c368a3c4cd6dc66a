//! Making one ordering relaxed, by which `scripts/check-orderings` shows that some model needs it.

use core::cell::RefCell;
use core::panic::Location;
use std::collections::BTreeSet;
use std::string::String;
use std::sync::LazyLock;
use std::{env, format, println, thread};

use crate::arch::Order;

/// `FILE:LINE`, or `list` to have each model print the orderings that it meets.
static WEAKENED: LazyLock<Option<String>> = LazyLock::new(|| env::var("WARPVEC_WEAKEN").ok());

std::thread_local! {
    static LISTED: RefCell<BTreeSet<String>> = RefCell::default();
}

/// The ordering that the access at `place` is to have.
pub(super) fn at(place: &Location, order: Order) -> Order {
    let Some(weakened) = WEAKENED.as_deref().filter(|_| order != Order::Relaxed) else {
        return order;
    };
    let own = format!("{}:{}", place.file(), place.line());
    if own == weakened {
        return Order::Relaxed;
    } else if weakened == "list" && LISTED.with_borrow_mut(|listed| listed.insert(own.clone())) {
        println!("\nordering {own} {}", thread::current().name().unwrap_or_default());
    }
    order
}
