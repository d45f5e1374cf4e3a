//! Claims that one way to write a job is faster than another, or that a rate is the limit.

use castally_results::{Unit, show_ratio};

use super::Claim;
use crate::field_guide::{
    evidence::{Gap, Side, metric, whole_time},
    finding::{Finding, Verdict, exceeds},
};

pub const CLAIMS: &[Claim] = &[
    Claim {
        says: "A table is better broadcast in shards",
        scenarios: &["patterns/sharded-table"],
        simulated: false,
        method: "The time to broadcast a 12 MiB map and look up 100,000 records. True if 8 shards \
                 are faster, and partly true if only when the records are shuffled by key. The \
                 claim is usually made of far larger tables, which this does not try.",
        judge: shards,
        if_true: "Try shards at your own size. Whatever they do for time, they save memory and \
                  traffic only if the records are partitioned by the same key.",
        if_false: "Do not shard a table of this size for speed.",
    },
    Claim {
        says: "A broadcast join with a 50 MB table is 3 times as fast as a shuffle join",
        scenarios: &["folklore/broadcast-join"],
        simulated: false,
        method: "The time to join a million records, the broadcast included. A shuffle on one \
                 machine crosses no real network, and two executors need only two copies.",
        judge: |side| against_broadcast(side, "broadcast-join", "shuffle-join", 3.0),
        if_true: "Broadcast the smaller side, and expect the ratio measured here only at these \
                  sizes: the broadcast is paid once, and the shuffle for every record.",
        if_false: "Do not broadcast a table that has about as many entries as the job has \
                   records. A broadcast is paid once, so it needs many more records, or further \
                   jobs, to earn that back.",
    },
    Claim {
        says: "Broadcasting a 12 MB table is 1.8 times as fast as reading it in every partition",
        scenarios: &["folklore/reread-table"],
        simulated: false,
        method: "The time to join 500,000 records in 16 partitions, the broadcast included. The \
                 file is binary and in the page cache, which is the best case for reading it.",
        judge: |side| against_broadcast(side, "reread-table", "reread", 1.8),
        if_true: "Broadcast it. The gain grows with the partitions that each executor runs.",
        if_false: "With few partitions for each executor and a file that is quick to read, \
                   reading it again does no harm. Its cost grows with the partitions.",
    },
    Claim {
        says: "A top-k accumulator is 2.3 times as fast as reduce-by-key",
        scenarios: &["folklore/top-k-accumulator", "folklore/top-k-shuffle"],
        simulated: false,
        method: "The time to find the exact ten busiest of 100,000 addresses in 2 million records.",
        judge: top_k,
        if_true: "Use the accumulator while all the keys fit on the driver, and add in the \
                  action. With more keys than that, use reduce-by-key.",
        if_false: "Use reduce-by-key. It also keeps the keys off the driver, and cannot count \
                   twice.",
    },
    Claim {
        says: "One accumulator is safe only up to 50,000 adds a second",
        scenarios: &["folklore/add-rate"],
        simulated: false,
        method: "Records fall due at a fixed rate and run in batches of 100 ms, and the count \
                 must be exact. True if, asked for a hundred times the claimed rate, the job \
                 achieves less than twice it.",
        judge: add_rate,
        if_true: "Add once for each batch of records, and not for each record.",
        if_false: "Do not ration adds to a counter. A task adds to its own copy, and the driver \
                   merges once for each task.",
    },
];

fn shards(side: Side) -> Result<Finding, Gap> {
    let time = |steps, shards| {
        let labels = [("job.steps", steps), ("broadcast.shards", shards)];
        whole_time(side.point("sharded-table", &labels)?)
    };
    let (whole, sharded) = (time("lookup", "1")?, time("lookup", "8")?);
    let (whole_by_key, sharded_by_key) =
        (time("shuffle,lookup", "1")?, time("shuffle,lookup", "8")?);
    let verdict = match (exceeds(&whole, &sharded), exceeds(&whole_by_key, &sharded_by_key)) {
        (true, _) => Verdict::True,
        (false, true) => Verdict::PartlyTrue,
        (false, false) => Verdict::False,
    };
    let gain = show_ratio(whole.median / sharded.median);
    let gain_by_key = show_ratio(whole_by_key.median / sharded_by_key.median);
    Ok(Finding::new(verdict, format!("{gain} as fast, and {gain_by_key} by key"))
        .metric("Whole", &whole)
        .metric("In shards", &sharded)
        .metric("Whole, records shuffled by key", &whole_by_key)
        .metric("In shards, records shuffled by key", &sharded_by_key))
}

fn against_broadcast(side: Side, scenario: &str, other: &str, claim: f64) -> Result<Finding, Gap> {
    let by = |lookup| side.point(scenario, &[("job.lookup", lookup)]);
    let (broadcast, slower) = (by("broadcast")?, whole_time(by(other)?)?);
    let both = whole_time(broadcast)?;
    Ok(Finding::of_ratio((&format!("By {other}"), &slower), ("By broadcast", &both), claim)
        .metric("The job alone, once the table is broadcast", metric(broadcast, "job.time")?))
}

fn top_k(side: Side) -> Result<Finding, Gap> {
    let time = |scenario| metric(side.point(scenario, &[])?, "job.time");
    let (shuffle, accumulator) = (time("top-k-shuffle")?, time("top-k-accumulator")?);
    Ok(Finding::of_ratio(("By reduce-by-key", shuffle), ("By accumulator", accumulator), 2.3))
}

fn add_rate(side: Side) -> Result<Finding, Gap> {
    let at = |rate| side.point("add-rate", &[("job.add_rate", rate)]);
    let (claimed, far_more) = (at("50k/s")?, at("5M/s")?);
    let most = metric(far_more, "job.achieved_rate")?.median;
    let verdict = Verdict::true_if(most < 2.0 * metric(claimed, "job.asked_rate")?.median);
    let mut finding = Finding::new(verdict, format!("{} achieved", Unit::PerSecond.show(most)));
    for point in [claimed, far_more] {
        let asked = Unit::PerSecond.show(metric(point, "job.asked_rate")?.median);
        let kept_up = metric(point, "job.sustained")?.median == 1.0;
        let latency = metric(point, "accumulator.latency_p99")?;
        finding = finding
            .figure(format!("Keeps up with {asked}"), if kept_up { "yes" } else { "no" })
            .metric(format!("From due to visible at {asked}, 99th percentile"), latency);
    }
    Ok(finding)
}
