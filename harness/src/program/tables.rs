//! Broadcasts a scenario's tables, and says how each broadcast went.

use std::{collections::BTreeMap, io, sync::Arc, time::Duration};

use castally_engine::{
    BroadcastOptions, Cluster, CompressedBlank, Compression, Config, Error, Model, Registry, Spread,
};
use castally_scenario::{BlockSize, Broadcast, LookupBy};

use super::{
    Environment, Value,
    copies::{self, Copies},
    functions::Probe,
    payload::Handle,
};
use crate::observation::{BroadcastSeen, CopySeen};

/// Every version of every table that is broadcast, built before anything is timed.
#[derive(Default)]
pub struct Values {
    versions: BTreeMap<String, Vec<Version>>,
    pub shards: Vec<Arc<Value>>,
}

pub(super) struct Version {
    /// Its place in [`Values::shards`].
    shards: std::ops::Range<u32>,
    pub bytes: u64,
    /// Worked out only for a table whose old versions are kept.
    pub digest: u64,
}

impl Values {
    pub fn build(environment: &Environment) -> io::Result<Self> {
        let (scenario, mut values) = (&environment.scenario, Self::default());
        for (name, table) in
            scenario.broadcasts.iter().filter(|_| scenario.job.lookup == LookupBy::Broadcast)
        {
            for source in &environment.tables[name] {
                let (contents, first) = (source.fresh()?, values.shards.len() as u32);
                values
                    .shards
                    .extend(Value::shards(&contents, table.shards).into_iter().map(Arc::new));
                let digest = if table.keep_old { contents.digest() } else { 0 };
                let version = Version {
                    shards: first..values.shards.len() as u32,
                    bytes: contents.bytes(),
                    digest,
                };
                values.versions.entry(name.clone()).or_default().push(version);
            }
        }
        Ok(values)
    }

    pub(super) fn numbered(&self, number: u32) -> Arc<Value> {
        Arc::clone(&self.shards[number as usize])
    }

    pub(super) fn version(&self, table: &str, version: u32) -> Option<&Version> {
        self.versions.get(table).map(|versions| &versions[version as usize % versions.len()])
    }
}

fn options(table: &Broadcast) -> BroadcastOptions {
    BroadcastOptions {
        serializer: table.serializer,
        compression: table.compression,
        strategy: table.strategy,
        block_size: match table.block_size {
            BlockSize::Auto => None,
            BlockSize::Fixed(size) => Some(size.0),
        },
        lazy: table.lazy || table.shards > 1,
    }
}

/// One version of a table while the cluster holds it.
pub(super) struct Published {
    pub table: String,
    pub version: u32,
    /// One for each shard, or none if the job finds its table another way.
    pub handles: Vec<Handle>,
    pub began: Duration,
    /// Set once it is in use.
    pub ready: Option<Duration>,
    entries: Vec<u64>,
    /// Where only sizes travel, the copies that one executor apart has decoded.
    trial_copies: Vec<CopySeen>,
}

impl Published {
    /// Returns when the value is encoded.
    pub fn begin(
        cluster: &Cluster,
        environment: &Environment,
        values: &Values,
        table: &str,
        version: u32,
    ) -> Result<Self, Error> {
        let (options, began) = (options(&environment.scenario.broadcasts[table]), cluster.now());
        let (mut handles, mut trial_copies) = (Vec::new(), Vec::new());
        if let Some(Version { shards, bytes, .. }) = values.version(table, version) {
            let size_hint = bytes / shards.len() as u64;
            for number in shards.clone() {
                let value = values.numbered(number);
                handles.push(match environment.shared_values {
                    None => value.broadcast(cluster, options, size_hint)?,
                    Some(_) => {
                        let (blank, options, copies) = stand_in(
                            &value,
                            options,
                            size_hint,
                            environment.scenario.cluster.executors,
                        )?;
                        let shard = number - shards.start;
                        trial_copies
                            .extend(copies.into_iter().map(|copy| CopySeen { shard, ..copy }));
                        Handle::StandIn(cluster.broadcast(&blank, options)?, number)
                    }
                });
            }
        }
        Ok(Self {
            table: table.into(),
            version,
            handles,
            began,
            ready: None,
            entries: Vec::new(),
            trial_copies,
        })
    }

