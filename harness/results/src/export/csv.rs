//! CSV with a row for each metric of each point, in base units.

use csv::{QuoteStyle, WriterBuilder};
use serde_json::Value;

use super::names::Names;
use crate::{Results, analysis::distinct, printable};

const BEFORE_AXES: [&str; 3] = ["run", "scenario", "backend"];
const AFTER_AXES: [&str; 10] = [
    "verdict",
    "simulated",
    "metric",
    "unit",
    "median",
    "low",
    "high",
    "samples",
    "cold",
    "problems",
];

pub fn render(results: &Results) -> String {
    let axes = distinct(results.points.iter().flat_map(|point| point.params.keys()));
    let mut names = Names::reserving(&[&BEFORE_AXES[..], &AFTER_AXES].concat());
    let axis_names = axes.iter().map(|key| names.unique(text(key), "_"));
    // Quoting all text also keeps a field whole in spreadsheets that split at semicolons.
    let mut writer =
        WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(Vec::new());
    let mut write = |row: Vec<String>| writer.write_record(row).expect("rows are equally long");
    write(
        BEFORE_AXES.map(text).into_iter().chain(axis_names).chain(AFTER_AXES.map(text)).collect(),
    );

    for point in &results.points {
        let mut start = vec![text(&results.id), text(&point.scenario), text(&point.backend)];
        start.extend(axes.iter().map(|key| match point.params.get(*key) {
            None | Some(Value::Null) => String::new(),
            Some(Value::Number(number)) => number.to_string(),
            Some(Value::String(value)) => text(value),
            Some(value) => text(&value.to_string()),
        }));
        start.extend([point.verdict.name().into(), point.simulated.to_string()]);
        let number = |value: Option<f64>| value.map(|it| it.to_string()).unwrap_or_default();
        let rows = point.measured().map(|(name, metric)| {
            let (low, high) = metric.interval.unzip();
            let figures =
                [Some(metric.median), low, high, Some(metric.samples.len() as f64), metric.cold];
            [text(name), metric.unit.symbol().into()]
                .into_iter()
                .chain(figures.map(number))
                .collect()
        });
        let mut rows: Vec<Vec<String>> = rows.collect();
        if rows.is_empty() {
            rows.push(vec![String::new(); 7]);
        }
        let problems = [text(&point.problems.join(" "))];
        rows.into_iter().for_each(|row| write([&start, &row, &problems[..]].concat()));
    }
    let bytes = writer.into_inner().expect("writing to memory cannot fail");
    String::from_utf8_lossy(&bytes).into_owned()
}

/// An apostrophe keeps a spreadsheet from running the text as a formula.
fn text(text: &str) -> String {
    let text = printable(text);
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{text}", if formula { "'" } else { "" })
}
