//! The Rust values that tables become, for each shape and serializer, and lookups in them.

use std::sync::Arc;

use bytes::Bytes;
use castally_engine::{
    Archive, Blank, Blob, Broadcast, BroadcastOptions, Cluster, Error, Registry, Rkyv, Serializer,
    Spread, Task, TaskError,
};
use castally_scenario::{
    Segment,
    data::{Contents, Digest},
};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::sharded::{self, Lookup, Sharded};

#[derive(Serialize, Deserialize, rkyv::Archive, rkyv::Serialize)]
pub struct Place {
    key: CompactString,
    place: CompactString,
    latitude: f64,
    longitude: f64,
}

/// A table, or one shard of it, as the driver holds it before a broadcast.
pub enum Value {
    Map(Arc<Lookup>),
    /// In key order.
    Records(Vec<Place>),
    Floats(Vec<f64>),
    Bytes(Bytes),
}

impl Value {
    pub fn shards(contents: &Contents, shards: u32) -> Vec<Self> {
        match contents {
            Contents::Map { keys, values } => {
                let empty = || {
                    Lookup::with_capacity_and_hasher(
                        keys.len() / shards as usize,
                        Default::default(),
                    )
                };
                let mut maps: Vec<Lookup> = (0..shards).map(|_| empty()).collect();
                for (key, value) in keys.iter().zip(values.iter()) {
                    maps[shard_of(key, shards)].insert(key.into(), value.into());
                }
                maps.into_iter().map(Arc::new).map(Self::Map).collect()
            }
            Contents::Records { keys, places, latitudes, longitudes } => {
                let place = |index| Place {
                    key: keys.get(index).into(),
                    place: places.get(index).into(),
                    latitude: latitudes[index],
                    longitude: longitudes[index],
                };
                let mut order: Vec<usize> = (0..keys.len()).collect();
                order.sort_unstable_by_key(|&index| keys.get(index));
                vec![Self::Records(order.into_iter().map(place).collect())]
            }
            Contents::Floats(floats) => vec![Self::Floats(floats.clone())],
            Contents::Bytes(bytes) => vec![Self::Bytes(bytes.clone())],
        }
    }

    /// `size_hint` is the size of its keys and values.
    pub fn broadcast(
        &self,
        cluster: &Cluster,
        options: BroadcastOptions,
        size_hint: u64,
    ) -> Result<Handle, Error> {
        Ok(match (self, options.serializer) {
            (Self::Bytes(bytes), _) => Handle::Bytes(cluster.broadcast(bytes, options)?),
            (Self::Map(map), Serializer::Rkyv) => {
                let value = &Sharded(Arc::clone(map));
                Handle::ArchivedMap(cluster.broadcast(&Rkyv { value, size_hint }, options)?)
            }
            (Self::Records(value), Serializer::Rkyv) => {
                Handle::ArchivedRecords(cluster.broadcast(&Rkyv { value, size_hint }, options)?)
            }
            (Self::Floats(value), Serializer::Rkyv) => {
                Handle::ArchivedFloats(cluster.broadcast(&Rkyv { value, size_hint }, options)?)
            }
            (Self::Map(map), _) => Handle::Map(cluster.broadcast(&**map, options)?),
            (Self::Records(records), _) => Handle::Records(cluster.broadcast(records, options)?),
            (Self::Floats(floats), _) => Handle::Floats(cluster.broadcast(floats, options)?),
        })
    }
}

pub(super) fn shard_of(key: &str, shards: u32) -> usize {
    if shards == 1 { 0 } else { Segment::shuffle_partition(key, shards) as usize }
}

/// A table in any of its forms.
pub trait Searchable: Send + Sync {
    fn entries(&self) -> usize;
    fn hits(&self, key: &str, row: usize) -> bool;
    /// What a map holds for a key.
    fn value(&self, key: &str) -> Option<&str>;
    fn digest(&self) -> Digest;
}

