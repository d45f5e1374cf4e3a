//! The HTML report.

use castally_results::{Better, Unit, export::*, report::html};

use crate::sample::*;

#[test]
fn the_verdict_and_findings_come_before_the_charts_of_every_axis() {
    let page = html(&five_axes(2, &["local"]));
    let mut rest = page.as_str();
    for text in [
        "All 48 points passed",
        "fell behind",
        "cannot tell from noise",
        "over json",
        "Broadcast time by size",
        "Broadcast time by block_size",
        "Broadcast time by size and serializer",
        "p99 add latency by add_rate",
        "p99 add latency by task_failure",
        "Achieved rate against asked rate",
        "Percentiles of add latency",
        "8000",
        "executor 1",
        "Test CPU",
        "cluster.executors",
    ] {
        rest = &rest
            [rest.find(text).unwrap_or_else(|| panic!("`{text}` is missing or out of order"))..];
    }
}

#[test]
fn a_miscount_shows_both_values_its_cause_and_its_timeline() {
    let page = html(&troubled());
    for text in [
        "1 of 4 points failed",
        ">8000<",
        ">12000<",
        "were recomputed",
        "--only",
        "Timeline of one sample of a failed point",
        "spark/local",
    ] {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn the_page_loads_nothing_and_users_text_adds_no_markup() {
    let page = html(&full_of(HOSTILE)).replace("xmlns=\"http://www.w3.org/2000/svg\"", "");
    assert!(page.contains("script&#62;x"));
    for markup in ["<script>", "://", " src=", "<link", "url(", "@import"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn two_thousand_points_make_a_small_page_and_summary() {
    let results = five_axes(84, &["local"]);
    assert_eq!(results.points.len(), 2016);
    assert!(html(&results).len() < 800_000);
    assert!(render(&results, Format::Markdown).len() < 100_000);
}

#[test]
fn no_point_or_one_bare_point_renders_in_every_format() {
    for backends in [&[][..], &["local"]] {
        let results = sweep(&[], backends, |_| {});
        assert!(Format::ALL.into_iter().all(|format| !render(&results, format).is_empty()));
        assert!(html(&results).contains(&results.headline()));
    }
}

#[test]
fn odd_figures_render_in_every_format() {
    for value in [0.0, -1.0, 1e-320, f64::MAX, f64::NAN] {
        let mut results = five_axes(1, &["local", "spark"]);
        for point in results.points.iter_mut().step_by(3) {
            point
                .metrics
                .values_mut()
                .for_each(|metric| *metric = exact(metric.unit, metric.better, value));
            point.attempts.iter_mut().for_each(|attempt| attempt.end = value);
            point.latencies.values_mut().for_each(|curve| curve.push((value, value)));
        }
        for format in Format::ALL {
            let text = render(&results, format);
            assert!(
                !text.split("<script").next().unwrap().contains("NaN"),
                "{value} as {format:?}"
            );
        }
    }
}

/// The value of each mark in the charts whose names start so.
fn marks(page: &str, chart: &str) -> Vec<String> {
    let figures = page.split("<svg ").skip(1).filter_map(|rest| rest.split_once("</svg>"));
    let named = figures.filter(|(svg, _)| svg.contains(&format!("aria-label=\"{chart}")));
    let titles = named.flat_map(|(svg, _)| svg.split("<title>").skip(1));
    titles.map(|rest| rest.split_once("</title>").unwrap().0.to_owned()).collect()
}

#[test]
fn a_fault_is_drawn_on_the_attempt_that_it_hit_and_on_no_other() {
    let bars = marks(&html(&troubled()), "Timeline");
    assert_eq!(bars.len(), 24);
    for bar in &bars {
        assert_eq!(bar.contains("hit by task-failure"), bar.contains(": failed"), "{bar}");
    }
}

#[test]
fn every_point_of_a_stream_has_its_totals_versions_and_crashes() {
    let page = html(&stream());
    for (point, crashes) in [("0\"", 0), ("0.1\"", 1)] {
        let marks = marks(&page, &format!("Windows at driver_crash {point}"));
        let having = |text| marks.iter().filter(|mark| mark.contains(text)).count();
        assert_eq!([having("geo v1: windows 3 to 5"), having("hits in window")], [1, 6]);
        assert_eq!(having("driver-crash: window 4"), crashes);
    }
    assert!(page.contains("hits in window 5, the last") && page.contains("6 windows: hits 615."));
}

#[test]
fn a_chart_shows_the_pair_that_its_finding_is_about() {
    let axes = [
        numbers("broadcast.size", Unit::Count, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]),
        names("broadcast.serializer", &["bincode", "json"]),
    ];
    let page = html(&sweep(&axes, &["local"], |point| {
        let is_json = point.labels["broadcast.serializer"] == "json";
        let time = if is_json { point.params["broadcast.size"].as_f64().unwrap() } else { 1.0 };
        point.metrics.insert("broadcast.ready".into(), exact(Unit::Seconds, Better::Lower, time));
    }));
    assert!(page.contains("by 5x over json"));
    assert_eq!(marks(&page, "Broadcast time by serializer")[1], "broadcast.serializer json: 5 s");
}

#[test]
fn sparks_settings_are_shown_only_for_a_run_on_spark() {
    for (backend, shown) in [("local", false), ("spark", true)] {
        let mut results = sweep(&[], &[backend], |_| {});
        results.scenarios[0].resolved["spark"] = serde_json::json!({ "serializer": "kryo" });
        assert_eq!(html(&results).contains("spark.serializer"), shown);
    }
}
