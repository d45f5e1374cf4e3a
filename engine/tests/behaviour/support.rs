//! Functions and clusters that the tests share.

use std::{collections::HashMap, sync::Arc, time::Duration};

pub use castally_engine::{fault::*, kinds::*, *};
use serde::{Deserialize, Serialize};

pub type Table = HashMap<u64, String, foldhash::fast::FixedState>;

pub const PARTITIONS: u32 = 8;
pub const PER_PARTITION: u64 = 1000;
pub const TOTAL: u64 = 8000;

/// This many consecutive numbers in each partition.
#[derive(Serialize, Deserialize)]
pub struct Numbers(pub u64);

impl Source for Numbers {
    type Out = u64;

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = u64> + 't, TaskError> {
        let first = u64::from(task.partition()) * self.0;
        Ok(first..first + self.0)
    }
}

macro_rules! maps {
    ($($name:ident$(($($field:ty),*))?: $in:ty => $out:ty, |$this:ident, $task:ident| $open:block)*) => {
        $(
            #[derive(Clone, Serialize, Deserialize)]
            pub struct $name$(($(pub $field),*))?;

            impl Map for $name {
                type In = $in;
                type Out = $out;

                #[allow(unused_variables, clippy::unused_unit)]
                fn open<'t>(self, $task: &'t Task) -> Result<impl FnMut($in) -> $out + 't, TaskError> {
                    let $this = self;
                    $open
                }
            }
        )*

        fn with_maps(registry: Registry) -> Registry {
            registry$(.map::<$name>())*
        }
    };
}

maps! {
    Tick(Accumulator<Count>): u64 => u64, |this, task| {
        let mut count = task.local(&this.0)?;
        Ok(move |number| (count.add(&()), number).1)
    }
    Visit(Accumulator<Count>): u64 => (), |this, task| {
        let mut count = task.local(&this.0)?;
        Ok(move |_| count.add(&()))
    }
    Note(Accumulator<List<i64>>): u64 => u64, |this, task| {
        let mut list = task.local(&this.0)?;
        Ok(move |number| (list.add(&(number as i64)), number).1)
    }
    Gather(Accumulator<Set>): u64 => u64, |this, task| {
        let mut set = task.local(&this.0)?;
        Ok(move |number: u64| (set.add(&number.to_string()), number).1)
    }
    Risk(Accumulator<Brittle>, Accumulator<Count>): u64 => u64, |this, task| {
        let (mut brittle, mut count) = (task.local(&this.0)?, task.local(&this.1)?);
        Ok(move |number| (brittle.add(&()), count.add(&()), number).2)
    }
    Measure(Broadcast<Table>): u64 => u64, |this, task| {
        let table = task.read(&this.0)?;
        Ok(move |number| number + table.get(&number).map_or(0, |name| name.len() as u64))
    }
    Locate(Broadcast<Table>): u64 => (u32, usize), |this, task| {
        let place = (task.executor(), Arc::as_ptr(&task.read(&this.0)?) as usize);
        Ok(move |_| place)
    }
    KeyBy(u64): u64 => (u64, u64), |this, task| { Ok(move |number| (number % this.0, number)) }
    Pad(usize): u64 => (u64, String), |this, task| { Ok(move |key| (key, "x".repeat(this.0))) }
    Keys: (u64, u64) => u64, |this, task| { Ok(|(key, _)| key) }
    Values: (u64, u64) => u64, |this, task| { Ok(|(_, value)| value) }
    Explode(u64): u64 => u64, |this, task| {
        Ok(move |number| if number == this.0 { panic!("bad record {number}") } else { number })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Multiples(pub u64);

impl Filter for Multiples {
    type In = u64;

    fn open<'t>(self, _: &'t Task) -> Result<impl FnMut(&u64) -> bool + 't, TaskError> {
        Ok(move |number: &u64| number.is_multiple_of(self.0))
    }
}

#[derive(Serialize, Deserialize)]
pub struct First;

impl MapPartition for First {
    type In = u64;
    type Out = u64;

    fn run(self, _: &Task, records: impl Iterator<Item = u64>) -> Result<Vec<u64>, TaskError> {
        Ok(records.take(1).collect())
    }
}

/// Keeps each key's last value, so the order of folding shows.
#[derive(Serialize, Deserialize)]
pub struct Last;

impl Reduce for Last {
    type Key = u64;
    type Value = u64;

    fn reduce(&self, folded: &mut u64, next: u64) {
        *folded = next;
    }
}

#[derive(Serialize, Deserialize)]
pub struct Longest;

impl Reduce for Longest {
    type Key = u64;
    type Value = String;

    fn reduce(&self, folded: &mut String, next: String) {
        *folded = std::cmp::max_by_key(std::mem::take(folded), next, String::len);
    }
}

/// Reads a whole broadcast back.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Echo<T>(pub Broadcast<T>);

pub trait Echoes: Decode {
    type Copy: Record;
    fn copy(&self) -> Self::Copy;
}

