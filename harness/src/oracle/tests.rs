//! The oracle against values worked out by hand.

use castally_scenario::{
    Accumulator, Condition, LookupBy, Rate, Stream,
    data::{Column, Contents, Table, Texts},
};
use castally_scenario::{Action, Step};
use serde_json::{Value, json};

use super::*;
use crate::observation::{Answer, Record};

const KEYS: [&str; 6] = ["a", "b", "a", "c", "b", "a"];

fn texts(items: &[&str]) -> Texts {
    let mut texts = Texts::default();
    items.iter().for_each(|item| texts.push(item));
    texts
}

fn map(keys: &[&str]) -> Arc<Contents> {
    Arc::new(Contents::Map { keys: texts(keys), values: texts(keys) })
}

/// Rows 0 to 5 with `ip` from [`KEYS`] and `n` from 1 to 6. Version 0 of the table holds `a` and
/// `c`, and version 1 holds `b`.
pub(crate) fn six_rows() -> Data {
    let ip = Column { texts: texts(&KEYS), ..Column::default() };
    let n = Column { ints: (1..=6).collect(), ..Column::default() };
    let columns = [("ip".into(), ip), ("n".into(), n)].into();
    Data {
        input: Arc::new(Table { rows: 6, columns, ..Table::default() }),
        tables: [("broadcast".into(), vec![map(&["a", "c"]), map(&["b"])])].into(),
    }
}

/// Three partitions, and one accumulator named `total`.
pub(crate) fn job(steps: &[Step], actions: &[Action], kind: &str, of: Option<&str>) -> Scenario {
    let mut scenario = Scenario::default();
    scenario.input.partitions = 3;
    (scenario.job.steps, scenario.job.actions) = (steps.to_vec(), actions.to_vec());
    if steps.contains(&lookup()) {
        scenario.broadcasts.insert("broadcast".into(), Default::default());
    }
    scenario.accumulators.push(Accumulator {
        name: "total".into(),
        kind: kind.into(),
        when: Condition::Always,
        of: of.map(String::from),
        by: None,
        k: None,
        bounds: None,
    });
    scenario
}

pub(crate) fn add() -> Step {
    Step::Add { accumulators: vec![0] }
}

fn lookup() -> Step {
    Step::Lookup { table: "broadcast".into() }
}

fn only(keep: Condition) -> Step {
    Step::Filter { keep, accumulators: Vec::new() }
}

fn truth(scenario: &Scenario, data: &Data) -> Arc<Truth> {
    Oracle::new(&Castally::default(), scenario, data).truth(0, &Versions::new())
}

/// The accumulator after each action.
fn values(truth: &Truth) -> Value {
    truth.readings.iter().map(|readings| readings[0].clone().unwrap().parse()).collect()
}

fn records(answer: &Answer) -> Vec<(u32, u32)> {
    let Answer::Records(records) = answer else { panic!("{answer:?} holds no records") };
    records.iter().map(|&Record { row, count, .. }| (row, count)).collect()
}

#[test]
fn a_second_action_adds_nothing_but_each_foreach_does() {
    let foreach = Action::Foreach { accumulators: vec![0] };
    let twice = job(&[add()], &[Action::Count, Action::Collect], "sum", Some("n"));
    assert_eq!(values(&truth(&twice, &six_rows())), json!([21, 21]));
    let each = job(&[], &[foreach.clone(), Action::Count, foreach], "sum", Some("n"));
    let each = truth(&each, &six_rows());
    assert_eq!((values(&each), each.adds.clone()), (json!([21, 21, 42]), vec![12]));
}

#[test]
fn adds_are_ordered_by_step_and_then_by_partition() {
    let examine = Step::Filter { keep: Condition::Hit, accumulators: vec![0] };
    let scenario = job(&[lookup(), examine, add()], &[Action::Count], "list", Some("ip"));
    let truth = truth(&scenario, &six_rows());
    assert_eq!(values(&truth), json!([["a", "b", "a", "c", "b", "a", "a", "a", "c", "a"]]));
    assert_eq!(truth.answer(0, 0), &Answer::Count(4));
}

#[test]
fn take_commits_the_shortest_prefix_of_its_last_stage_and_earlier_stages_whole() {
    let actions = [Action::Take(1), Action::Take(2), Action::Take(1), Action::Take(9)];
    let misses = job(&[add(), lookup(), only(Condition::Miss)], &actions, "sum", Some("n"));
    let misses = truth(&misses, &six_rows());
    assert_eq!(values(&misses), json!([3, 21, 21, 21]));
    assert_eq!(records(misses.answer(0, 3)), [(1, 1), (4, 1)]);
    let shuffled = job(&[add(), Step::Shuffle], &[Action::Take(1)], "sum", Some("n"));
    assert_eq!(values(&truth(&shuffled, &six_rows())), json!([21]));
}

