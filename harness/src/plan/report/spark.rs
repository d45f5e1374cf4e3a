//! What a broadcast needs on Spark, where it breaks, and the lines for `spark-defaults.conf`.

use castally_results::grid::{Cell, Column, Grid, Tone};
use castally_scenario::Runtime;

use super::{
    changes, charts,
    part::Part,
    words::{count, size},
};
use crate::plan::{
    Answers,
    answers::{BroadcastPlan, ClusterPlan, Limit},
    case::Encoding,
    deployment::Deployment,
};

pub fn memory(answers: &Answers, plan: &BroadcastPlan, spark: &Deployment) -> Vec<Part> {
    let columns = [
        Column::words("settings"),
        Column::figures("one copy"),
        Column::figures("heap").under("driver"),
        Column::figures("outside").under("driver"),
        Column::figures("heap").under("each executor"),
        Column::figures("outside").under("each executor"),
        Column::figures("spilled").under("each executor"),
    ];
    let mut grid = Grid::new(columns);
    for (name, cluster) in largest_clusters(plan) {
        let it = cluster.needs;
        let figures = [it.value, it.driver_heap, it.driver_off_heap, it.executor_heap];
        let figures = figures.into_iter().chain([it.executor_off_heap, it.spilled]);
        grid.row([Cell::from(name)].into_iter().chain(figures.map(|bytes| size(bytes).into())));
    }
    let mut text = "These are peaks, from a model of the runtime's data structures and the size \
                    of the sample's rows. This plan did not check them by a run. They leave \
                    nothing for your tasks' own data."
        .to_owned();
    if spark.runtime == Runtime::Pyspark {
        let needs = plan.largest_cluster().needs;
        text += &format!(
            " Outside the heap, the driver's Python process peaks at {} while it pickles, and each \
             Python worker at {} while it unpickles.",
            size(needs.driver_python),
            size(needs.python_worker)
        );
    }
    let mut parts = vec![
        Part::Section("Memory"),
        Part::Paragraph(text),
        Part::Grid(grid),
        Part::Figures(vec![("memory.svg", charts::memory(answers, plan))]),
    ];
    parts.extend(limits(plan, spark.runtime));
    parts
}

/// Memory does not depend on the number of executors, so one cluster stands for all.
fn largest_clusters(plan: &BroadcastPlan) -> impl Iterator<Item = (&'static str, &ClusterPlan)> {
    let recommended = (!plan.best().as_written).then(|| ("recommended", plan.largest_cluster()));
    plan.written.last().map(|cluster| ("as written", cluster)).into_iter().chain(recommended)
}

fn limits(plan: &BroadcastPlan, runtime: Runtime) -> Vec<Part> {
    let figures = ["needed", "allowed", "breaks at", "rows"].map(Column::figures);
    let mut grid = Grid::new(["settings", "limit"].map(Column::words).into_iter().chain(figures));
    let rows = |bytes: u64| count((bytes as f64 / plan.bytes as f64 * plan.rows).floor());
    let mut first_to_break = Vec::new();
    for (name, cluster) in largest_clusters(plan) {
        for reached in &cluster.reached {
            let (usage, limit) = (reached.usage, reached.usage.limit);
            let tone = if usage.is_broken() { Tone::Bad } else { Tone::Plain };
            grid.row([
                name.into(),
                limit.name().into(),
                Cell::from(limit.show(usage.needed)).tone(tone),
                limit.show(usage.allowed).into(),
                size(reached.at_bytes as f64).into(),
                rows(reached.at_bytes).into(),
            ]);
        }
        let first = cluster.reached[0];
        first_to_break.push(Part::Paragraph(format!(
            "With the settings {name}, the job breaks at {} of keys and values, on {}. {}",
            size(first.at_bytes as f64),
            first.usage.limit.name(),
            symptom(first.usage.limit, runtime),
        )));
    }
    [Part::Section("Where it breaks")]
        .into_iter()
        .chain(first_to_break)
        .chain([Part::Grid(grid)])
        .collect()
}

/// What the user will see.
fn symptom(limit: Limit, runtime: Runtime) -> String {
    let error = match limit {
        Limit::DriverMemory if runtime == Runtime::Sql => {
            "Not enough memory to build and broadcast the table to all worker nodes"
        }
        Limit::DriverMemory | Limit::ExecutorMemory => {
            "java.lang.OutOfMemoryError: Java heap space"
        }
        Limit::DriverOverhead | Limit::ExecutorOverhead => {
            return "YARN will report that the container is past its physical memory limit, and \
                    Kubernetes \"OOMKilled\" with exit code 137."
                .into();
        }
        Limit::DriverHost => {
            return "If the driver's machine has no more than plan.driver_memory, the system kills \
                    its Python process."
                .into();
        }
        Limit::PythonMemory => "MemoryError",
        Limit::ResultSize => {
            "Total size of serialized results of ... is bigger than spark.driver.maxResultSize"
        }
        Limit::BroadcastTimeout | Limit::Deadline => "Could not execute broadcast in ... secs",
        Limit::TableSize => "Cannot broadcast the table that is larger than ...",
        Limit::TableRows => "Cannot broadcast the table over 357913941 rows",
    };
    format!("Spark will print \"{error}\".")
}

pub fn lines_to_paste(answers: &Answers, plan: &BroadcastPlan) -> Vec<Part> {
    let Some(spark) = &answers.spark else { return Vec::new() };
    let mut lines = Vec::new();
    for changes::Setting { key, from, to } in changes::settings(answers, plan) {
        lines.extend((from != to).then(|| format!("# Changed from {from}.")));
        lines.push(format!("{key:<37} {to}"));
    }
    if spark.runtime == Runtime::Jvm && plan.best().settings.codec.serializer == Encoding::Kryo {
        lines.push("# As timed. Leave it on if your objects refer to each other in cycles.".into());
        lines.push(format!("{:<37} false", "spark.kryo.referenceTracking"));
    }
    if spark.runtime == Runtime::Sql {
        lines.push("# Ask for the join with a BROADCAST hint, as the calibration did.".into());
    }
    vec![Part::Section("spark-defaults.conf"), Part::Code(lines.join("\n"))]
}
