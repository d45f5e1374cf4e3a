//! Writes and reads the numbers, arrays and texts of which the format is made.
//!
//! The input is read in place, from a mapping that lasts as long as its process. Contents are
//! copied, since a task may read them anew and let them go.

use std::io::{self, Read, Write};

use crate::data::{Numbers, Texts, Word};

const VERSION: u32 = 1;
/// The items converted at a time: few enough to stay in cache.
const BATCH: usize = 8192;

pub(super) fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the data is damaged, or of another version")
}

pub(super) fn require(intact: bool) -> io::Result<()> {
    if intact { Ok(()) } else { Err(damaged()) }
}

pub(super) struct Writer<W>(pub W);

impl<W: Write> Writer<W> {
    pub fn start(mut output: W, magic: &[u8; 4]) -> io::Result<Self> {
        output.write_all(magic)?;
        let mut writer = Self(output);
        writer.word(VERSION)?;
        Ok(writer)
    }

    pub fn word(&mut self, word: u32) -> io::Result<()> {
        self.0.write_all(&word.to_le_bytes())
    }

    pub fn count(&mut self, count: usize) -> io::Result<()> {
        self.0.write_all(&(count as u64).to_le_bytes())
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.count(bytes.len())?;
        self.0.write_all(bytes)
    }

    pub fn array<T: Copy, const N: usize>(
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

    pub fn numbers(&mut self, numbers: &Numbers<impl Word>) -> io::Result<()> {
        self.count(numbers.len())?;
        self.0.write_all(numbers.words().as_flattened())
    }

    pub fn flags(&mut self, flags: &[bool]) -> io::Result<()> {
        self.array(flags, |flag| [u8::from(flag)])
    }

    pub fn texts(&mut self, texts: &Texts) -> io::Result<()> {
        let (text, ends) = texts.parts();
        self.numbers(ends)?;
        self.bytes(text.as_bytes())
    }
}

pub(super) struct Reader<R>(R);

impl<R: Read> Reader<R> {
    pub fn start(input: R, magic: &[u8; 4]) -> io::Result<Self> {
        let mut reader = Self(input);
        require(reader.fixed()? == *magic && reader.fixed()? == VERSION.to_le_bytes())?;
        Ok(reader)
    }

    pub fn fixed<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn count(&mut self) -> io::Result<usize> {
        u64::from_le_bytes(self.fixed()?).try_into().map_err(|_| damaged())
    }

    /// An array's count, and room for it that stays untouched until its items arrive.
    fn room<T>(&mut self) -> io::Result<(usize, Vec<T>)> {
        let (count, mut items) = (self.count()?, Vec::new());
        items.try_reserve_exact(count)?;
        Ok((count, items))
    }

    pub fn bytes(&mut self) -> io::Result<Vec<u8>> {
        let (count, mut bytes) = self.room()?;
        require(self.0.by_ref().take(count as u64).read_to_end(&mut bytes)? == count)?;
        Ok(bytes)
    }

    pub fn array<T, const N: usize>(
        &mut self,
        decode: impl Fn([u8; N]) -> T,
    ) -> io::Result<Vec<T>> {
        let (count, mut items) = self.room()?;
        let mut batch = vec![[0; N]; count.min(BATCH)];
        while items.len() < count {
            batch.truncate(count - items.len());
            self.0.read_exact(batch.as_flattened_mut())?;
            items.extend(batch.iter().map(|&item| decode(item)));
        }
        Ok(items)
    }

    pub fn flags(&mut self) -> io::Result<Vec<bool>> {
        self.array(|[flag]| flag != 0)
    }

    pub fn string(&mut self) -> io::Result<String> {
        String::from_utf8(self.bytes()?).map_err(|_| damaged())
    }

    pub fn texts(&mut self) -> io::Result<Texts> {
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

    pub fn borrowed_numbers<T: Word>(&mut self) -> io::Result<Numbers<T>> {
        self.borrowed().map(Numbers::from_words)
    }

    pub fn borrowed_texts(&mut self) -> io::Result<Texts> {
        let ends = self.borrowed_numbers()?;
        let text = str::from_utf8(self.borrowed::<1>()?.as_flattened()).map_err(|_| damaged())?;
        Texts::from_parts(text.into(), ends).ok_or_else(damaged)
    }
}
