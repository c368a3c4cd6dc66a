//! Misuses that the compiler refuses, each with the message that the user reads.
//!
//! After a change to a message, `TRYBUILD=overwrite cargo test --test compile_fail` records the new
//! one. Read it before you commit it.

#[test]
#[cfg_attr(feature = "gpu", ignore = "no message depends on the back end; run it without `gpu`")]
fn misuse_is_refused_with_the_reason() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