/// Declares the forms in which a table reaches tasks, each with its length, its lookup, the value
/// of a key and its digest.
macro_rules! forms {
    ($($variant:ident($form:ty): |$table:ident, $key:pat_param, $row:pat_param| $entries:expr, $hits:expr, $value:expr, $digest:expr;)*) => {
        #[derive(Clone, Serialize, Deserialize)]
        pub enum Handle {
            $($variant(Broadcast<$form>),)*
            /// Only the size travels, and tasks read the driver's value with this number.
            StandIn(Broadcast<Blank>, u32),
        }

        $(impl Searchable for $form {
            fn entries(&self) -> usize {
                let $table = self;
                $entries
            }

            #[inline]
            fn hits(&self, $key: &str, $row: usize) -> bool {
                let $table = self;
                $hits
            }

            #[allow(unused_variables)]
            fn value(&self, $key: &str) -> Option<&str> {
                let $table = self;
                $value
            }

            fn digest(&self) -> Digest {
                let $table = self;
                $digest
            }
        })*

        pub(super) fn register(registry: Registry) -> Registry {
            registry$(.value::<$form>())*
        }

        impl Handle {
            /// `stand_in` finds the driver's value with a number.
            pub fn read_or(
                &self,
                task: &Task,
                stand_in: impl FnOnce(u32) -> Option<Arc<Value>>,
            ) -> Result<Arc<dyn Searchable>, TaskError> {
                match self {
                    $(Self::$variant(broadcast) => Ok(task.read(broadcast)?),)*
                    Self::StandIn(broadcast, number) => {
                        task.read(broadcast)?;
                        Ok(stand_in(*number).ok_or_else(|| TaskError::new("no value stands behind this broadcast"))?)
                    }
                }
            }

            /// The executor's copy, if it has fetched one.
            pub fn held(&self, task: &Task) -> Result<Option<Arc<dyn Searchable>>, TaskError> {
                let is_held = match self {
                    $(Self::$variant(broadcast) => task.holds(broadcast),)*
                    Self::StandIn(..) => false,
                };
                is_held.then(|| self.read_or(task, |_| None)).transpose()
            }

            /// With `wait`, once no executor is still fetching or decoding it.
            pub fn spread(&self, cluster: &Cluster, wait: bool) -> Result<Spread, Error> {
                match self {
                    $(Self::$variant(broadcast) => spread(cluster, broadcast, wait),)*
                    Self::StandIn(broadcast, _) => spread(cluster, broadcast, wait),
                }
            }
        }
    };
}

fn spread<T>(cluster: &Cluster, broadcast: &Broadcast<T>, wait: bool) -> Result<Spread, Error> {
    if wait { cluster.wait_for(broadcast) } else { cluster.spread(broadcast) }
}

fn item<T>(items: &[T], row: usize) -> Option<&T> {
    items.get(row.checked_rem(items.len())?)
}

forms! {
    Map(Lookup): |map, key, _|
        map.len(),
        map.contains_key(key),
        map.get(key).map(CompactString::as_str),
        Digest::of_pairs(map.iter().map(|(key, value)| (key.as_str(), value.as_str())));
    ArchivedMap(Archive<Sharded>): |shards, key, _|
        shards.iter().map(|shard| shard.len()).sum(),
        shards[sharded::shard_of(key, shards.len())].contains_key(key),
        shards[sharded::shard_of(key, shards.len())].get(key).map(|value| value.as_str()),
        Digest::of_pairs(shards.iter().flat_map(|it| it.iter()).map(|(key, value)| (key.as_str(), value.as_str())));
    Records(Vec<Place>): |places, key, _|
        places.len(),
        places.binary_search_by(|place| place.key.as_str().cmp(key)).is_ok(),
        None,
        Digest::of_places(places.iter().map(|it| (&*it.key, &*it.place, [it.latitude, it.longitude])));
    ArchivedRecords(Archive<Vec<Place>>): |places, key, _|
        places.len(),
        places.binary_search_by(|place| place.key.as_str().cmp(key)).is_ok(),
        None,
        Digest::of_places(places.iter().map(|it| (&*it.key, &*it.place, [it.latitude.into(), it.longitude.into()])));
    Floats(Vec<f64>): |floats, _key, row|
        floats.len(),
        item(floats, row).is_some_and(|float| *float >= 0.5),
        None,
        Digest::of_floats(floats.iter().copied());
    ArchivedFloats(Archive<Vec<f64>>): |floats, _key, row|
        floats.len(),
        item(floats, row).is_some_and(|float| float.to_native() >= 0.5),
        None,
        Digest::of_floats(floats.iter().map(|float| float.to_native()));
    Bytes(Blob): |blob, _key, row|
        blob.len(),
        row.checked_rem(blob.len()).and_then(|index| blob.get(index)) >= Some(128),
        None,
        Digest::of_bytes(blob.pieces());
}

impl Searchable for Value {
    fn entries(&self) -> usize {
        match self {
            Self::Map(map) => map.len(),
            Self::Records(places) => places.len(),
            Self::Floats(floats) => floats.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }

    fn hits(&self, key: &str, row: usize) -> bool {
        match self {
            Self::Map(map) => map.hits(key, row),
            Self::Records(places) => places.hits(key, row),
            Self::Floats(floats) => floats.hits(key, row),
            Self::Bytes(bytes) => item(bytes, row) >= Some(&128),
        }
    }

    fn value(&self, key: &str) -> Option<&str> {
        if let Self::Map(map) = self { map.value(key) } else { None }
    }

    fn digest(&self) -> Digest {
        match self {
            Self::Map(map) => map.digest(),
            Self::Records(places) => places.digest(),
            Self::Floats(floats) => floats.digest(),
            Self::Bytes(bytes) => Digest::of_bytes([bytes]),
        }
    }
}
