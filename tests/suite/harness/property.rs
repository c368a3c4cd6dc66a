//! Running a property over cases that are the same on every run.

use std::env;
use std::str::FromStr;

use anyhow::anyhow;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngAlgorithm, TestCaseError, TestRng, TestRunner};

use super::{On, Result};

/// The number in an environment variable, if it is set.
pub fn setting<T: FromStr>(variable: &str) -> Option<T> {
    let text = env::var(variable).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{variable} must be a number, not `{text}`")))
}

pub fn property<S: Strategy>(on: &On, cases: S, holds: impl Fn(S::Value) -> Result) -> Result {
    let config = Config {
        cases: setting("WARPVEC_CASES").unwrap_or(on.sized(16, 64)),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    // Each schedule gets cases of its own.
    let mut seed = [0; 32];
    seed[..8].copy_from_slice(&on.seed.unwrap_or(0).to_le_bytes());
    TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &seed))
        .run(&cases, |case| holds(case).map_err(|error| TestCaseError::fail(format!("{error:#}"))))
        .map_err(|failure| anyhow!("{:.4000}", failure.to_string()))
}
