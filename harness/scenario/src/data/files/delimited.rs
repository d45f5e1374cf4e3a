//! CSV, TSV and their relatives.

use std::io::{self, Cursor, Read};

use csv::ByteRecord;

use super::{
    LONGEST_ROW, Origin,
    header::{self, Layout, filled, is_blank},
    parts::Part,
    quoting::Scanner,
    rows::{Picker, Place, Sink, Wanted, same_name, utf8},
};
use crate::{
    Escape,
    data::{DataError, error::quoted},
};

/// The bytes in which to look for the header.
const HEAD: u64 = 1 << 20;

/// What spreadsheets write in the first cell of a row of totals.
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "subtotal", "sum", "total result"];

pub(super) fn read(
    part: &Part,
    origin: &Origin,
    wanted: Wanted,
    sink: &mut impl Sink,
) -> Result<(), DataError> {
    let mut rows = open(part, origin.escape, wanted.columns)?;
    let Layout { separator, .. } = rows.layout;
    if separator == b';' {
        sink.expect_grouping_points();
    }
    let (place, header) = rows.header()?;
    let names = names(&header, wanted.columns).map_err(|error| error.at(place))?;
    let mut picker = Picker::complete(&names, part, wanted).map_err(|error| error.at(place))?;
    let keeps_spaces = origin.keeps_spaces || rows.is_from_spark;
    let (mut row, mut totals) = (ByteRecord::new(), None);
    while let Some(place) = rows.next(&mut row)? {
        totals = is_totals(&row).then_some(place);
        let cell = |index: usize| {
            let whole = utf8(&row[index])?;
            let is_padded = whole.trim().len() < whole.len();
            Ok(if is_padded && !keeps_spaces && !rows.is_quoted(index) {
                whole.trim()
            } else {
                whole
            })
        };
        sink.row(place, check(&row, &header, separator).and_then(|()| picker.pick(cell)))?;
    }
    match totals.filter(|_| header.len() > 1 && !rows.is_from_spark) {
        Some(place) => Err(DataError::new("the last row looks like a row of totals")
            .fix("delete it, or move it up if it is data")
            .at(place)),
        None => Ok(()),
    }
}

pub(super) fn separator(part: &Part, columns: &[&str]) -> Result<u8, DataError> {
    Ok(open(part, Escape::Auto, columns)?.layout.separator)
}

pub(super) fn column_names(part: &Part) -> Result<Vec<String>, DataError> {
    let (place, header) = open(part, Escape::Auto, &[])?.header()?;
    names(&header, &[]).map_err(|error| error.at(place))
}

fn open<'a>(
    part: &'a Part,
    escape: Escape,
    columns: &[&str],
) -> Result<Rows<'a, impl Read + use<>>, DataError> {
    let (mut text, mut head) = (part.open_text()?, Vec::new());
    text.by_ref().take(HEAD).read_to_end(&mut head).map_err(|error| part.error(error))?;
    let layout = header::find(&head, escape, columns);
    let source = Recent { source: Cursor::new(head).chain(text), bytes: vec![], start: 0, keep: 0 };
    let reader = header::reader(layout.separator, escape, source);
    Ok(Rows { part, is_from_spark: part.is_from_spark(), layout, escape, reader })
}

#[inline]
fn is_totals(row: &ByteRecord) -> bool {
    let label =
        row.iter().map(<[u8]>::trim_ascii).find(|cell| !cell.is_empty()).unwrap_or_default();
    let label = label.strip_suffix(b":").unwrap_or(label);
    TOTALS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(label))
}

fn names(header: &ByteRecord, columns: &[&str]) -> Result<Vec<String>, DataError> {
    let names = header.iter().map(|name| utf8(name).map(|name| name.trim().to_owned()));
    let names = names.collect::<Result<Vec<_>, _>>()?;
    let is_number = |name: &&String| name.parse::<f64>().is_ok_and(f64::is_finite);
    let names_a_wanted = |name: &String| columns.iter().any(|column| same_name(name, column));
    match names.iter().find(is_number).filter(|_| !names.iter().any(names_a_wanted)) {
        Some(number) => {
            Err(DataError::new(format!("this row holds {} and is no header", quoted(number)))
                .fix("name the columns in the first row; in Spark, set the option `header`"))
        }
        None => Ok(names),
    }
}

