//! Whole jobs that add, beside the same loops on two plain threads.

use std::{hint::black_box, time::Duration};

use castally_engine::{Accumulator, Cluster, Registry, Source, Task, TaskError, kinds::Sum};
use serde::{Deserialize, Serialize};

use crate::{compare, timed};

const ADDS: u64 = 100_000_000;

/// Values that the compiler cannot sum without making each (Marsaglia's xorshift).
fn values(partition: u32) -> impl Iterator<Item = i64> {
    let mut state = black_box(u64::from(partition) + 1);
    (0..black_box(ADDS)).map(move |_| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state & 0xff) as i64
    })
}

#[derive(Serialize, Deserialize)]
struct AddAll(Accumulator<Sum>);

impl Source for AddAll {
    type Out = ();

    fn open<'t>(self, task: &'t Task) -> Result<impl Iterator<Item = ()> + 't, TaskError> {
        let mut sum = task.local(&self.0)?;
        values(task.partition()).for_each(|value| sum.add(&value));
        Ok(std::iter::empty())
    }
}

pub fn register(registry: Registry) -> Registry {
    registry.source::<AddAll>()
}

fn bare() -> (Duration, i64) {
    timed(|| {
        [0, 1]
            .map(|partition| std::thread::spawn(move || values(partition).sum::<i64>()))
            .map(|thread| thread.join().unwrap())
            .iter()
            .sum()
    })
}

pub fn run(cluster: &Cluster) {
    let expected = std::cell::LazyCell::new(|| bare().1);
    let engine = || {
        let sum = cluster.accumulator("sum", Sum::default()).unwrap();
        let (time, _) = timed(|| cluster.source(AddAll(sum.clone()), 2).count().unwrap());
        assert_eq!(cluster.value(&sum), Ok(*expected));
        time
    };
    compare("200M counter adds", engine, || bare().0);
}
