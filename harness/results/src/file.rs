//! Reading and writing `results.json`, and atomic writes for every other file.

use std::{
    fs::{self, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{FORMAT, Results};

/// The name of the results in a run's output folder.
pub const RESULTS_FILE: &str = "results.json";

/// Each message names the file and is complete without a source.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("cannot write {path}: {cause}")]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("{path} is truncated: it ends at line {line}, before the results do")]
    Truncated { path: PathBuf, line: usize },
    #[error("{path} is damaged, or is not a results file of castally: {cause}")]
    Damaged { path: PathBuf, cause: String },
    #[error(
        "{path} is in results format {format}, newer than the format {FORMAT} that this release \
         reads: upgrade castally"
    )]
    Newer { path: PathBuf, format: u32 },
}

/// The one field that every version of the format has.
#[derive(Deserialize)]
#[serde(expecting = "an object with a `format` field")]
struct Version {
    format: u32,
}

impl Results {
    /// Reads a results file, or the one in a run's output folder.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let path = if path.is_dir() { path.join(RESULTS_FILE) } else { path.to_owned() };
        let text = match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(cause) => return Err(FileError::Unreadable { path, cause }),
        };
        let text = text.trim_start_matches('\u{feff}');
        let parsed = serde_json::from_str::<Self>(text);
        let format = match &parsed {
            Ok(results) => results.format,
            Err(_) => serde_json::from_str(text).map_or(FORMAT, |it: Version| it.format),
        };
        match parsed {
            _ if format > FORMAT => Err(FileError::Newer { path, format }),
            _ if format < FORMAT => {
                Err(FileError::Damaged { path, cause: format!("there is no format {format}") })
            }
            Err(error) if error.is_eof() => Err(FileError::Truncated { path, line: error.line() }),
            Err(error) => Err(FileError::Damaged { path, cause: error.to_string() }),
            Ok(results) => Ok(results),
        }
    }

    pub fn write(&self, path: &Path) -> Result<(), FileError> {
        write_atomically(path, self.to_json())
    }

    /// The text of `results.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every map in the results has string keys") + "\n"
    }
}

/// Replaces the file in one step, so that a reader or a crash sees the old contents or the new.
/// Creates the folders above it.
pub fn write_atomically(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), FileError> {
    let path = path.as_ref();
    replace(path, bytes.as_ref())
        .map_err(|cause| FileError::Unwritable { path: path.to_owned(), cause })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A rename would put a plain file in the place of a pipe or a device.
    if existing.as_ref().is_some_and(|it| !it.is_file()) {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let permissions = existing.map_or(Permissions::from_mode(0o666), |it| it.permissions());
    let mut file = tempfile::Builder::new()
        .prefix(".castally")
        .permissions(permissions)
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
