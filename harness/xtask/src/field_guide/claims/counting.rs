//! Claims about what accumulators count. The engine's side counts exactly once.

use castally_results::{Point, Unit};

use super::Claim;
use crate::field_guide::{
    evidence::{Gap, Side, metric, remark, trouble},
    finding::{Finding, Verdict},
};

pub const CLAIMS: &[Claim] = &[
    Claim {
        says: "An add inside a filter may be skipped",
        scenarios: &["folklore/add-in-filter"],
        simulated: false,
        method: "A filter adds for each record that it examines, and rejects most of them. True \
                 if the count falls short.",
        judge: add_in_filter,
        if_true: "Move the add into a `map` before the filter.",
        if_false: "Add in a filter if that is convenient. It has the hazards of any other \
                   transformation, and no more.",
    },
    Claim {
        says: "Every action counts again",
        scenarios: &["hazards/two-actions"],
        simulated: false,
        method: "Two actions run on one uncached step that adds. True if the count is too high.",
        judge: second_action,
        if_true: "Add in the action (`foreach`), or run only one action on a step that adds.",
        if_false: "A second action needs no care.",
    },
    Claim {
        says: "Caching the source stops a second action from counting again",
        scenarios: &[
            "hazards/cache-before-add",
            "hazards/cache-after-add",
            "hazards/cache-evicted",
            "hazards/cached-by-failed-task",
        ],
        simulated: false,
        method: "Two actions run with a cache before the add. True if the count is right. The \
                 other rows put the cache after the add.",
        judge: cached_source,
        if_true: "Cache anywhere before the second action.",
        if_false: "Cache after the add. A count that rests on a cache is only as safe as the \
                   cache, so one that must be right belongs in the action.",
    },
    Claim {
        says: "Merge must be idempotent to survive retries",
        scenarios: &["folklore/idempotent-merge"],
        simulated: false,
        method: "A task fails after all its adds, and is retried. True if a count, whose merge is \
                 not idempotent, is then wrong.",
        judge: idempotent_merge,
        if_true: "Use only kinds such as sets and maxima where tasks may fail.",
        if_false: "Counts and sums survive retries. An idempotent merge is worth having only \
                   where a step may be computed again.",
    },
    Claim {
        says: "A set accumulator fills the driver",
        scenarios: &["patterns/set-fills-driver"],
        simulated: false,
        method: "Two sets collect a column of 100,000 records in 2 tasks, with the driver's limit lowered \
                 from 1 GiB to 2 MiB. True if the set of many values fails the job at that limit.",
        judge: growing_set,
        if_true: "Keep sets for columns with few values. Count the others with a sketch, or with \
                  a shuffle that leaves the keys on the executors.",
        if_false: "A set of this size needs no care.",
    },
];

/// An accumulator's last reading, and its true value.
struct Count {
    observed: u64,
    expected: u64,
}

impl Count {
    fn of(point: &Point, name: &str) -> Result<Self, Gap> {
        let both = point.accumulators.get(name).and_then(|result| {
            Some(Self { observed: result.observed.as_u64()?, expected: result.expected.as_u64()? })
        });
        both.ok_or_else(|| trouble(point))
    }

    fn in_hazard(side: Side, hazard: &str, name: &str) -> Result<Self, Gap> {
        Self::of(side.point(hazard, &[("job.counting", "exactly-once")])?, name)
    }

    fn shown(&self) -> String {
        let [observed, expected] =
            [self.observed, self.expected].map(|count| Unit::Count.show(count as f64));
        format!("{observed} for {expected} records")
    }

    fn finding(&self, what: &str, holds: fn(&u64, &u64) -> bool) -> Finding {
        let verdict = Verdict::true_if(holds(&self.observed, &self.expected));
        Finding::new(verdict, self.shown()).figure(what, self.shown())
    }
}

fn add_in_filter(side: Side) -> Result<Finding, Gap> {
    Ok(Count::of(side.point("add-in-filter", &[])?, "examined")?.finding("Counted", u64::lt))
}

fn second_action(side: Side) -> Result<Finding, Gap> {
    let count = |name| Count::in_hazard(side, "two-actions", name);
    Ok(count("in_step")?
        .finding("Counted in the step", u64::gt)
        .figure("Counted in the action", count("in_action")?.shown()))
}

fn cached_source(side: Side) -> Result<Finding, Gap> {
    let count = |hazard| Count::in_hazard(side, hazard, "in_step");
    Ok(count("cache-before-add")?
        .finding("Cached before the add", u64::eq)
        .figure("Cached after the add", count("cache-after-add")?.shown())
        .figure("After, and two partitions are evicted", count("cache-evicted")?.shown())
        .figure("After, and a task then fails", count("cached-by-failed-task")?.shown()))
}

fn idempotent_merge(side: Side) -> Result<Finding, Gap> {
    let after = |actions| side.point("idempotent-merge", &[("job.actions", actions)]);
    let (retried, recomputed) = (after("count")?, after("count,count")?);
    if retried.faults_fired == 0 {
        return Err(trouble(retried));
    }
    let set = recomputed.accumulators.get("methods").ok_or_else(|| trouble(recomputed))?;
    Ok(Count::of(retried, "records")?
        .finding("A count after a retry", u64::ne)
        .figure("A count after a second action", Count::of(recomputed, "records")?.shown())
        .figure("A set after both", if set.observed == set.expected { "right" } else { "wrong" }))
}

fn growing_set(side: Side) -> Result<Finding, Gap> {
    let set_of = |column| {
        let labels = [("accumulator.seen.kind", "set"), ("accumulator.seen.of", column)];
        side.point("set-fills-driver", &labels)
    };
    // A control: the limit must leave room for a small set.
    metric(set_of("method")?, "job.time")?;
    let sessions = set_of("session")?;
    let limit = if side.is_spark { "spark.driver.maxResultSize" } else { "outgrew its limit" };
    let (verdict, outcome) = match remark(sessions, limit) {
        Some(_) => (Verdict::True, "fails at the limit"),
        None if sessions.metrics.contains_key("job.time") => (Verdict::False, "succeeds"),
        None => return Err(trouble(sessions)),
    };
    Ok(Finding::new(verdict, outcome)
        .figure("A set of request methods", "succeeds")
        .figure("A set of sessions", outcome))
}
