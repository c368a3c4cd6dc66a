//! Reading what Cargo and rustc leave of a build.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;
use crate::cargo::RUNTIME_VARIABLE;
use crate::files::read;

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

/// The files that rustc has written for the GPU. Cargo does not promise in which folders.
pub struct Outputs(Vec<PathBuf>);

impl Outputs {
    pub fn under(directory: &Path) -> Self {
        Self(WalkDir::new(directory).into_iter().flatten().map(|file| file.into_path()).collect())
    }

    fn ending_in(&self, extension: &str) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter(move |file| file.extension().is_some_and(|own| own == extension))
    }

    /// The PTX that was written with the archive of which Cargo has made this copy. There is one for each set of
    /// options, and an archive's members have that set's hash in their names.
    pub fn ptx_of(&self, copy: &Path) -> Result<String, Error> {
        let action = format!("find the PTX of {}", copy.display());
        let bytes = fs::read(copy).map_err(Error::io(&action))?;
        let is_its = |ptx: &&PathBuf| {
            let archive = ptx
                .with_file_name(format!("lib{}.a", ptx.file_stem().unwrap_or_default().display()));
            archive.metadata().is_ok_and(|file| file.len() == bytes.len() as u64)
                && fs::read(archive).is_ok_and(|own| own == bytes)
        };
        let ptx = self.ending_in("s").find(is_its);
        read(ptx.ok_or_else(|| Error::io(action)(std::io::ErrorKind::NotFound.into()))?)
    }

    /// The variables that the crates read with `env!` or `option_env!`. Only rustc's own records have them, which
    /// lie beside the PTX. Those of other kernel crates do no harm.
    pub fn variables_read(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for record in self.ending_in("d").filter_map(|file| fs::read_to_string(file).ok()) {
            let settings = record.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
            names.extend(settings.filter_map(|text| text.split('=').next()).map(str::to_owned));
        }
        // These are set for the inner build, so the outer one's values say nothing of the kernels'.
        names.retain(|name| {
            !name.starts_with("CARGO") && !["OUT_DIR", RUNTIME_VARIABLE].contains(&&**name)
        });
        names
    }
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
