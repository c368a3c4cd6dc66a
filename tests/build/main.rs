//! Builds small projects with `warpvec-build`, as their authors would.
//!
//! They need `rust-src` and the network, though no GPU, so they run only when asked for:
//! `cargo test --test build -- --ignored`.

#![cfg(unix)]

mod environments;
mod errors;
mod libraries;
mod options;
mod project;
mod rebuilds;
mod versions;
