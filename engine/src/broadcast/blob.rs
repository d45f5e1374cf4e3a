//! Raw bytes as payloads: no serializer touches them, and nothing but the socket copies them.

use bytes::Bytes;

use super::{Block, Decode, Decoder, Encoder, Payload};
use crate::Error;

/// Broadcast [`Bytes`], read straight from the blocks that they arrived in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blob {
    /// All of one length, but for the last.
    pieces: Vec<Bytes>,
    length: usize,
}

impl Blob {
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn get(&self, index: usize) -> Option<u8> {
        let stride = self.pieces.first()?.len();
        self.pieces.get(index / stride)?.get(index % stride).copied()
    }

    /// The bytes in order, a block at a time.
    pub fn pieces(&self) -> &[Bytes] {
        &self.pieces
    }
}

impl Payload for Bytes {
    type Shared = Blob;

    fn size_hint(&self) -> u64 {
        self.len() as u64
    }

    fn encode(&self, encoder: &mut Encoder) -> Result<(), Error> {
        encoder.share(self)
    }
}

impl Decode for Blob {
    fn decode(decoder: &mut Decoder) -> Result<Self, Error> {
        let mut blob = Self::default();
        while let Some(piece) = decoder.piece()? {
            blob.length += piece.len();
            blob.pieces.push(piece);
        }
        Ok(blob)
    }
}

/// A stand-in of this many encoded bytes that takes no memory, for simulating large clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blank(pub u64);

impl Payload for Blank {
    type Shared = Self;

    fn size_hint(&self) -> u64 {
        self.0
    }

    fn encode(&self, encoder: &mut Encoder) -> Result<(), Error> {
        CompressedBlank { plain: self.0, compressed: self.0 }.encode(encoder)
    }
}

/// A [`Blank`] of `plain` bytes to encode and decode, of which only `compressed` travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CompressedBlank {
    pub plain: u64,
    pub compressed: u64,
}

impl Payload for CompressedBlank {
    type Shared = Blank;

    fn size_hint(&self) -> u64 {
        self.plain
    }

    fn encode(&self, encoder: &mut Encoder) -> Result<(), Error> {
        let block_size = encoder.block_size();
        let zeroes = Bytes::from(vec![0; block_size.min(self.plain as usize)]);
        let compressed = u128::from(self.compressed.min(self.plain));
        let sent_by = |offset: u64| u128::from(offset) * compressed / u128::from(self.plain);
        for start in (0..self.plain).step_by(block_size) {
            let end = self.plain.min(start + block_size as u64);
            let sent = zeroes.slice(..(sent_by(end) - sent_by(start)) as usize);
            encoder.emit(Block::stand_in(sent, (end - start) as u32));
        }
        Ok(())
    }
}

impl Decode for Blank {
    fn decode(decoder: &mut Decoder) -> Result<Self, Error> {
        Blob::decode(decoder).map(|blob| Self(blob.len() as u64))
    }
}
