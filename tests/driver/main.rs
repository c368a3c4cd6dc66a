//! The CUDA back end against a stand-in for the driver, for what a working GPU cannot show: missing
//! and old cards, failures, and exactly which calls are made. It needs no GPU and no driver.
//!
//! ```text
//! cargo test --features cuda --test driver
//! ```

#![cfg(feature = "cuda")]

mod code;
mod devices;
mod faults;
mod growth;
mod interop;
mod kernels;
mod lifetimes;
mod pool;
mod queueing;
mod recordings;
mod scopes;
mod stand_in;
mod transfers;

/// Checks that `result` is an error of that pattern, whose message has each of these parts.
macro_rules! assert_error {
    ($result:expr, $pattern:pat $(if $guard:expr)? $(, $part:expr)* $(,)?) => {{
        let error: warpvec::Error = $result.map(drop).expect_err("it should have failed");
        assert!(matches!(&error, $pattern $(if $guard)?), "{error:?}");
        $(assert!(error.to_string().contains($part), "no {:?} in: {error}", $part);)*
    }};
}

use assert_error;
