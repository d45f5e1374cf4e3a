//! What a plan opens with: whether the table fits each cluster, until when, and what to change.

use castally_results::{grid::Tone, show_percent, show_ratio};
use castally_scenario::Runtime;
use jiff::{Span, Timestamp, tz::TimeZone};

use super::{
    changes, job,
    part::Part,
    words::{self, count, executors, listed, size, time},
};
use crate::plan::{
    Answers,
    answers::{Alternative, BroadcastPlan, ClusterPlan, Concern},
    case::spelt,
};

/// No date further off than this means anything.
const MOST_MONTHS: f64 = 240.0;

pub struct Verdict {
    pub tone: Tone,
    pub headline: String,
    pub detail: String,
}

impl Verdict {
    pub fn of(answers: &Answers) -> Self {
        let (mut headline, detail) = match &answers.broadcast {
            Some(plan) => (headline(answers, plan), bottleneck(plan)),
            None => job::verdict(answers),
        };
        if let Some(concern) = answers.concerns.first() {
            let on = executors(concern.executors());
            headline += &format!(" On {on}, {}.", in_words(concern));
        }
        if answers.runtime == Runtime::Engine {
            headline = format!(
                "This is for castally's engine, and no verdict on Spark: for one, set plan.runtime \
                 to pyspark, jvm or sql. {headline}"
            );
        }
        let tone = match answers.met {
            false => Tone::Bad,
            true if answers.met_as_written && answers.concerns.is_empty() => Tone::Good,
            true => Tone::Caution,
        };
        Self { tone, headline, detail }
    }
}

fn headline(answers: &Answers, plan: &BroadcastPlan) -> String {
    let mut table = format!("{} ({} rows)", size(plan.bytes as f64), count(plan.rows));
    if answers.runtime != Runtime::Engine {
        table = format!("As {}, {table}", words::runtime(answers.runtime));
    }
    let stopped = |clusters: &[ClusterPlan]| {
        let mut missed = clusters.iter().filter(|it| !it.broken.is_empty()).peekable();
        let limits = limits_broken(missed.peek()?);
        let counts = listed(missed.map(|it| count(it.executors)));
        Some(format!("on {counts} executors is stopped by {limits}"))
    };
    let everywhere = listed(plan.clusters.iter().map(|it| count(it.executors)));
    let fits = format!("fits on {everywhere} executors within the deadline");
    match (stopped(&plan.clusters), stopped(&plan.written)) {
        (Some(stopped), _) => format!("{table} {stopped}."),
        (None, Some(stopped)) => {
            format!(
                "{table} {fits}, but only with other settings. As written, the table {stopped}."
            )
        }
        (None, None) if plan.written.is_empty() => format!(
            "{table} {fits} with the recommended settings. The calibration did not measure the \
             scenario's own."
        ),
        (None, None) => format!("{table} {fits}."),
    }
}

fn limits_broken(cluster: &ClusterPlan) -> String {
    Vec::from_iter(cluster.broken.iter().map(|it| it.in_words())).join(" and by ")
}

fn bottleneck(plan: &BroadcastPlan) -> String {
    let cluster = plan.largest_cluster();
    format!(
        "With {}, the slowest step is {}, {}. The broadcast takes {} the physical bound of {}.",
        plan.best().settings,
        cluster.bottleneck.name(),
        cluster.bottleneck.remedy(),
        show_ratio(cluster.ready / cluster.bound),
        time(cluster.bound),
    )
}

fn in_words(concern: &Concern) -> String {
    match *concern {
        Concern::DriverOverloaded { load, task_time_given: true, .. } => format!(
            "the driver cannot merge results as fast as tasks finish ({} load): use fewer, longer \
             tasks",
            show_percent(load)
        ),
        Concern::DriverOverloaded { load, .. } => format!(
            "tasks as short as the scenario's would overload the driver ({} load): set \
             plan.task_time to how long yours take",
            show_percent(load)
        ),
        Concern::JobsFail { share, .. } => {
            format!("{} of jobs fail, as a task uses up its attempts", show_percent(share))
        }
        Concern::Spills { bytes, .. } => format!(
            "each executor spills {} of the broadcast to disk, and tasks may have to read it \
             again: raise spark.executor.memory",
            size(bytes)
        ),
    }
}

