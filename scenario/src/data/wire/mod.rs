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
//! table    = "CTBL" version:u32 rows:u64 malformed:flags columns:u64 column*columns
//! column   = name:string texts ints:array<i64> floats:array<f64> missing:flags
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

use std::io::{self, Read, Write};

use super::{Column, Contents, Numbers, Table, Texts, Word};

const VERSION: u32 = 1;
const TABLE: &[u8; 4] = b"CTBL";
const CONTENTS: &[u8; 4] = b"CCNT";
/// The items converted at a time: few enough to stay in cache.
const BATCH: usize = 8192;

impl Table {
    pub fn write_to(&self, output: impl Write) -> io::Result<()> {
        let mut output = Writer::start(output, TABLE)?;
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
        output.0.flush()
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
            table.columns.insert(name, Column { texts, ints, floats, missing });
        }
        Ok(table)
    }

    /// A checksum of everything that [`Self::write_to`] writes. It never changes between runs.
    pub fn digest(&self) -> u64 {
        digest(|output| self.write_to(output))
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

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the data is damaged, or of another version")
}

fn require(intact: bool) -> io::Result<()> {
    if intact { Ok(()) } else { Err(damaged()) }
}

struct Writer<W>(W);

impl<W: Write> Writer<W> {
    fn start(mut output: W, magic: &[u8; 4]) -> io::Result<Self> {
        output.write_all(magic)?;
        let mut writer = Self(output);
        writer.word(VERSION)?;
        Ok(writer)
    }

    fn word(&mut self, word: u32) -> io::Result<()> {
        self.0.write_all(&word.to_le_bytes())
    }

    fn count(&mut self, count: usize) -> io::Result<()> {
        self.0.write_all(&(count as u64).to_le_bytes())
    }

    fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.count(bytes.len())?;
        self.0.write_all(bytes)
    }

    fn array<T: Copy, const N: usize>(
        &mut self,
        items: &[T],
        encode: impl Fn(T) -> [u8; N],
    ) -> io::Result<()> {
        self.count(items.len())?;
        items.chunks(BATCH).try_for_each(|batch| {
            let encoded: Vec<_> = batch.iter().map(|&item| encode(item)).collect();
            self.0.write_all(encoded.as_flattened())
        })
    }

    fn numbers(&mut self, numbers: &Numbers<impl Word>) -> io::Result<()> {
        self.count(numbers.len())?;
        self.0.write_all(numbers.words().as_flattened())
    }

    fn flags(&mut self, flags: &[bool]) -> io::Result<()> {
        self.array(flags, |flag| [u8::from(flag)])
    }

    fn texts(&mut self, texts: &Texts) -> io::Result<()> {
        let (text, ends) = texts.parts();
        self.numbers(ends)?;
        self.bytes(text.as_bytes())
    }
}

struct Reader<R>(R);

impl<R: Read> Reader<R> {
    fn start(input: R, magic: &[u8; 4]) -> io::Result<Self> {
        let mut reader = Self(input);
        require(reader.fixed()? == *magic && reader.fixed()? == VERSION.to_le_bytes())?;
        Ok(reader)
    }

    fn fixed<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn count(&mut self) -> io::Result<usize> {
        u64::from_le_bytes(self.fixed()?).try_into().map_err(|_| damaged())
    }

    /// An array's count, and room for it that stays untouched until its items arrive.
    fn room<T>(&mut self) -> io::Result<(usize, Vec<T>)> {
        let (count, mut items) = (self.count()?, Vec::new());
        items.try_reserve_exact(count)?;
        Ok((count, items))
    }

    fn bytes(&mut self) -> io::Result<Vec<u8>> {
        let (count, mut bytes) = self.room()?;
        require(self.0.by_ref().take(count as u64).read_to_end(&mut bytes)? == count)?;
        Ok(bytes)
    }

    fn array<T, const N: usize>(&mut self, decode: impl Fn([u8; N]) -> T) -> io::Result<Vec<T>> {
        let (count, mut items) = self.room()?;
        let mut batch = vec![[0; N]; count.min(BATCH)];
        while items.len() < count {
            batch.truncate(count - items.len());
            self.0.read_exact(batch.as_flattened_mut())?;
            items.extend(batch.iter().map(|&item| decode(item)));
        }
        Ok(items)
    }

    fn flags(&mut self) -> io::Result<Vec<bool>> {
        self.array(|[flag]| flag != 0)
    }

    fn string(&mut self) -> io::Result<String> {
        String::from_utf8(self.bytes()?).map_err(|_| damaged())
    }

    fn texts(&mut self) -> io::Result<Texts> {
        let ends = Numbers::from_words(self.array(std::convert::identity)?);
        Texts::from_parts(self.string()?.into(), ends).ok_or_else(damaged)
    }
}

impl Reader<&'static [u8]> {
    fn borrowed<const N: usize>(&mut self) -> io::Result<&'static [[u8; N]]> {
        let count = self.count()?;
        let items = self.0.as_chunks().0.get(..count).ok_or_else(damaged)?;
        self.0 = &self.0[count * N..];
        Ok(items)
    }

    fn borrowed_numbers<T: Word>(&mut self) -> io::Result<Numbers<T>> {
        self.borrowed().map(Numbers::from_words)
    }

    fn borrowed_texts(&mut self) -> io::Result<Texts> {
        let ends = self.borrowed_numbers()?;
        let text = str::from_utf8(self.borrowed::<1>()?.as_flattened()).map_err(|_| damaged())?;
        Texts::from_parts(text.into(), ends).ok_or_else(damaged)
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
