//! The HTML report.

use castally_results::{export::*, report::html};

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
        "Timeline of a failed point",
        "spark/local",
    ] {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn the_page_loads_nothing_and_users_text_adds_no_markup() {
    let page = html(&full_of(HOSTILE)).replace("xmlns=\"http://www.w3.org/2000/svg\"", "");
    assert!(page.contains("script&#62;x"));
    for markup in ["<script", "://", " src=", "<link", "url(", "@import"] {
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
            assert!(!render(&results, format).contains("NaN"), "{value} as {format:?}");
        }
    }
}
