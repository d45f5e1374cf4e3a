//! Judges each accumulator of a trace whose deltas name their steps.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    amounts::{Measure, is_about},
    repeats::{Credit, Index},
    rules::{Work, counts},
};
use crate::{Accumulator, Cause, Extent, Reason, Snapshot, StepId, Trace};

/// What became of one accumulator.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Judgement {
    /// The values are those of the first stretch between resets that is wrong, or else the last.
    pub spark_value: Option<Snapshot>,
    /// Absent where it cannot be worked out.
    pub counted_once: Option<String>,
    /// At most one that counts too much, and one that counts too little.
    pub miscounts: Vec<Miscount>,
    /// Why the judge cannot vouch for it, to follow its name in a sentence.
    pub doubt: Option<String>,
    /// Whether a step that adds to it ran on only some of its records, as under a `take`.
    pub is_partial: bool,
    /// The lines that add to it, and their steps.
    pub lines: BTreeSet<String>,
    pub steps: BTreeSet<StepId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Miscount {
    /// Each reason, with the partitions that it holds for.
    pub reasons: BTreeMap<Reason, BTreeSet<u32>>,
    /// The line and the step of the adds.
    pub line: Option<String>,
    pub step: StepId,
}

impl Miscount {
    pub fn cause(&self) -> Cause {
        self.reasons.keys().next().map_or(Cause::NeverCounted, |reason| reason.cause)
    }

    pub fn in_words(&self, trace: &Trace) -> String {
        Reason::all_in_words(&self.reasons, trace)
    }
}

/// A judgement for each of the trace's accumulators, in their order.
pub fn accumulators(trace: &Trace) -> Vec<Judgement> {
    let index = Index::new(trace);
    let mut credits = vec![Vec::new(); trace.accumulators.len()];
    for attempt in &trace.attempts {
        for evaluation in &attempt.evaluated {
            for delta in &evaluation.deltas {
                let work = Work { attempt, evaluation };
                credits[delta.accumulator as usize].push(Credit { work, delta });
            }
        }
    }
    let judge = |(accumulator, credits): (&Accumulator, Vec<Credit<'_>>)| {
        let period = |credit: &Credit| {
            let reads = &accumulator.values;
            let later = reads.partition_point(|(at, _)| *at < credit.work.attempt.start);
            later.min(reads.len().saturating_sub(1))
        };
        let mut periods: BTreeMap<usize, Vec<Credit>> = BTreeMap::new();
        credits.iter().for_each(|credit| periods.entry(period(credit)).or_default().push(*credit));
        if periods.is_empty() {
            periods.insert(accumulator.values.len().saturating_sub(1), Vec::new());
        }
        let all = periods
            .iter()
            .map(|(&period, credits)| Period { trace, accumulator, period, credits }.judge(&index));
        let gravity = |it: &Judgement| (!it.miscounts.is_empty(), it.doubt.is_some());
        let gravest = all.reduce(|first, next| {
            let is_wrong = gravity(&first) > (false, false);
            if is_wrong && gravity(&first) >= gravity(&next) { first } else { next }
        });
        Judgement {
            is_partial: credits.iter().any(|it| {
                let (batch, step, _) = it.work.place(trace);
                !index.is_complete(batch, step)
            }),
            lines: credits.iter().flat_map(|it| it.delta.lines.iter().cloned()).collect(),
            steps: credits.iter().map(|it| it.work.evaluation.step).collect(),
            ..gravest.unwrap_or_default()
        }
    };
    trace.accumulators.iter().zip(credits).map(judge).collect()
}

/// The adds to one accumulator between two resets.
struct Period<'a> {
    trace: &'a Trace,
    accumulator: &'a Accumulator,
    period: usize,
    credits: &'a [Credit<'a>],
}

