//! A destination that ends up whole, or as it was.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::TempPath;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// The file that `path` names, through any links, whether or not it exists yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|error| {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(fs::canonicalize(folder)?.join(path.file_name().ok_or(error)?))
    })
}

/// Refuses outputs that would overwrite the input or each other.
pub fn check_distinct(input: Option<&Path>, outputs: &[&Path]) -> Result<()> {
    if outputs.iter().filter(|path| is_standard(path)).count() > 1 {
        bail!("only one result can go to standard output; give the others a file");
    }
    let file = |path: &Path| {
        resolve(path).ok().filter(|file| !is_standard(path) && (file.is_file() || !file.exists()))
    };
    for (index, output) in outputs.iter().enumerate() {
        let Some(target) = file(output) else { continue };
        if input.and_then(file).as_ref() == Some(&target) {
            bail!(
                "{} is the input, and would be overwritten; choose another name",
                output.display()
            );
        }
        if outputs[..index].iter().any(|earlier| file(earlier).as_ref() == Some(&target)) {
            bail!("{} is given for two results; give each its own file", output.display());
        }
    }
    Ok(())
}

/// Standard output, or a file that takes its name only when it is finished.
pub struct Sink {
    writer: BufWriter<Box<dyn Write>>,
    rename: Option<(TempPath, PathBuf)>,
    name: String,
    is_closed: bool,
}

impl Sink {
    pub fn create(path: &Path) -> Result<Self> {
        let name = if is_standard(path) {
            "standard output".to_owned()
        } else {
            path.display().to_string()
        };
        let (writer, rename) = Self::open(path).with_context(|| format!("cannot write {name}"))?;
        Ok(Self {
            writer: BufWriter::with_capacity(1 << 16, writer),
            rename,
            name,
            is_closed: false,
        })
    }

    #[expect(clippy::type_complexity, reason = "these are two of the fields")]
    fn open(path: &Path) -> io::Result<(Box<dyn Write>, Option<(TempPath, PathBuf)>)> {
        if is_standard(path) {
            return Ok((Box::new(io::stdout()), None));
        }
        // A pipe or a device cannot be replaced, and a folder fails here with the right error.
        if path.exists() && !path.is_file() {
            return Ok((Box::new(File::create(path)?), None));
        }
        let target = resolve(path)?;
        let folder = target.parent().expect("a resolved file is in a folder");
        // `File::create_new` gives the usual permissions, where a temporary file would be private.
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".spherical_caps")
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        Ok((Box::new(file), Some((temporary, target))))
    }

    /// Whether the reader of a pipe has gone, as `head` does. That is no error.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Lets `write` add to the output.
    pub fn add(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match write(&mut self.writer) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.is_closed = true,
            other => other.with_context(|| format!("cannot write {}", self.name))?,
        }
        Ok(())
    }

    /// Finishes all of `sinks`, and renames none unless all were written.
    pub fn finish(mut sinks: Vec<Self>) -> Result<()> {
        sinks.iter_mut().try_for_each(|sink| sink.add(|writer| writer.flush()))?;
        for Self { rename, name, .. } in sinks {
            if let Some((temporary, target)) = rename {
                temporary.persist(target).with_context(|| format!("cannot write {name}"))?;
            }
        }
        Ok(())
    }
}