    /// Has every executor answer a lookup, unless they fetch only what they need.
    pub fn probe(mut self, cluster: &Cluster, environment: &Environment) -> Result<Self, Error> {
        if let ([handle], false) =
            (&self.handles[..], options(&environment.scenario.broadcasts[&self.table]).lazy)
        {
            self.entries = cluster.on_each_executor(Probe(handle.clone()))?;
        }
        self.ready = Some(cluster.now() - self.began);
        Ok(self)
    }

    /// With `wait`, waits until no executor is still fetching or decoding a shard.
    pub fn spreads(&self, cluster: &Cluster, wait: bool) -> Result<Vec<Spread>, Error> {
        self.handles.iter().map(|handle| handle.spread(cluster, wait)).collect()
    }

    /// As [`Self::seen`], with a digest of every executor's copy. For a table that is done with.
    pub fn seen_with_copies(&self, cluster: &Cluster) -> Result<Option<BroadcastSeen>, Error> {
        let Some(mut seen) = self.seen(cluster)? else { return Ok(None) };
        if seen.copies.is_empty() {
            seen.copies = cluster.on_each_executor(Copies(self.handles.clone()))?;
        }
        Ok(Some(seen))
    }

    /// `None` if it was never broadcast, or never used.
    pub fn seen(&self, cluster: &Cluster) -> Result<Option<BroadcastSeen>, Error> {
        let spreads = self.spreads(cluster, false)?;
        let (Some(ready), Some(first)) = (self.ready, spreads.first()) else { return Ok(None) };
        let bytes = |figure: fn(&Spread) -> u64| Some(spreads.iter().map(figure).sum());
        let time = |figure: fn(&Spread) -> Duration| {
            Some(spreads.iter().map(figure).sum()).filter(|time: &Duration| !time.is_zero())
        };
        Ok(Some(BroadcastSeen {
            table: self.table.clone(),
            version: self.version,
            ready,
            encode: time(|spread| spread.encode),
            transfer: time(|spread| spread.transfer),
            decode: time(|spread| spread.decode),
            encoded_bytes: bytes(|spread| spread.encoded_bytes),
            block_size: Some(first.block_size),
            driver_bytes: bytes(|spread| spread.driver_bytes),
            peer_bytes: bytes(|spread| spread.peer_bytes),
            entries: self.entries.clone(),
            copies: self.trial_copies.clone(),
            ..BroadcastSeen::default()
        }))
    }
}

/// A blank of the value's true encoded sizes, found by broadcasting it to one executor apart, and
/// the copy that this executor decodes.
fn stand_in(
    value: &Value,
    options: BroadcastOptions,
    size_hint: u64,
    executors: u32,
) -> Result<(CompressedBlank, BroadcastOptions, Vec<CopySeen>), Error> {
    let options = BroadcastOptions {
        block_size: Some(options.block_size_for(size_hint, executors)),
        ..options
    };
    let scratch = Cluster::simulate(
        Config { executors: 1, ..Config::default() },
        copies::register(Registry::new()),
        Model::default(),
    )?;
    let handle =
        value.broadcast(&scratch, BroadcastOptions { lazy: false, ..options }, size_hint)?;
    let compressed = handle.spread(&scratch, true)?.encoded_bytes;
    let copies = scratch.on_each_executor(Copies(vec![handle]))?;
    let plain = match options.compression {
        Compression::None => compressed,
        _ => {
            let options =
                BroadcastOptions { lazy: true, compression: Compression::None, ..options };
            value.broadcast(&scratch, options, size_hint)?.spread(&scratch, false)?.encoded_bytes
        }
    };
    Ok((CompressedBlank { plain, compressed }, options, copies))
}
