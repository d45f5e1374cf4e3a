//! Finds the data files of an output, as Spark's own readers would.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

/// Folders that list which files belong to a table. Others there are left by failed attempts.
const COMMIT_LOGS: [&str; 2] = ["_spark_metadata", "_delta_log"];

pub(super) struct Part {
    pub path: PathBuf,
    /// The `column=value` folders that it lies in.
    pub partition: Vec<(String, String)>,
}

/// The parts of each table at or under `path`. A table is the files of one format in one folder.
pub(super) fn find(name: &str, path: &Path) -> io::Result<BTreeMap<String, Vec<Part>>> {
    let mut tables = BTreeMap::new();
    if path.is_file() {
        tables.insert(name.into(), vec![Part { path: path.into(), partition: Vec::new() }]);
    } else if path.is_dir() {
        walk(name, path, &[], None, &mut tables)?;
    }
    Ok(tables)
}

fn walk(
    name: &str,
    folder: &Path,
    partition: &[(String, String)],
    committed: Option<&str>,
    tables: &mut BTreeMap<String, Vec<Part>>,
) -> io::Result<()> {
    let is_stream_checkpoint = folder.join("offsets").is_dir() && folder.join("commits").is_dir();
    if is_stream_checkpoint {
        return Ok(());
    }
    let own_log = commit_log(folder)?;
    let committed = own_log.as_deref().or(committed);
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, file) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let column = file.split_once('=').filter(|_| path.is_dir());
        if file.starts_with('.') || (file.starts_with('_') && column.is_none()) {
            continue;
        }
        if let Some((column, value)) = column {
            let partition = [partition, &[(column.into(), value.into())]].concat();
            walk(name, &path, &partition, committed, tables)?;
        } else if entry.file_type()?.is_dir() {
            walk(&format!("{name}/{file}"), &path, partition, committed, tables)?;
        } else if path.is_file() && committed.is_none_or(|log| log.contains(&file)) {
            let table = match file.rsplit_once('.').filter(|_| !file.starts_with("part-")) {
                Some((_, ending)) => format!("{name}/*.{ending}"),
                None => name.into(),
            };
            tables.entry(table).or_default().push(Part { path, partition: partition.into() });
        }
    }
    Ok(())
}

fn commit_log(folder: &Path) -> io::Result<Option<String>> {
    let Some(log) = COMMIT_LOGS.iter().map(|it| folder.join(it)).find(|it| it.is_dir()) else {
        return Ok(None);
    };
    let mut text = String::new();
    for entry in fs::read_dir(log)? {
        let path = entry?.path();
        if path.is_file() {
            text += &String::from_utf8_lossy(&fs::read(path)?);
        }
    }
    Ok(Some(text))
}
