//! rkyv payloads, which tasks read in place once they are validated.

use std::{marker::PhantomData, ops::Deref};

use rkyv::{
    api::high::{HighSerializer, HighValidator},
    bytecheck::CheckBytes,
    rancor,
    ser::{Positional, Writer, allocator::ArenaHandle},
    util::AlignedVec,
};

use super::{Decode, Decoder, Encoder, Payload};
use crate::Error;

/// Broadcasts `value` with rkyv, whatever serializer the options name.
pub struct Rkyv<'a, T> {
    pub value: &'a T,
    /// Roughly the encoded size, to choose a block size from.
    pub size_hint: u64,
}

/// A validated archive of a `T`, which dereferences to `T::Archived`.
pub struct Archive<T> {
    bytes: AlignedVec,
    of: PhantomData<fn() -> T>,
}

/// Hands rkyv's output to the encoder as it is written.
pub struct BlockWriter<'a, 'b> {
    encoder: &'a mut Encoder<'b>,
    position: usize,
}

impl Positional for BlockWriter<'_, '_> {
    fn pos(&self) -> usize {
        self.position
    }
}

impl Writer<rancor::Error> for BlockWriter<'_, '_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> Result<(), rancor::Error> {
        self.position += bytes.len();
        self.encoder.write(bytes).map_err(rancor::Source::new)
    }
}

impl<T> Payload for Rkyv<'_, T>
where
    T: for<'a, 'b, 'c> rkyv::Serialize<
            HighSerializer<BlockWriter<'a, 'b>, ArenaHandle<'c>, rancor::Error>,
        >,
    Archive<T>: Decode,
{
    type Shared = Archive<T>;

    fn size_hint(&self) -> u64 {
        self.size_hint
    }

    fn encode(&self, encoder: &mut Encoder) -> Result<(), Error> {
        // An arena of its own, because rkyv's thread-local one keeps its largest allocation.
        let mut arena = rkyv::ser::allocator::Arena::new();
        let writer = BlockWriter { encoder, position: 0 };
        rkyv::api::high::to_bytes_in_with_alloc(self.value, writer, arena.acquire())
            .map(drop)
            .map_err(Error::codec)
    }
}

impl<T> Decode for Archive<T>
where
    T: rkyv::Archive<Archived: for<'a> CheckBytes<HighValidator<'a, rancor::Error>>> + 'static,
{
    fn decode(decoder: &mut Decoder) -> Result<Self, Error> {
        // The length is known only at the end, and one copy then is cheaper than regrowing.
        let blob = super::Blob::decode(decoder)?;
        let mut bytes = AlignedVec::with_capacity(blob.len());
        blob.pieces().iter().for_each(|piece| bytes.extend_from_slice(piece));
        rkyv::access::<T::Archived, rancor::Error>(&bytes).map_err(Error::codec)?;
        Ok(Self { bytes, of: PhantomData })
    }
}

impl<T: rkyv::Archive> Deref for Archive<T> {
    type Target = T::Archived;

    // The safe `access` validates the whole archive, 30 ms for a million entries, on every call.
    #[allow(unsafe_code)]
    fn deref(&self) -> &T::Archived {
        // SAFETY: only `decode` makes an `Archive`, after validating these bytes as this type,
        // and nothing changes them afterwards.
        unsafe { rkyv::access_unchecked(&self.bytes) }
    }
}