impl<'a> Period<'a> {
    fn judge(&self, index: &Index<'a>) -> Judgement {
        let Some((_, Some(value))) = self.accumulator.values.get(self.period) else {
            let doubt = Some("has no value that could be read at the end".into());
            return Judgement { doubt, ..Judgement::default() };
        };
        let mut sorted = index.sort(self.credits);
        let measure = self.measure(value);
        let mut doubt = sorted.doubtful.first().map(|credit| {
            format!(
                "gets adds from one function in several queries, such as {}, and castally cannot \
                 tell whether they saw the same rows. Cache the DataFrame that they share, or \
                 count with an aggregation",
                self.trace.job_name(credit.work.attempt.job)
            )
        });
        let changes = |(credit, _): &(Credit, Reason)| {
            let delta = credit.delta.value.as_ref();
            measure != Some(Measure::Total) || delta.is_none_or(|it| !is_nothing(it))
        };
        sorted.repeated.retain(changes);
        sorted.lost.retain(changes);
        match (measure, self.accumulator.is_idempotent) {
            (None, Some(true)) => sorted.repeated.clear(),
            (None, None) if !sorted.repeated.is_empty() => {
                let why = self.miscount(&sorted.repeated).map(|it| it.in_words(self.trace));
                doubt = why.map(|why| {
                    format!("merged the same adds twice ({why}), and castally cannot tell whether its merge ignores that")
                });
                sorted.repeated.clear();
            }
            _ => {}
        }
        let signed = |sign, all: &[(Credit<'a>, Reason)]| {
            Vec::from_iter(all.iter().map(|(it, _)| Some((sign, it.delta.value.as_ref()?))))
        };
        let changes = [signed(-1, &sorted.repeated), signed(1, &sorted.lost)].concat();
        let mut counted_once = match changes.into_iter().collect::<Option<Vec<_>>>() {
            _ if doubt.is_some() => None,
            Some(changes) if changes.is_empty() => Some(value.to_string()),
            changes => measure.zip(changes).and_then(|(it, changes)| it.adjusted(value, &changes)),
        };
        let miscounts = [self.miscount(&sorted.repeated), self.miscount(&sorted.lost)];
        let mut miscounts = Vec::from_iter(miscounts.into_iter().flatten());
        if let Some((sum, miscount)) = self.wrapped(value).filter(|_| miscounts.is_empty()) {
            (counted_once, miscounts) = (Some(sum.to_string()), vec![miscount]);
        }
        let spark_value = Some(value.clone());
        Judgement { spark_value, counted_once, miscounts, doubt, ..Judgement::default() }
    }

    fn counted(&self) -> impl Iterator<Item = &Credit<'a>> {
        self.credits.iter().filter(|it| counts(it.work.attempt.outcome))
    }

    /// The figure in which the value is the sum of its deltas. A set or a maximum has none.
    fn measure(&self, value: &Snapshot) -> Option<Measure> {
        if !self.accumulator.is_custom {
            return Some(if value.items.is_some() { Measure::Items } else { Measure::Total });
        }
        let initial = self.accumulator.initial.as_ref().filter(|_| self.period == 0);
        [Measure::Items, Measure::Total].into_iter().find(|measure| {
            let deltas = self.counted().map(|it| measure.of(it.delta.value.as_ref()?));
            let start = initial.and_then(|it| measure.of(it)).unwrap_or(0.0);
            let sum = deltas.sum::<Option<f64>>().filter(|&sum| sum != 0.0);
            sum.zip(measure.of(value)).is_some_and(|(sum, figure)| is_about(start + sum, figure))
        })
    }

    /// The true sum, if Spark's is that sum cut to 64 bits.
    fn wrapped(&self, value: &Snapshot) -> Option<(i128, Miscount)> {
        let deltas = self.counted().map(|it| it.delta.value.as_ref()?.shown.as_i64());
        let sum: i128 = deltas.map(|it| it.map(i128::from)).sum::<Option<_>>()?;
        let spark = value.shown.as_i64()?;
        let last =
            self.counted().last().filter(|_| sum != i128::from(spark) && sum as i64 == spark)?;
        let reason = Reason::in_job(Cause::Wrapped, last.work.attempt.job);
        Some((sum, self.miscount(&[(*last, reason)])?))
    }

    fn miscount(&self, wrong: &[(Credit, Reason)]) -> Option<Miscount> {
        let mut reasons: BTreeMap<Reason, BTreeSet<u32>> = BTreeMap::new();
        for (credit, reason) in wrong {
            reasons.entry(*reason).or_default().insert(credit.work.evaluation.partition);
        }
        // A partial evaluation may have stopped before it came to some of the lines.
        let is_whole = |it: &&(Credit, Reason)| it.0.work.evaluation.extent == Extent::Whole;
        let (first, _) = wrong.iter().find(is_whole).or(wrong.first())?;
        let (line, step) = (first.delta.lines.first().cloned(), first.work.evaluation.step);
        Some(Miscount { reasons, line, step })
    }
}

fn is_nothing(delta: &Snapshot) -> bool {
    delta.items.is_none() && delta.total.partial_cmp(&Some(0.0)) == Some(Ordering::Equal)
}
