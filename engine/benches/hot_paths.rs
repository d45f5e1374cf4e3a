//! Micro-benchmarks of the paths that every record, block or task takes.

use std::{collections::HashMap, hint::black_box};

use castally_engine::{
    Accumulate, Blank, BroadcastOptions, Cluster, Compression, Config, Launcher, Model, Registry,
    Serializer, Source, Task, TaskError,
    kinds::{CountByKey, Distinct, FloatSum},
};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const KEYS: u32 = 100_000;

fn addresses() -> Vec<String> {
    (0..KEYS)
        .map(|index| std::net::Ipv4Addr::from(index.wrapping_mul(2_654_435_761)).to_string())
        .collect()
}

fn adds(criterion: &mut Criterion) {
    let (addresses, mut group) = (addresses(), criterion.benchmark_group("add"));
    group.throughput(Throughput::Elements(KEYS.into()));
    let (mut counts, mut distinct, mut sum) =
        (CountByKey::default(), Distinct::default(), FloatSum::default());
    group.bench_function("count-by-key", |bench| {
        bench.iter(|| addresses.iter().for_each(|key| counts.add(key)))
    });
    group.bench_function("distinct", |bench| {
        bench.iter(|| addresses.iter().for_each(|key| distinct.add(key)))
    });
    group.bench_function("float-sum", |bench| {
        bench.iter(|| (0..KEYS).for_each(|index| sum.add(black_box(&(f64::from(index) / 7.0)))))
    });
    let (delta, mut total) = (CountByKey::clone(&counts), counts);
    group.bench_function("count-by-key delta to the driver", |bench| {
        bench.iter(|| {
            total.merge(&postcard::from_bytes(&postcard::to_stdvec(&delta).unwrap()).unwrap())
        });
    });
}

fn encoding(criterion: &mut Criterion) {
    let table: HashMap<String, String> =
        addresses().into_iter().map(|key| (key, "Town, Region, EU".into())).collect();
    let registry = Registry::new().value::<HashMap<String, String>>();
    let cluster = Cluster::simulate(Config::default(), registry, Model::default()).unwrap();
    let mut group = criterion.benchmark_group("encode");
    group.throughput(Throughput::Elements(KEYS.into()));
    for serializer in [Serializer::Bincode, Serializer::Postcard, Serializer::Json] {
        for compression in [Compression::None, Compression::Lz4, Compression::Zstd] {
            let options = BroadcastOptions {
                serializer,
                compression,
                lazy: true,
                ..BroadcastOptions::default()
            };
            group.bench_function(format!("{serializer:?} {compression:?}"), |bench| {
                bench.iter(|| cluster.broadcast(&table, options).unwrap())
            });
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Nothing;

impl Source for Nothing {
    type Out = ();

    fn open<'t>(self, _: &'t Task) -> Result<impl Iterator<Item = ()> + 't, TaskError> {
        Ok(std::iter::empty())
    }
}

fn scheduling(criterion: &mut Criterion) {
    let cluster =
        Cluster::start(Config::default(), Registry::new().source::<Nothing>(), Launcher::Threads)
            .unwrap();
    criterion.bench_function("10,000 empty tasks over TCP", |bench| {
        bench.iter(|| cluster.source(Nothing, 10_000).count().unwrap())
    });
}

fn simulation(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("simulate 1 GiB");
    group.sample_size(10);
    let options = BroadcastOptions { block_size: Some(4 << 20), ..BroadcastOptions::default() };
    for executors in [1_000, 10_000] {
        group.bench_function(format!("{executors} executors"), |bench| {
            bench.iter(|| {
                let config = Config { executors, ..Config::default() };
                let model = Model { jitter: 0.25, ..Model::default() };
                let cluster = Cluster::simulate(config, Registry::new(), model).unwrap();
                cluster.wait_for(&cluster.broadcast(&Blank(1 << 30), options).unwrap()).unwrap()
            });
        });
    }
}

criterion_group!(benches, adds, encoding, scheduling, simulation);
criterion_main!(benches);
