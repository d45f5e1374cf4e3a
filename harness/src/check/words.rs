//! Numbers, moments and faults in words.

use std::collections::BTreeSet;

use castally_engine::fault::{Fault, Moment, Target, WindowPhase};
use castally_scenario::Span;

/// `partition 3`, `partitions 1, 2, 4-7`. A long list is cut off.
pub(super) fn numbered(noun: &str, numbers: impl IntoIterator<Item = u32>) -> String {
    const MOST_PARTS: usize = 12;
    let numbers = Vec::from_iter(BTreeSet::from_iter(numbers));
    let parts = numbers.chunk_by(|left, right| left + 1 == *right).flat_map(|run| match run {
        [first, _, .., last] => vec![format!("{first}-{last}")],
        short => short.iter().map(u32::to_string).collect(),
    });
    let mut parts: Vec<String> = parts.take(MOST_PARTS + 1).collect();
    if let Some(overflow) = parts.get_mut(MOST_PARTS) {
        *overflow = format!("... ({} in all)", numbers.len());
    }
    format!("{noun}{} {}", if numbers.len() == 1 { "" } else { "s" }, parts.join(", "))
}

pub fn moment_in_words(moment: Moment) -> String {
    match moment {
        Moment::Attempt { job, stage, partition, attempt } => {
            format!("job {job}, stage {stage}, partition {partition}, attempt {attempt}")
        }
        Moment::AfterJob { job } => format!("after job {job}"),
        Moment::Block { broadcast, executor, block } => {
            format!("block {block} of broadcast {broadcast} reaching executor {executor}")
        }
        Moment::Window { window, phase } => {
            let phase = match phase {
                WindowPhase::Planned => "planned",
                WindowPhase::Running => "running",
                WindowPhase::Counted => "counted",
                WindowPhase::Committed => "committed",
            };
            format!("window {window}, once {phase}")
        }
    }
}

pub fn fault_in_words(fault: &Fault) -> String {
    let target = match fault.target {
        Target::Here => String::new(),
        Target::Executor(executor) => format!(" of executor {executor}"),
        Target::Partition(partition) if fault.kind.drops_partition() => {
            format!(" of partition {partition}")
        }
        Target::Partition(partition) => format!(" of the holder of partition {partition}"),
    };
    let lasting =
        if fault.kind.lasts() { format!(" for {}", Span(fault.duration)) } else { String::new() };
    format!("{}{target}{lasting} ({})", fault.kind, moment_in_words(fault.moment))
}
