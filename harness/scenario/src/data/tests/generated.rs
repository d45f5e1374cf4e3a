//! The generated log and tables, conditions, and the wire format.

use std::collections::HashSet;

use super::*;
use crate::{Comparison, Condition, Operand, Shape, Size, Step};

const SHAPES: [Shape; 4] = [Shape::Map, Shape::Records, Shape::Floats, Shape::Bytes];

fn whole_log(malformed: Malformed) -> Arc<Table> {
    let as_text = LOG_COLUMNS.iter().map(|column| (column.name, Reads::Text));
    let numeric = LOG_COLUMNS.iter().filter(|column| column.holds != CellType::Text);
    let as_numbers = numeric.map(|column| (column.name, Reads::Numbers));
    let mut scenario = reading(&as_text.chain(as_numbers).collect::<Vec<_>>());
    scenario.seed = 7;
    scenario.input.malformed = malformed;
    make(&scenario).unwrap().input
}

fn with_table(table: Broadcast) -> Scenario {
    let mut scenario = reading(&[]);
    scenario.seed = 7;
    scenario.broadcasts.insert("table".into(), table);
    scenario.job.steps = vec![Step::Lookup { table: "table".into() }];
    scenario
}

fn contents(shape: Shape, bytes: u64) -> Arc<Contents> {
    let table = Broadcast { shape, size: Size(bytes), ..Broadcast::default() };
    make(&with_table(table)).unwrap().tables["table"][0].clone()
}

/// Stored results and seeds mean nothing once these change.
#[test]
fn a_seed_always_gives_the_same_data() {
    assert_eq!(whole_log(Malformed::Keep).digest(), 1062524063793988);
    assert_eq!(
        SHAPES.map(|shape| contents(shape, 10_000).digest()),
        [60023320420475, 55220331255851, 43036930137045, 43038073717727]
    );
}

#[test]
fn a_column_depends_on_the_seed_and_on_no_other_column() {
    let whole = whole_log(Malformed::Error);
    for LogColumn { name, .. } in LOG_COLUMNS {
        let alone = |seed| make(&Scenario { seed, ..reading(&[(name, Reads::Text)]) }).unwrap();
        assert_eq!(alone(7).input.columns.len(), 1);
        assert_eq!(texts(&alone(7).input, name), texts(&whole, name));
        assert_ne!(texts(&alone(8).input, name), texts(&whole, name));
    }
}

#[test]
fn malformed_rows_are_rare_and_blank_and_change_no_other_row() {
    let (clean, kept) = (whole_log(Malformed::Error), whole_log(Malformed::Keep));
    assert!(clean.malformed.is_empty());
    assert!((3..=20).contains(&kept.malformed.iter().filter(|&&flag| flag).count()));
    for (column, row) in LOG_COLUMNS.iter().flat_map(|c| (0..1000).map(move |row| (c, row))) {
        let original = clean.columns[column.name].cell(row, column.holds);
        let expected = original.filter(|_| !kept.is_malformed(row));
        assert_eq!(kept.columns[column.name].cell(row, column.holds), expected);
    }
}

#[test]
fn a_large_log_has_about_100_000_skewed_addresses() {
    let mut scenario = reading(&[("ip", Reads::Text)]);
    scenario.input.records = 1_000_000;
    let data = make(&scenario).unwrap();
    let mut counts = foldhash::HashMap::<_, u32>::default();
    data.input.columns["ip"].texts.iter().for_each(|ip| *counts.entry(ip).or_default() += 1);
    assert!((90_000..=100_000).contains(&counts.len()), "{}", counts.len());
    assert!(counts.values().any(|&count| count > 50_000));
    assert!(counts.keys().all(|ip| ip.parse::<std::net::Ipv4Addr>().is_ok()));
}

#[test]
fn each_version_of_a_table_of_any_size_is_both_hit_and_missed_and_differently() {
    for bytes in [1 << 10, 1 << 16, 3 << 20] {
        let table = Broadcast { size: Size(bytes), reload_every: Some(1), ..Broadcast::default() };
        let data = make(&with_table(table)).unwrap();
        let hits = data.tables["table"].iter().map(|version| {
            let Contents::Map { keys, .. } = &**version else { panic!("not a map") };
            let distinct: HashSet<_> = keys.iter().collect();
            assert_eq!(distinct.len(), keys.len());
            data.input.columns["ip"].texts.iter().filter(|ip| distinct.contains(ip)).count()
        });
        let hits: HashSet<_> = hits.collect();
        assert_eq!(hits.len(), 3);
        assert!(hits.iter().all(|hits| (50..700).contains(hits)), "{bytes} bytes: {hits:?}");
    }
}

