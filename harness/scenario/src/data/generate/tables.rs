//! Generated contents of broadcasts.

use fake::{
    Fake,
    faker::address::en::{CityName, CountryCode, StateName},
};

use super::{Addresses, Purpose};
use crate::{
    Shape,
    data::{Contents, DataError, Texts},
};

/// How many versions a reloaded table cycles through.
pub(in crate::data) const VERSIONS: u32 = 3;

const PLACES: usize = 1024;
/// An address and a place, on average.
const ENTRY_BYTES: u64 = 41;
const COORDINATE_BYTES: u64 = 16;
/// With more, the last version would run out of addresses.
const MOST_KEYS: u64 = 1_000_000_000;

/// How large a table is to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::data) enum Amount {
    /// As many entries as fit, and at least one.
    Bytes(u64),
    Entries(u64),
}

impl Amount {
    fn entries(self, entry_bytes: u64) -> usize {
        match self {
            Self::Bytes(bytes) => (bytes / entry_bytes).max(1) as usize,
            Self::Entries(entries) => entries as usize,
        }
    }
}

pub(in crate::data) fn contents(
    seed: u64,
    shape: Shape,
    amount: Amount,
    version: u32,
) -> Result<Contents, DataError> {
    if amount == Amount::Entries(0) {
        return Err(DataError::new("a generated table has at least one entry"));
    }
    let mut noise = Purpose::Noise.random(seed, &[version]);
    Ok(match shape {
        Shape::Map => {
            let (keys, values) = places(seed, amount, version, 0)?;
            Contents::Map { keys, values }
        }
        Shape::Records => {
            let (keys, places) = places(seed, amount, version, COORDINATE_BYTES)?;
            let order = byte_order(&keys);
            let sorted = |texts: &Texts| order.iter().map(|&index| texts.get(index)).collect();
            let mut degrees = |limit: usize| {
                let draw = |_| (noise.below(20_000 * limit) as f64 - 1e4 * limit as f64) / 1e4;
                (0..keys.len()).map(draw).collect()
            };
            let (latitudes, longitudes) = (degrees(90), degrees(180));
            Contents::Records {
                keys: sorted(&keys),
                places: sorted(&places),
                latitudes,
                longitudes,
            }
        }
        Shape::Floats => Contents::Floats(filled(amount.entries(8), || noise.fraction())?),
        Shape::Bytes => {
            let length = amount.entries(1);
            let words = filled(length.div_ceil(8), || noise.bits().to_le_bytes())?;
            let mut bytes = words.into_flattened();
            bytes.truncate(length);
            Contents::Bytes(bytes.into())
        }
    })
}

fn filled<T>(count: usize, mut draw: impl FnMut() -> T) -> Result<Vec<T>, DataError> {
    let mut items = Vec::new();
    let too_large = |_| DataError::new("the generated table does not fit in memory");
    items.try_reserve_exact(count).map_err(too_large)?;
    items.extend((0..count).map(|_| draw()));
    Ok(items)
}

/// Addresses and their places, with `extra_bytes` of each entry left for other fields.
///
/// The versions hold every second, third and fourth visitor, the most frequent first. So the
/// log both hits and misses a table of any size, and each version a different number of times.
fn places(
    seed: u64,
    amount: Amount,
    version: u32,
    extra_bytes: u64,
) -> Result<(Texts, Texts), DataError> {
    let expected = amount.entries(ENTRY_BYTES + extra_bytes);
    if expected as u64 > MOST_KEYS {
        return Err(DataError::new(format!("a generated table has at most {MOST_KEYS} keys")));
    }
    let pool = Purpose::Places.pool(seed, PLACES, |rng| {
        let city: String = CityName().fake_with_rng(rng);
        let region: &str = StateName().fake_with_rng(rng);
        let country: &str = CountryCode().fake_with_rng(rng);
        format!("{city}, {region}, {country}")
    });
    let addresses = Addresses::new(seed);
    let mut random = Purpose::Entries.random(seed, &[version]);
    let room = expected + expected / 16;
    let mut keys = Texts::with_capacity(room, 14 * room);
    let mut places = Texts::with_capacity(room, 28 * room);
    let (mut key, mut bytes) = (String::new(), 0);
    for visitor in (version..u32::MAX).step_by(version as usize + 2) {
        key.clear();
        addresses.append(visitor, &mut key);
        let place = pool.get(random.below(PLACES));
        bytes += (key.len() + place.len()) as u64 + extra_bytes;
        match amount {
            Amount::Bytes(limit) if bytes > limit && !keys.is_empty() => break,
            Amount::Entries(entries) if keys.len() as u64 == entries => break,
            _ => {}
        }
        keys.push(&key);
        places.push(place);
    }
    Ok((keys, places))
}

/// The indices of `addresses`, in the order of their text.
fn byte_order(addresses: &Texts) -> Vec<usize> {
    let packed = |address: &str| {
        let mut bytes = [0; 16];
        bytes[..address.len()].copy_from_slice(address.as_bytes());
        u128::from_be_bytes(bytes)
    };
    let mut order: Vec<_> = (0..addresses.len()).collect();
    order.sort_by_cached_key(|&index| packed(addresses.get(index)));
    order
}
