//! What a path leads to, so that no result overwrites an input or another result.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use same_file::Handle;

pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// The file that `path` names, through any links, whether or not it exists yet.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let last = links_from(path).last().unwrap_or_else(|| path.to_owned());
    fs::canonicalize(path).or_else(|error| {
        Ok(fs::canonicalize(folder_of(&last))?.join(last.file_name().ok_or(error)?))
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `path`, and what each link on from it leads to.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    const MOST_LINKS: usize = 40;
    let next = |link: &PathBuf| fs::read_link(link).ok().map(|target| folder_of(link).join(target));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS)
}

/// Whether `path` stands for a file that the process was given open, as `/dev/stdout` and `/dev/fd/3` do.
pub fn is_descriptor(path: &Path) -> bool {
    let holds_descriptors = |folder: PathBuf| {
        folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd")
    };
    links_from(path).any(|link| fs::canonicalize(folder_of(&link)).is_ok_and(holds_descriptors))
}

/// The identity of a file that has contents to lose. To open a pipe for its own would wait for the other end.
fn regular(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn if_regular(stream: io::Result<Handle>) -> Option<Handle> {
    stream.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|file| file.is_file()))
}

/// Whether `path` is standard output, under any name.
pub fn is_standard_output(path: &Path) -> bool {
    is_dash(path) || is_stream(path, Handle::stdout(), "1")
}

pub fn is_standard_error(path: &Path) -> bool {
    is_stream(path, Handle::stderr(), "2")
}

fn is_stream(path: &Path, stream: io::Result<Handle>, descriptor: &str) -> bool {
    regular(path).is_some_and(|file| Some(file) == stream.ok())
        || is_descriptor(path)
            && links_from(path).any(|link| link.ends_with(Path::new("fd").join(descriptor)))
}

#[derive(PartialEq)]
enum Place {
    Existing(Handle),
    New(PathBuf),
}

/// Refuses outputs that would overwrite an input or each other.
pub fn check_distinct(inputs: &[&Path], outputs: &[&Path]) -> Result<()> {
    if outputs.iter().filter(|path| is_standard_output(path)).count() > 1 {
        bail!("only one result can go to standard output; give the others a file");
    }
    let place = |path: &Path, stream: fn() -> io::Result<Handle>| match path {
        _ if is_dash(path) => if_regular(stream()).map(Place::Existing),
        _ if path.exists() => regular(path).map(Place::Existing),
        _ => resolve(path).ok().map(Place::New),
    };
    for (index, output) in outputs.iter().enumerate() {
        let Some(target) = place(output, Handle::stdout) else { continue };
        let name = if is_dash(output) {
            "standard output".to_owned()
        } else {
            output.display().to_string()
        };
        if inputs.iter().any(|input| place(input, Handle::stdin).as_ref() == Some(&target)) {
            bail!("{name} is the input, and would be overwritten; choose another name");
        } else if outputs[..index]
            .iter()
            .any(|earlier| place(earlier, Handle::stdout).as_ref() == Some(&target))
        {
            bail!("{name} is given for two results; give each its own file");
        }
    }
    Ok(())
}
