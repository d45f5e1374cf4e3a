//! A digest of a table's keys and values that is the same for every form that holds them.
//!
//! `Digest.java` is its twin on Spark.

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::Contents;
use crate::Segment;

/// Ends each text. No UTF-8 has this byte.
const END: &[u8] = &[0xff];

/// For a table with keys, the sum of a CRC-32 of each entry, so that their order does not matter.
/// For an array, the CRC-32 of its little-endian bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(pub u64);

impl Digest {
    pub fn of_pairs<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        Self::of_places(pairs.map(|(key, value)| (key, value, [])))
    }

    pub fn of_places<'a, const N: usize>(
        places: impl Iterator<Item = (&'a str, &'a str, [f64; N])>,
    ) -> Self {
        let (empty, mut bytes) = (Hasher::new(), Vec::new());
        let checksum = |(key, text, numbers): (&str, &str, [f64; N])| {
            bytes.clear();
            for part in [
                key.as_bytes(),
                END,
                text.as_bytes(),
                END,
                numbers.map(f64::to_le_bytes).as_flattened(),
            ] {
                bytes.extend_from_slice(part);
            }
            let mut crc = empty.clone();
            crc.update(&bytes);
            u64::from(crc.finalize())
        };
        Self(places.map(checksum).sum())
    }

    pub fn of_floats(mut floats: impl Iterator<Item = f64>) -> Self {
        let piece =
            || Vec::from_iter(floats.by_ref().take(4096).map(f64::to_le_bytes)).into_flattened();
        Self::of_bytes(std::iter::repeat_with(piece).take_while(|piece| !piece.is_empty()))
    }

    pub fn of_bytes(pieces: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut crc = Hasher::new();
        pieces.into_iter().for_each(|piece| crc.update(piece.as_ref()));
        Self(crc.finalize().into())
    }
}

impl Contents {
    /// The digest of each shard. Only a map has more than one.
    pub fn shard_digests(&self, shards: u32) -> Vec<Digest> {
        match self {
            Self::Map { keys, values } => {
                let mut members = vec![Vec::new(); shards as usize];
                for (index, key) in (0u32..).zip(keys.iter()) {
                    members[Segment::shuffle_partition(key, shards) as usize].push(index);
                }
                let pair = |&index: &u32| (keys.get(index as usize), values.get(index as usize));
                members.iter().map(|shard| Digest::of_pairs(shard.iter().map(pair))).collect()
            }
            Self::Records { keys, places, latitudes, longitudes } => {
                let place = |at| (keys.get(at), places.get(at), [latitudes[at], longitudes[at]]);
                vec![Digest::of_places((0..keys.len()).map(place))]
            }
            Self::Floats(floats) => vec![Digest::of_floats(floats.iter().copied())],
            Self::Bytes(bytes) => vec![Digest::of_bytes([bytes])],
        }
    }
}
