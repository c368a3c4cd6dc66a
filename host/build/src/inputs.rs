//! Reading the list of source files that Cargo writes beside an artifact.

use std::path::PathBuf;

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