impl<T: Echoes> Source for Echo<T> {
    type Out = T::Copy;

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = T::Copy> + 't, TaskError> {
        Ok([task.read(&self.0)?.copy()].into_iter())
    }
}

macro_rules! echoes {
    ($($type:ty => $copy:ty, |$value:ident| $body:expr;)*) => {
        $(impl Echoes for $type {
            type Copy = $copy;
            fn copy(&self) -> $copy {
                let $value = self;
                $body
            }
        })*

        fn with_echoes(registry: Registry) -> Registry {
            registry$(.source::<Echo<$type>>().value::<$type>())*
        }
    };
}

echoes! {
    Table => Table, |table| table.clone();
    Vec<f64> => Vec<f64>, |floats| floats.clone();
    Whole<(String, u8)> => (String, u8), |whole| whole.0.clone();
    Blob => Vec<u8>, |blob| (0..).map_while(|index| blob.get(index)).collect();
    Blank => u64, |blank| blank.0;
    Archive<Table> => Table, |archive| archive.iter().map(|(key, name)| (key.to_native(), name.to_string())).collect();
}

/// A kind whose merge panics.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Brittle;

impl Accumulate for Brittle {
    type Item = ();
    type Value = ();

    fn zero(&self) -> Self {
        Self
    }
    fn add(&mut self, (): &()) {}
    fn merge(&mut self, _: &Self) {
        panic!("cannot merge");
    }
    fn value(&self) -> Result<(), Unreadable> {
        Ok(())
    }
}

pub fn registry() -> Registry {
    let registry = Registry::new().source::<Numbers>().filter::<Multiples>();
    with_echoes(with_maps(registry.map_partition::<First>().reduce::<Last>().reduce::<Longest>()))
}

pub fn table(entries: u64) -> Table {
    (0..entries).map(|key| (key, format!("name-{key}"))).collect()
}

pub fn config(executors: u32) -> Config {
    Config { executors, trace: true, ..Config::default() }
}

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn limited(cluster: Result<Cluster, Error>) -> Cluster {
    let cluster = cluster.unwrap();
    cluster.set_deadline(Some(Duration::from_secs(60)));
    cluster
}

pub fn simulated(config: Config, model: Model) -> Cluster {
    limited(Cluster::simulate(config, registry(), model))
}

pub fn threaded(config: Config) -> Cluster {
    limited(Cluster::start(config, registry(), Launcher::Threads))
}

/// Runs a test in the simulator and over TCP, and checks that it left nothing behind.
pub fn on_both(config: Config, test: impl Fn(&Cluster)) {
    for cluster in [simulated(config.clone(), Model::default()), threaded(config)] {
        test(&cluster);
        assert_clean(&cluster);
    }
}

/// A thread whose work was cancelled may hold a value for a moment longer.
#[track_caller]
pub fn assert_clean(cluster: &Cluster) {
    let clean = (0..200).any(|_| {
        cluster.census().unwrap().is_empty()
            || (cluster.sleep_until(cluster.now() + millis(10)), false).1
    });
    assert!(clean, "{:?}", cluster.census());
}

/// 8000 numbers in 8 partitions, each counted as it passes.
pub fn counted(cluster: &Cluster) -> (Dataset<u64>, Accumulator<Count>) {
    let count = cluster.accumulator("seen", Count::default()).unwrap();
    (cluster.source(Numbers(PER_PARTITION), PARTITIONS).map(Tick(count.clone())), count)
}

pub fn shuffled(numbers: &Dataset<u64>, keys: u64, partitions: u32) -> Dataset<u64> {
    numbers.map(KeyBy(keys)).reduce_by_key(Last, partitions).map(Values)
}

pub fn fault(kind: FaultKind, moment: Moment) -> Fault {
    Fault { kind, moment, target: Target::Here, duration: millis(100) }
}

pub fn at_attempt(kind: FaultKind, partition: u32, attempt: u32) -> Fault {
    fault(kind, Moment::Attempt { job: 0, stage: 0, partition, attempt })
}

pub fn at_block(kind: FaultKind, executor: u32, block: u32) -> Fault {
    fault(kind, Moment::Block { broadcast: 0, executor, block })
}

pub fn after_job(kind: FaultKind, target: Target) -> Fault {
    Fault { target, ..fault(kind, Moment::AfterJob { job: 0 }) }
}

pub fn script(faults: impl IntoIterator<Item = Fault>) -> FaultPlan {
    FaultPlan { script: faults.into_iter().collect(), ..FaultPlan::default() }
}

pub fn outcomes(trace: &Trace, outcome: AttemptOutcome) -> Vec<u32> {
    let mut partitions: Vec<u32> = trace
        .attempts
        .iter()
        .filter(|attempt| attempt.outcome == outcome)
        .map(|attempt| attempt.partition)
        .collect();
    partitions.sort_unstable();
    partitions
}
