//! What a broadcast holds.

use bytes::Bytes;

use super::Texts;

/// What a broadcast holds, before any serializer sees it.
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    /// Distinct keys, each with its value.
    Map {
        keys: Texts,
        values: Texts,
    },
    /// Distinct keys in byte order, each with the fields of a record. Broadcast as a list.
    Records {
        keys: Texts,
        places: Texts,
        latitudes: Vec<f64>,
        longitudes: Vec<f64>,
    },
    Floats(Vec<f64>),
    Bytes(Bytes),
}

impl Contents {
    /// The number of entries, records, floats or bytes.
    pub fn len(&self) -> usize {
        match self {
            Self::Map { keys, .. } | Self::Records { keys, .. } => keys.len(),
            Self::Floats(floats) => floats.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size of the keys and values alone, which is what a scenario's `size` asks for.
    pub fn bytes(&self) -> u64 {
        let bytes = match self {
            Self::Map { keys, values } => keys.bytes() + values.bytes(),
            Self::Records { keys, places, latitudes, longitudes } => {
                keys.bytes() + places.bytes() + 8 * (latitudes.len() + longitudes.len())
            }
            Self::Floats(floats) => 8 * floats.len(),
            Self::Bytes(bytes) => bytes.len(),
        };
        bytes as u64
    }
}
