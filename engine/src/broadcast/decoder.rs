//! Reads a value back from its blocks, while later blocks are still on their way.

use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use serde::de::DeserializeOwned;

use super::{Format, Slot};
use crate::{Error, Serializer};

/// What tasks read of a broadcast. Each executor decodes it once.
pub trait Decode: Sized + Send + Sync + 'static {
    fn decode(decoder: &mut Decoder) -> Result<Self, Error>;
}

pub struct Decoder<'a> {
    format: &'a Format,
    slot: &'a Slot,
    next_block: u32,
    /// What is left of the current block.
    unread: Bytes,
    /// A chunk that spans blocks.
    joined: Vec<u8>,
    pub(crate) waited: Duration,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(format: &'a Format, slot: &'a Slot) -> Self {
        let (unread, joined) = Default::default();
        Self { format, slot, next_block: 0, unread, joined, waited: Duration::ZERO }
    }

    /// Reads a piece that [`Encoder::chunk`](super::Encoder::chunk) wrote.
    pub fn chunk<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let length = self.with_bytes(8, |mut bytes| bytes.get_u64_le())?;
        let serializer = self.format.serializer;
        self.with_bytes(length as usize, |bytes| match serializer {
            Serializer::Bincode => {
                bincode::serde::decode_from_slice(bytes, bincode::config::standard())
                    .map(|(value, _)| value)
                    .map_err(Error::codec)
            }
            Serializer::Postcard => postcard::from_bytes(bytes).map_err(Error::codec),
            Serializer::Json => serde_json::from_slice(bytes).map_err(Error::codec),
            Serializer::Rkyv => Err(Error::codec("an rkyv archive has no chunks")),
        })?
    }

    /// The next raw bytes, as many as are left of a block, or `None` at the end of the value.
    pub fn piece(&mut self) -> Result<Option<Bytes>, Error> {
        if !self.unread.is_empty() {
            return Ok(Some(std::mem::take(&mut self.unread)));
        }
        let began = Instant::now();
        let block = self.slot.wait_for_block(self.next_block).map_err(|_| Error::Stopped)?;
        self.waited += began.elapsed();
        self.next_block += 1;
        block.map(|block| block.unpack(self.format.compression)).transpose()
    }

    fn with_bytes<T>(&mut self, length: usize, read: impl FnOnce(&[u8]) -> T) -> Result<T, Error> {
        if length <= self.unread.len() {
            return Ok(read(&self.unread.split_to(length)));
        }
        self.joined.clear();
        while self.joined.len() < length {
            self.unread = self.piece()?.ok_or_else(|| Error::codec("the value ends early"))?;
            let taken = self.unread.len().min(length - self.joined.len());
            self.joined.extend_from_slice(&self.unread.split_to(taken));
        }
        Ok(read(&self.joined))
    }
}
