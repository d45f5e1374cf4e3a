//! Metrics are what docs/measurement.md defines, also where a run is disturbed.

use serde_json::Value;

use crate::support::Sandbox;

const STREAM: &str = r#"
input = { records = 160, partitions = 2 }
broadcast = { entries = 20_000, reload_every = 4 }
stream.windows = 8
accumulator = [{ name = "hits", when = "hit" }]
"#;

/// The one point's metrics.
fn metrics(scenario: &str, backend: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        format!("measure = {{ rounds = 1, warmup = 0, samples = 1 }}\n{scenario}"),
    );
    let ran = sandbox.castally(&["run", "s.toml", "--json", "--backend", backend]);
    ran.exits(0).json()["points"][0]["metrics"].take()
}

#[track_caller]
fn median(metrics: &Value, name: &str) -> f64 {
    metrics[name]["median"].as_f64().expect(name)
}

fn crashing_in(windows: &[u32]) -> String {
    let crash = |window| {
        format!("[[fault]]\nkind = 'driver-crash'\nwindow = {window}\nphase = 'counted'\n")
    };
    STREAM.to_owned() + &windows.iter().map(crash).collect::<String>()
}

#[test]
fn a_streams_time_and_traffic_include_its_restarts() {
    let (calm, crashing) = (metrics(STREAM, "sim"), metrics(&crashing_in(&[1, 2, 5, 6]), "sim"));
    let added = |name| median(&crashing, name) - median(&calm, name);
    // Each of the four new drivers waits 10 ms for its executors, then sends the table again.
    assert!(
        added("job.time") > 4.0 * (0.010 + 0.9 * median(&calm, "broadcast.ready")),
        "{crashing}"
    );
    assert!(added("network.bytes") > 4.0 * median(&calm, "broadcast.encoded_bytes"));
    assert_eq!(added("broadcast.encoded_bytes"), 0.0);
    assert_eq!(added("broadcast.ready"), 0.0);
}

#[test]
fn on_real_processes_a_streams_time_spans_every_attempt() {
    let sandbox = Sandbox::new();
    let point = &sandbox.run(&crashing_in(&[1, 5]), &[]).exits(0).json()["points"][0];
    let times = |end: &'static str| {
        point["attempts"].as_array().unwrap().iter().map(move |it| it[end].as_f64().unwrap())
    };
    let span = times("end").fold(0.0, f64::max) - times("start").fold(f64::MAX, f64::min);
    assert!(median(&point["metrics"], "job.time") >= span, "{span}: {point}");
    // Only the last driver is there to say what it used.
    assert!(point["metrics"].get("driver.cpu").is_none());
}

#[test]
fn the_cpu_time_of_executors_is_absent_if_one_was_killed() {
    let counting = "input.records = 100\naccumulator = [{ name = 'n' }]\n";
    assert!(median(&metrics(counting, "local"), "executor.cpu") > 0.0);
    let killed =
        metrics(&format!("{counting}[[fault]]\nkind = 'executor-kill'\npartition = 0"), "local");
    assert!(killed.get("executor.cpu").is_none() && median(&killed, "driver.cpu") > 0.0);
}

#[test]
fn counts_and_rates_agree_with_the_job() {
    let scenario = r#"
        input = { records = 800, partitions = 8 }
        accumulator = [{ name = "all" }, { name = "again" }]
        fault = [{ kind = "task-failure", partition = 3 }]"#;
    let seen = metrics(scenario, "sim");
    let over_the_job = |name| (median(&seen, name) * median(&seen, "job.time")).round();
    assert_eq!([median(&seen, "job.attempts"), median(&seen, "job.retries")], [9.0, 1.0]);
    assert_eq!(over_the_job("job.tasks_per_second"), 8.0);
    assert_eq!(over_the_job("accumulator.adds_per_second"), 1600.0);
    // One attempt, which like any other costs 200 µs and two trips of 100 µs, and some jitter.
    for name in ["job.wasted_time", "task.latency_p50"] {
        assert!((400e-6..1500e-6).contains(&median(&seen, name)), "{name}: {seen}");
    }
}

#[test]
fn a_simulation_takes_the_same_time_once_only_the_sizes_of_tables_travel() {
    // The 256 MiB of real payloads end between these.
    let [real, sizes_only] = [63, 65].map(|executors| {
        let table = "broadcast = { size = '4MiB', serializer = 'rkyv', compression = 'lz4' }";
        metrics(&format!("input.records = 10\ncluster.executors = {executors}\n{table}"), "sim")
    });
    for name in ["encoded_bytes", "block_size", "encode", "decode", "ready"] {
        let name = format!("broadcast.{name}");
        let ratio = median(&sizes_only, &name) / median(&real, &name);
        assert!((0.93..1.07).contains(&ratio), "{name}: {ratio}");
    }
}

#[test]
fn the_traffic_of_a_shuffle_follows_its_records_and_not_its_partitions_squared() {
    let [few, many] = [200, 2000].map(|partitions| {
        let scenario = format!(
            "input = {{ records = 100, partitions = {partitions} }}\njob.steps = ['shuffle']"
        );
        median(&metrics(&scenario, "sim"), "network.bytes")
    });
    assert!(many < 12.0 * few, "{few} and {many} bytes");
}
