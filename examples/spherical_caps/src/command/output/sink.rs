//! A destination that ends up whole, or as it was.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;

use super::place;

const BUFFER_BYTES: usize = 1 << 16;

enum Writer {
    /// It takes its name only when it is finished, and the mode and owner of any file that it replaces. On Linux it
    /// has no name until then, so nothing is left however the program ends.
    Staged(BufWriter<AtomicWriteFile>),
    Direct(BufWriter<Box<dyn Write>>),
}

pub struct Sink {
    writer: Writer,
    name: String,
    is_closed: bool,
}

impl Sink {
    pub fn create(path: &Path) -> Result<Self> {
        let name = if place::is_dash(path) {
            "standard output".to_owned()
        } else {
            path.display().to_string()
        };
        let writer = Self::open(path).with_context(|| format!("cannot write {name}"))?;
        Ok(Self { writer, name, is_closed: false })
    }

    fn open(path: &Path) -> io::Result<Writer> {
        let direct = |writer: Box<dyn Write>| {
            Ok(Writer::Direct(BufWriter::with_capacity(BUFFER_BYTES, writer)))
        };
        if place::is_standard_output(path) {
            return direct(Box::new(io::stdout()));
        } else if place::is_standard_error(path) {
            return direct(Box::new(io::stderr()));
        } else if path.exists() {
            // This fails, with the right error, for a folder and for a file that the user may not write.
            let file = File::options().append(true).open(path)?;
            // A pipe, a device or a file that the shell has opened cannot be replaced.
            if !path.is_file() || place::is_descriptor(path) {
                return direct(Box::new(file));
            } else if file.metadata()?.permissions().readonly() {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
            }
        }
        Ok(Writer::Staged(BufWriter::with_capacity(
            BUFFER_BYTES,
            AtomicWriteFile::open(place::resolve(path)?)?,
        )))
    }

    /// Whether the reader of a pipe has gone, as `head` does. That is no error.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Lets `write` add to the output.
    pub fn add(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let written = match &mut self.writer {
            Writer::Staged(writer) => write(writer),
            Writer::Direct(writer) => write(writer),
        };
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.is_closed = true,
            other => other.with_context(|| format!("cannot write {}", self.name))?,
        }
        Ok(())
    }

    /// Finishes all of `sinks`, and puts none in its place unless all were written.
    pub fn finish(mut sinks: Vec<Self>) -> Result<()> {
        sinks.iter_mut().try_for_each(|sink| sink.add(|writer| writer.flush()))?;
        for Self { writer, name, .. } in sinks {
            if let Writer::Staged(writer) = writer {
                writer.into_parts().0.commit().with_context(|| format!("cannot write {name}"))?;
            }
        }
        Ok(())
    }
}
