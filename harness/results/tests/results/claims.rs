//! Inputs on which a finding could easily say what is not so.

use castally_results::*;
use serde_json::json;

use crate::{
    findings::{duel, prose},
    sample::*,
};

/// Two fault rates at each of `sizes` sizes, where `time` gives the job time at a size and a rate.
fn two_rates(sizes: u32, mut time: impl FnMut(f64, bool) -> Metric) -> Results {
    let sizes: Vec<f64> = (1..=sizes).map(f64::from).collect();
    let axes = [
        numbers("input.records", Unit::Count, &sizes),
        numbers("faults.task_failure", Unit::Count, &[0.0, 0.2]),
    ];
    sweep(&axes, &["local"], |point| {
        let size = point.params["input.records"].as_f64().unwrap();
        let metric = time(size, point.labels["faults.task_failure"] != "0");
        point.metrics.insert("job.time".into(), metric);
    })
}

/// Six samples within 10% of their median.
fn around(median: f64) -> Metric {
    let samples = [0.9, 0.95, 1.0, 1.0, 1.05, 1.1].map(|it| it * median).into();
    Metric::from_samples(Unit::Seconds, Better::Lower, false, samples, None)
}

fn seconds(value: f64) -> Metric {
    exact(Unit::Seconds, Better::Lower, value)
}

#[track_caller]
fn says(results: &Results, so: &str, not_so: &str) {
    let text = prose(results);
    assert!(text.contains(so) && !text.contains(not_so), "{text}");
}

#[test]
fn a_point_keeps_up_only_with_the_rate_that_it_was_asked_for() {
    let axes = [numbers("job.add_rate", Unit::PerSecond, &[5e4, 5e5, 3e6, 4e6, 5e6])];
    let mut results = sweep(&axes, &["local"], |point| measure(point, &mut Noise(1)));
    says(&results, "2 points kept up with the add rate asked of each: 1 at 50k/s and 1", "Every");
    says(&results, "Points also fell behind at 1 rate between those.", "most samples");
    results.points[1].metrics.get_mut("job.sustained").unwrap().samples[0] = 0.0;
    says(&results, "1 of them did so only in most samples.", "Every");
}

#[test]
fn a_small_rise_in_every_pair_is_not_noise() {
    let results = two_rates(16, |size, faulty| around(size * if faulty { 1.03 } else { 1.0 }));
    says(&results, "rises by 3% (median of 16 pairs; all agree): little, but", "noise");
}

#[test]
fn one_large_change_is_not_hidden_among_pairs_without_any() {
    for metric in [around, seconds] {
        let results = two_rates(8, |size, faulty| {
            metric(if faulty && size == 8.0 { size * 10.0 } else { size })
        });
        says(&results, "the change in job time depends on records", "under 1%");
    }
}

#[test]
fn a_change_from_zero_is_not_called_no_change() {
    let results = two_rates(3, |size, faulty| seconds(if faulty { size } else { size % 3.0 }));
    says(&results, "Job time runs from 0 s to 3 s", "stays the same");
}

#[test]
fn an_effect_that_noise_hides_at_one_size_is_not_said_to_depend_on_size() {
    let results = two_rates(2, |size, faulty| {
        let mut metric = around(if faulty { 1.4 } else { 1.0 });
        metric.interval = metric.interval.map(|(low, high)| (low / size, high * size));
        metric
    });
    says(&results, "is clear only at some values of records", "depends on");
}

#[test]
fn simulations_of_real_payloads_and_of_sizes_alone_are_not_compared() {
    let axes = [numbers("cluster.executors", Unit::Count, &[10.0, 63.0, 65.0, 200.0])];
    let results = sweep(&axes, &["sim"], |point| {
        let real = point.params["cluster.executors"].as_f64() < Some(64.0);
        let payloads = if real { "real" } else { "sizes only" };
        point.environment.insert("sim.payloads".into(), payloads.into());
        point.metrics.insert("broadcast.ready".into(), seconds(if real { 2.0 } else { 1.0 }));
    });
    says(&results, "measured in different ways", "falls");
    says(&results, "From 65 to 200, broadcast time stays the same", "runs from");
}

#[test]
fn a_table_that_is_fetched_on_demand_does_not_win_on_broadcast_time() {
    for (key, values) in [("lazy", [json!(false), json!(true)]), ("shards", [json!(1), json!(4)])] {
        let mut results = sweep(&[], &["local", "local"], |_| {});
        results.scenarios[0].resolved = json!({ "broadcasts": { "geo": { key: values[0] } } });
        for ((point, value), time) in results.points.iter_mut().zip(values).zip([1.0, 0.01]) {
            point.labels.insert(format!("broadcasts.geo.{key}"), value.to_string());
            point.params.insert(format!("broadcasts.geo.{key}"), value);
            point.metrics.insert("broadcast.ready".into(), around(time));
        }
        says(&results, "with geo fetched on demand is 10 ms", "100x");
    }
}

#[test]
fn nothing_wins_over_a_value_that_it_was_never_paired_with() {
    let mut results = duel(1, 6, &mut Noise(1), |_| 2.0);
    let mut skipped = Point { verdict: Verdict::Skipped, ..results.points[0].clone() };
    skipped.metrics.clear();
    skipped.labels.insert("broadcast.serializer".into(), "rkyv".into());
    results.points.push(skipped);
    says(&results, "bincode leads on broadcast time", "wins");
}

#[test]
fn one_point_in_many_pairs_counts_once() {
    let serializers: Vec<String> = (0..12).map(|it| it.to_string()).collect();
    let axes = [names("broadcast.serializer", &Vec::from_iter(serializers.iter().map(|it| &**it)))];
    let mut results = sweep(&axes, &["local", "spark"], |point| {
        let time = if point.backend == "spark" { 1.08 } else { 1.0 };
        point.metrics.insert("broadcast.ready".into(), around(time));
    });
    results.points.truncate(13);
    (results.points[12].labels, results.points[12].params) = Default::default();
    says(&results, "cannot tell from noise", "wins");
}

#[test]
fn retries_that_other_faults_cause_are_not_put_down_to_the_axis() {
    let mut results = two_rates(1, |_, _| around(1.0));
    for (point, retries) in results.points.iter_mut().zip([4.0, 4.5]) {
        point.metrics.insert("job.retries".into(), exact(Unit::Count, Better::Lower, retries));
    }
    says(&results, "retries go from 4 to 4.5.", "extra attempts");
}
