//! The recommendation, and the sections on time, settings, size and memory.

use castally_results::{
    grid::{Cell, Column, Grid, Tone},
    show_percent, show_ratio,
};

use super::{
    Part, charts,
    words::{self, count, executors, size, time},
};
use crate::plan::{
    Answers,
    answers::{BroadcastPlan, ClusterPlan, Limit},
    case::spelt,
};

pub fn verdict(answers: &Answers, plan: &BroadcastPlan) -> (String, String) {
    let missed = plan.clusters.iter().find(|cluster| !cluster.broken.is_empty());
    let cluster = missed.unwrap_or(plan.largest_cluster());
    let (table, on) = (size(plan.bytes as f64), executors(cluster.executors));
    let (ready, basis) = (time(cluster.ready), spelt(cluster.basis));
    let headline = match &Vec::from_iter(cluster.broken.iter().map(|it| it.in_words()))[..] {
        [] => format!(
            "{table} is ready on {on} in {ready} ({basis}), within the deadline of {} and the memory.",
            answers.target.deadline
        ),
        limits => {
            format!("{table} on {on} is stopped by {}, as {basis}.", limits.join(" and by "))
        }
    };
    let advice = match (plan.finalists.len(), plan.best().as_written, answers.met) {
        (1, ..) => "As written:",
        (_, _, false) => "The nearest is",
        (_, true, _) => "Keep",
        (_, false, _) => "Use",
    };
    let detail = format!(
        "{advice} {}. The bottleneck is {}, {}. It takes {} the physical bound of {}.",
        plan.best().settings,
        cluster.bottleneck.name(),
        cluster.bottleneck.remedy(),
        show_ratio(cluster.ready / cluster.bound),
        time(cluster.bound),
    );
    (headline, detail)
}

pub fn parts(answers: &Answers, plan: &BroadcastPlan) -> Vec<Part> {
    let sections = [ready(answers, plan), settings(answers, plan), largest(answers, plan)];
    sections.into_iter().flatten().chain(memory(answers, plan)).collect()
}

fn ready(answers: &Answers, plan: &BroadcastPlan) -> Vec<Part> {
    let figures = ["executors", "ready", "bound", "ratio"].map(Column::figures);
    let words = ["bottleneck", "target", "basis"].map(Column::words);
    let mut grid = Grid::new(figures.into_iter().chain(words));
    for cluster in &plan.clusters {
        grid.row([
            count(cluster.executors).into(),
            time(cluster.ready).into(),
            time(cluster.bound).into(),
            show_ratio(cluster.ready / cluster.bound).into(),
            cluster.bottleneck.name().into(),
            words::target(&cluster.broken),
            words::basis(cluster.basis),
        ]);
    }
    let target = &answers.target;
    vec![
        Part::Section("Time until ready"),
        Part::Paragraph(format!(
            "{} of keys and values ({} rows) is {} on the wire. Links are {} with {} of latency, \
             and each host runs {} of {} cores.",
            size(plan.bytes as f64),
            count(plan.rows),
            size(plan.best().wire_bytes),
            target.link,
            target.latency,
            executors(target.executors_per_host),
            target.cores,
        )),
        Part::Grid(grid),
        Part::Note(
            "The bound is the time that one encoded copy takes to cross one link at its line rate."
                .into(),
        ),
        Part::Figures(vec![
            ("scaling.svg", charts::scaling(answers, plan)),
            ("map.svg", charts::map(answers, plan)),
        ]),
    ]
}

