//! Serde values as payloads. Collections go as their length and then as chunks of items, so an
//! executor sizes its copy once and fills it while the driver still encodes.

use std::{
    collections::HashMap,
    hash::{BuildHasher, Hash},
    ops::Deref,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{Decode, Decoder, Encoder, Payload};
use crate::Error;

/// Small enough that a chunk and its items stay in the processor's cache.
const CHUNK_BYTES: u64 = 64 << 10;
const SAMPLED_ITEMS: usize = 64;

fn encoded_size(value: &impl Serialize) -> u64 {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or(0)
        as u64
}

/// The mean encoded size of the first few items.
fn item_size(items: impl Iterator<Item: Serialize>) -> u64 {
    let sample: Vec<_> = items.take(SAMPLED_ITEMS).collect();
    encoded_size(&sample).div_ceil(sample.len().max(1) as u64)
}

/// Reads both ends of every string and writes nothing. In so short a loop the processor overlaps
/// their cache misses, which a serializer would meet one at a time.
struct Touch(u8);

impl postcard::ser_flavors::Flavor for Touch {
    type Output = u8;

    #[inline]
    fn try_push(&mut self, _: u8) -> postcard::Result<()> {
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        if let [first, .., last] = bytes {
            self.0 ^= first ^ last;
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<u8> {
        Ok(self.0)
    }
}

/// `is_scattered` if what the items point to lies in no order in memory, as in a hash table.
fn encode_items(
    mut items: impl ExactSizeIterator<Item: Serialize> + Clone,
    is_scattered: bool,
    encoder: &mut Encoder,
) -> Result<(), Error> {
    let per_chunk = CHUNK_BYTES.div_ceil(item_size(items.clone()).max(1)) as usize;
    encoder.chunk(&(items.len() as u64))?;
    let mut chunk = Vec::new();
    while items.len() > 0 {
        chunk.clear();
        chunk.extend(items.by_ref().take(per_chunk));
        if is_scattered {
            std::hint::black_box(postcard::serialize_with_flavor(&chunk, Touch(0)).ok());
        }
        encoder.chunk(&chunk)?;
    }
    Ok(())
}

fn decode_items<T: DeserializeOwned, C: Extend<T>>(
    decoder: &mut Decoder,
    with_capacity: impl FnOnce(usize) -> C,
) -> Result<C, Error> {
    let mut left = decoder.chunk::<u64>()? as usize;
    let mut collection = with_capacity(left);
    while left > 0 {
        let chunk: Vec<T> = decoder.chunk()?;
        left = left.saturating_sub(chunk.len());
        collection.extend(chunk);
    }
    Ok(collection)
}

impl<K: Serialize, V: Serialize, S> Payload for HashMap<K, V, S>
where
    Self: Decode,
{
    type Shared = Self;

    fn size_hint(&self) -> u64 {
        item_size(self.iter()) * self.len() as u64
    }

    fn encode(&self, encoder: &mut Encoder) -> Result<(), Error> {
        encode_items(self.iter(), true, encoder)
    }
}

impl<K, V, S> Decode for HashMap<K, V, S>
where
    K: DeserializeOwned + Eq + Hash + Send + Sync + 'static,
    V: DeserializeOwned + Send + Sync + 'static,
    S: BuildHasher + Default + Send + Sync + 'static,
{
    fn decode(decoder: &mut Decoder) -> Result<Self, Error> {
        decode_items::<(K, V), _>(decoder, |length| {
            Self::with_capacity_and_hasher(length, S::default())
        })
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Payload for Vec<T> {
    type Shared = Self;

    fn size_hint(&self) -> u64 {
        item_size(self.iter()) * self.len() as u64
    }

    fn encode(&self, encoder: &mut Encoder) -> Result<(), Error> {
        encode_items(self.iter(), false, encoder)
    }
}

impl<T: DeserializeOwned + Send + Sync + 'static> Decode for Vec<T> {
    fn decode(decoder: &mut Decoder) -> Result<Self, Error> {
        decode_items::<T, _>(decoder, Self::with_capacity)
    }
}

/// Any serde value, encoded in one piece.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Whole<T>(pub T);

impl<T> Deref for Whole<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Payload for Whole<T> {
    type Shared = Self;

    fn size_hint(&self) -> u64 {
        encoded_size(&self.0)
    }

    fn encode(&self, encoder: &mut Encoder) -> Result<(), Error> {
        encoder.chunk(&self.0)
    }
}

impl<T: DeserializeOwned + Send + Sync + 'static> Decode for Whole<T> {
    fn decode(decoder: &mut Decoder) -> Result<Self, Error> {
        decoder.chunk().map(Self)
    }
}
