//! What a run says when its files leave a doubt, or when a check had nothing to go on.

use std::sync::Arc;

use castally::{
    Castally,
    backend::{Backend, sim::Sim},
    measure::Measurement,
};
use castally_scenario::{
    Options,
    data::{Contents, DataStore},
    load_text,
};
use serde_json::json;

use super::{observed, passing_points};
use crate::support::Sandbox;

const TWO_TABLES: &str = "
    input = { file = 'orders.csv', key = 'buyer' }
    broadcasts.buyers.file = 'buyers.csv'
    broadcasts.items = { file = 'items.csv', key = 'item' }
    job.steps = ['lookup:buyers', 'lookup:items', 'add']
    accumulator = [{ name = 'known', when = 'hit' }]";

fn shop(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("orders.csv", "buyer,item\nb1,i1\nb2,i2\nb2,i7\n")
        .write("buyers.csv", "buyer\nb1\n")
        .write("items.csv", "item\ni1\ni2\n")
        .write("shop.toml", scenario);
    sandbox
}

#[test]
fn a_table_whose_key_is_another_column_of_the_input_needs_lookup_by() {
    let sandbox = shop(TWO_TABLES);
    assert!(sandbox.castally(&["check", "shop.toml"]).exits(2).stderr.contains("lookup_by"));
    let points =
        passing_points(&sandbox, "sim", &["shop.toml", "--set", "broadcasts.items.lookup_by=item"]);
    assert_eq!(observed(&points[0]), json!({ "known": 2 }));
    assert_eq!(points[0]["notes"], json!([]));
}

#[test]
fn a_lookup_without_a_hit_and_an_accumulator_without_an_add_are_named() {
    let points = passing_points(
        &shop(TWO_TABLES),
        "sim",
        &["shop.toml", "--set", "broadcasts.items.lookup_by=buyer"],
    );
    let notes = points[0]["notes"].as_array().unwrap();
    let [lookup, add] = [0, 1].map(|index| notes[index].as_str().unwrap());
    assert!(
        ["`items` never hit", "\"b1\"", "\"i1\""].iter().all(|part| lookup.contains(part)),
        "{lookup}"
    );
    assert!(add.starts_with("`known` never got an add"), "{add}");
}

#[test]
fn a_sweep_changes_the_tables_that_there_are_and_invents_none() {
    let sandbox = shop(&TWO_TABLES.replace("key = 'item'", "lookup_by = 'item'"));
    let sweep = "sweep.broadcast.serializer=['bincode', 'json']";
    let points = passing_points(&sandbox, "sim", &["shop.toml", "--set", sweep]);
    let bytes = |index: usize| {
        points[index]["metrics"]["broadcast.encoded_bytes"]["median"].as_f64().unwrap()
    };
    assert!(bytes(0) < bytes(1) && bytes(1) < 100.0, "{} {}", bytes(0), bytes(1));

    sandbox.write("bare.toml", "[[accumulator]]");
    for (scenario, set) in
        [("shop.toml", "sweep.broadcasts.itemz.size=[1, 2]"), ("bare.toml", sweep)]
    {
        let stderr = sandbox.castally(&["check", scenario, "--set", set]).exits(2).stderr;
        assert!(stderr.contains("has no table for"), "{stderr}");
    }
}

/// What a codec would deliver that damages one value, and no key or length.
fn damaged(contents: &Contents) -> Contents {
    let mut contents = contents.clone();
    match &mut contents {
        Contents::Map { values, .. } => {
            let flipped = |(index, value): (usize, &str)| match index {
                0 => value.chars().rev().collect(),
                _ => value.to_owned(),
            };
            *values = values.iter().enumerate().map(flipped).collect();
        }
        Contents::Records { latitudes: floats, .. } | Contents::Floats(floats) => {
            floats[3] = floats[3].next_up()
        }
        Contents::Bytes(bytes) => *bytes = [&[bytes[0] ^ 1], &bytes[1..]].concat().into(),
    }
    contents
}

/// Runs each point on sound tables, and then on damaged ones while it is checked against the sound.
fn damage_fails_every_point(backend: &mut dyn Backend, sweep: &str) {
    let castally = Castally::default();
    let text =
        format!("input = {{ records = 200, partitions = 2 }}\nbroadcast.size = '8KiB'\n{sweep}");
    for point in load_text("damage.toml", &text, ".".as_ref(), &Options::default()).unwrap().points
    {
        let sound = DataStore::default().data(&point.scenario, &[]).unwrap();
        let mut unsound = sound.clone();
        unsound
            .tables
            .values_mut()
            .for_each(|versions| versions[0] = Arc::new(damaged(&versions[0])));
        for (data, is_sound) in [(&sound, true), (&unsound, false)] {
            let support = backend.support(&point.scenario);
            let mut measurement = Measurement::new(&castally, &point.scenario, &sound, &support);
            let mut subject = backend.open(&point.scenario, data).unwrap();
            measurement.sample(subject.as_mut()).unwrap();
            measurement.close(subject).unwrap();
            let problems = measurement.finish().problems;
            let is_caught = problems.iter().any(|it| it.contains("holds other keys or values"));
            assert_eq!(
                (problems.is_empty(), is_caught),
                (is_sound, !is_sound),
                "{:?}: {problems:?}",
                point.labels
            );
        }
    }
}

const SHAPES: &str = "[sweep]\n'broadcast.shape' = ['map', 'records', 'floats', 'bytes']";

#[test]
fn one_damaged_value_fails_every_shape_and_serializer() {
    let sim = &mut Sim::new(&Castally::default());
    let serializers = "'broadcast.serializer' = ['bincode', 'postcard', 'json', 'rkyv']";
    damage_fails_every_point(sim, &format!("{SHAPES}\n{serializers}"));
    for setting in [
        "broadcast.lazy = true",
        "broadcast.shards = 3",
        "broadcast.strategy = 'per-task'",
        "broadcast.reload_every = 1\nstream.windows = 3",
    ] {
        damage_fails_every_point(sim, setting);
    }
}

#[test]
#[ignore = "needs Spark"]
fn one_damaged_value_fails_every_shape_on_spark() {
    let _alone = crate::spark::alone();
    let mut spark = castally::backend::spark::backend().unwrap();
    for sweep in [SHAPES, "broadcast.shards = 3", "spark.api = 'sql'\nbroadcast.shape = 'records'"]
    {
        damage_fails_every_point(spark.as_mut(), sweep);
    }
}