#[test]
fn a_table_has_the_size_or_the_entries_asked_for() {
    for shape in SHAPES {
        assert!((99_900..=100_001).contains(&contents(shape, 100_001).bytes()));
        assert_eq!(contents(shape, 0).len(), 1);
        let table = Broadcast { shape, entries: Some(10_001), ..Broadcast::default() };
        let table = &make(&with_table(table)).unwrap().tables["table"][0];
        assert_eq!(table.len(), 10_001);
        match &**table {
            Contents::Map { .. } => assert_eq!((table.bytes() + 5_000) / 10_001, 41),
            Contents::Records { keys, .. } => assert!(keys.iter().is_sorted()),
            Contents::Floats(floats) => assert!(floats.iter().all(|f| (0.0..1.0).contains(f))),
            Contents::Bytes(bytes) => assert_eq!(bytes.iter().collect::<HashSet<_>>().len(), 256),
        }
    }
}

#[test]
fn only_what_the_job_reads_is_made() {
    let columns =
        |scenario| make(&scenario).unwrap().input.columns.keys().cloned().collect::<String>();
    let lookup = |shape| with_table(Broadcast { shape, size: Size(99), ..Broadcast::default() });
    assert_eq!(columns(lookup(Shape::Map)), "ip");
    assert_eq!(columns(lookup(Shape::Bytes)), "");
    let mut listed = reading(&[]);
    listed.input.columns = vec!["path".into()];
    assert_eq!(columns(listed), "path");
    let mut counts = reading(&[("count", Reads::Numbers)]);
    counts.job.steps = vec![Step::Shuffle, Step::Add { accumulators: vec![0] }];
    assert_eq!(columns(counts.clone()), "ip");
    counts.job.steps.reverse();
    refused(make(&counts), &["no column `count`"]);
    refused(make(&reading(&[("staus", Reads::Text)])), &["did you mean `status`?"]);
    refused(make(&reading(&[("amount", Reads::WholeNumbers)])), &["not hold whole numbers"]);
}

#[test]
fn points_share_their_data() {
    let scenario = with_table(Broadcast { size: Size(99), ..Broadcast::default() });
    let mut store = DataStore::default();
    let [first, second] = [(); 2].map(|()| store.data(&scenario, &[]).unwrap());
    assert!(Arc::ptr_eq(&first.input, &second.input));
    assert!(Arc::ptr_eq(&first.tables["table"][0], &second.tables["table"][0]));
    assert_ne!(store.data(&Scenario { seed: 8, ..scenario }, &[]).unwrap().input, first.input);
}

#[test]
fn comparisons_skip_malformed_rows_and_blank_numbers() {
    let table = input("a.csv", "ip,ms\na,5\nb,\nc,x\n,7.5\n", Malformed::Keep).unwrap();
    let rows = |column: &str, comparison, operand| {
        let test = table.test(&Condition::Compare { column: column.into(), comparison, operand });
        (0..4).filter(|&row| test.holds(row, false)).collect::<Vec<_>>()
    };
    assert_eq!(rows("ms", Comparison::NotEqual, Operand::Number(crate::Number::Whole(5))), [3]);
    assert_eq!(rows("ms", Comparison::AtMost, Operand::Number(crate::Number::Whole(5))), [0]);
    assert_eq!(rows("ip", Comparison::Equal, Operand::Text(String::new())), [3]);
    assert_eq!(rows("ip", Comparison::Matches, Operand::Text("^[b-z]".into())), [1]);
    assert!(table.test(&Condition::Malformed).holds(2, false));
}

#[test]
fn data_survives_the_wire_and_damage_is_an_error() {
    let mut bytes = Vec::new();
    let all = SHAPES.map(|shape| contents(shape, 100_000));
    all.iter().for_each(|contents| contents.write_to(&mut bytes).unwrap());
    let mut rest = &bytes[..];

    all.iter().for_each(|one| assert_eq!(Contents::read_from(&mut rest).unwrap(), **one));
    assert!(rest.is_empty());

    bytes.clear();
    contents(Shape::Map, 200).write_to(&mut bytes).unwrap();
    for index in 0..bytes.len() {
        assert!(Contents::read_from(&bytes[..index]).is_err());
        let mut damaged = bytes.clone();
        damaged[index] = 0xff;
        assert!(Contents::read_from(&damaged[..]).is_err(), "byte {index}");
    }
}

#[test]
fn an_input_is_read_in_place_and_one_that_is_cut_short_is_an_error() {
    let written = |table: &Table| {
        let mut bytes = Vec::new();
        table.write_to(&mut bytes).unwrap();
        &*bytes.leak()
    };
    let log = whole_log(Malformed::Keep);
    let bytes = written(&log);
    let viewed = Table::view(bytes).unwrap();
    assert_eq!(viewed, *log);
    assert!(bytes.as_ptr_range().contains(&viewed.columns["ip"].texts.get(0).as_ptr()));

    let bytes = written(&input("a.csv", "ip,ms\na,5\nb,\n", Malformed::Keep).unwrap());
    assert!((0..bytes.len()).all(|end| Table::view(&bytes[..end]).is_err()));
}
