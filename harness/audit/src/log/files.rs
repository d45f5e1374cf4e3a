//! The files of a log: one, or the parts of a rolling log in order.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Gaps, LogError};

pub(super) fn list(path: &Path) -> Result<(Vec<PathBuf>, Gaps), LogError> {
    if !path.is_dir() {
        return Ok((vec![path.into()], Gaps::default()));
    }
    let entries = fs::read_dir(path).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let entries = entries.map_err(|source| LogError::Unreadable { path: path.into(), source })?;
    let is_hidden = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with('.');
    let mut paths: Vec<_> = entries.iter().filter(|e| !is_hidden(e)).map(|e| e.path()).collect();
    paths.sort();
    let parts: Vec<_> = paths.iter().filter_map(|path| Part::new(path)).collect();
    match &paths[..] {
        _ if !parts.is_empty() => Ok(in_order(parts)),
        [] => Err(LogError::NoEvents { path: path.into() }),
        // The folder of `spark.eventLog.dir`, with one application in it.
        [only] => list(only),
        [.., last] => Err(LogError::SeveralLogs {
            path: path.into(),
            count: paths.len(),
            example: last.clone(),
        }),
    }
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
