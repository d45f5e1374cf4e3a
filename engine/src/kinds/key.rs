//! A text key in 16 bytes. One of up to 15 is packed whole, and compared as one number.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;

pub(super) const MOST_PACKED: usize = 15;
/// Stands in place of a packed key's length, to mark a longer key.
const LONG: u8 = 0xff;

/// A short key's bytes with its length in the last, or else where a long key lies: its offset
/// in the first word, and its length under [`LONG`] in the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key(u64, u64);

impl Key {
    /// Reads from both ends, since a copy of variable length would be a call.
    #[inline]
    pub fn pack(text: &[u8]) -> Self {
        let len = text.len();
        let (low, high) = if let (Some(head), Some(tail)) = (text.first_chunk(), text.last_chunk())
        {
            let past_head = (u64::from_le_bytes(*tail) >> 8) >> (8 * (MOST_PACKED - len));
            (u64::from_le_bytes(*head), past_head)
        } else if let (Some(head), Some(tail)) = (text.first_chunk(), text.last_chunk()) {
            let [head, tail] = [head, tail].map(|half| u64::from(u32::from_le_bytes(*half)));
            (head | tail << (8 * (len - 4)), 0)
        } else {
            (text.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0)
        };
        Self(low, high | (len as u64) << 56)
    }

    /// Appends a long key to `store`.
    pub fn store(text: &[u8], store: &mut Vec<u8>) -> Self {
        let key = Self(store.len() as u64, text.len() as u64 | u64::from(LONG) << 56);
        store.extend_from_slice(text);
        key
    }

    #[inline]
    pub fn bits(self) -> u128 {
        u128::from(self.0) | u128::from(self.1) << 64
    }

    /// The packed length, or [`LONG`].
    #[inline]
    pub fn tag(self) -> u8 {
        (self.1 >> 56) as u8
    }

    /// The bytes of a long key.
    #[inline]
    pub fn stored(self, store: &[u8]) -> Option<&[u8]> {
        let (start, len) = (self.0 as usize, (self.1 << 8 >> 8) as usize);
        (self.tag() == LONG).then(|| &store[start..start + len])
    }

    #[inline]
    pub fn hash(self, seed: &RandomState, store: &[u8]) -> u64 {
        self.stored(store).map_or_else(|| seed.hash_one(self.bits()), |text| hash_long(seed, text))
    }

    /// A short key follows its length in one byte, and a long one follows [`LONG`] and its length
    /// in eight.
    #[inline]
    pub fn write(self, store: &[u8], keys: &mut Vec<u8>) {
        if let Some(text) = self.stored(store) {
            keys.push(LONG);
            keys.extend_from_slice(&(text.len() as u64).to_le_bytes());
            keys.extend_from_slice(text);
        } else {
            let end = keys.len() + 1 + usize::from(self.tag());
            keys.extend_from_slice(&self.bits().rotate_left(8).to_le_bytes());
            keys.truncate(end);
        }
    }

    fn is_packed_ascii(self) -> bool {
        (self.0 | self.1) & 0x8080_8080_8080_8080 == 0
    }
}

#[inline]
pub(super) fn hash_long(seed: &RandomState, text: &[u8]) -> u64 {
    let mut hasher = seed.build_hasher();
    hasher.write(text);
    hasher.finish()
}

/// Reads what [`Key::write`] wrote.
#[inline]
pub(super) fn take_key(rest: &mut &[u8], long_keys: &mut Vec<u8>) -> Option<Key> {
    let len = match *rest.split_off_first()? {
        LONG => u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?).try_into().ok()?,
        len => usize::from(len),
    };
    let text = rest.split_off(..len)?;
    let key = if len <= MOST_PACKED { Key::pack(text) } else { Key::store(text, long_keys) };
    (key.is_packed_ascii() || text.is_ascii() || str::from_utf8(text).is_ok()).then_some(key)
}
