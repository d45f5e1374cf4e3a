//! How far to trust a plan: its error on real runs, what it leaves out, and what it rests on.

use castally_results::{
    Unit, counted,
    grid::{Cell, Column, Grid, Tone},
    show_percent,
};
use castally_scenario::Runtime;

use super::{
    part::Part,
    words::{self, count, executors, size, time},
};
use crate::plan::{
    Answers,
    answers::Pair,
    calibration::{BroadcastCosts, Calibration},
};

/// A median error past this is a sign that something disturbed the real runs.
const DOUBTFUL: f64 = 0.25;
/// Costs measured on less than this are mostly overhead.
const SMALL_SAMPLE: u64 = 1 << 20;

pub fn warnings(answers: &Answers) -> Vec<Part> {
    let calibration = &answers.calibration;
    let is_small = calibration.broadcast.as_ref().is_some_and(|it| it.sample.bytes < SMALL_SAMPLE);
    let is_off = answers.accuracy.ready.is_some_and(|errors| errors.median > DOUBTFUL);
    let reasons = [
        (calibration.debug_build, "costs come from a debug build, and are several times too high"),
        (is_small, "the calibration was a smoke test (--quick)"),
        (is_off, "it misses its own checks by far, so calibrate again on an idle machine"),
    ];
    let reason = reasons.into_iter().find(|(holds, _)| *holds);
    Vec::from_iter(
        reason.map(|(_, why)| Part::Paragraph(format!("Do not rely on this plan: {why}."))),
    )
}

pub fn parts(answers: &Answers) -> Vec<Part> {
    let mut parts = checks(answers);
    parts.extend([Part::Section("What the model leaves out"), Part::List(omissions(answers))]);
    parts.extend([Part::Section("Calibration"), Part::Paragraph(origin(&answers.calibration))]);
    parts.extend(answers.calibration.broadcast.as_ref().map(|costs| Part::Details(codecs(costs))));
    parts
}

fn checks(answers: &Answers) -> Vec<Part> {
    let accuracy = &answers.accuracy;
    let Some(ready) = accuracy.ready else {
        let text = "No real run has checked this plan's times.";
        let parts = [Part::Section("Checks against real runs"), Part::Paragraph(text.into())];
        return parts.into_iter().filter(|_| answers.broadcast.is_some()).collect();
    };
    let mut text = format!(
        "On {} that no cost was taken from, the error of the time until ready is {} at the median \
         and {} at worst.",
        counted(accuracy.checks.len(), "real run"),
        show_percent(ready.median),
        show_percent(ready.worst),
    );
    text.extend(accuracy.peak_memory.map(|memory| {
        let [median, worst] = [memory.median, memory.worst].map(show_percent);
        format!(" That of peak memory is {median} and {worst}.")
    }));
    text += &format!(
        " A figure is marked predicted up to {} and {}, and extrapolated beyond.",
        executors(accuracy.executors),
        size(accuracy.bytes as f64)
    );

    let memory = ["driver", "executor"].map(|node| Column::figures(node).under("memory"));
    let columns = ["executors", "link", "size"]
        .map(Column::figures)
        .into_iter()
        .chain([Column::words("settings")])
        .chain(["measured", "predicted"].map(|it| Column::figures(it).under("ready")))
        .chain(memory.into_iter().filter(|_| accuracy.peak_memory.is_some()));
    let mut grid = Grid::new(columns);
    let with_error = |text: String, pair: Pair| {
        let sign = if pair.error < 0.0 { "-" } else { "+" };
        let tone = if pair.error.abs() > DOUBTFUL { Tone::Bad } else { Tone::Plain };
        Cell::from(text).aside(format!("({sign}{})", show_percent(pair.error.abs()))).tone(tone)
    };
    for check in &accuracy.checks {
        let site = check.case.site;
        let cells = [
            count(site.executors).into(),
            site.link.map_or("loopback".into(), |link| link.to_string()).into(),
            size(check.case.bytes as f64).into(),
            check.case.settings.to_string().into(),
            time(check.ready.measured).into(),
            with_error(time(check.ready.predicted), check.ready),
        ];
        let memory = [check.driver_memory, check.executor_memory].into_iter().flatten();
        grid.row(cells.into_iter().chain(memory.map(|it| with_error(size(it.predicted), it))));
    }
    vec![Part::Section("Checks against real runs"), Part::Paragraph(text), Part::Grid(grid)]
}

fn omissions(answers: &Answers) -> Vec<String> {
    let (has_table, on_spark) = (answers.broadcast.is_some(), answers.calibration.spark.is_some());
    let all = [
        (
            has_table,
            "Other traffic, packet loss, oversubscribed switches and TCP's slow start. No check \
             has the plan's latency or links.",
        ),
        (
            has_table,
            "Costs per byte rise with size, as caches and fresh pages miss more: they are those \
             of the sample, in warm processes.",
        ),
        (has_table, "What the driver spends on telling executors where blocks are."),
        (
            on_spark && has_table,
            "The time of garbage collection in a nearly full heap, of spilling, and of a cold JVM. \
             Times on Spark tend to be too low.",
        ),
        (
            answers.runtime == Runtime::Pyspark,
            "The memory of the modules that Python workers import, such as pandas, and the time \
             that workers take to start.",
        ),
        (
            answers.adds.is_some(),
            "Merging costs what it does for count-by-key, for each byte, whatever the kind.",
        ),
        (
            true,
            "Stragglers, skew and recomputed caches or shuffles. A host that falls silent also \
             costs its timeout. The figures on merging and faults have no check against real runs.",
        ),
    ];
    let those = all.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned());
    those.chain(answers.remarks.iter().cloned()).collect()
}

fn origin(calibration: &Calibration) -> String {
    let Calibration { version, machine, broadcast, .. } = calibration;
    let system = words::runtime(calibration.runtime());
    let sample = broadcast.as_ref().map_or(String::new(), |costs| {
        let source = costs.sample.file.as_deref().unwrap_or("generated data");
        format!(", on {} made from {source}", size(costs.sample.bytes as f64))
    });
    let cores = counted(machine.cores as usize, "core");
    format!("Measured for {system} by castally {version}, from {cores} of {}{sample}.", machine.cpu)
}

fn codecs(costs: &BroadcastCosts) -> Grid {
    let figures =
        ["wire size", "encoding", "decoding"].map(|it| Column::figures(it).under("measured"));
    let mut grid = Grid::new([Column::words("codec")].into_iter().chain(figures));
    let speed = |seconds: f64| match seconds {
        0.0 => "at once".into(),
        _ => format!("{}/s", Unit::Bytes.show(1.0 / seconds)),
    };
    for it in &costs.codecs {
        let cells = [
            it.codec.to_string(),
            show_percent(it.wire_per_byte),
            speed(it.encode_per_byte),
            speed(it.decode_per_byte + it.finish_per_byte),
        ];
        grid.row(cells.map(Cell::from));
    }
    grid
}