#[test]
fn a_shuffle_reduces_by_key_and_count_is_then_the_records_own() {
    let mut scenario = job(&[Step::Shuffle, add()], &[Action::Top(2)], "max", Some("count"));
    let truth_of = |scenario: &Scenario| truth(scenario, &six_rows());
    assert_eq!(values(&truth_of(&scenario)), json!([3]));
    assert_eq!(records(truth_of(&scenario).answer(0, 0)), [(0, 3), (1, 2)]);
    (scenario.input.partitions, scenario.job.actions) = (1, vec![Action::Collect]);
    assert_eq!(records(truth_of(&scenario).answer(0, 0)), [(0, 3), (1, 2), (3, 1)]);
}

#[test]
fn a_shuffle_join_groups_records_by_key_in_the_order_they_came() {
    let mut scenario = job(&[lookup(), only(Condition::Hit)], &[Action::Collect], "count", None);
    (scenario.job.lookup, scenario.input.partitions) = (LookupBy::ShuffleJoin, 1);
    let rows = records(truth(&scenario, &six_rows()).answer(0, 0));
    assert_eq!(rows, [(0, 1), (2, 1), (5, 1), (3, 1)]);
}

#[test]
fn flat_tables_hit_by_position_and_malformed_rows_miss() {
    let scenario = job(&[lookup(), only(Condition::Hit)], &[Action::Collect], "count", None);
    for table in [Contents::Floats(vec![0.5, 0.49]), Contents::Bytes(vec![128, 127].into())] {
        let mut data = six_rows();
        data.tables.insert("broadcast".into(), vec![Arc::new(table)]);
        Arc::make_mut(&mut data.input).malformed = vec![false, false, true, false, false, false];
        assert_eq!(records(truth(&scenario, &data).answer(0, 0)), [(0, 1), (4, 1)]);
    }
}

#[test]
fn a_window_has_its_own_records_and_the_version_that_it_recorded() {
    let mut scenario = job(&[lookup(), add()], &[Action::Count], "sum", Some("n"));
    (scenario.stream, scenario.accumulators[0].when) =
        (Some(Stream { windows: 2 }), Condition::Hit);
    let oracle = Oracle::new(&Castally::default(), &scenario, &six_rows());
    let total =
        |window, version| values(&oracle.truth(window, &[("broadcast".into(), version)].into()));
    assert_eq!([total(0, 0), total(1, 1), total(1, 2)], [json!([4]), json!([5]), json!([10])]);
}

#[test]
fn a_paced_job_wraps_around_the_input_and_never_resets() {
    let mut scenario = job(&[add()], &[Action::Count], "sum", Some("n"));
    scenario.job.add_rate = Some(Rate(28.0));
    assert_eq!(values(&truth(&scenario, &six_rows())), json!([21 + 21 + 1 + 2]));
}

#[test]
fn points_share_an_oracle_only_if_they_share_job_and_data() {
    let (castally, data, mut oracles) = (Castally::default(), six_rows(), Oracles::default());
    let mut scenario = job(&[lookup(), add()], &[Action::Count], "count", None);
    let first = oracles.get(&castally, &scenario, &data);
    scenario.cluster.executors = 7;
    assert!(Arc::ptr_eq(&first, &oracles.get(&castally, &scenario, &data)));
    let other_table = Data { tables: six_rows().tables, ..data.clone() };
    assert!(!Arc::ptr_eq(&first, &oracles.get(&castally, &scenario, &other_table)));
    scenario.input.partitions = 2;
    assert!(!Arc::ptr_eq(&first, &oracles.get(&castally, &scenario, &data)));
}

#[test]
fn a_users_step_is_called_on_each_record() {
    let mut castally = Castally::default();
    castally.steps.register("even", |_, record| (record.row % 2 == 0).then_some(record));
    let even = Step::Call { name: "even".into() };
    let scenario = job(&[even, add()], &[Action::Count], "sum", Some("n"));
    let truth = Oracle::new(&castally, &scenario, &six_rows()).truth(0, &Versions::new());
    assert_eq!(values(&truth), json!([1 + 3 + 5]));
}
