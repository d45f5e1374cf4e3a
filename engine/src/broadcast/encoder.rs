//! Turns a value into a stream of bytes, and the stream into blocks as it grows.

use bytes::Bytes;
use serde::Serialize;

use super::{Block, Decode, Format};
use crate::{Error, Serializer};

/// A value that can be broadcast.
///
/// `HashMap` and `Vec` of serde types, [`Bytes`], [`Whole`](super::Whole) and
/// [`Rkyv`](super::Rkyv) are. To overlap its encoding with transfer and decoding, a large value
/// writes itself in many small chunks.
pub trait Payload {
    /// What tasks read. It must be in the [`Registry`](crate::Registry).
    type Shared: Decode;

    /// Roughly the encoded size, to choose a block size from.
    fn size_hint(&self) -> u64;

    fn encode(&self, encoder: &mut Encoder) -> Result<(), Error>;
}

pub struct Encoder<'a> {
    format: &'a Format,
    /// The block being filled.
    filling: Vec<u8>,
    chunk: Vec<u8>,
    emit: &'a mut dyn FnMut(Block),
}

impl<'a> Encoder<'a> {
    pub(crate) fn new(format: &'a Format, emit: &'a mut dyn FnMut(Block)) -> Self {
        Self { format, filling: Vec::new(), chunk: Vec::new(), emit }
    }

    pub fn block_size(&self) -> usize {
        self.format.block_size as usize
    }

    /// Writes a piece that [`Decoder::chunk`](super::Decoder::chunk) reads back whole.
    pub fn chunk(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        let mut chunk = std::mem::take(&mut self.chunk);
        chunk.clear();
        match self.format.serializer {
            Serializer::Bincode => {
                bincode::serde::encode_into_std_write(
                    value,
                    &mut chunk,
                    bincode::config::standard(),
                )
                .map_err(Error::codec)?;
            }
            Serializer::Postcard => _ = postcard::to_io(value, &mut chunk).map_err(Error::codec)?,
            Serializer::Json => serde_json::to_writer(&mut chunk, value).map_err(Error::codec)?,
            Serializer::Rkyv => {
                return Err(Error::Setting("to use rkyv, wrap the value in `Rkyv`".into()));
            }
        }
        self.write(&(chunk.len() as u64).to_le_bytes())?;
        self.write(&chunk)?;
        self.chunk = chunk;
        Ok(())
    }

    /// Writes raw bytes.
    #[inline]
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.filling.len() + bytes.len() < self.block_size() {
            self.filling.extend_from_slice(bytes);
            return Ok(());
        }
        self.write_across_blocks(bytes)
    }

    fn write_across_blocks(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        let block_size = self.block_size();
        while let Some((head, rest)) = bytes.split_at_checked(block_size - self.filling.len()) {
            self.filling.extend_from_slice(head);
            self.flush()?;
            self.filling.reserve_exact(block_size);
            bytes = rest;
        }
        self.filling.extend_from_slice(bytes);
        Ok(())
    }

    /// Makes `bytes` into blocks of their own, without copying them.
    pub(super) fn share(&mut self, bytes: &Bytes) -> Result<(), Error> {
        self.flush()?;
        bytes.chunks(self.block_size()).try_for_each(|piece| self.pack(bytes.slice_ref(piece)))
    }

    pub(super) fn emit(&mut self, block: Block) {
        (self.emit)(block);
    }

    /// Ends the block being filled.
    pub(crate) fn flush(&mut self) -> Result<(), Error> {
        match std::mem::take(&mut self.filling) {
            plain if plain.is_empty() => Ok(()),
            plain => self.pack(plain.into_boxed_slice().into()),
        }
    }

    fn pack(&mut self, plain: Bytes) -> Result<(), Error> {
        Block::pack(plain, self.format.compression).map(|block| self.emit(block))
    }
}
