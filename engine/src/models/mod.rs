//! The types that threads share, under every interleaving with up to three preemptions.
//!
//! The shipped source files are compiled here a second time, with loom's primitives as their `sync`.

#![allow(clippy::duplicate_mod, dead_code)]

#[path = "../lease.rs"]
mod lease;
#[path = "../executor/queue.rs"]
mod queue;
#[path = "../broadcast/slot.rs"]
mod slot;

mod sync {
    pub use loom::sync::{Arc, Condvar, Mutex, MutexGuard, atomic};

    pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap()
    }

    pub fn wait<'a, T>(condition: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        condition.wait(guard).unwrap()
    }
}

use std::any::Any;

use loom::thread;

use self::{
    lease::{Lease, Release},
    queue::RunQueue,
    slot::{LoadError, Slot},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
        lock,
    },
};
use crate::{
    Accumulate, Counting, StepId, accumulator::Ledger, ids::AccumulatorId, kinds::List,
    protocol::Delta,
};

/// Without a bound on preemptions the slot's models do not end in minutes.
fn explore(model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(model);
}

/// Like a real decoder, it waits for each block in turn.
fn decode(slot: &Slot<u8, Arc<u8>>) -> Result<Arc<u8>, LoadError> {
    let (mut sum, mut index) = (0, 0);
    while let Some(block) = slot.wait_for_block(index)? {
        (sum, index) = (sum + block, index + 1);
    }
    Ok(Arc::new(sum))
}

#[test]
fn two_tasks_load_one_broadcast_and_it_decodes_once() {
    explore(|| {
        let (slot, decodes) = (Arc::new(Slot::new()), Arc::new(AtomicUsize::new(0)));
        let tasks = [(); 2].map(|()| {
            let (slot, decodes) = (Arc::clone(&slot), Arc::clone(&decodes));
            thread::spawn(move || {
                slot.load(|| {
                    decodes.fetch_add(1, Ordering::Relaxed);
                    decode(&slot)
                })
            })
        });
        slot.seal(1);
        slot.insert(0, 7);
        let [first, second] = tasks.map(|task| task.join().unwrap().unwrap());
        assert!(Arc::ptr_eq(&first, &second));
        assert_eq!((*first, decodes.load(Ordering::Relaxed)), (7, 1));
    });
}

/// Unpersist and destroy both close the executor's slot, and may both come.
#[test]
fn a_read_that_races_unpersist_and_destroy_gets_the_whole_value_or_an_error() {
    explore(|| {
        let slot = Arc::new(Slot::new());
        slot.insert(0, 3);
        let (reading, closing) = (Arc::clone(&slot), Arc::clone(&slot));
        let reader = thread::spawn(move || reading.load(|| decode(&reading)));
        let unpersist = thread::spawn(move || drop(closing.close()));
        slot.insert(1, 4);
        slot.seal(2);
        drop(slot.close());
        unpersist.join().unwrap();
        match reader.join().unwrap() {
            Ok(value) => assert_eq!((*value, Arc::strong_count(&value)), (7, 1)),
            Err(error) => assert_eq!(error, LoadError::Closed),
        }
        assert_eq!(
            (slot.block(0), slot.load(|| decode(&slot)).err()),
            (None, Some(LoadError::Closed))
        );
    });
}

struct Counted(Arc<AtomicUsize>);

impl Release for Counted {
    fn release(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn the_last_handle_frees_once_even_if_destroy_races_it() {
    for destroyers in 0..=2 {
        explore(move || {
            let frees = Arc::new(AtomicUsize::new(0));
            let lease = Lease::new(Counted(Arc::clone(&frees)));
            let holders = [0, 1].map(|holder| {
                let lease = lease.clone();
                thread::spawn(move || (holder < destroyers).then(|| lease.end()))
            });
            assert!(destroyers > 0 || frees.load(Ordering::Relaxed) == 0, "freed while held");
            drop(lease);
            holders.into_iter().for_each(|holder| _ = holder.join().unwrap());
            assert_eq!(frees.load(Ordering::Relaxed), 1);
        });
    }
}

/// Attempt 1 of partition 1 is cancelled in favour of attempt 2, while two workers run. A
/// cancelled attempt stops short, so its delta must never reach the ledger.
#[test]
fn completions_that_race_a_cancellation_commit_the_sequential_value() {
    const ACCUMULATOR: AccumulatorId = AccumulatorId(1);
    const STEP: StepId = StepId(2);
    explore(|| {
        let mut ledger = Ledger::new(Counting::ExactlyOnce, u64::MAX);
        ledger.open_account(ACCUMULATOR, "order".into(), Box::new(List::<u32>::default()));
        ledger.open_step(STEP, 2, &[ACCUMULATOR]);
        let (queue, ledger) = (Arc::new(RunQueue::<u8, u32>::new()), Arc::new(Mutex::new(ledger)));
        [(0, 0), (1, 1), (2, 1)]
            .into_iter()
            .for_each(|(attempt, partition)| queue.push(attempt, partition));

        let workers = [(); 2].map(|()| {
            let (queue, ledger) = (Arc::clone(&queue), Arc::clone(&ledger));
            thread::spawn(move || {
                while let Some(claim) = queue.try_take() {
                    let mut delta = List::default();
                    delta.add(&(claim.work * 2));
                    if !claim.cancelled.load(Ordering::Relaxed) {
                        delta.add(&(claim.work * 2 + 1));
                    }
                    if queue.finish(claim.key) {
                        let state = postcard::to_stdvec(&delta).unwrap().into();
                        let deltas = [Delta { accumulator: ACCUMULATOR, step: STEP, state }];
                        lock(&ledger).commit([STEP], claim.work, &deltas, &mut false).unwrap();
                    }
                }
            })
        });
        queue.cancel(1);
        workers.into_iter().for_each(|worker| worker.join().unwrap());
        let merged = lock(&ledger).read(ACCUMULATOR).unwrap() as Box<dyn Any>;
        assert_eq!(merged.downcast::<List<u32>>().unwrap().value(), Ok(vec![0, 1, 2, 3]));
    });
}
