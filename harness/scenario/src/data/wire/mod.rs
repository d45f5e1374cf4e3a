//! Tables and contents as bytes, for other processes and for Java.
//!
//! Every number is little-endian, and nothing is padded.
//!
//! ```text
//! array<T> = count:u64 T*count
//! string   = array<u8>                    UTF-8
//! flags    = array<u8>                    each 0 or 1
//! texts    = ends:array<u64> text:string  item i is the bytes ends[i-1]..ends[i], the first from 0
//!
//! table    = "CTBL" version:u32 rows:u64 malformed:flags columns:u64 column*columns formats
//! column   = name:string texts ints:array<i64> floats:array<f64> missing:flags
//! formats  = string                       JSON: each column's scale, and the found columns
//!
//! contents = "CCNT" version:u32 shape:u32 body
//! body     = keys:texts values:texts                                            shape 0, map
//!          | keys:texts places:texts latitudes:array<f64> longitudes:array<f64> shape 1, records
//!          | array<f64>                                                         shape 2, floats
//!          | array<u8>                                                          shape 3, bytes
//! ```
//!
//! The version is 1. Each array of a table has one item a row, or none. Neither side needs a
//! buffer, and a reader takes no byte past the end of its value.

mod parts;

use std::io::{self, Read, Write};

use parts::{Reader, Writer, damaged, require};

use super::{Column, Contents, Table};

const TABLE: &[u8; 4] = b"CTBL";
const CONTENTS: &[u8; 4] = b"CCNT";

impl Table {
    pub fn write_to(&self, output: impl Write) -> io::Result<()> {
        let mut output = Writer::start(output, TABLE)?;
        self.write_cells(&mut output)?;
        let scales: Vec<u32> = self.columns.values().map(|column| column.scale).collect();
        output.bytes(&serde_json::to_vec(&(scales, &self.found))?)?;
        output.0.flush()
    }

    fn write_cells(&self, output: &mut Writer<impl Write>) -> io::Result<()> {
        output.count(self.rows)?;
        output.flags(&self.malformed)?;
        output.count(self.columns.len())?;
        for (name, column) in &self.columns {
            output.bytes(name.as_bytes())?;
            output.texts(&column.texts)?;
            output.numbers(&column.ints)?;
            output.numbers(&column.floats)?;
            output.flags(&column.missing)?;
        }
        Ok(())
    }

    /// The table in `bytes`. It copies only the flags, so processes can share a mapped file.
    pub fn view(bytes: &'static [u8]) -> io::Result<Self> {
        let mut input = Reader::start(bytes, TABLE)?;
        let rows = input.count()?;
        let fits = |length| length == 0 || length == rows;
        let mut table = Self { rows, malformed: input.flags()?, ..Self::default() };
        require(fits(table.malformed.len()))?;
        for _ in 0..input.count()? {
            let name = input.string()?;
            let (texts, ints) = (input.borrowed_texts()?, input.borrowed_numbers()?);
            let (floats, missing) = (input.borrowed_numbers()?, input.flags()?);
            require([texts.len(), ints.len(), floats.len(), missing.len()].into_iter().all(fits))?;
            table
                .columns
                .insert(name, Column { texts, ints, floats, missing, ..Column::default() });
        }
        let scales: Vec<u32>;
        (scales, table.found) = serde_json::from_str(&input.string()?)?;
        table.columns.values_mut().zip(scales).for_each(|(column, scale)| column.scale = scale);
        Ok(table)
    }

    /// A checksum of the cells. It never changes between runs.
    pub fn digest(&self) -> u64 {
        digest(|output| self.write_cells(&mut Writer::start(output, TABLE)?))
    }
}

impl Contents {
    pub fn write_to(&self, output: impl Write) -> io::Result<()> {
        let mut output = Writer::start(output, CONTENTS)?;
        match self {
            Self::Map { keys, values } => {
                output.word(0)?;
                output.texts(keys)?;
                output.texts(values)?;
            }
            Self::Records { keys, places, latitudes, longitudes } => {
                output.word(1)?;
                output.texts(keys)?;
                output.texts(places)?;
                output.array(latitudes, f64::to_le_bytes)?;
                output.array(longitudes, f64::to_le_bytes)?;
            }
            Self::Floats(floats) => {
                output.word(2)?;
                output.array(floats, f64::to_le_bytes)?;
            }
            Self::Bytes(bytes) => {
                output.word(3)?;
                output.bytes(bytes)?;
            }
        }
        output.0.flush()
    }

    pub fn read_from(input: impl Read) -> io::Result<Self> {
        let mut input = Reader::start(input, CONTENTS)?;
        match u32::from_le_bytes(input.fixed()?) {
            0 => {
                let (keys, values) = (input.texts()?, input.texts()?);
                require(values.len() == keys.len())?;
                Ok(Self::Map { keys, values })
            }
            1 => {
                let (keys, places) = (input.texts()?, input.texts()?);
                let latitudes = input.array(f64::from_le_bytes)?;
                let longitudes = input.array(f64::from_le_bytes)?;
                require([places.len(), latitudes.len(), longitudes.len()] == [keys.len(); 3])?;
                Ok(Self::Records { keys, places, latitudes, longitudes })
            }
            2 => Ok(Self::Floats(input.array(f64::from_le_bytes)?)),
            3 => Ok(Self::Bytes(input.bytes()?.into())),
            _ => Err(damaged()),
        }
    }

    /// A checksum of everything that [`Self::write_to`] writes. It never changes between runs.
    pub fn digest(&self) -> u64 {
        digest(|output| self.write_to(output))
    }
}

/// The low half of the length, then the CRC-32.
fn digest(write: impl FnOnce(&mut Checksum) -> io::Result<()>) -> u64 {
    let mut checksum = Checksum::default();
    write(&mut checksum).expect("a checksum takes any bytes");
    checksum.length << 32 | u64::from(checksum.crc.finalize())
}

#[derive(Default)]
struct Checksum {
    length: u64,
    crc: crc32fast::Hasher,
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.length += bytes.len() as u64;
        self.crc.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
