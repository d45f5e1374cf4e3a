//! The metrics of one run of an application.

use std::collections::BTreeSet;

use castally_trace::judge;

use super::sample::Sample;
use crate::observation::Observation;

pub(super) fn metrics(Observation { trace, job_time, .. }: &Observation) -> Sample {
    let counted = judge::counted(trace);
    let (mut places, mut again) = (BTreeSet::new(), BTreeSet::new());
    for work in counted.iter().filter(|work| !places.insert(work.place(trace))) {
        // A task that repeats many steps repeats one partition of each.
        again.insert((work.attempt.stage, work.attempt.partition, work.attempt.end));
    }
    Sample::from([
        ("app.time", job_time.as_secs_f64()),
        ("app.jobs", trace.jobs.len() as f64),
        ("app.stages", trace.stages.len() as f64),
        ("app.broadcasts", trace.broadcasts.len() as f64),
        ("app.broadcast_bytes", trace.broadcasts.iter().fold(0.0, |sum, it| sum + it.bytes as f64)),
        ("app.recomputed_partitions", again.len() as f64),
    ])
}
