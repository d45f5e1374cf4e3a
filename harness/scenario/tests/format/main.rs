//! The scenario format, through the crate's public interface.

mod apps;
mod files;
mod keys;
mod mistakes;
mod options;
mod round_trip;
mod sweeps;

use castally_scenario::{
    MetricUnit, MetricUse, Options, Scenario, Sweep,
    data::{KindUse, Reads},
    load_text,
};

fn options() -> Options {
    let kind = |name: &str, reads| KindUse {
        name: name.into(),
        reads,
        takes_k: name == "top-k",
        takes_bounds: name == "histogram",
    };
    let metric = |name: &str, unit| MetricUse { name: name.into(), unit };
    Options {
        kinds: vec![
            kind("count", Reads::Nothing),
            kind("sum", Reads::WholeNumbers),
            kind("top-k", Reads::Text),
            kind("histogram", Reads::Numbers),
        ],
        metrics: vec![
            metric("broadcast.ready", MetricUnit::Seconds),
            metric("broadcast.encoded_bytes", MetricUnit::Bytes),
            metric("job.tasks_per_second", MetricUnit::PerSecond),
            metric("job.retries", MetricUnit::Count),
        ],
        ..Options::default()
    }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

#[track_caller]
fn sweep_with(text: &str, options: &Options) -> Sweep {
    load_text("test.toml", text, ".".as_ref(), options).unwrap()
}

#[track_caller]
fn sweep(text: &str) -> Sweep {
    sweep_with(text, &options())
}

#[track_caller]
fn scenario(text: &str) -> Scenario {
    sweep(text).points.remove(0).scenario
}

/// Every problem, one a line.
#[track_caller]
fn problems_with(text: &str, options: &Options) -> String {
    load_text("test.toml", text, ".".as_ref(), options)
        .map(|_| text)
        .unwrap_err()
        .lines()
        .join("\n")
}

/// Each point's labels, in the order of the axes.
fn labels(sweep: &Sweep) -> Vec<String> {
    let labels = |point: &castally_scenario::Point| {
        sweep.axes.iter().map(|axis| point.labels[axis].as_str()).collect::<Vec<_>>().join(" ")
    };
    sweep.points.iter().map(labels).collect()
}
