//! A block: the unit that is compressed, checksummed and relayed.

use std::{ops::Deref, sync::Arc};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Compression, Error, Serializer};

/// The largest block size.
pub const MAX_BLOCK_SIZE: u64 = 1 << 30;

const ZSTD_LEVEL: i32 = 1;

/// What an executor must know to turn blocks back into the value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Format {
    pub value_type: String,
    pub serializer: Serializer,
    pub compression: Compression,
    pub block_size: u32,
}

/// One pointer, since a simulated cluster holds millions of copies of a few.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Block(Arc<Packed>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Packed {
    pub bytes: Bytes,
    /// The length before compression. A block that compression did not shrink is left plain.
    pub plain_length: u32,
    seal: Seal,
}

/// What shows that a block's bytes are as they were sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Seal {
    /// The stand-in blocks of a simulation have nothing else.
    Length(u32),
    Crc32(u32),
}

impl Deref for Block {
    type Target = Packed;

    fn deref(&self) -> &Packed {
        &self.0
    }
}

impl Block {
    pub fn stand_in(bytes: Bytes, plain_length: u32) -> Self {
        Self(Arc::new(Packed { seal: Seal::Length(bytes.len() as u32), bytes, plain_length }))
    }

    pub fn pack(plain: Bytes, compression: Compression) -> Result<Self, Error> {
        let plain_length = plain.len() as u32;
        let compressed = match compression {
            Compression::None => None,
            Compression::Lz4 => Some(lz4_flex::block::compress(&plain)),
            Compression::Zstd => {
                Some(zstd::bulk::compress(&plain, ZSTD_LEVEL).map_err(Error::codec)?)
            }
        };
        let bytes = match compressed {
            // A copy, since an allocator may keep the room for the worst case when asked to shrink.
            Some(compressed) if compressed.len() < plain.len() => {
                Bytes::copy_from_slice(&compressed)
            }
            _ => plain,
        };
        Ok(Self(Arc::new(Packed {
            seal: Seal::Crc32(crc32fast::hash(&bytes)),
            bytes,
            plain_length,
        })))
    }

    /// Other holders of the block see no change.
    pub fn bytes_mut(&mut self) -> &mut Bytes {
        &mut Arc::make_mut(&mut self.0).bytes
    }

    pub fn is_intact(&self) -> bool {
        match self.seal {
            Seal::Crc32(checksum) => checksum == crc32fast::hash(&self.bytes),
            Seal::Length(length) => self.bytes.len() == length as usize,
        }
    }

    pub fn unpack(self, compression: Compression) -> Result<Bytes, Error> {
        let length = self.plain_length as usize;
        let plain = match compression {
            _ if matches!(self.seal, Seal::Length(_)) => return Ok(self.bytes.clone()),
            Compression::Lz4 if self.bytes.len() < length => {
                lz4_flex::block::decompress(&self.bytes, length).map_err(Error::codec)?
            }
            Compression::Zstd if self.bytes.len() < length => {
                zstd::bulk::decompress(&self.bytes, length).map_err(Error::codec)?
            }
            _ => return Ok(self.bytes.clone()),
        };
        Ok(plain.into())
    }

    /// The block with one wrong byte.
    pub fn corrupted(self) -> Self {
        let mut bytes = self.bytes.to_vec();
        bytes.iter_mut().skip(self.bytes.len() / 2).take(1).for_each(|byte| *byte ^= 0x20);
        let seal = match self.seal {
            Seal::Length(_) => Seal::Crc32(crc32fast::hash(&self.bytes)),
            checksum => checksum,
        };
        Self(Arc::new(Packed { bytes: bytes.into(), seal, ..*self }))
    }

    /// The first half of the block.
    pub fn truncated(self) -> Self {
        Self(Arc::new(Packed { bytes: self.bytes.slice(..self.bytes.len() / 2), ..*self }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_shows_whatever_the_bytes_are() {
        for byte in [0x00, 0x20, 0xff] {
            let block = Block::pack(vec![byte; 8].into(), Compression::None).unwrap();
            for block in [Block::stand_in(block.bytes.clone(), block.plain_length), block] {
                assert!(block.is_intact());
                assert!(!block.clone().corrupted().is_intact() && !block.truncated().is_intact());
            }
        }
    }

    /// Some run of repeats in noise makes LZ4's output exactly as long as its input.
    #[test]
    fn a_block_that_compresses_to_its_own_length_stays_plain() {
        let mut ties = 0;
        for repeats in 0..40 {
            let plain = Bytes::from_iter(std::iter::repeat_n(0, repeats).chain(1..=100));
            ties += usize::from(lz4_flex::block::compress(&plain).len() == plain.len());
            let block = Block::pack(plain.clone(), Compression::Lz4).unwrap();
            assert_eq!(block.unpack(Compression::Lz4), Ok(plain));
        }
        assert!(ties > 0);
    }
}
