//! A map as rkyv archives it: in many small hash tables.
//!
//! rkyv walks a table several times, in the order of its own hash. A large one misses the cache at
//! every step, where a small one stays in it.

use std::{collections::HashMap, hash::BuildHasher, sync::Arc};

use compact_str::CompactString;
use foldhash::fast::FixedState;
use rkyv::{
    Archive, Place, Serialize,
    collections::swiss_table::{ArchivedHashMap, HashMapResolver},
    rancor::{Fallible, Source},
    ser::{Allocator, Writer},
    string::ArchivedString,
    vec::{ArchivedVec, VecResolver},
};

/// The hash is fixed, so that encoded bytes are the same on every run. A string of up to 24 bytes
/// lies in its bucket, which spares most keys an allocation and a cache miss.
pub type Lookup = HashMap<CompactString, CompactString, foldhash::fast::FixedState>;

/// A shard takes its entries from about 2 to this power of neighbouring buckets.
const BUCKET_BITS: u32 = 11;
const LOAD_FACTOR: (usize, usize) = (7, 8);

pub struct Sharded(pub Arc<Lookup>);

pub type ArchivedShard = ArchivedHashMap<ArchivedString, ArchivedString>;

struct Shard<'a>(Vec<(&'a CompactString, &'a CompactString)>);

/// `shards` is a power of two. The bits are those above which the standard map finds a bucket.
pub fn shard_of(key: &str, shards: usize) -> usize {
    (FixedState::default().hash_one(key) >> BUCKET_BITS) as usize & (shards - 1)
}

impl Sharded {
    fn shards(&self) -> usize {
        (self.0.capacity().next_power_of_two() >> BUCKET_BITS).max(1)
    }
}

impl Archive for Sharded {
    type Archived = ArchivedVec<ArchivedShard>;
    type Resolver = VecResolver;

    fn resolve(&self, resolver: VecResolver, out: Place<Self::Archived>) {
        ArchivedVec::resolve_from_len(self.shards(), resolver, out);
    }
}

impl<S: Fallible<Error: Source> + Writer + Allocator + ?Sized> Serialize<S> for Sharded {
    fn serialize(&self, serializer: &mut S) -> Result<VecResolver, S::Error> {
        let (count, room) = (self.shards(), self.0.len() / self.shards() * 9 / 8);
        let mut shards = Vec::from_iter((0..count).map(|_| Shard(Vec::with_capacity(room))));
        self.0.iter().for_each(|entry| shards[shard_of(entry.0, count)].0.push(entry));
        ArchivedVec::serialize_from_slice(&shards, serializer)
    }
}

impl Archive for Shard<'_> {
    type Archived = ArchivedShard;
    type Resolver = HashMapResolver;

    fn resolve(&self, resolver: HashMapResolver, out: Place<ArchivedShard>) {
        ArchivedShard::resolve_from_len(self.0.len(), LOAD_FACTOR, resolver, out);
    }
}

impl<S: Fallible<Error: Source> + Writer + Allocator + ?Sized> Serialize<S> for Shard<'_> {
    fn serialize(&self, serializer: &mut S) -> Result<HashMapResolver, S::Error> {
        // In so short a loop, the processor fetches many values at once.
        let ends =
            |text: &str| text.bytes().next().unwrap_or(0) ^ text.bytes().next_back().unwrap_or(0);
        std::hint::black_box(self.0.iter().fold(0, |all, (_, value)| all ^ ends(value)));
        let entries = self.0.iter().copied();
        ArchivedShard::serialize_from_iter::<_, _, _, CompactString, CompactString, _>(
            entries,
            LOAD_FACTOR,
            serializer,
        )
    }
}
