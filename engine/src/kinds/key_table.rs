//! The table of text keys behind the keyed kinds.
//!
//! Entries lie in the order of their first use, and a hash index points into them. So nothing
//! observable depends on the hash seed, which can then be random, and frequent keys share cache
//! lines.
//!
//! A decoded table has no index until something is added to it: most are deltas, which are only
//! read from start to end by a merge.

use std::{borrow::Cow, hash::BuildHasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{
    blob::Blob,
    key::{Key, MOST_PACKED, hash_long, take_key},
};
use crate::prefetch::prefetch;

/// Past this many entries a lookup misses the cache, so adds wait and are looked up in batches.
const CACHED_ENTRIES: usize = 1 << 13;
const BATCH: usize = 256;

/// What is kept for each key: a count, or nothing.
pub(super) trait Entry: Copy + Default {
    const ONE: Self;

    fn absorb(&mut self, other: Self);
}

impl Entry for u64 {
    const ONE: Self = 1;

    #[inline]
    fn absorb(&mut self, other: Self) {
        *self = self.saturating_add(other);
    }
}

impl Entry for () {
    const ONE: Self = ();

    #[inline]
    fn absorb(&mut self, (): Self) {}
}

#[derive(Clone, Debug, Default)]
pub(super) struct KeyTable<V> {
    entries: Vec<(Key, V)>,
    long_keys: Vec<u8>,
    /// Fewer than a batch of adds.
    waiting: Vec<(Key, V)>,
    waiting_long_keys: Vec<u8>,
    /// Positions in `entries`: of all of them, or of none.
    index: HashTable<u32>,
    seed: RandomState,
}

impl<V: Entry> KeyTable<V> {
    #[inline]
    pub fn add(&mut self, key: &str) {
        let (text, is_long) = (key.as_bytes(), key.len() > MOST_PACKED);
        if self.entries.len() < CACHED_ENTRIES {
            let position = if is_long {
                self.position_of_long(text)
            } else {
                self.position_of_packed(Key::pack(text))
            };
            return self.entries[position].1.absorb(V::ONE);
        }
        let key =
            if is_long { Key::store(text, &mut self.waiting_long_keys) } else { Key::pack(text) };
        self.waiting.push((key, V::ONE));
        if self.waiting.len() == BATCH {
            self.settle();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if self.entries.is_empty() {
            self.entries.clone_from(&other.entries);
            self.long_keys.clone_from(&other.long_keys);
        } else {
            other.entries.chunks(BATCH).for_each(|batch| self.absorb(batch, &other.long_keys));
        }
        self.absorb(&other.waiting, &other.waiting_long_keys);
    }

    /// The table with no add waiting, as reading it requires.
    pub fn settled(&self) -> Cow<'_, Self> {
        let mut table = Cow::Borrowed(self);
        if !self.waiting.is_empty() {
            table.to_mut().settle();
        }
        table
    }

    #[inline(never)]
    fn settle(&mut self) {
        let mut waiting = std::mem::take(&mut self.waiting);
        let mut long_keys = std::mem::take(&mut self.waiting_long_keys);
        self.absorb(&waiting, &long_keys);
        waiting.clear();
        long_keys.clear();
        (self.waiting, self.waiting_long_keys) = (waiting, long_keys);
    }

    /// Hashes the whole batch, then visits the index, the entries and the long keys. Each loop
    /// fetches what the next will read, so that the cache misses overlap.
    fn absorb(&mut self, batch: &[(Key, V)], long_keys: &[u8]) {
        let (mut hashes, mut guesses) = ([0; BATCH], [u32::MAX; BATCH]);
        for (hash, (key, _)) in hashes.iter_mut().zip(batch) {
            *hash = key.hash(&self.seed, long_keys);
        }
        for (guess, &hash) in guesses.iter_mut().zip(&hashes[..batch.len()]) {
            if let Some(&at) = self.index.find(hash, |_| true) {
                *guess = at;
                prefetch(&self.entries[at as usize]);
            }
        }
        if !long_keys.is_empty() {
            let guessed = guesses.iter().filter_map(|&guess| self.entries.get(guess as usize));
            guessed.filter_map(|entry| entry.0.stored(&self.long_keys)).for_each(prefetch);
        }
        for (&guess, &(key, value)) in guesses.iter().zip(batch) {
            let guessed = self.entries.get(guess as usize).map(|entry| entry.0);
            let position = match key.stored(long_keys) {
                Some(text) if guessed.and_then(|key| key.stored(&self.long_keys)) == Some(text) => {
                    guess as usize
                }
                Some(text) => self.position_of_long(text),
                None if guessed == Some(key) => guess as usize,
                None => self.position_of_packed(key),
            };
            self.entries[position].1.absorb(value);
        }
    }

    /// A settled table's entries whose value is `wanted`, in the order of their first use.
    pub fn entries(&self, wanted: impl Fn(V) -> bool) -> impl Iterator<Item = (String, V)> {
        self.entries.iter().filter(move |entry| wanted(entry.1)).map(|&(key, value)| {
            let packed = key.bits().to_le_bytes();
            let text = key.stored(&self.long_keys).unwrap_or_else(|| &packed[..key.tag().into()]);
            (String::from_utf8_lossy(text).into_owned(), value)
        })
    }

    pub fn values(&self) -> impl Iterator<Item = V> {
        self.entries.iter().map(|entry| entry.1)
    }

    /// From lengths and not capacities, so that it does not depend on the order of merges.
    pub fn footprint(&self) -> u64 {
        const INDEX_BYTES: usize = 16;
        (self.entries.len() * (size_of::<(Key, V)>() + INDEX_BYTES) + self.long_keys.len()) as u64
    }

    #[inline]
    fn position_of_packed(&mut self, key: Key) -> usize {
        let hash = self.seed.hash_one(key.bits());
        match self.index.find(hash, |&at| self.entries[at as usize].0 == key) {
            Some(&at) => at as usize,
            None => self.insert_packed(hash, key),
        }
    }

    #[inline(never)]
    fn insert_packed(&mut self, hash: u64, key: Key) -> usize {
        if self.make_room() { self.position_of_packed(key) } else { self.push(hash, key) }
    }

    fn position_of_long(&mut self, text: &[u8]) -> usize {
        let hash = hash_long(&self.seed, text);
        loop {
            let is_it =
                |&at: &u32| self.entries[at as usize].0.stored(&self.long_keys) == Some(text);
            if let Some(&at) = self.index.find(hash, is_it) {
                return at as usize;
            }
            if !self.make_room() {
                let key = Key::store(text, &mut self.long_keys);
                return self.push(hash, key);
            }
        }
    }

    #[inline]
    fn push(&mut self, hash: u64, key: Key) -> usize {
        let position = self.entries.len();
        self.entries.push((key, V::default()));
        point_to(&mut self.index, hash, position);
        position
    }

    /// Whether the index was missing or full, and so was built anew.
    #[inline]
    fn make_room(&mut self) -> bool {
        let needed = self.index.capacity() <= self.entries.len();
        if needed {
            self.build_index();
        }
        needed
    }

    /// Walks the entries in order, where the index's own growth would visit them at random.
    #[cold]
    fn build_index(&mut self) {
        let len = self.entries.len();
        let growth = if len < 1 << 16 { 4 } else { 2 };
        self.index = HashTable::with_capacity(len.max(3) * growth);
        for (position, (key, _)) in self.entries.iter().enumerate() {
            point_to(&mut self.index, key.hash(&self.seed, &self.long_keys), position);
        }
    }
}

#[inline]
fn point_to(index: &mut HashTable<u32>, hash: u64, position: usize) {
    let position = u32::try_from(position).expect("a table holds fewer than 2^32 keys");
    index.insert_unique(hash, position, |_| unreachable!("room was made"));
}

/// The keys, then their values.
impl<V: Entry + Serialize> Serialize for KeyTable<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let table = self.settled();
        let mut keys = Vec::with_capacity(table.entries.len() * 16 + table.long_keys.len());
        table.entries.iter().for_each(|(key, _)| key.write(&table.long_keys, &mut keys));
        let values: Vec<V> = table.entries.iter().map(|entry| entry.1).collect();
        (Blob(keys), values).serialize(serializer)
    }
}

impl<'de, V: Default + Deserialize<'de>> Deserialize<'de> for KeyTable<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (Blob(keys), values) = <(Blob, Vec<V>)>::deserialize(deserializer)?;
        let damaged = || D::Error::custom("the keys are damaged");
        let mut table = Self { entries: Vec::with_capacity(values.len()), ..Self::default() };
        let mut rest = keys.as_slice();
        for value in values {
            let key = take_key(&mut rest, &mut table.long_keys).ok_or_else(damaged)?;
            table.entries.push((key, value));
        }
        if rest.is_empty() { Ok(table) } else { Err(damaged()) }
    }
}
