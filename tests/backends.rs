//! The `local` and `sim` backends: every setting and fault, and what happens to their processes.

use std::{fs, process::Stdio};

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Sandbox, children, eventually, is_running, signal};

const JOB: &str = r#"
    [input]
    records = 2000
    partitions = 4
    [broadcast]
    size = "40KiB"
    block_size = "4KiB"
    [[accumulator]]
    name = "hits"
    when = "hit"
    [[accumulator]]
    name = "visitors"
    kind = "list"
    of = "ip"
"#;

/// The points of `JOB` with `more`, all of which must pass on both backends.
fn passing(more: &str) -> Vec<Value> {
    let results =
        Sandbox::new().run(&format!("{JOB}{more}"), &["--backend", "local,sim"]).exits(0).json();
    let points = results["points"].as_array().unwrap().clone();
    assert!(points.iter().all(|point| point["verdict"] == "pass"));
    assert!(
        points.iter().all(|point| point["accumulators"]["hits"]["observed"].as_u64() > Some(0))
    );
    points
}

#[test]
fn every_shape_and_serializer_answers_lookups_as_the_oracle_does() {
    let sweep = r#"[sweep]
        "broadcast.shape" = ["map", "records", "floats", "bytes"]
        "broadcast.serializer" = ["bincode", "postcard", "json", "rkyv"]"#;
    assert_eq!(passing(sweep).len(), 2 * 13, "bytes have no serializer");
}

#[test]
fn every_strategy_and_way_to_look_up_gives_the_same_hits() {
    let strategies = r#"[sweep]
        "broadcast.strategy" = ["pipeline", "torrent", "direct", "per-task"]
        "broadcast.compression" = ["lz4", "zstd"]"#;
    let lookups = r#"[sweep]
        "job.lookup" = ["broadcast", "shuffle-join", "reread"]
        "broadcast.shards" = [1, 5]"#;
    let points = [passing(strategies), passing(lookups)].concat();
    let hits = |point: &Value| point["accumulators"]["hits"]["observed"].clone();
    assert!(points.iter().all(|point| hits(point) == hits(&points[0])));
}

#[test]
fn every_fault_fires_and_changes_nothing() {
    let at_attempts = [
        "task-failure",
        "task-failure-before",
        "task-failure-after",
        "task-panic",
        "straggler",
        "duplicate-result",
        "late-result",
        "executor-kill",
        "executor-pause",
        "connection-reset",
        "peer-reset",
        "network-partition",
        "slow-peer",
    ];
    let groups: [(&[&str], &str); 3] = [
        (&at_attempts, "partition = 2"),
        (&["cache-eviction", "shuffle-loss"], "after_action = 0\npartition = 2"),
        (&["block-corruption", "block-truncation", "relay-kill"], "block = 3\nexecutor = 1"),
    ];
    for (kinds, moment) in groups {
        let points = passing(&format!(
            r#"[job]
            steps = ["lookup", "add", "cache", "shuffle"]
            actions = ["count", "top:3", "take:2"]
            [[fault]]
            kind = "{}"
            {moment}
            [sweep]
            "fault.0.kind" = {kinds:?}"#,
            kinds[0]
        ));
        assert_eq!(points.len(), 2 * kinds.len());
        assert!(
            points
                .iter()
                .all(|point| point["faults"][0]["kind"] == point["params"]["fault.0.kind"])
        );
    }
}

#[test]
fn a_seed_gives_the_same_simulated_trace() {
    let scenario =
        format!("{JOB}[faults]\ntask_failure = 0.3\nexecutor_kill = 0.2\nblock_corruption = 0.2");
    let points = |seed| {
        let run = Sandbox::new().run(&scenario, &["--backend", "sim", "--seed", seed]).exits(0);
        run.json()["points"].to_string()
    };
    assert_eq!(points("1"), points("1"));
    assert_ne!(points("1"), points("2"));
}

#[test]
fn a_table_too_large_for_every_simulated_executor_travels_by_size_alone() {
    let scenario = format!("{JOB}[sweep]\n\"cluster.executors\" = [2, 70]\n[measure]\nrounds = 1");
    let sandbox = Sandbox::new();
    sandbox.write("large.toml", scenario.replace("40KiB", "4MiB").replace("4KiB", "1MiB"));
    let results = sandbox
        .castally(&["run", "large.toml", "--backend", "sim", "--json", "--out", "out"])
        .exits(0)
        .json();
    let [few, many] = [0, 1].map(|index| &results["points"][index]);
    assert_eq!(
        [&few["environment"]["sim.payloads"], &many["environment"]["sim.payloads"]],
        ["real", "sizes only"]
    );
    assert_eq!(
        few["metrics"]["broadcast.encoded_bytes"]["median"],
        many["metrics"]["broadcast.encoded_bytes"]["median"]
    );
}

#[test]
fn kill_9_of_the_harness_leaves_no_process_or_file_even_with_an_executor_paused() {
    let sandbox = Sandbox::new();
    let pause = "[[fault]]\nkind = 'executor-pause'\npartition = 0\nduration = '60s'";
    sandbox.write("long.toml", format!("{JOB}{pause}")).write("tmp/.keep", "");
    let mut command = sandbox.command(&["run", "long.toml", "--out", "out"]);
    let mut harness =
        command.env("TMPDIR", sandbox.path("tmp")).stderr(Stdio::null()).spawn().unwrap();

    let is_stopped = |pid: &u32| {
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") T "))
    };
    let family = eventually(|| {
        let driver = *children(harness.id()).first()?;
        let executors = children(driver);
        executors.iter().any(is_stopped).then(|| [executors, vec![driver]].concat())
    });
    assert_eq!(family.len(), 3);
    signal(harness.id(), Signal::KILL);
    harness.wait().unwrap();
    eventually(|| (!family.iter().any(|&pid| is_running(pid))).then_some(()));
    assert_eq!(fs::read_dir(sandbox.path("tmp")).unwrap().count(), 1);
}
