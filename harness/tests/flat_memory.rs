//! The engine's heap while it runs, by the allocator's count. Alone in its process for that reason.

use bytes::Bytes;
use castally::Allocator;
use castally_engine::{
    Accumulator, Blob, Broadcast, BroadcastOptions, Cluster, Config, Launcher, Registry, Source,
    Task, TaskError, kinds::Count,
};
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[derive(Serialize, Deserialize)]
struct Read(Broadcast<Blob>, Accumulator<Count>);

impl Source for Read {
    type Out = usize;

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = usize> + 't, TaskError> {
        let length = task.read(&self.0)?.len();
        task.local(&self.1)?.add(&());
        Ok(std::iter::once(length))
    }
}

#[test]
fn memory_is_flat_over_10000_cycles_of_broadcast_job_and_release() {
    const SPARE: u64 = 32 << 10;
    let registry = Registry::new().source::<Read>();
    let cluster = Cluster::start(Config::default(), registry, Launcher::Threads).unwrap();
    let reads = cluster.accumulator("reads", Count::default()).unwrap();
    let cycle = |_| {
        let value = Bytes::from(vec![7; 1000]);
        let broadcast = cluster.broadcast(&value, BroadcastOptions::default()).unwrap();
        let lengths = cluster.source(Read(broadcast.clone(), reads.clone()), 2).cache();
        assert_eq!(lengths.collect(), Ok(vec![1000; 2]));
        broadcast
    };
    let heap = || cluster.census().map(|_| Allocator::bytes_in_use()).unwrap();

    (0..500).map(cycle).for_each(drop);
    let early = heap();
    (0..10_000).map(cycle).for_each(drop);
    let late = heap();
    println!("heap: {early} bytes, then {late}");
    assert!(late < early + SPARE, "{early} bytes grew to {late}");
    assert_eq!(cluster.value(&reads), Ok(21_000));

    let _kept: Vec<_> = (0..50).map(cycle).collect();
    assert!(heap() > late + SPARE, "handles that are kept must show");
}
