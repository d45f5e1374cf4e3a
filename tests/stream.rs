//! Streams: windows are stored once whenever the driver dies, and reloads leave nothing behind.

use std::{process::Stdio, time::Duration};

use castally_engine::Random;
use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Sandbox, children, signal};

fn stream(windows: u32, reload_every: u32) -> String {
    format!(
        r#"
        [input]
        records = {}
        partitions = 2
        [broadcast]
        entries = 200
        reload_every = {reload_every}
        [stream]
        windows = {windows}
        [measure]
        rounds = 1
        warmup = 0
        samples = 1
        timeout = "300s"
        [[accumulator]]
        name = "hits"
        when = "hit"
        [[accumulator]]
        name = "total"
        "#,
        windows * 20
    )
}

const RUN: [&str; 5] = ["run", "stream.toml", "--json", "--out", "out"];

#[test]
fn a_crash_at_each_phase_of_a_window_loses_and_repeats_nothing() {
    let crash = r#"
        [[fault]]
        kind = "driver-crash"
        window = 3
        phase = "planned"
        [sweep]
        "fault.0.phase" = ["planned", "running", "counted", "committed"]"#;
    let results =
        Sandbox::new().run(&(stream(8, 2) + crash), &["--backend", "local,sim"]).exits(0).json();
    let points = results["points"].as_array().unwrap();
    assert_eq!(points.len(), 8);
    for point in points {
        assert_eq!(point["faults_fired"], 1);
        assert!(
            point["metrics"]["job.attempts"]["median"].as_f64() >= Some(16.0),
            "both drivers count"
        );
        let readings = point["accumulators"]["total"]["readings"].as_array().unwrap();
        assert_eq!(Vec::from_iter(readings.iter().map(|reading| &reading["observed"])), [20; 8]);
    }
}

/// The kills come by the clock, so they also land inside transactions and restarts. The run's
/// own checks compare every stored window with the oracle.
#[test]
fn every_window_is_stored_once_after_200_driver_kills_at_random_moments() {
    let (sandbox, mut random, mut kills) = (Sandbox::new(), Random::new(1), 0);
    sandbox.write("stream.toml", stream(600, 7));
    while kills < 200 {
        let mut harness =
            sandbox.command(&RUN).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut last_victim = None;
        let status = loop {
            if let Some(status) = harness.try_wait().unwrap() {
                break status;
            }
            std::thread::sleep(Duration::from_micros(random.below(120_000) as u64));
            let driver = children(harness.id()).first().copied();
            if let Some(driver) = driver.filter(|_| kills < 200 && driver != last_victim) {
                signal(driver, Signal::KILL);
                (last_victim, kills) = (Some(driver), kills + 1);
            }
        };
        let results: Value = serde_json::from_str(&sandbox.read("out/results.json")).unwrap();
        assert!(status.success(), "{}", results["points"][0]["problems"]);
        assert_eq!(results["points"][0]["verdict"], "pass");
    }
}

/// The leak check allows the driver 128 KiB of heap in all, or 131 bytes a reload.
#[test]
fn memory_is_flat_over_1000_reloads() {
    let sandbox = Sandbox::new();
    let results = sandbox.write("stream.toml", stream(1001, 1)).castally(&RUN).exits(0).json();
    assert!(
        results["points"][0]["metrics"]["broadcast.reload_delay"]["median"].as_f64() > Some(0.0)
    );
}
