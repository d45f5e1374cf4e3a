//! One application's audit, in words.

use castally_audit::{Audit, BroadcastFailure, Broadcasts, FailureKind, Limit, SqlBroadcast, Work};
use castally_results::{
    Unit, counted,
    grid::{Cell, Column, Grid, Tone},
    show_percent,
};

use super::{
    accumulators,
    section::{Document, Section},
};

/// How many entries of repeated work are listed.
const COSTLIEST: usize = 5;

pub fn document(audit: &Audit) -> Document {
    let mut sections = accumulators::sections(audit);
    let mut headline = accumulators::summary(audit);
    if !audit.broadcast_failures.is_empty() {
        headline =
            format!("{} failed. {headline}", counted(audit.broadcast_failures.len(), "broadcast"));
        sections.push(Section::of_lines(
            "Failed broadcasts",
            audit.broadcast_failures.iter().map(failure),
        ));
    }
    sections.extend((!audit.sql_broadcasts.is_empty()).then(|| joins(&audit.sql_broadcasts)));
    sections.extend(audit.broadcasts.as_ref().map(blocks));
    sections.extend((!audit.recomputed.is_empty()).then(|| recomputed(audit)));
    sections.push(work(&audit.work));
    sections.push(Section::of_lines("This log cannot show", audit.cannot_show.clone()));
    let title = format!(
        "{}, on Spark {}",
        audit.application.as_deref().unwrap_or("An application"),
        audit.spark_version.as_deref().unwrap_or("of unknown version"),
    );
    Document { title, headline, tone: tone(audit), sections, details: Vec::new() }
}

pub fn tone(audit: &Audit) -> Tone {
    match (audit.broadcast_failures.is_empty(), audit.accumulators.is_empty()) {
        (false, _) => Tone::Bad,
        (true, true) => Tone::Muted,
        (true, false) => accumulators::tone(audit.verdict()),
    }
}

pub fn size(bytes: u64) -> String {
    Unit::Bytes.show(bytes as f64)
}

pub fn failure(failure: &BroadcastFailure) -> String {
    let (what, fix) = match failure.kind {
        FailureKind::Timeout => ("a broadcast timeout", format!("Raise {}", Limit::TIMEOUT)),
        FailureKind::TooLarge => {
            ("a table too large to broadcast", "Filter the table first".into())
        }
        FailureKind::OutOfMemory => {
            ("a table too large for the driver", "Raise spark.driver.memory".into())
        }
    };
    format!(
        "{} failed on {what}: \"{}\". {fix}, or join without broadcasting it",
        failure.query, failure.message
    )
}

pub fn repeated(table: &SqlBroadcast) -> Option<String> {
    (table.times > 1).then(|| {
        format!(
            "{} was broadcast {} times, which took {} in all. Each query builds it again: cache \
             the table, or cache the join's result",
            table.table,
            table.times,
            Unit::Seconds.show(table.total_seconds),
        )
    })
}

fn joins(tables: &[SqlBroadcast]) -> Section {
    let figures = ["size", "rows", "collect", "build", "send", "times"].map(Column::figures);
    let columns = [Column::words("table")].into_iter().chain(figures);
    let mut grid =
        Grid::new(columns.chain([Column::words("nearest limit"), Column::words("first in")]));
    for table in tables {
        let limit = table.nearest_limit;
        let unit = if limit.setting == Limit::TIMEOUT { Unit::Seconds } else { Unit::Bytes };
        let nearest = format!(
            "{} of {} ({})",
            show_percent(limit.share),
            limit.setting,
            unit.show(limit.value)
        );
        let time =
            |seconds: Option<f64>| seconds.map_or("-".into(), |it| Unit::Seconds.show(it)).into();
        grid.row([
            Cell::from(&table.table),
            size(table.bytes).into(),
            table.rows.map_or("-".into(), |rows| Unit::Count.show(rows as f64)).into(),
            time(table.collect_seconds),
            time(table.build_seconds),
            time(table.broadcast_seconds),
            table.times.to_string().into(),
            Cell::from(nearest).tone(if limit.share > 0.5 { Tone::Caution } else { Tone::Plain }),
            Cell::from(&table.query),
        ]);
    }
    let mut section = Section::of_grid("Broadcast joins", grid);
    let mut slowest = Vec::from_iter(tables);
    slowest.sort_by(|one, other| other.total_seconds.total_cmp(&one.total_seconds));
    section.lines.extend(slowest.into_iter().filter_map(repeated).take(COSTLIEST));
    section
}

fn blocks(all: &Broadcasts) -> Section {
    let sum = format!(
        "{} of {} in all; {} of {} still live at the end",
        all.count,
        size(all.bytes),
        all.live_count,
        size(all.live_bytes),
    );
    let largest = all.largest.iter().map(|one| {
        let (pieces, live) =
            (counted(one.pieces as usize, "piece"), if one.live { ", still live" } else { "" });
        format!("broadcast {}: {} in {pieces}{live}", one.id, size(one.bytes))
    });
    let code = format!(
        "and {} of stages' own code, the largest {}",
        all.stage_code_count,
        size(all.largest_stage_code_bytes)
    );
    Section::of_lines("Broadcasts, as sent", [sum].into_iter().chain(largest).chain([code]))
}

fn recomputed(audit: &Audit) -> Section {
    let (seconds, all) = (audit.recomputed_seconds(), audit.work.task_seconds);
    let tasks = counted(audit.recomputed.iter().map(|work| work.tasks as usize).sum(), "task");
    let share = if all > 0.0 {
        format!(", {} of all task time", show_percent(seconds / all))
    } else {
        String::new()
    };
    let sum = format!(
        "{tasks} did work that had been done before. They took {}{share}",
        Unit::Seconds.show(seconds)
    );
    let costliest = audit.recomputed.iter().take(COSTLIEST).map(|work| {
        format!(
            "{} in {}: {}",
            Unit::Seconds.show(work.seconds),
            counted(work.tasks as usize, "task"),
            work.message
        )
    });
    Section::of_lines("Recomputed", [sum].into_iter().chain(costliest))
}

fn work(work: &Work) -> Section {
    let some = |count: u64, noun| counted(count as usize, noun);
    let jobs = format!(
        "{} ({} failed), {} ({} retried), on up to {}",
        some(work.jobs, "job"),
        work.failed_jobs,
        some(work.stages, "stage"),
        work.stage_retries,
        some(work.executors.into(), "executor"),
    );
    let retries = format!(
        "{} of {} failed ({}), {} speculative; {} lost ({} of attempts), {} released by the driver",
        work.failed_attempts,
        some(work.attempts, "attempt"),
        show_percent(work.failure_rate),
        work.speculative_attempts,
        some(work.executors_lost, "executor"),
        show_percent(work.executor_loss_rate),
        work.executors_released,
    );
    let time = work.mean_task_seconds.map(|mean| {
        let [mean, all, wasted] =
            [mean, work.task_seconds, work.wasted_seconds].map(|it| Unit::Seconds.show(it));
        format!("{mean} a task, {all} in all; {wasted} went to attempts that failed or were killed")
    });
    Section::of_lines("Work", [jobs, retries].into_iter().chain(time))
}
