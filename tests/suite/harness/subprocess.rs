//! Running one test in a process of its own.

use std::process::Command;
use std::{env, thread};

use anyhow::ensure;

use super::Result;

const CHILD: &str = "WARPVEC_TEST_CHILD";

pub fn is_child() -> bool {
    env::var_os(CHILD).is_some()
}

/// Runs this binary again, for the test whose `path` starts with the crate's name.
pub fn run(path: &str) -> Result {
    outputs_of(path.split_once("::").expect("a test is in a module").1).map(drop)
}

/// Runs the current test again in a child, and gives what that wrote to standard output and error.
pub fn outputs() -> Result<[String; 2]> {
    outputs_of(thread::current().name().expect("a test's thread has its name"))
}

fn outputs_of(name: &str) -> Result<[String; 2]> {
    let output = Command::new(env::current_exe()?)
        .args([
            name,
            "--exact",
            "--include-ignored",
            "--nocapture",
            "--test-threads=2",
            "--color=never",
        ])
        .env(CHILD, "1")
        .output()?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text).into_owned());
    // A name that matches no test would also exit well.
    ensure!(
        output.status.success() && stdout.contains(" 1 passed;"),
        "the subprocess ended with {}:\n{stdout}\n{stderr}",
        output.status,
    );
    Ok([stdout, stderr])
}