fn settings(answers: &Answers, plan: &BroadcastPlan) -> Vec<Part> {
    let [best, runner_up, ..] = &plan.finalists[..] else { return Vec::new() };
    let on = |&executors: &u32| Column::figures(count(executors)).under("ready on");
    let columns = [Column::words("settings")]
        .into_iter()
        .chain(answers.target.executors.iter().map(on))
        .chain([Column::figures("wire"), Column::figures("memory").under("executor")])
        .chain(["target", "basis"].map(Column::words));
    let mut grid = Grid::new(columns);
    for finalist in &plan.finalists {
        let aside = if finalist.as_written { "(as written)" } else { "" };
        let name = Cell::from(finalist.settings.to_string()).aside(aside);
        let figures = finalist.ready.iter().map(|&ready| time(ready));
        let figures = figures.chain([finalist.wire_bytes, finalist.executor_memory].map(size));
        let verdict = [words::target(&finalist.broken), words::basis(finalist.basis)];
        grid.row([name].into_iter().chain(figures.map(Cell::from)).chain(verdict));
    }
    let against_best = |ready: f64| {
        let (more, share) = (ready - best.on_largest(), ready / best.on_largest() - 1.0);
        let word = if more < 0.0 { "less" } else { "more" };
        format!("takes {} ({}) {word}", time(more.abs()), show_percent(share.abs()))
    };
    let mut text = format!(
        "On {}, the runner-up ({}) {}.",
        executors(plan.largest_cluster().executors),
        runner_up.settings,
        against_best(runner_up.on_largest())
    );
    if let Some(own) = plan.finalists[2..].iter().find(|it| it.as_written) {
        text += &format!(" The scenario as written {}.", against_best(own.on_largest()));
    }
    vec![Part::Section("Settings"), Part::Paragraph(text), Part::Grid(grid)]
}

fn largest(answers: &Answers, plan: &BroadcastPlan) -> Vec<Part> {
    let growth = answers.target.growth.filter(|&growth| growth > 0.0);
    let months = growth.map(|it| Column::figures(format!("months at +{}", show_percent(it))));
    let columns = ["executors", "keys and values", "rows"].map(Column::figures).into_iter();
    let mut grid = Grid::new(columns.chain(months).chain(["limit", "basis"].map(Column::words)));
    for ClusterPlan { executors, largest, .. } in &plan.clusters {
        let months = growth.map(|_| match largest.months {
            Some(months @ 0.0..) => Cell::from(count((months * 10.0).floor() / 10.0)),
            _ => Cell::from("past it").tone(Tone::Bad),
        });
        let figures = [count(*executors), size(largest.bytes as f64), count(largest.rows)];
        let reason = [largest.limit.name().into(), words::basis(largest.basis)];
        grid.row(figures.map(Cell::from).into_iter().chain(months).chain(reason));
    }
    vec![Part::Section("The largest table that meets the target"), Part::Grid(grid)]
}

fn memory(answers: &Answers, plan: &BroadcastPlan) -> Vec<Part> {
    let on_spark = answers.calibration.spark.is_some();
    let figures = ["decoded", "blocks", "process", "peak", "usable"].map(Column::figures);
    let columns = [Column::words("node")].into_iter().chain(figures);
    let mut grid = Grid::new(columns.chain([Column::words("basis")]));
    let parts = [plan.memory.decoded, plan.memory.blocks, plan.memory.process];
    for reached in &plan.reached {
        let (node, parts) = match reached.usage.limit {
            Limit::DriverMemory => ("driver", parts.map(|it| it.driver)),
            Limit::ExecutorMemory => ("each executor", parts.map(|it| it.executor)),
            _ => continue,
        };
        let tone = if reached.usage.is_broken() { Tone::Bad } else { Tone::Plain };
        let cells = [Cell::from(node)].into_iter().chain(parts.map(|it| size(it).into()));
        grid.row(cells.chain([
            Cell::from(size(reached.usage.needed)).tone(tone),
            size(reached.usage.allowed).into(),
            words::basis(plan.largest_cluster().basis),
        ]));
    }
    let share = show_percent(plan.limits.usable_share);
    let usable = match on_spark {
        true => format!(
            "Usable memory is what Spark manages: {share} (spark.memory.fraction) of the heap \
             less 300 MiB. Execution and cached data share it with the broadcast."
        ),
        false => format!(
            "Usable memory is {share} of a process's memory. The rest is for tasks' data and the \
             model's error."
        ),
    };
    vec![
        Part::Section("Memory"),
        Part::Paragraph(usable),
        Part::Grid(grid),
        Part::Figures(vec![("memory.svg", charts::memory(answers, plan))]),
    ]
}
