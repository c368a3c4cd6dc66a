//! Reading what Cargo and rustc record of the inputs of a build.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The prerequisites of a Make rule, in which a backslash escapes a space.
pub fn listed_in(rule: &str) -> impl Iterator<Item = PathBuf> {
    let prerequisites =
        rule.lines().next().and_then(|line| line.split_once(": ")).map_or("", |(_, rest)| rest);
    let mut words = prerequisites.split(' ').filter(|word| !word.is_empty());
    std::iter::from_fn(move || {
        let mut path = words.next()?.to_owned();
        while path.ends_with('\\') {
            path.pop();
            path.push(' ');
            path.push_str(words.next().unwrap_or(""));
        }
        Some(path.into())
    })
}

/// The variables that crates compiled into `directory` read with `env!` or `option_env!`. Only
/// rustc's own records have them. Those of other kernel crates do no harm.
pub fn variables_read(directory: &Path) -> BTreeSet<String> {
    let files = fs::read_dir(directory).into_iter().flatten().flatten().map(|file| file.path());
    let records = files.filter(|file| file.extension().is_some_and(|extension| extension == "d"));
    let mut names = BTreeSet::new();
    for record in records.filter_map(|file| fs::read_to_string(file).ok()) {
        let settings = record.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
        names.extend(settings.filter_map(|text| text.split('=').next()).map(str::to_owned));
    }
    // Cargo sets these for each crate, so the outer build's values say nothing of the kernels'.
    names.retain(|name| !name.starts_with("CARGO") && name != "OUT_DIR");
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_spaces_stay_in_their_path() {
        let listed = listed_in("/my\\ work/libk.a: /my\\ work/src/lib.rs /other/a\\ b\\ c.rs\n")
            .collect::<Vec<_>>();
        assert_eq!(listed, ["/my work/src/lib.rs", "/other/a b c.rs"].map(PathBuf::from));
    }
}
