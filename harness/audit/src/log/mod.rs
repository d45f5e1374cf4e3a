//! An event log as a stream of lines.

mod codecs;
mod files;

use std::{
    fmt::Display,
    io::{self, BufRead},
    path::{Path, PathBuf},
};

pub use files::find_logs;
use serde::de::IgnoredAny;

/// The longest event that is read. Events that the audit skips may be of any length.
const LONGEST_EVENT: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("{}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{}, line {line}: {reason}", path.display())]
    BadEvent { path: PathBuf, line: u64, reason: String },
    #[error("{}: there are no Spark events in it", path.display())]
    NoEvents { path: PathBuf },
    #[error("{} holds {count} logs: name one, such as {}", path.display(), example.display())]
    SeveralLogs { path: PathBuf, count: usize, example: PathBuf },
}

/// What is missing from a log's files.
#[derive(Debug, Default)]
pub(crate) struct Gaps {
    /// The numbers of the first few parts of a rolling log that are absent.
    pub missing_parts: Vec<u64>,
    pub compacted: bool,
    /// Whether some file ends in the middle of an event or of a compressed block.
    pub cut_off: bool,
}

/// Hands each line to `take`, but for those of which the start shows that nothing `matters`.
pub(crate) fn read<E: Display>(
    path: &Path,
    matters: impl Fn(&[u8]) -> bool,
    mut take: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<Gaps, LogError> {
    let (files, mut gaps) = files::list(path)?;
    let mut events = 0u64;
    for path in files {
        let unreadable = |source| LogError::Unreadable { path: path.clone(), source };
        let mut lines = Lines { text: codecs::open(&path).map_err(unreadable)?, cut_off: false };
        let (mut number, mut spill) = (0, Vec::new());
        let mut each = |line: &[u8]| {
            number += 1;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            events += u64::from(!line.is_empty());
            if line.is_empty() { Ok(()) } else { take(line) }.map_err(|reason| LogError::BadEvent {
                path: path.clone(),
                line: number,
                reason: reason.to_string(),
            })
        };
        while let Some(taken) = lines.next(&mut spill, &matters, &mut each).map_err(unreadable)? {
            taken?;
        }
        gaps.cut_off |= lines.cut_off;
    }
    if events == 0 { Err(LogError::NoEvents { path: path.into() }) } else { Ok(gaps) }
}

struct Lines<R> {
    text: R,
    cut_off: bool,
}

impl<R: BufRead> Lines<R> {
    /// Calls `each` with the next line, in place if it is whole in the buffer, or else in `spill`.
    /// A long line that does not matter is passed as an empty one.
    fn next<T>(
        &mut self,
        spill: &mut Vec<u8>,
        matters: impl Fn(&[u8]) -> bool,
        each: impl FnOnce(&[u8]) -> T,
    ) -> io::Result<Option<T>> {
        spill.clear();
        let mut skipping = false;
        loop {
            let buffer = match self.text.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.cut_off = true;
                    return Ok(None);
                }
                buffer => buffer?,
            };
            if buffer.is_empty() {
                let is_whole = serde_json::from_slice::<IgnoredAny>(spill).is_ok();
                self.cut_off |= !is_whole && !spill.trim_ascii().is_empty();
                return Ok(is_whole.then(|| each(spill)));
            }
            let end = memchr::memchr(b'\n', buffer);
            let piece = &buffer[..end.unwrap_or(buffer.len())];
            let length = piece.len();
            if !skipping && (end.is_none() || !spill.is_empty()) {
                spill.extend_from_slice(piece);
                skipping = spill.len() > codecs::BUFFER && !matters(spill);
            }
            if end.is_some() {
                let line = if spill.is_empty() { piece } else { spill };
                let result = each(if skipping { &[] } else { line });
                self.text.consume(length + 1);
                return Ok(Some(result));
            }
            self.text.consume(length);
            if spill.len() > LONGEST_EVENT {
                return Err(io::Error::other(format!(
                    "a line is over {} MiB",
                    LONGEST_EVENT >> 20
                )));
            }
        }
    }
}
