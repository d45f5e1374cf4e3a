//! From the call to broadcast until both executors have read the value.

use std::{
    collections::HashMap,
    hint::black_box,
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    process::Command,
    time::Duration,
};

use bytes::Bytes;
use castally_engine::{
    Blob, Broadcast, BroadcastOptions, Cluster, Decode, Payload, Random, Registry, Serializer,
    Source, Task, TaskError,
};
use serde::{Deserialize, Serialize};

use crate::{compare, is_wanted, report, start, timed};

type Table = HashMap<String, String, foldhash::fast::RandomState>;

const BYTES: usize = 200 << 20;
const RECEIVE_FROM: &str = "FLOORS_RECEIVE_FROM";

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Touch<T>(Broadcast<T>);

impl<T: Decode> Source for Touch<T> {
    type Out = ();

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = ()> + 't, TaskError> {
        task.read(&self.0).map(|_| std::iter::once(()))
    }
}

pub fn register(registry: Registry) -> Registry {
    registry.source::<Touch<Blob>>().source::<Touch<Table>>().value::<Table>()
}

fn ready(cluster: &Cluster, value: &impl Payload, serializer: Serializer) -> Duration {
    let (time, broadcast) = timed(|| {
        let broadcast = cluster
            .broadcast(value, BroadcastOptions { serializer, ..BroadcastOptions::default() })
            .unwrap();
        assert_eq!(cluster.on_each_executor(Touch(broadcast.clone())).unwrap().len(), 2);
        broadcast
    });
    drop(broadcast);
    assert!(cluster.census().unwrap().is_empty());
    time
}

/// The other end of the floor: reads each copy into one buffer that is already mapped.
pub fn receive_if_asked() {
    let Ok(address) = std::env::var(RECEIVE_FROM) else { return };
    let (mut stream, mut buffer) = (TcpStream::connect(address).unwrap(), vec![1; BYTES]);
    while stream.read_exact(&mut buffer).is_ok() {
        stream.write_all(&[1]).unwrap();
    }
    std::process::exit(0);
}

fn bytes(cluster: &Cluster) {
    let mut random = Random::new(1);
    let bytes = Bytes::from_iter(
        std::iter::repeat_with(|| random.bits().to_le_bytes()).flatten().take(BYTES),
    );
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut receiver = Command::new(std::env::current_exe().unwrap());
    receiver.env(RECEIVE_FROM, listener.local_addr().unwrap().to_string());
    let receivers = [(); 2].map(|()| receiver.spawn().unwrap());
    let streams = [(); 2].map(|()| listener.accept().unwrap().0);
    let copy = |mut stream: &TcpStream| {
        stream.write_all(&bytes).and_then(|()| stream.read_exact(&mut [0])).unwrap()
    };
    let copy_to_both = || {
        std::thread::scope(|scope| {
            streams.iter().for_each(|stream| _ = scope.spawn(|| copy(stream)))
        })
    };
    compare(
        "200 MiB of bytes",
        || ready(cluster, &bytes, Serializer::default()),
        || timed(copy_to_both).0,
    );
    drop(streams);
    receivers.into_iter().for_each(|mut receiver| _ = receiver.wait().unwrap());
}

fn encode_and_decode(table: &Table, serializer: Serializer) -> Table {
    let bincode = bincode::config::standard();
    match serializer {
        Serializer::Bincode => {
            bincode::serde::decode_from_slice(
                &bincode::serde::encode_to_vec(table, bincode).unwrap(),
                bincode,
            )
            .unwrap()
            .0
        }
        Serializer::Postcard => postcard::from_bytes(&postcard::to_stdvec(table).unwrap()).unwrap(),
        _ => serde_json::from_slice(&serde_json::to_vec(table).unwrap()).unwrap(),
    }
}

fn map(cluster: &Cluster, entries: u32) {
    let entry = |index: u32| {
        let address = std::net::Ipv4Addr::from(index.wrapping_mul(2_654_435_761));
        (address.to_string(), format!("Town {:05}, Region {:03}, EU", index % 50_021, index % 307))
    };
    let table = std::cell::LazyCell::new(|| Table::from_iter((0..entries).map(entry)));
    for serializer in [Serializer::Bincode, Serializer::Postcard, Serializer::Json] {
        let floor = || timed(|| black_box(encode_and_decode(&table, serializer))).0;
        compare(
            &format!("map of {entries}, {serializer:?}"),
            || ready(cluster, &*table, serializer),
            floor,
        );
    }
    report(&format!("map of {entries}, executor memory"), "MiB", || peak_memory(&table));
}

/// A new executor's peak resident memory, beside the decoded table and its blocks.
fn peak_memory(table: &Table) -> (f64, f64) {
    let cluster = start();
    let broadcast = cluster.broadcast(table, BroadcastOptions::default()).unwrap();
    let blocks = cluster.wait_for(&broadcast).unwrap().encoded_bytes as usize;
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", cluster.processes()[0].1)).unwrap();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
    // The table has a control byte beside each bucket, and keeps an eighth of them free.
    let buckets = table.capacity() / 7 * 8 * (size_of::<(String, String)>() + 1);
    let texts: usize = table.iter().map(|(key, value)| key.len() + value.len()).sum();
    (
        peak.trim().parse::<f64>().unwrap() / 1024.0,
        (buckets + texts + blocks) as f64 / f64::from(1 << 20),
    )
}

pub fn run(cluster: &Cluster) {
    if is_wanted("200 MiB of bytes") {
        bytes(cluster);
    }
    map(cluster, 1_000_000);
    map(cluster, 100_000);
}
