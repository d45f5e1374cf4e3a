//! Moments, faults and values in words.

use castally_engine::fault::{Fault, Moment, Target, WindowPhase};
use castally_scenario::Span;

use crate::observation::Reading;

/// Longer values are cut off in messages.
const MOST_CHARACTERS: usize = 80;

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

pub(super) fn brief(reading: &Reading) -> String {
    reading.as_ref().map_or_else(|reason| format!("no value ({reason})"), |it| cut_off(it.text()))
}

pub fn cut_off(text: &str) -> String {
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}
