//! The open-loop figures of a paced job.
//!
//! Latency runs from when a record fell due, not from when its batch was submitted, so a stall
//! counts against every record that waited behind it. No further correction for coordinated
//! omission applies.

use std::time::Duration;

use castally_scenario::{Rate, Segment};

use super::latency::Latencies;
use crate::observation::JobSeen;

/// The records of a batch fall due evenly, and are recorded in this many even groups at most.
const GROUPS: u64 = 256;

pub(super) struct Pace {
    pub latencies: Latencies,
    pub achieved_rate: f64,
    pub sustained: bool,
}

impl Pace {
    /// `None` if no batch finished.
    pub fn of(rate: Rate, segments: &[Segment], jobs: &[JobSeen]) -> Option<Self> {
        let mut latencies = Latencies::default();
        let (mut lags, mut records, mut end) = (Vec::new(), 0, Duration::ZERO);
        for batch in jobs.chunk_by(|left, right| left.segment == right.segment) {
            let job = batch.last().filter(|job| job.result.is_ok());
            let Some(job) = job else { continue };
            let segment = segments.get(job.segment as usize)?;
            let (first, length) =
                (segment.records.start, segment.records.end - segment.records.start);
            let groups = length.min(GROUPS);
            for group in 0..groups {
                let (from, to) = (length * group / groups, length * (group + 1) / groups);
                let due = Duration::from_secs_f64((first + (from + to) / 2) as f64 / rate.0);
                latencies.record(job.finished.saturating_sub(due), to - from);
            }
            lags.push(job.finished.saturating_sub(segment.due?));
            records += length;
            end = end.max(job.finished).max(segment.due?);
        }
        let interval = segments.first()?.due?;
        (!lags.is_empty()).then(|| Self {
            latencies,
            achieved_rate: records as f64 / end.as_secs_f64(),
            sustained: lags.len() == segments.len() && holds_level(&lags, interval),
        })
    }
}

/// Whether the backlog, as each batch's lag behind its due time, did not grow.
///
/// A passing stall raises a few lags, and overload raises them all. So this compares the least
/// lag of the last third with the least of the first third, and allows half a batch.
fn holds_level(lags: &[Duration], interval: Duration) -> bool {
    let least = |lags: &[Duration]| lags.iter().min().copied().unwrap_or_default();
    match lags.len() / 3 {
        0 => least(lags) <= interval,
        third => least(&lags[lags.len() - third..]) <= least(&lags[..third]) + interval / 2,
    }
}

#[cfg(test)]
mod tests {
    use castally_scenario::Scenario;

    use super::*;
    use crate::observation::Answer;

    /// 25 batches of 20 ms at 50,000 records a second, each finishing `lag(batch)` ms late.
    fn pace(lag: impl Fn(u32) -> u64) -> Pace {
        let mut scenario = Scenario::default();
        scenario.job.add_rate = Some(Rate(50_000.0));
        let segments = scenario.segments(1000);
        let job = |(segment, batch): (u32, &Segment)| JobSeen {
            segment,
            action: 0,
            submitted: batch.due.unwrap(),
            finished: batch.due.unwrap() + Duration::from_millis(lag(segment)),
            result: Ok(Answer::Done),
            readings: None,
        };
        Pace::of(Rate(50_000.0), &segments, &Vec::from_iter((0..).zip(&segments).map(job))).unwrap()
    }

    #[test]
    fn latency_includes_the_wait_for_the_batch_to_fill() {
        let steady = pace(|_| 5);
        assert!((steady.latencies.at(0.5).unwrap() - 0.015).abs() < 0.0002);
        assert!((steady.latencies.at(1.0).unwrap() - 0.025).abs() < 0.0002);
        assert_eq!(steady.achieved_rate.round(), (25_000.0_f64 / 0.505).round());
        assert!(steady.sustained);
    }

    #[test]
    fn a_growing_backlog_is_not_sustained_but_a_passing_stall_is() {
        assert!(!pace(|batch| 5 + u64::from(batch)).sustained);
        let stalled = pace(|batch| if (18..22).contains(&batch) { 80 } else { 5 });
        assert!(stalled.sustained);
        assert!(stalled.latencies.at(0.99).unwrap() > 0.08);
    }
}
