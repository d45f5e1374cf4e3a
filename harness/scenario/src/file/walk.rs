//! Lists the scenario files in a folder. The build script shares this file.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// Every `.toml` file under `folder`, in name order. Hidden entries are passed over, and so are
/// links to folders, which could form a cycle.
pub(crate) fn toml_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if entry.file_type()?.is_dir() {
            files.extend(toml_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
