//! The files behind a path: itself, or the parts of a folder as Spark writes them.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use crate::data::DataError;

/// Deeper than any partitioning, so this is a loop of links.
const DEEPEST: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Delimited,
    JsonLines,
    Parquet,
}

#[derive(Debug)]
pub(super) struct Part {
    pub path: PathBuf,
    pub format: Format,
    pub is_empty: bool,
    /// The columns that its folders give, as `country=NZ/` does, each with its value.
    pub partition: Vec<(String, String)>,
}

impl Part {
    pub fn error(&self, problem: impl std::fmt::Display) -> DataError {
        DataError::in_file(&self.path, problem)
    }

    /// Whether it is named as Spark names its output, which has no decoration to see through.
    pub fn is_from_spark(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("part-0"))
    }

    /// The text of the file, decompressed and without a byte-order mark.
    pub fn open_text(&self) -> Result<impl BufRead + use<>, DataError> {
        let file = File::open(&self.path).map_err(|error| self.error(error))?;
        let bytes: Box<dyn Read> = match extensions(&self.path).last().map(String::as_str) {
            Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Some("zst") => Box::new(zstd::Decoder::new(file).map_err(|error| self.error(error))?),
            _ => Box::new(file),
        };
        let mut text = BufReader::with_capacity(1 << 18, bytes);
        const MARK: &[u8] = "\u{feff}".as_bytes();
        if text.fill_buf().map_err(|error| self.error(error))?.starts_with(MARK) {
            text.consume(MARK.len());
        }
        Ok(text)
    }
}

/// The parts of `path`, in the order of their names.
pub(super) fn list(path: &Path) -> Result<Vec<Part>, DataError> {
    let mut parts = Vec::new();
    visit(path, &[], 0, &mut parts)?;
    let Some(first) = parts.first() else {
        return Err(DataError::in_file(path, "the folder holds no data file"));
    };
    if let Some(other) = parts.iter().find(|part| part.format != first.format) {
        let problem = format!("its format is not that of {}", first.path.display());
        return Err(other.error(problem).fix("keep only the parts of one table in the folder"));
    }
    Ok(parts)
}

fn visit(
    path: &Path,
    partition: &[(String, String)],
    depth: usize,
    parts: &mut Vec<Part>,
) -> Result<(), DataError> {
    let unreadable = |error| DataError::in_file(path, error);
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_dir() {
        let (format, is_empty) = (format_of(path)?, metadata.is_file() && metadata.len() == 0);
        parts.push(Part { path: path.into(), format, is_empty, partition: partition.to_vec() });
        return Ok(());
    }
    if depth > DEEPEST {
        return Err(DataError::in_file(path, format!("folders nest more than {DEEPEST} deep")));
    }
    if ["_delta_log", ".hoodie"].iter().any(|log| path.join(log).exists()) {
        let problem = "this is a Delta or Hudi table, whose folder also holds deleted rows";
        return Err(DataError::in_file(path, problem).fix("write it out as plain Parquet"));
    }
    let entries = fs::read_dir(path).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let mut entries = entries.map_err(unreadable)?;
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    for entry in entries {
        let (name, path) = (entry.file_name(), entry.path());
        let name = name.to_string_lossy();
        let column = name.split_once('=').filter(|_| path.is_dir());
        // Markers and checksums, such as `_SUCCESS`, which Spark skips too.
        if column.is_none() && name.starts_with(['_', '.']) {
            continue;
        }
        let mut partition = partition.to_vec();
        partition.extend(column.map(|(name, value)| (unescape(name), unescape(value))));
        visit(&path, &partition, depth + 1, parts)?;
    }
    Ok(())
}

/// Such as `csv` and `gz`, in lower case.
fn extensions(path: &Path) -> Vec<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').skip(1).map(str::to_lowercase).collect()
}

fn format_of(path: &Path) -> Result<Format, DataError> {
    let mut extensions = extensions(path);
    extensions.pop_if(|last| last == "gz" || last == "zst");
    match extensions.last().map_or("", String::as_str) {
        "parquet" | "parq" | "pq" => Ok(Format::Parquet),
        "jsonl" | "ndjson" | "json" => Ok(Format::JsonLines),
        other @ ("xlsx" | "xls" | "ods" | "orc" | "avro" | "zip" | "bz2" | "xz" | "lz4"
        | "snappy" | "deflate") => {
            Err(DataError::in_file(path, format!("castally does not read .{other} files"))
                .fix("save it as CSV, TSV or JSON Lines (plain, .gz or .zst), or as Parquet"))
        }
        _ => Ok(Format::Delimited),
    }
}

/// A name or value of a partition folder, in which Spark writes some ASCII characters as `%3A`.
fn unescape(escaped: &str) -> String {
    if escaped == "__HIVE_DEFAULT_PARTITION__" {
        return String::new();
    }
    let mut pieces = escaped.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..2).and_then(|code| u8::from_str_radix(code, 16).ok()) {
            Some(code) => text.extend(std::iter::once(char::from(code)).chain(piece[2..].chars())),
            None => text.extend(["%", piece]),
        }
    }
    text
}
