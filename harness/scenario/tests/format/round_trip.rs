//! A scenario survives being written as TOML and as JSON.

use std::time::Duration;

use castally_engine::fault::{Moment, Target, WindowPhase};
use castally_scenario::{BuiltIn, Fault, FaultKind, Options, Scenario};

use crate::{scenario, sweep_with};

#[track_caller]
fn survives(original: &Scenario) {
    assert_eq!(&sweep_with(&original.to_toml(), &Options::default()).base, original);
    assert_eq!(
        &serde_json::from_str::<Scenario>(&serde_json::to_string(original).unwrap()).unwrap(),
        original
    );
}

#[test]
fn every_built_in_point_survives() {
    for built_in in BuiltIn::ALL {
        let sweep = built_in.load(&Options::default()).unwrap();
        sweep.points.iter().for_each(|point| survives(&point.scenario));
    }
}

#[test]
fn every_table_survives() {
    let mut original = scenario(
        r#"
        seed = "18446744073709551615"
        replays = "an \"overcount\""
        cluster = { link = "1.5Gbit", latency = "250us" }
        input = { file = "Cargo.toml", key = "a key", malformed = "keep", columns = ["x"] }
        broadcast = { entries = 5, block_size = 1000 }
        broadcasts.geo = { file = "Cargo.toml", shards = 3 }
        accumulator = [
            { name = "a.b", kind = "histogram", of = "x", bounds = [-1, 0.1], when = "x < -1e-7" },
            { name = "<c>", kind = "top-k", k = 2, when = "y == \"it's\"" },
            { name = "d" },
        ]
        faults = { straggler = "7%", duration = "1.001s" }
        spark = { master = "yarn", api = "sql", conf = { "a.b" = 1 } }
        plan = { executors = 50, growth = 0.05 }
        [job]
        steps = ["lookup:geo", "add:a.b", "filter+add:y ~ ^a:b$", "add", "lookup", "shuffle"]
        actions = ["top:3"]
        add_rate = 1.5
        [expect]
        job = "fails: too large"
        leaks = true
        "accumulator.d" = 8000
        "accumulator.a.b" = "spark-rules"
        "broadcast.ready" = ["> 1us", "< 0.3s"]
        "job.tasks_per_second" = ">= 1.5k/s"
        "#,
    );
    original.faults.seed = 9;
    survives(&original);
}

#[test]
fn every_meaningful_fault_survives() {
    let mut original = scenario("[stream]");
    let attempt = Moment::Attempt { job: 1, stage: 2, partition: 3, attempt: 1 };
    let first = Moment::Attempt { job: 0, stage: 0, partition: 0, attempt: 0 };
    let (after, block) =
        (Moment::AfterJob { job: 2 }, Moment::Block { broadcast: 1, executor: 1, block: 7 });
    let (here, executor, partition) = (Target::Here, Target::Executor(0), Target::Partition(5));
    for kind in FaultKind::ALL {
        let (moments, targets) = match kind {
            _ if kind.alters_attempt() => (vec![attempt, first], vec![here]),
            _ if kind.disturbs_executor() => {
                (vec![attempt, after, block], vec![here, executor, partition])
            }
            _ if kind.drops_partition() => (vec![attempt, after], vec![here, partition]),
            _ if kind.hits_block() => (vec![block], vec![here]),
            _ => (vec![Moment::Window { window: 3, phase: WindowPhase::Counted }], vec![here]),
        };
        for moment in moments {
            for &target in targets.iter().filter(|&&target| (moment, target) != (after, here)) {
                for duration in [0, 200_000, 1_234].map(Duration::from_micros) {
                    original.faults.script.push(Fault { kind, moment, target, duration });
                }
            }
        }
    }
    survives(&original);
}
