//! Reading and writing Cargo's files.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::Error;
use crate::cargo::tool;

pub fn read(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path).map_err(Error::io(format!("read {}", path.display())))
}

pub fn read_toml(path: &Path) -> Result<Table, Error> {
    let table = read(path)?.parse::<Table>().map_err(std::io::Error::other);
    table.map_err(Error::io(format!("read {}", path.display())))
}

/// Leaves a file that has this text alone, since Cargo goes by its time.
pub fn write(path: &Path, text: &str) -> Result<(), Error> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::write(path, text).map_err(Error::io(format!("write {}", path.display())))
}

/// The root of the workspace that Cargo would build if it were started in `directory`.
pub fn workspace_of(directory: &Path) -> Option<PathBuf> {
    let mut locate = tool("CARGO", "cargo");
    locate.args(["locate-project", "--workspace", "--message-format=plain"]).current_dir(directory);
    let found = locate.output().ok().filter(|found| found.status.success())?;
    Some(Path::new(str::from_utf8(&found.stdout).ok()?.trim_end()).parent()?.to_owned())
}

/// Makes the `path` of each dependency in `table` absolute.
pub fn anchor_paths(table: &mut Table, directory: &Path) {
    for (key, value) in table {
        match value {
            Value::String(path) if key == "path" => {
                *path = directory.join(&*path).display().to_string()
            }
            Value::Table(inner) => anchor_paths(inner, directory),
            _ => {}
        }
    }
}
