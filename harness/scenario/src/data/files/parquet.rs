//! Parquet, of which only the wanted columns are decoded.

use std::fs::File;

use parquet::{
    basic::{ConvertedType, LogicalType, Type},
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::{ByteArray, DataType},
    errors::ParquetError,
    file::reader::{FileReader, SerializedFileReader},
    record::Field,
    schema::types::ColumnDescPtr,
};

use super::{
    Heading, Meaning, cast,
    parts::Part,
    rows::{Picker, Place, Sink, Wanted},
};
use crate::data::{DataError, Texts, error::quoted};

const BATCH: usize = 8192;

fn unreadable(part: &Part, error: ParquetError) -> DataError {
    part.error(format!("cannot read it as Parquet: {error}"))
}

fn open(part: &Part) -> Result<SerializedFileReader<File>, DataError> {
    let file = File::open(&part.path).map_err(|error| part.error(error))?;
    SerializedFileReader::new(file).map_err(|error| unreadable(part, error))
}

/// The columns that can be read.
pub(super) fn headings(part: &Part) -> Result<Vec<Heading>, DataError> {
    let heading = |column: &ColumnDescPtr| {
        use ConvertedType::*;
        let meaning =
            match (column.physical_type(), column.converted_type(), column.logical_type_ref()) {
                (Type::FLOAT | Type::DOUBLE, ..) | (_, DECIMAL, _) => Meaning::Number,
                (Type::INT96, ..)
                | (_, TIMESTAMP_MILLIS | TIMESTAMP_MICROS, _)
                | (.., Some(LogicalType::Timestamp(_))) => Meaning::Time,
                _ => Meaning::Text,
            };
        Heading { name: name(column), meaning }
    };
    let file = open(part)?;
    let columns = file.metadata().file_metadata().schema_descr().columns().iter();
    Ok(columns.filter(|column| is_plain(column)).map(heading).collect())
}

pub(super) fn read(part: &Part, wanted: Wanted, sink: &mut impl Sink) -> Result<(), DataError> {
    let (file, unreadable) = (open(part)?, |error| unreadable(part, error));
    let columns = file.metadata().file_metadata().schema_descr().columns();
    let names: Vec<_> = columns.iter().map(name).collect();
    let in_file = |error: DataError| error.at(part.path.display());
    let mut picker = Picker::complete(&names, part, wanted).map_err(in_file)?;
    let read: Vec<_> = (0..columns.len()).filter(|&index| picker.reads(index)).collect();
    if let Some(&index) = read.iter().find(|&&index| !is_plain(&columns[index])) {
        let problem = format!("column {} holds lists, maps or intervals", quoted(&names[index]));
        return Err(part.error(problem).fix("leave it out, or cast it to a string"));
    }

    let (mut batches, mut line) = (vec![Texts::default(); columns.len()], 0);
    for group in 0..file.num_row_groups() {
        let group = file.get_row_group(group).map_err(unreadable)?;
        let readers = read.iter().map(|&index| group.get_column_reader(index));
        let mut readers = readers.collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
        let rows = group.metadata().num_rows().max(0) as usize;
        for start in (0..rows).step_by(BATCH) {
            let count = BATCH.min(rows - start);
            for (&index, reader) in read.iter().zip(&mut readers) {
                let batch = Batch { column: &columns[index], count, cells: &mut batches[index] };
                batch.fill(reader).map_err(unreadable)?;
            }
            for row in 0..count {
                line += 1;
                sink.row(Place { part, line }, picker.pick(|index| Ok(batches[index].get(row))))?;
            }
        }
    }
    Ok(())
}

/// The fields of a struct are columns, such as `geo.country`. A list or map is one column.
fn name(column: &ColumnDescPtr) -> String {
    let path = column.path().parts();
    match column.max_rep_level() {
        0 => path.join("."),
        _ => {
            let wrapper = path.iter().position(|name| name == "list" || name == "key_value");
            let is_value = path.last().is_some_and(|name| name == "value");
            path[..wrapper.filter(|_| !is_value).unwrap_or(path.len())].join(".")
        }
    }
}

fn is_plain(column: &ColumnDescPtr) -> bool {
    column.max_rep_level() == 0 && column.converted_type() != ConvertedType::INTERVAL
}

/// The next `count` cells of a column, as text.
struct Batch<'a> {
    column: &'a ColumnDescPtr,
    count: usize,
    cells: &'a mut Texts,
}

impl Batch<'_> {
    fn fill(self, reader: &mut ColumnReader) -> Result<(), ParquetError> {
        let column = self.column;
        let is_decimal = column.converted_type() == ConvertedType::DECIMAL;
        // Text stays in the page's buffer, which a `Field::Str` would copy.
        let bytes = |bytes: ByteArray| match is_decimal {
            true => Field::convert_byte_array(column, bytes),
            false => Ok(Field::Bytes(bytes)),
        };
        use ColumnReader::*;
        match reader {
            BoolColumnReader(reader) => self.decode(reader, |value| Ok(Field::Bool(value))),
            Int32ColumnReader(reader) => {
                self.decode(reader, |v| Ok(Field::convert_int32(column, v)))
            }
            Int64ColumnReader(reader) => {
                self.decode(reader, |v| Ok(Field::convert_int64(column, v)))
            }
            Int96ColumnReader(reader) => {
                self.decode(reader, |v| Ok(Field::TimestampMicros(v.to_micros())))
            }
            FloatColumnReader(reader) => self.decode(reader, |value| Ok(Field::Float(value))),
            DoubleColumnReader(reader) => self.decode(reader, |value| Ok(Field::Double(value))),
            ByteArrayColumnReader(reader) => self.decode(reader, bytes),
            FixedLenByteArrayColumnReader(reader) => {
                self.decode(reader, |value| Field::convert_byte_array(column, value.into()))
            }
        }
    }

    fn decode<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        field: impl Fn(T::T) -> Result<Field, ParquetError>,
    ) -> Result<(), ParquetError> {
        let (mut levels, mut values) = (Vec::new(), Vec::with_capacity(self.count));
        let (rows, ..) = reader.read_records(self.count, Some(&mut levels), None, &mut values)?;
        if rows < self.count {
            return Err(ParquetError::General(format!("{} ends early", self.column.path())));
        }
        let mut values = values.into_iter();
        self.cells.clear();
        for row in 0..rows {
            let is_null = levels.get(row).is_some_and(|&level| level < self.column.max_def_level());
            let value = if is_null { None } else { values.next() };
            let field = value.map_or(Ok(Field::Null), &field)?;
            let mut appended = None;
            self.cells.push_with(|text| appended = cast::append(&field, self.column, text));
            let path = self.column.path();
            appended.ok_or_else(|| {
                ParquetError::General(format!("{path} holds a value out of range"))
            })?;
        }
        Ok(())
    }
}
