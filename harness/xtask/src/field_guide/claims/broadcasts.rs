//! Claims about what a broadcast keeps, sends and costs.

use castally_results::{Metric, Unit, show_percent, show_ratio};

use super::Claim;
use crate::field_guide::{
    evidence::{Gap, Side, metric, pooled, remark, trouble},
    finding::{Finding, Verdict, exceeds},
};

pub const CLAIMS: &[Claim] = &[
    Claim {
        says: "A broadcast stays until it is unpersisted, while the driver holds its handle",
        scenarios: &["chaos/leak"],
        simulated: false,
        method: "Each of 20 windows broadcasts a table, and the old handles are kept. True if \
                 their broadcasts are still stored at the end.",
        judge: kept_handles,
        if_true: "In a loop, destroy the old broadcast once its last job has ended.",
        if_false: "Old broadcasts need no care.",
    },
    Claim {
        says: "Broadcasting equal content twice costs twice",
        scenarios: &["folklore/equal-broadcasts"],
        simulated: false,
        method: "The time until every executor has one table of 200,000 entries, or two equal ones.",
        judge: equal_content,
        if_true: "Broadcast a table once, and pass its handle around.",
        if_false: "A second broadcast of the same table is cheap.",
    },
    Claim {
        says: "A captured variable is shipped with every task",
        scenarios: &["folklore/closure-per-task"],
        simulated: false,
        method: "32 tasks read a 1 MiB table over 100 Mbit links. True if the job takes as long \
                 as sending a copy with each, and partly true if it is quicker than that but \
                 slower than with a broadcast. The engine's `per-task` is built to do as claimed.",
        judge: captured_variable,
        if_true: "Broadcast any table that many tasks read. Even where a captured one crosses the \
                  network only once, every task decodes it.",
        if_false: "Capturing a table of this size costs no more than broadcasting it.",
    },
    Claim {
        says: "Java serialization is 3 times the size of JSON",
        scenarios: &["folklore/serializer-sizes"],
        simulated: false,
        method: "The encoded size of a map of 100,000 pairs of strings, uncompressed. Spark has \
                 no JSON serializer, so that figure is the engine's, for the same map.",
        judge: java_against_json,
        if_true: "Avoid Java serialization for large tables.",
        if_false: "Do not turn a map of strings into JSON to make it smaller.",
    },
    Claim {
        says: "Kryo is 40 to 60% smaller than Java serialization",
        scenarios: &["folklore/serializer-sizes"],
        simulated: false,
        method: "The same map, whose bytes are mostly its strings. Many small objects may differ. \
                 The claim is taken as a ratio of 1.67.",
        judge: kryo_against_java,
        if_true: "Use Kryo, and plan for the saving measured here.",
        if_false: "Do not count on Kryo to shrink a map of strings. Choose it for its speed, if \
                   at all.",
    },
    Claim {
        says: "15 MB reaches 200 nodes in 31 s with 8 MiB blocks, and in 58 s with 4 MiB blocks",
        scenarios: &["folklore/block-size-200-nodes"],
        simulated: true,
        method: "Simulated, on 1 Gbit links with three seeds. Spark's side is the engine running \
                 Spark's algorithm, without the JVM's costs and with all executors starting at \
                 once. The claim names no network, so only its ratio of 1.87 is judged.",
        judge: larger_blocks,
        if_true: "Raise `spark.broadcast.blockSize` on large clusters.",
        if_false: "Do not raise `spark.broadcast.blockSize` for this. An executor can pass a block \
                   on only when it has all of it, so larger blocks spread later.",
    },
    Claim {
        says: "One broadcast is safe only up to 200 MB, or 500 MB",
        scenarios: &["folklore/large-broadcast"],
        simulated: false,
        method: "Random bytes go to every executor. True if the larger value takes more than \
                 twice as long for each byte.",
        judge: size_limit,
        if_true: "Keep each broadcast under 200 MB.",
        if_false: "Nothing changes at these sizes. Size a broadcast by the executors' memory and \
                   the time that you can wait, which [`castally plan`](../docs/plan.md) works out.",
    },
];

const READY: &str = "broadcast.ready";
const BYTES: &str = "broadcast.encoded_bytes";

/// `cluster.link` of `closure-per-task`, in bytes a second.
const LINK: f64 = 100e6 / 8.0;

fn kept_handles(side: Side) -> Result<Finding, Gap> {
    let point = side.point("leak", &[])?;
    if !point.metrics.contains_key("job.time") {
        return Err(trouble(point));
    }
    let first_number = |text: &str| text.split(' ').find_map(|word| word.parse::<u32>().ok());
    let kept = remark(point, "never released").and_then(first_number).unwrap_or(0);
    Ok(Finding::new(Verdict::true_if(kept > 0), format!("{kept} still stored"))
        .figure("Broadcasts still stored", kept.to_string()))
}

