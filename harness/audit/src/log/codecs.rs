//! Decompression. A log's name may lack its codec or end in `.inprogress`, so its first bytes
//! choose.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
};

/// Small enough to stay in cache while its lines are searched.
pub(super) const BUFFER: usize = 256 << 10;
/// Spark's blocks are of 32 KiB unless it is told otherwise.
const LARGEST_BLOCK: usize = 64 << 20;

const LZ4_MAGIC: &[u8] = b"LZ4Block";
const SNAPPY_MAGIC: &[u8] = b"\x82SNAPPY\0";

pub(super) fn open(path: &Path) -> io::Result<impl BufRead + use<>> {
    let mut file = BufReader::with_capacity(BUFFER, File::open(path)?);
    let text: Box<dyn Read> = match file.fill_buf()? {
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(file)?),
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        start if start.starts_with(LZ4_MAGIC) => Box::new(Blocks::new(file, lz4_block)),
        start if start.starts_with(SNAPPY_MAGIC) => Box::new(Blocks::new(file, snappy_block)),
        [b'Z', b'V', ..] => {
            let advice = "lzf logs cannot be read: set spark.eventLog.compression.codec=zstd";
            return Err(io::Error::other(advice));
        }
        [b'P', b'K', 3, 4, ..] => return Err(io::Error::other("this is a zip archive: unzip it")),
        _ => Box::new(file),
    };
    Ok(BufReader::with_capacity(BUFFER, text))
}

type Input = BufReader<File>;

/// A stream of blocks, of which `next` reads and decompresses one.
struct Blocks {
    input: Input,
    next: fn(&mut Input) -> io::Result<Vec<u8>>,
    block: Cursor<Vec<u8>>,
}

impl Blocks {
    fn new(input: Input, next: fn(&mut Input) -> io::Result<Vec<u8>>) -> Self {
        Self { input, next, block: Cursor::default() }
    }
}

impl Read for Blocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.fill_buf()?.is_empty() && !self.input.fill_buf()?.is_empty() {
            self.block = Cursor::new((self.next)(&mut self.input)?);
        }
        self.block.read(buffer)
    }
}

/// A block of lz4-java: the magic, a method, both lengths and a checksum, then the bytes.
fn lz4_block(input: &mut Input) -> io::Result<Vec<u8>> {
    const STORED: u8 = 0x10;
    let (magic, [method]) = (array::<8>(input)?, array(input)?);
    let packed = u32::from_le_bytes(array(input)?) as usize;
    let length = u32::from_le_bytes(array(input)?) as usize;
    let _checksum = array::<4>(input)?;
    if magic != LZ4_MAGIC || length > LARGEST_BLOCK {
        return Err(damaged());
    }
    match bytes(input, packed)? {
        stored if method & 0xf0 == STORED => Ok(stored),
        packed => lz4_flex::block::decompress(&packed, length).map_err(|_| damaged()),
    }
}

/// A block of snappy-java: a length and the bytes, or else the header that starts a stream.
fn snappy_block(input: &mut Input) -> io::Result<Vec<u8>> {
    let length = array::<4>(input)?;
    if SNAPPY_MAGIC.starts_with(&length) {
        return array::<12>(input).map(|_rest_of_header| Vec::new());
    }
    let packed = bytes(input, u32::from_be_bytes(length) as usize)?;
    match snap::raw::decompress_len(&packed) {
        Ok(..=LARGEST_BLOCK) => {
            snap::raw::Decoder::new().decompress_vec(&packed).map_err(|_| damaged())
        }
        _ => Err(damaged()),
    }
}

fn array<const N: usize>(input: &mut Input) -> io::Result<[u8; N]> {
    let mut array = [0; N];
    input.read_exact(&mut array).map(|()| array)
}

fn bytes(input: &mut Input, length: usize) -> io::Result<Vec<u8>> {
    if length > LARGEST_BLOCK {
        return Err(damaged());
    }
    let mut bytes = vec![0; length];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a compressed block is damaged")
}
