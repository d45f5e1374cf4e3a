//! Finds the logs in a folder, and the files of one log in order.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Gaps, LogError};

/// How far down a folder is searched. Databricks keeps a log four folders below its clusters.
const DEEPEST: u32 = 6;
/// The name of Databricks' current file, of the folder above its logs, and the start of the name
/// of each earlier file.
const DATABRICKS: &str = "eventlog";

/// Each application's log at or below a path: a file, or the folder of a log in several parts.
pub fn find_logs(path: &Path) -> Result<Vec<PathBuf>, LogError> {
    let logs = logs_below(path, DEEPEST);
    if logs.is_empty() { Err(LogError::NoEvents { path: path.into() }) } else { Ok(logs) }
}

fn logs_below(path: &Path, depth: u32) -> Vec<PathBuf> {
    // A folder that cannot be read is reported when it is audited, and hides no other.
    let Some(mut entries) = entries(path).ok().filter(|entries| parts(entries).is_none()) else {
        return vec![path.into()];
    };
    // Beside it are the driver's and executors' text logs.
    if let Some(events) = entries.iter().find(|it| name(it) == DATABRICKS && it.is_dir()) {
        entries = vec![events.clone()];
    }
    entries.iter().filter(|_| depth > 0).flat_map(|entry| logs_below(entry, depth - 1)).collect()
}

/// The files of the one log at or below a path.
pub(super) fn list(path: &Path) -> Result<(Vec<PathBuf>, Gaps), LogError> {
    match &find_logs(path)?[..] {
        [file] if !file.is_dir() => Ok((vec![file.clone()], Gaps::default())),
        [folder] => {
            let unreadable = |source| LogError::Unreadable { path: folder.clone(), source };
            Ok(parts(&entries(folder).map_err(unreadable)?).unwrap_or_default())
        }
        logs => Err(LogError::SeveralLogs {
            path: path.into(),
            count: logs.len(),
            example: logs[logs.len() - 1].clone(),
        }),
    }
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// In the order of their names, without the hidden ones.
fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| !name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

/// The parts in order, if these are the entries of one log's folder.
fn parts(entries: &[PathBuf]) -> Option<(Vec<PathBuf>, Gaps)> {
    let rolled = Vec::from_iter(entries.iter().filter_map(|path| Part::new(path)));
    if !rolled.is_empty() {
        return Some(in_order(rolled));
    }
    let stem = |path: &PathBuf| name(path).trim_end_matches(".gz").to_owned();
    let is_dated = |path: &PathBuf| {
        let date = name(path).strip_prefix(DATABRICKS).and_then(|rest| rest.strip_prefix('-'));
        date.is_some_and(|date| {
            date.contains("--") && date.starts_with(|it: char| it.is_ascii_digit())
        })
    };
    let is_part = |path: &&PathBuf| (stem(path) == DATABRICKS || is_dated(path)) && path.is_file();
    let mut parts = Vec::from_iter(entries.iter().filter(is_part).cloned());
    parts.sort_by_key(|path| (!is_dated(path), stem(path)));
    parts.dedup_by_key(|path| stem(path));
    (!parts.is_empty()).then(|| (parts, Gaps::default()))
}

/// A file named `events_<number>_<application>`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    number: u64,
    /// The history server has put in it what it kept of this part and all before it.
    is_compacted: bool,
    path: PathBuf,
}

impl Part {
    fn new(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let number = name.strip_prefix("events_")?.split_once('_')?.0.parse().ok()?;
        Some(Self { number, is_compacted: name.ends_with(".compact"), path: path.into() })
    }
}

fn in_order(mut parts: Vec<Part>) -> (Vec<PathBuf>, Gaps) {
    parts.sort();
    let compacted = parts.iter().rposition(|part| part.is_compacted);
    parts.drain(..compacted.unwrap_or(0));
    // A part that was unpacked beside its original is there twice.
    parts.dedup_by_key(|part| part.number);
    let before_first = compacted.is_none().then_some(1..parts[0].number);
    let between = parts.windows(2).map(|pair| pair[0].number + 1..pair[1].number);
    let missing_parts = before_first.into_iter().chain(between).flatten().take(10).collect();
    let gaps = Gaps { missing_parts, compacted: compacted.is_some(), cut_off: false };
    (parts.into_iter().map(|part| part.path).collect(), gaps)
}
