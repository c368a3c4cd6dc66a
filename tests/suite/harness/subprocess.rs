//! Running one test in a process of its own.

use std::env;
use std::process::Command;

use anyhow::ensure;

use super::Result;

const CHILD: &str = "WARPVEC_TEST_CHILD";

pub fn is_child() -> bool {
    env::var_os(CHILD).is_some()
}

/// Runs this binary again, for the test whose `path` starts with the crate's name.
pub fn run(path: &str) -> Result {
    let (_, name) = path.split_once("::").expect("a test is in a module");
    let output = Command::new(env::current_exe()?)
        .args([name, "--exact", "--include-ignored", "--nocapture", "--color=never"])
        .env(CHILD, "1")
        .output()?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    // A name that matches no test would also exit well.
    ensure!(
        output.status.success() && stdout.contains(" 1 passed;"),
        "the subprocess ended with {}:\n{stdout}\n{stderr}",
        output.status,
    );
    Ok(())
}