pub fn parts(answers: &Answers) -> Vec<Part> {
    let Some(plan) = &answers.broadcast else { return Vec::new() };
    let cluster = |(index, best): (usize, &ClusterPlan)| {
        let mut text = format!("{}.", executors(best.executors));
        let written = plan.written.get(index);
        text.extend(written.map(|it| format!(" As written: {}.", outlook(it))));
        if !plan.best().as_written {
            text += &format!(" As recommended: {}.", outlook(best));
        }
        let concerns = answers.concerns.iter().filter(|it| it.executors() == best.executors);
        text.extend(concerns.map(|concern| format!(" Also, {}.", in_words(concern))));
        text
    };
    let mut parts = vec![
        Part::Section("Each cluster"),
        Part::List(plan.clusters.iter().enumerate().map(cluster).collect()),
    ];
    let changes = changes::in_words(answers, plan);
    if !changes.is_empty() {
        parts.extend([Part::Section("What to change"), Part::List(changes)]);
    }
    if !plan.alternatives.is_empty() {
        let alternatives = plan.alternatives.iter().map(alternative).collect();
        parts.extend([Part::Section("Instead of raising a limit"), Part::List(alternatives)]);
    }
    parts.extend([
        Part::Section("What the plan assumes"),
        Part::List(changes::assumed(answers, plan)),
    ]);
    parts
}

fn outlook(cluster: &ClusterPlan) -> String {
    let largest = &cluster.largest;
    let most = format!("{} ({} rows)", size(largest.bytes as f64), count(largest.rows));
    if !cluster.broken.is_empty() {
        let fitting = if largest.bytes == 0 { "No table" } else { &format!("At most {most}") };
        return format!("stopped by {}. {fitting} fits", limits_broken(cluster));
    }
    let until = largest.months.map_or(String::new(), |months| match months {
        ..MOST_MONTHS => format!(", in about {} ({})", date_in(months), words::months(months)),
        _ => ", in over 20 years".into(),
    });
    format!(
        "ready in {} ({}). It fits until it reaches {most}{until}, and then hits {}",
        time(cluster.ready),
        spelt(cluster.basis),
        words::binding(largest),
    )
}

/// The month that it will be.
fn date_in(months: f64) -> String {
    let today = Timestamp::now().to_zoned(TimeZone::UTC).date();
    let days = Span::new().days((months * 365.25 / 12.0) as i64);
    today.saturating_add(days).strftime("%B %Y").to_string()
}

fn alternative(alternative: &Alternative) -> String {
    let outcome = |fits| if fits { "which fits" } else { "which is still too much" };
    match *alternative {
        Alternative::FewerCores { cores, off_heap, fits } => format!(
            "Fewer cores: with spark.executor.cores at {cores}, an executor needs {} outside its \
             heap, {}.",
            size(off_heap),
            outcome(fits)
        ),
        Alternative::SqlJoin { relation, fits } => format!(
            "A broadcast join in SQL: one copy of {} in each heap, {}. For its other limits, plan \
             with plan.runtime set to sql.",
            size(relation),
            outcome(fits)
        ),
        Alternative::Shards { count: shards, bytes } => format!(
            "Shards: {} parts of {} each fit, if the job makes a pass for each and destroys it \
             before the next.",
            count(shards as f64),
            size(bytes as f64)
        ),
        Alternative::ShuffleJoin { executors: on, bytes } => format!(
            "A shuffle join: no copy is held. On {}, each reads {} of the table, and the other \
             side is shuffled too.",
            executors(on),
            size(bytes as f64)
        ),
    }
}