fn equal_content(side: Side) -> Result<Finding, Gap> {
    let with_copy_of =
        |entries| side.point("equal-broadcasts", &[("broadcasts.copy.entries", entries)]);
    let (once, twice) = (with_copy_of("1")?, with_copy_of("200000")?);
    Ok(Finding::of_ratio(("Twice", metric(twice, READY)?), ("Once", metric(once, READY)?), 2.0)
        .metric("Encoded, twice", metric(twice, BYTES)?)
        .metric("Encoded, once", metric(once, BYTES)?))
}

fn captured_variable(side: Side) -> Result<Finding, Gap> {
    let by = |strategy| side.point("closure-per-task", &[("broadcast.strategy", strategy)]);
    let (captured, broadcast) = (by("per-task")?, by("pipeline")?);
    let (time, baseline) = (metric(captured, "job.time")?, metric(broadcast, "job.time")?);
    let sending =
        metric(captured, "job.attempts")?.median * metric(broadcast, BYTES)?.median / LINK;
    // A link lets a short burst through above its rate.
    let verdict = match (time.median >= 0.9 * sending, exceeds(time, baseline)) {
        (true, _) => Verdict::True,
        (false, true) => Verdict::PartlyTrue,
        (false, false) => Verdict::False,
    };
    let [taken, sending] = [time.median, sending].map(|it| Unit::Seconds.show(it));
    Ok(Finding::new(verdict, format!("{taken}, where sending takes {sending}"))
        .metric("The job, captured", time)
        .metric("The job, once the table is broadcast", baseline)
        .figure("Sending a copy with each task, calculated", sending))
}

fn encoded<'a>(side: Side<'a>, serializer: &str) -> Result<&'a Metric, Gap> {
    let key = if side.is_spark { "spark.serializer" } else { "broadcast.serializer" };
    metric(side.point("serializer-sizes", &[(key, serializer)])?, BYTES)
}

fn engine_size(side: Side, serializer: &str, name: &str) -> Result<Finding, Gap> {
    let size = encoded(side, serializer)?;
    let headline = format!("{name} is {}", size.unit.show(size.median));
    Ok(Finding::new(Verdict::NoCounterpart, headline).metric(name, size))
}

fn java_against_json(side: Side) -> Result<Finding, Gap> {
    if !side.is_spark {
        return engine_size(side, "json", "JSON");
    }
    let json = encoded(Side { backend: "local", is_spark: false, ..side }, "json")?;
    Ok(Finding::of_ratio(("Java", encoded(side, "java")?), ("JSON", json), 3.0))
}

fn kryo_against_java(side: Side) -> Result<Finding, Gap> {
    if !side.is_spark {
        return engine_size(side, "bincode", "bincode");
    }
    let (java, kryo) = (encoded(side, "java")?, encoded(side, "kryo")?);
    let saving = 1.0 - kryo.median / java.median;
    let word = if saving < 0.0 { "larger" } else { "smaller" };
    let headline = format!("{} {word}", show_percent(saving.abs()));
    Ok(Finding { headline, ..Finding::of_ratio(("Java", java), ("Kryo", kryo), 1.0 / 0.6) })
}

fn larger_blocks(side: Side) -> Result<Finding, Gap> {
    let strategy = if side.is_spark { "torrent" } else { "pipeline" };
    let ready = |size| {
        let labels = [("broadcast.strategy", strategy), ("broadcast.block_size", size)];
        pooled(&side.points("block-size-200-nodes", &labels)?, READY)
    };
    let (four, eight) = (ready("4MiB")?, ready("8MiB")?);
    let [with_four, with_eight] = [&four, &eight].map(|it| it.unit.show(it.median));
    let finding = Finding::of_ratio(("4 MiB blocks", &four), ("8 MiB blocks", &eight), 58.0 / 31.0);
    let headline = format!("{with_eight} and {with_four}");
    Ok(Finding { headline, ..finding }.metric("1 MiB blocks", &ready("1MiB")?))
}

fn size_limit(side: Side) -> Result<Finding, Gap> {
    let of_size = |size| side.point("large-broadcast", &[("broadcast.size", size)]);
    let (small, large) = (of_size("125MiB")?, of_size("500MiB")?);
    let per_byte = |point| Ok(metric(point, READY)?.median / metric(point, BYTES)?.median);
    let growth: f64 = per_byte(large)? / per_byte(small)?;
    let headline = format!("{} the time for each byte", show_ratio(growth));
    Ok(Finding::new(Verdict::true_if(growth > 2.0), headline)
        .metric("125 MiB", metric(small, READY)?)
        .metric("500 MiB", metric(large, READY)?)
        .figure("Ratio of the time for each byte", show_ratio(growth)))
}
