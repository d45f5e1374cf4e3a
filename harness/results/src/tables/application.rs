//! What a run of a user's own application showed, as tables and sentences.

use super::absent;
use crate::{
    AccumulatorUse, Application, Unit,
    analysis::{Sweep, listed},
    counted,
    grid::{Cell, Column, Grid, Tone},
    text::shortened,
};

const LONGEST_VALUE: usize = 48;

/// A table under its title, with the sentences that belong below it.
pub struct Part {
    pub title: &'static str,
    /// Without rows if there is nothing to list.
    pub grid: Grid,
    pub sentences: Vec<String>,
}

/// The accumulators and the broadcasts, and the runs if there was a search for faults.
pub fn parts(application: &Application) -> Vec<Part> {
    let searched = [&application.not_tried, &application.compared].iter().any(|it| !it.is_empty())
        || !application.trials.is_empty();
    let runs = searched.then(|| runs(application));
    [accumulators(application), broadcasts(application)].into_iter().chain(runs).collect()
}

/// The application of the point with the most to tell, and which point that is if there are several.
pub fn of<'a>(sweep: &Sweep<'a>) -> Option<(&'a Application, Option<String>)> {
    let found = sweep.rows.iter().filter_map(|row| Some((row, row.point.application.as_ref()?)));
    let (row, application) = found.min_by_key(|(row, _)| row.point.standing())?;
    let which = (sweep.rows.len() > 1).then(|| {
        format!("This is the application{}. results.json has it for every point.", sweep.at(row))
    });
    Some((application, which))
}

fn accumulators(application: &Application) -> Part {
    let titles = ["accumulator", "made at", "added to at"].map(Column::words);
    let values = ["Spark's value", "counted once"].map(Column::figures);
    let mut grid = Grid::new(titles.into_iter().chain(values));
    for it in &application.accumulators {
        let value = |text: &str| Cell::from(shortened(text, LONGEST_VALUE));
        let tone = if it.cause.is_some() { Tone::Bad } else { Tone::Plain };
        let unknown = || Cell::from("unknown").tone(Tone::Caution);
        grid.row([
            Cell::from(&it.name).aside(it.class.rsplit('.').next().unwrap_or_default()),
            made_at(it.made_at.as_deref(), it.instances),
            if it.added_at.is_empty() { absent() } else { listed(&it.added_at).into() },
            value(&it.spark_value).tone(tone),
            it.counted_once.as_deref().map_or_else(unknown, value),
        ]);
    }
    let cause = |it: &AccumulatorUse| {
        Some(format!("{} differs: {}.", it.name, it.cause.as_ref()?.trim_end_matches('.')))
    };
    let mut sentences = Vec::from_iter(application.accumulators.iter().filter_map(cause));
    sentences.push(if grid.rows.is_empty() {
        "castally saw no accumulator.".into()
    } else {
        "\"Counted once\" is the value if each record had counted exactly once.".into()
    });
    Part { title: "Accumulators", grid, sentences }
}

fn broadcasts(application: &Application) -> Part {
    let figures = ["bytes sent", "time to encode", "copies"].map(Column::figures);
    let mut grid =
        Grid::new(["broadcast", "made at"].map(Column::words).into_iter().chain(figures));
    for it in &application.broadcasts {
        grid.row([
            Cell::from(&it.name),
            made_at(it.made_at.as_deref(), it.instances),
            Unit::Bytes.show(it.bytes as f64).into(),
            Unit::Seconds.show(it.seconds).into(),
            Unit::Count.show(it.copies.into()).into(),
        ]);
    }
    let sentence = if grid.rows.is_empty() {
        "castally saw no broadcast."
    } else {
        "Bytes and time are totals for the line. Copies are the executors and Python workers that \
         held one value."
    };
    Part { title: "Broadcasts", grid, sentences: vec![sentence.into()] }
}

fn runs(application: &Application) -> Part {
    let mut grid = Grid::new([
        Column::figures("run"),
        Column::words("purpose"),
        Column::figures("faults fired"),
        Column::figures("time"),
        Column::words("result"),
    ]);
    let mut sentences = Vec::new();
    for (trial, number) in application.trials.iter().zip(1..) {
        let (fired, missed) = (trial.fired.len(), trial.not_fired.len());
        let result = match (trial.differs, fired, missed) {
            (true, ..) => Cell::from("differs").tone(Tone::Bad),
            (false, _, 1..) => Cell::from("incomplete").tone(Tone::Caution),
            (false, 1.., 0) => Cell::from("no change").tone(Tone::Good),
            (false, 0, 0) => absent(),
        };
        grid.row([
            format!("{number}").into(),
            Cell::from(&trial.purpose),
            if fired + missed == 0 {
                absent()
            } else {
                format!("{fired} of {}", fired + missed).into()
            },
            Unit::Seconds.show(trial.seconds).into(),
            result,
        ]);
        for (lead, faults) in [("Fired", &trial.fired), ("Did not fire", &trial.not_fired)] {
            let sentence = format!("{lead} in run {number}: {}.", faults.join("; "));
            sentences.extend((!faults.is_empty()).then_some(sentence));
        }
    }
    sentences.extend(application.compared.iter().cloned());
    sentences.extend(application.not_tried.iter().map(|why| format!("Not tried: {why}")));
    Part { title: "Runs", grid, sentences }
}

fn made_at(location: Option<&str>, instances: u32) -> Cell {
    let cell = location.map_or_else(absent, Cell::from);
    if instances > 1 {
        cell.aside(format!("({})", counted(instances as usize, "time")))
    } else {
        cell
    }
}
