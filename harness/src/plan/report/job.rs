//! The sections on adds, merging and faults.

use castally_results::{
    Unit,
    grid::{Cell, Column, Grid, Tone},
    show_percent,
};

use super::{
    part::Part,
    words::{self, count, executors, size, time},
};
use crate::plan::{Answers, answers::Adds};

/// For a scenario without a table.
pub fn verdict(answers: &Answers) -> (String, String) {
    match &answers.adds {
        Some(adds) => (add_rate(answers, adds), merge_limit(answers, adds)),
        None => (
            "The scenario has no table and no accumulator.".into(),
            "The plan can tell only what faults add to its job.".into(),
        ),
    }
}

pub fn parts(answers: &Answers) -> Vec<Part> {
    let adds = answers.adds.iter().flat_map(|adds| merging(answers, adds));
    adds.chain(faults(answers)).collect()
}

fn add_rate(answers: &Answers, adds: &Adds) -> String {
    let (job, target) = (&answers.calibration.job, answers.target.add_latency);
    let (on, rate) = (executors(job.executors), |rate| Unit::PerSecond.show(rate));
    let mut text = match adds.highest {
        Some(probe) => format!(
            "On {on}, {} records hold a p99 latency of {target} (measured: {}, in batches of {}).",
            rate(probe.rate),
            time(probe.latency_p99),
            time(probe.batch_interval),
        ),
        None => {
            format!("On {on}, no rate that was tried holds a p99 latency of {target} (measured).")
        }
    };
    text.extend(adds.failed.map(|probe| match probe.sustained {
        true => format!(" At {} it is {}.", rate(probe.rate), time(probe.latency_p99)),
        false => format!(" At {} the backlog grows.", rate(probe.rate)),
    }));
    let searched = job.merging.as_ref().map(|merging| merging.add_latency);
    text.extend(searched.filter(|&it| it != target.0.as_secs_f64()).map(|searched| {
        format!(" The calibration searched for {}: calibrate again to close in.", time(searched))
    }));
    text
}

fn task_time(answers: &Answers) -> String {
    match answers.target.task_time {
        Some(given) => format!("{given} (plan.task_time)"),
        None => format!("{} (measured)", time(answers.calibration.job.task_time)),
    }
}

fn merge_limit(answers: &Answers, adds: &Adds) -> String {
    format!(
        "A task takes {}, and exchanges {} with the driver (measured). The driver keeps up with {} \
         such results, so it becomes the limit past {} tasks at once (extrapolated).",
        task_time(answers),
        size(adds.state.round()),
        Unit::PerSecond.show(adds.results_per_second),
        count(adds.tasks_at_once),
    )
}

fn merging(answers: &Answers, adds: &Adds) -> Vec<Part> {
    let columns = [
        Column::figures("executors"),
        Column::figures("at once").under("tasks"),
        Column::figures("load").under("driver's"),
        Column::figures("state").under("largest"),
        Column::figures("task").under("shortest"),
        Column::words("basis"),
    ];
    let mut grid = Grid::new(columns);
    for load in &adds.clusters {
        let tone = if load.driver_load > 1.0 { Tone::Bad } else { Tone::Plain };
        grid.row([
            count(load.executors).into(),
            count(load.tasks_at_once as f64).into(),
            Cell::from(show_percent(load.driver_load)).tone(tone),
            load.largest_state.map_or("none".into(), |state| size(state.floor())).into(),
            time(load.shortest_task).into(),
            words::basis(load.basis),
        ]);
    }
    let mut parts = vec![Part::Section("Adds and merging")];
    if answers.broadcast.is_some() {
        parts.extend([add_rate(answers, adds), merge_limit(answers, adds)].map(Part::Paragraph));
    }
    let note = "With a task on every core, the driver keeps up while each task's state is at most \
                the largest, or while tasks with the scenario's state last at least the shortest.";
    parts.extend([Part::Grid(grid), Part::Note(note.into())]);
    parts
}

fn faults(answers: &Answers) -> Vec<Part> {
    let columns = [
        Column::figures("executors"),
        Column::figures("tasks"),
        Column::figures("faults").under("without"),
        Column::figures("median").under("added"),
        Column::figures("p99").under("added"),
        Column::figures("that fail").under("jobs"),
        Column::words("basis"),
    ];
    let mut grid = Grid::new(columns);
    for faults in &answers.faults {
        let added = |added: Option<f64>| added.map_or("n/a".into(), time).into();
        let tone = if faults.failed_jobs > 0.0 { Tone::Bad } else { Tone::Plain };
        let failed = Cell::from(show_percent(faults.failed_jobs)).tone(tone);
        grid.row([
            count(faults.executors).into(),
            count(faults.tasks).into(),
            time(faults.without_faults).into(),
            added(faults.median),
            added(faults.p99),
            failed.aside(format!("of {}", count(faults.trials))),
            words::basis(faults.basis),
        ]);
    }
    let (target, job) = (&answers.target, &answers.calibration.job);
    let mut text = format!("Of all attempts, {} fail", show_percent(target.failure_rate));
    let refetch = answers.broadcast.as_ref().map_or(0.0, |plan| plan.refetch);
    text += &match target.executor_loss_rate {
        0.0 => ", and none loses its executor.".into(),
        rate => format!(
            ", and {}% lose their executor. Its replacement starts in {} (measured) and has the \
             broadcast {} later (extrapolated).",
            count(rate * 100.0),
            time(job.executor_start),
            time(refetch),
        ),
    };
    text += &format!(" Every core gets a task of {}.", task_time(answers));
    vec![Part::Section("Retries and lost executors"), Part::Paragraph(text), Part::Grid(grid)]
}
