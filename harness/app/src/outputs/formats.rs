//! Reads the rows of CSV, JSON, Parquet and text files.

use std::{
    error::Error,
    fs::File,
    io::{BufRead, BufReader, Read},
    panic::{AssertUnwindSafe, catch_unwind},
};

use parquet::{file::reader::SerializedFileReader, record::Field};
use serde_json::Value;

use super::{Cell, MOST_CELLS, Row, Table, files::Part};

type Reading = Result<(), Box<dyn Error>>;

const SEPARATORS: &str = ",:;|()[]{}'\"";

pub(super) fn read(parts: &[Part], cells_left: &mut usize) -> Result<Table, String> {
    let mut reader =
        Reader { table: Table::default(), row: Vec::new(), cells_left, firsts: Vec::new() };
    for part in parts {
        // The Parquet library panics on types that it has no row form for.
        let read = catch_unwind(AssertUnwindSafe(|| reader.part(part)));
        read.unwrap_or_else(|_| Err("it has a column of a type that cannot be read".into()))
            .map_err(|error| error.to_string())?;
    }
    reader.drop_repeated_headers();
    Ok(reader.table)
}

struct Reader<'a> {
    table: Table,
    row: Row,
    cells_left: &'a mut usize,
    /// The first row of each CSV part, with its place.
    firsts: Vec<(usize, csv::StringRecord)>,
}

impl Reader<'_> {
    fn part(&mut self, part: &Part) -> Reading {
        let name = part.path.file_name().unwrap_or_default().to_string_lossy();
        let file = File::open(&part.path)?;
        if name.ends_with(".parquet") {
            return self.parquet(part, file);
        }
        let (name, bytes): (_, Box<dyn Read>) = match name.strip_suffix(".gz") {
            Some(name) => (name, Box::new(flate2::read::MultiGzDecoder::new(file))),
            None => (&*name, Box::new(file)),
        };
        let bytes = BufReader::new(bytes);
        match name.rsplit('.').next() {
            Some("csv") => self.csv(part, bytes),
            Some("json" | "jsonl" | "ndjson") => self.json(part, bytes),
            _ => self.text(part, bytes).map_err(|error| match error.is::<std::io::Error>() {
                true => "it is not CSV, JSON, Parquet or text, plain or in gzip".into(),
                false => error,
            }),
        }
    }

    fn cell(&mut self, column: &str, cell: Cell) {
        let next = self.table.columns.len() as u32;
        let number = match self.table.columns.get(column) {
            Some(&number) => number,
            None => *self.table.columns.entry(column.into()).or_insert(next),
        };
        self.row.push((number, cell));
    }

    fn end_row(&mut self, part: &Part) -> Reading {
        part.partition
            .iter()
            .for_each(|(column, value)| self.cell(column, Cell::Text((**value).into())));
        *self.cells_left =
            (self.cells_left.checked_sub(self.row.len().max(1))).ok_or_else(|| {
                format!("the outputs have more than {MOST_CELLS} cells. Give the job less input")
            })?;
        self.table.rows.push(std::mem::take(&mut self.row));
        Ok(())
    }

    fn fields<'t>(&mut self, part: &Part, fields: impl Iterator<Item = &'t str>) -> Reading {
        for (index, field) in fields.enumerate() {
            let is_float = field.contains('.') || field.contains("e-");
            let float = field.parse().ok().filter(|_| is_float);
            self.cell(
                &format!("column {}", index + 1),
                float.map_or_else(|| Cell::Text(field.into()), Cell::Float),
            );
        }
        self.end_row(part)
    }

    fn text(&mut self, part: &Part, bytes: impl BufRead) -> Reading {
        for line in bytes.lines() {
            let line = line?;
            let words = line.split(|it: char| it.is_whitespace() || SEPARATORS.contains(it));
            self.fields(part, words.filter(|word| !word.is_empty()))?;
        }
        Ok(())
    }

    fn csv(&mut self, part: &Part, bytes: impl Read) -> Reading {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).escape(Some(b'\\'));
        for (index, record) in builder.from_reader(bytes).records().enumerate() {
            let record = record?;
            self.firsts.extend((index == 0).then(|| (self.table.rows.len(), record.clone())));
            self.fields(part, record.iter())?;
        }
        Ok(())
    }

    /// A row that begins every part is a header, and runs may differ in their number of parts.
    fn drop_repeated_headers(&mut self) {
        let Some((_, header)) = self.firsts.first() else { return };
        let has_number = header.iter().any(|name| name.parse::<f64>().is_ok());
        if !has_number && self.firsts.iter().all(|(_, first)| first == header) {
            for (place, _) in self.firsts.iter().skip(1).rev() {
                self.table.rows.swap_remove(*place);
            }
            // Which part came first is chance, so the header keeps no partition's values.
            self.table.rows[self.firsts[0].0].truncate(header.len());
        }
    }

    fn json(&mut self, part: &Part, bytes: impl Read) -> Reading {
        for value in serde_json::Deserializer::from_reader(bytes).into_iter() {
            let rows = match value? {
                Value::Array(rows) => rows,
                row => vec![row],
            };
            for row in rows {
                self.json_value("", &row);
                self.end_row(part)?;
            }
        }
        Ok(())
    }

    fn json_value(&mut self, column: &str, value: &Value) {
        match value {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, it)| self.json_value(&nested(column, name), it));
            }
            Value::Array(items) => items.iter().for_each(|item| self.json_value(column, item)),
            Value::String(text) => self.cell(column, Cell::Text((**text).into())),
            _ => match value.as_f64().filter(|_| value.is_f64()) {
                Some(float) => self.cell(column, Cell::Float(float)),
                None => self.cell(column, Cell::Text(value.to_string().into())),
            },
        }
    }

    fn parquet(&mut self, part: &Part, file: File) -> Reading {
        for row in SerializedFileReader::new(file)? {
            self.parquet_value("", &Field::Group(row?));
            self.end_row(part)?;
        }
        Ok(())
    }

    fn parquet_value(&mut self, column: &str, value: &Field) {
        match value {
            Field::Group(fields) => fields
                .get_column_iter()
                .for_each(|(name, it)| self.parquet_value(&nested(column, name), it)),
            Field::ListInternal(list) => {
                list.elements().iter().for_each(|item| self.parquet_value(column, item));
            }
            Field::MapInternal(map) => map
                .entries()
                .iter()
                .for_each(|(key, it)| self.cell(column, Cell::Text(format!("{key}: {it}").into()))),
            Field::Double(float) => self.cell(column, Cell::Float(*float)),
            Field::Float(float) => self.cell(column, Cell::Float((*float).into())),
            Field::Str(text) => self.cell(column, Cell::Text((**text).into())),
            _ => self.cell(column, Cell::Text(value.to_string().into())),
        }
    }
}

fn nested(outer: &str, name: &str) -> String {
    if outer.is_empty() { name.into() } else { format!("{outer}.{name}") }
}
