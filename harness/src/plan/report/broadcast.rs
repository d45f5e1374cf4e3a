//! The sections on time, settings, size and memory.

use castally_results::{
    grid::{Cell, Column, Grid, Tone},
    show_percent, show_ratio,
};

use super::{
    charts,
    part::Part,
    spark,
    words::{self, count, executors, size, time},
};
use crate::plan::{
    Answers,
    answers::{BroadcastPlan, ClusterPlan, Limit, USABLE_SHARE},
};

pub fn parts(answers: &Answers, plan: &BroadcastPlan) -> Vec<Part> {
    let sections = [ready(answers, plan), settings(answers, plan), largest(answers, plan)];
    let memory = match &answers.spark {
        Some(deployment) => spark::memory(answers, plan, deployment),
        None => engine_memory(answers, plan),
    };
    sections.into_iter().flatten().chain(memory).collect()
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
    vec![
        Part::Section("Time until ready"),
        Part::Paragraph(format!(
            "{} of keys and values ({} rows) is {} on the wire, with {}.",
            size(plan.bytes as f64),
            count(plan.rows),
            size(plan.best().wire_bytes),
            plan.best().settings,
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
    let memory = if answers.spark.is_some() { "heap" } else { "memory" };
    let on = |&executors: &u32| Column::figures(count(executors)).under("ready on");
    let columns = [Column::words("settings")]
        .into_iter()
        .chain(answers.target.executors.iter().map(on))
        .chain([Column::figures("wire"), Column::figures(memory).under("executor")])
        .chain(["target", "basis"].map(Column::words));
    let mut grid = Grid::new(columns);
    for (rank, finalist) in plan.finalists.iter().enumerate() {
        let aside = match (rank, finalist.as_written) {
            (0, true) => "(recommended, as written)",
            (0, false) => "(recommended)",
            (_, true) => "(as written)",
            (_, false) => "",
        };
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
    let months = growth.map(|it| Column::figures(format!("at +{} a month", show_percent(it))));
    let columns = ["executors", "keys and values", "rows"].map(Column::figures);
    let columns = [Column::words("settings")].into_iter().chain(columns).chain(months);
    let mut grid = Grid::new(columns.chain(["limits", "basis"].map(Column::words)));
    let written = plan.written.iter().map(|cluster| ("as written", cluster));
    let recommended = plan.clusters.iter().filter(|_| !plan.best().as_written);
    for (name, cluster) in written.chain(recommended.map(|cluster| ("recommended", cluster))) {
        let ClusterPlan { executors, largest, .. } = cluster;
        let months = growth.map(|_| match largest.months {
            Some(months @ 0.0..) => Cell::from(words::months(months)),
            _ => Cell::from("past it").tone(Tone::Bad),
        });
        let figures =
            [name.into(), count(*executors), size(largest.bytes as f64), count(largest.rows)];
        let reason = [words::binding(largest).into(), words::basis(largest.basis)];
        grid.row(figures.map(Cell::from).into_iter().chain(months).chain(reason));
    }
    vec![Part::Section("The largest table that meets the target"), Part::Grid(grid)]
}

fn engine_memory(answers: &Answers, plan: &BroadcastPlan) -> Vec<Part> {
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
    let usable = format!(
        "With the recommended settings. Usable memory is {} of a process's memory. The rest is for \
         tasks' data and the model's error.",
        show_percent(USABLE_SHARE)
    );
    vec![
        Part::Section("Memory"),
        Part::Paragraph(usable),
        Part::Grid(grid),
        Part::Figures(vec![("memory.svg", charts::memory(answers, plan))]),
    ]
}