#[inline]
fn check(row: &ByteRecord, header: &ByteRecord, separator: u8) -> Result<(), DataError> {
    let (fields, columns) = (row.len(), header.len());
    // A separator at the end of a line adds an empty field.
    let ragged = match fields.cmp(&columns) {
        std::cmp::Ordering::Equal => false,
        std::cmp::Ordering::Greater => fields > columns + 1 || !row[columns].is_empty(),
        std::cmp::Ordering::Less => header.iter().skip(fields).any(|name| !name.is_empty()),
    };
    if ragged {
        let separator = quoted(char::from(separator).encode_utf8(&mut [0; 4]));
        let fix = match fields > columns {
            true => format!("put double quotes around a value that holds {separator}"),
            false => format!("add a {separator} for each empty value"),
        };
        let fields = if fields == 1 { "1 field".into() } else { format!("{fields} fields") };
        let problem = format!("this row has {fields}, but the header has {columns}");
        return Err(DataError::new(problem).fix(fix));
    }
    if columns > 1 && row.as_slice() == header.as_slice() {
        return Err(DataError::new("this row repeats the header").fix("delete it"));
    }
    Ok(())
}

/// The rows that are not blank, each with its line.
struct Rows<'a, R> {
    part: &'a Part,
    /// In what Spark wrote, a row of bare separators is a row of nulls.
    is_from_spark: bool,
    layout: Layout,
    escape: Escape,
    reader: csv::Reader<Recent<R>>,
}

impl<'a, R: Read> Rows<'a, R> {
    fn scanner(&self) -> Scanner {
        Scanner::new(self.layout.separator, self.escape)
    }

    /// Whether a field of the row that was read last stands in quotes.
    fn is_quoted(&self, field: usize) -> bool {
        let recent = self.reader.get_ref();
        let raw = recent.between(recent.keep, self.reader.position().byte());
        raw.contains(&b'"') && self.scanner().quoted_fields(raw).get(field) == Some(&true)
    }

    fn header(&mut self) -> Result<(Place<'a>, ByteRecord), DataError> {
        let (mut row, mut above) = (ByteRecord::new(), Vec::new());
        while let Some(place) = self.next(&mut row)? {
            if above.len() < self.layout.titles {
                above.push((place, filled(&row)));
                continue;
            }
            let Some((wide, _)) = above.iter().find(|(_, cells)| *cells >= filled(&row)) else {
                return Ok((place, row));
            };
            let problem = format!("this row is above the header on line {}", place.line);
            let fix = "delete it if it is a title, or move it below the header if it is data";
            return Err(DataError::new(problem).fix(fix).at(wide));
        }
        Err(self.part.error("the file has no header row"))
    }

    #[inline]
    fn next(&mut self, row: &mut ByteRecord) -> Result<Option<Place<'a>>, DataError> {
        loop {
            let before = self.reader.position().clone();
            self.reader.get_mut().keep = before.byte();
            let read = self.reader.read_byte_record(row);
            let (after, recent) = (self.reader.position(), self.reader.get_ref());
            let raw = recent.between(before.byte(), after.byte());
            // The reader counts from before blank lines, and counts no lone carriage return.
            let line_ends = raw.iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
            let line = before.line() + line_ends.filter(|&&byte| byte == b'\n').count() as u64;
            let place = Place { part: self.part, line: line.max(before.record() + 1) };
            if !read.map_err(|error| DataError::new(error).at(place))? {
                return Ok(None);
            }
            let spans_lines = after.line() > line + u64::from(raw.ends_with(b"\n"));
            let has_break = || raw.trim_ascii().iter().any(|byte| matches!(byte, b'\r' | b'\n'));
            if (spans_lines || after.line() == 1) && has_break() && !self.scanner().accepts(raw) {
                let problem = "a double quote opens a value that runs on over the next rows";
                let fix = "close it; inside a quoted value, write a double quote as two";
                return Err(DataError::new(problem).fix(fix).at(place));
            }
            if self.is_from_spark || !is_blank(row) {
                return Ok(Some(place));
            }
        }
    }
}

/// A source that remembers the bytes of the current row. The CSV reader accepts any quoting, and
/// only the bytes show that a stray quote has swallowed rows.
struct Recent<R> {
    source: R,
    bytes: Vec<u8>,
    /// The offset of `bytes` in the file.
    start: u64,
    /// The offset from which bytes are still needed.
    keep: u64,
}

impl<R> Recent<R> {
    fn between(&self, from: u64, to: u64) -> &[u8] {
        &self.bytes[(from - self.start) as usize..(to - self.start) as usize]
    }
}

impl<R: Read> Read for Recent<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..(self.keep - self.start) as usize);
        self.start = self.keep;
        if self.bytes.len() > LONGEST_ROW {
            let limit = LONGEST_ROW >> 20;
            return Err(io::Error::other(format!("the row is over {limit} MiB: is a quote open?")));
        }
        let length = self.source.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}
