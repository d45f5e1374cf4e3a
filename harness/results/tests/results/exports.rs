//! Each export, read back by a parser of its format.

use std::collections::HashMap;

use castally_results::{export::*, printable};
use openmetrics_parser::{PrometheusValue, prometheus::parse_prometheus};
use pulldown_cmark::{Event, Options, Parser, Tag};
use quick_junit::Report;
use serde_json::{Value, json};

use crate::sample::*;

/// The text of a document, and its structure without the text.
fn markdown(source: &str) -> (String, Vec<String>) {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
    let (mut text, mut structure) = (String::new(), Vec::new());
    for event in Parser::new_ext(source, options) {
        match event {
            Event::Text(part) => text += &part,
            Event::End(_) => {}
            other => structure.push(format!("{other:?}")),
        }
    }
    (text, structure)
}

#[test]
fn escaped_markdown_is_a_paragraph_of_the_same_text() {
    for text in [
        HOSTILE, CONTROLS, "1. item", "1) item", "- item", "# title", "---", "> quote", "a_b_c",
        "$x$", "![i](u)", "<u@v.w>", "end\\",
    ] {
        let paragraph = vec![format!("{:?}", Event::Start(Tag::Paragraph))];
        assert_eq!(markdown(&escape_markdown(text)), (printable(text).into_owned(), paragraph));
    }
    assert_eq!(markdown(&markdown_code_block("a\n```\nb")).0, "a\n```\nb\n");
}

#[test]
fn users_text_leaves_the_structure_of_a_summary_alone() {
    // As long as the hostile text, so that tables split alike.
    let harmless =
        markdown(&render(&full_of(&"a".repeat(HOSTILE.chars().count())), Format::Markdown));
    let hostile = markdown(&render(&full_of(HOSTILE), Format::Markdown));
    assert!(hostile.0.contains(HOSTILE));
    assert_eq!(hostile.1, harmless.1);
}

#[test]
fn a_summary_leads_with_the_verdict_and_the_failures() {
    insta::assert_snapshot!(render(&troubled(), Format::Markdown));
}

#[test]
fn junit_counts_each_verdict_and_an_early_end() {
    let xml = render(&troubled(), Format::Junit);
    let report = Report::deserialize_from_str(&xml).unwrap();
    assert_eq!((report.tests, report.failures, report.errors), (5, 1, 1));
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let named = |name| xml.descendants().filter(move |node| node.has_tag_name(name));
    assert_eq!(named("skipped").count(), 1);
    assert!(named("failure").next().unwrap().text().unwrap().contains("rerun: castally run"));
}

#[test]
fn junit_stays_well_formed_whatever_the_text() {
    for text in [HOSTILE, CONTROLS] {
        let xml = render(&full_of(text), Format::Junit);
        let xml = roxmltree::Document::parse(&xml).unwrap();
        let suite = xml.descendants().find(|node| node.has_tag_name("testsuite")).unwrap();
        assert!(suite.attribute("name").unwrap().starts_with(&*printable(text)));
    }
}

fn csv_rows(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

#[test]
fn csv_has_exact_figures_and_a_row_for_a_point_without_any() {
    let results = troubled();
    let rows = csv_rows(&render(&results, Format::Csv));
    let row = rows
        .iter()
        .find(|row| row["verdict"] == "fail" && row["metric"] == "broadcast.ready")
        .unwrap();
    assert_eq!(row["median"].parse(), Ok(results.points[1].metrics["broadcast.ready"].median));
    assert_eq!([&row["faults.task_failure"], &row["unit"], &row["samples"]], ["0.3", "s", "6"]);
    assert_eq!(rows.last().unwrap()["problems"], "the run ended first");
}

#[test]
fn no_csv_field_is_a_formula() {
    for text in [HOSTILE, CONTROLS, "+A1", "-A1", "@SUM(A1)", " =A1", "\t=A1"] {
        let rows = csv_rows(&render(&full_of(text), Format::Csv));
        let mut fields = rows.iter().flatten().flat_map(|(heading, field)| [heading, field]);
        assert_eq!(
            fields.find(|it| it.trim_start().starts_with(['=', '+', '-', '@', '\t', '\r'])),
            None
        );
        assert!(rows[0]["scenario"].contains(&*printable(text)));
    }
}

/// The values of each gauge. The parser refuses a series that stands twice.
fn gauges(text: &str) -> HashMap<String, Vec<f64>> {
    let families =
        parse_prometheus(text).unwrap_or_else(|error| panic!("{error}\n{text}")).families;
    let values = families.into_iter().map(|(name, family)| {
        let values = family.iter_samples().map(|sample| match &sample.value {
            PrometheusValue::Gauge(number) => number.as_f64(),
            other => panic!("{name} is {other:?}"),
        });
        let values = values.collect();
        (name, values)
    });
    values.collect()
}

#[test]
fn prometheus_has_metrics_verdicts_and_accumulator_values() {
    let mut results = troubled();
    results.points[2].accumulators.get_mut("hits").unwrap().observed =
        json!({ "a": 1, "b": 2.5, "c": "text" });
    results.points[0].accumulators.get_mut("hits").unwrap().expected =
        json!({ "items": 500, "digest": "0f", "first": { "a": 1 } });
    let gauges = gauges(&render(&results, Format::Prometheus));
    assert_eq!(gauges["castally_accumulator_expected"], [500.0, 8000.0, 8000.0]);
    assert_eq!(
        gauges["castally_broadcast_ready_seconds"][0],
        results.points[0].metrics["broadcast.ready"].median
    );
    assert_eq!(gauges["castally_point_passed"], [1.0, 0.0, 1.0]);
    assert_eq!(gauges["castally_accumulator_observed"], [8000.0, 12000.0, 1.0, 2.5]);
}

#[test]
fn prometheus_takes_any_text_and_names_that_collide() {
    for text in [HOSTILE, CONTROLS] {
        let mut results = full_of(text);
        let alike = ["a.b", "a_b", "points", "é"]
            .map(|name| (name.to_owned(), results.points[0].metrics["job.time"].clone()));
        results.points[0].metrics.extend(alike);
        results.points[0]
            .labels
            .extend(["a.b", "a_b", "backend"].map(|key| (key.into(), "1".into())));
        results.points.push(results.points[0].clone());
        let gauges = gauges(&render(&results, Format::Prometheus));
        assert_eq!(
            (gauges["castally_point_passed"].len(), gauges["castally_a_b_seconds_2"].len()),
            (4, 2)
        );
    }
}

#[test]
fn bencher_has_a_measure_for_each_metric() {
    let results = troubled();
    let json: Value = serde_json::from_str(&render(&results, Format::Bencher)).unwrap();
    let ready = &results.points[0].metrics["broadcast.ready"];
    let (low, high) = ready.interval.unwrap();
    assert_eq!(
        json["lookup on local: faults.task_failure=0"]["broadcast-ready-seconds"],
        json!({ "value": ready.median, "lower_value": low, "upper_value": high }),
    );
}

#[test]
fn long_bencher_names_are_cut_and_stay_distinct() {
    let json = render(&full_of(&HOSTILE.repeat(20)), Format::Bencher);
    let benchmarks: HashMap<String, HashMap<String, Value>> = serde_json::from_str(&json).unwrap();
    assert_eq!(benchmarks.len(), 3);
    for (name, measures) in benchmarks {
        assert!(
            name.len() <= 1024
                && measures.len() == 7
                && measures.keys().all(|slug| slug.len() <= 64)
        );
    }
}
