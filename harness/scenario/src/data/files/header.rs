//! Finds the separator and the header row of a delimited file, from its first rows.

use std::cmp::Reverse;

use super::rows::same_name;
use crate::Escape;

const SEPARATORS: [u8; 4] = *b",\t;|";
/// The header is among this many rows.
const ROWS: usize = 40;

pub(super) struct Layout {
    pub separator: u8,
    /// How many rows that are not blank come before the header.
    pub titles: usize,
}

pub(super) fn reader<R: std::io::Read>(separator: u8, escape: Escape, text: R) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 18);
    builder.escape((escape == Escape::Backslash).then_some(b'\\'));
    builder.from_reader(text)
}

#[inline]
pub(super) fn is_blank(row: &csv::ByteRecord) -> bool {
    row.as_slice().iter().all(u8::is_ascii_whitespace)
}

/// How many cells of a row hold something.
pub(super) fn filled(row: &csv::ByteRecord) -> usize {
    row.iter().filter(|cell| !cell.trim_ascii().is_empty()).count()
}

/// The layout under which a row names the most `columns`. If none does, the shape of the rows
/// decides.
pub(super) fn find(head: &[u8], escape: Escape, columns: &[&str]) -> Layout {
    let samples = SEPARATORS.map(|separator| {
        let rows = reader(separator, escape, head).into_byte_records().map_while(Result::ok);
        (separator, rows.filter(|row| !is_blank(row)).take(ROWS).collect::<Vec<_>>())
    });
    by_names(&samples, columns).unwrap_or_else(|| by_shape(&samples))
}

type Sample = (u8, Vec<csv::ByteRecord>);

fn by_names(samples: &[Sample], columns: &[&str]) -> Option<Layout> {
    let named = |row: &csv::ByteRecord| {
        let names: Vec<_> = row.iter().map(String::from_utf8_lossy).collect();
        let is_named = |column: &&&str| names.iter().any(|name| same_name(name.trim(), column));
        columns.iter().filter(is_named).count()
    };
    let candidates = samples.iter().flat_map(|(separator, rows)| {
        let first = rows.iter().position(|row| named(row) > 0);
        // A title may use a column's name, but then the header follows it and is wider.
        let follows_title = move |index: usize| {
            first.is_some_and(|first| first == index || rows[..index].iter().all(is_title))
        };
        let rows = rows.iter().enumerate().filter(move |&(index, _)| follows_title(index));
        rows.map(|(titles, row)| (*separator, titles, row))
    });
    let best = candidates
        .filter(|(_, _, row)| named(row) > 0)
        .min_by_key(|&(_, titles, row)| (Reverse((named(row), filled(row))), titles));
    best.map(|(separator, titles, _)| Layout { separator, titles })
}

fn is_title(row: &csv::ByteRecord) -> bool {
    filled(row) == 1 && !row[0].is_empty()
}

fn by_shape(samples: &[Sample]) -> Layout {
    let rows_alike = |rows: &[csv::ByteRecord]| {
        let alike = |width| rows.iter().filter(|row| row.len() == width).count();
        rows.iter().filter(|row| row.len() > 1).map(|row| alike(row.len())).max().unwrap_or(0)
    };
    let regular = samples.iter().filter(|(_, rows)| 2 * rows_alike(rows) > rows.len());
    let best = regular.min_by_key(|(_, rows)| Reverse(rows_alike(rows)));
    let (separator, rows) = best.unwrap_or(&samples[0]);
    let mut widths: Vec<_> = rows.iter().map(filled).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() / 2).map_or(0, |&width| width);
    // A title has one cell, and a detail of the export a label and a value.
    let above_header = |row: &&csv::ByteRecord| filled(row) < usual.min(3) && !row[0].is_empty();
    Layout { separator: *separator, titles: rows.iter().take_while(above_header).count() }
}
