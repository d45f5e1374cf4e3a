//! Defaults, units, steps and conditions.

use std::time::Duration;

use castally_scenario::*;

use crate::{scenario, sweep};

#[test]
fn a_lone_broadcast_is_looked_up_by_a_small_input() {
    let scenario = scenario("[broadcast]");
    assert_eq!(scenario.job.steps, [Step::Lookup { table: "broadcast".into() }]);
    assert_eq!((scenario.name.as_str(), scenario.input.records), ("test", 10_000));
}

#[test]
fn a_lone_accumulator_counts_every_record() {
    let scenario = scenario("[[accumulator]]");
    assert_eq!(scenario.job.steps, [Step::Add { accumulators: vec![0] }]);
    assert_eq!(scenario.accumulators, [Accumulator::default()]);
    assert!(scenario.broadcasts.is_empty());
}

#[test]
fn sizes_read_as_spark_reads_them() {
    for text in ["4m", "4mb", "4MB", "4MiB", "4096k", "4 M", "4_194_304", "0.00390625g"] {
        assert_eq!(text.parse(), Ok(Size(4 << 20)), "{text}");
    }
    for text in ["", "MiB", "-4m", "4Mbit", "4,5m", "1.2.3k", "99999999999999999999", "17000p"] {
        assert!(text.parse::<Size>().is_err(), "{text}");
    }
}

#[test]
fn rates_are_decimal_and_durations_need_a_unit() {
    assert_eq!("200Mbit".parse(), Ok(LinkRate(200_000_000)));
    assert_eq!("2.5 Gbps".parse(), Ok(LinkRate(2_500_000_000)));
    assert!("25MB/s".parse::<LinkRate>().is_err() && "25MBps".parse::<LinkRate>().is_err());
    assert_eq!("1.1k/s".parse(), Ok(Rate(1_100.0)));
    assert_eq!("1.5m".parse(), Ok(Span::seconds(90)));
    assert!("500".parse::<Span>().is_err());
}

#[test]
fn quantities_read_back_as_they_are_written() {
    let mut random = castally_engine::Random::keyed(1, 0, &[]);
    for shift in 0..2_000 {
        let number = ((random.fraction() * 1e4) as u64) << (shift % 40);
        let (size, span) = (Size(number), Span(Duration::from_nanos(number)));
        assert_eq!(size.to_string().parse(), Ok(size));
        assert_eq!(span.to_string().parse(), Ok(span));
        assert_eq!(Rate(number as f64 / 8.0).to_string().parse(), Ok(Rate(number as f64 / 8.0)));
    }
    assert_eq!(Size(3 << 19).to_string(), "1.5MiB");
}

#[test]
fn unnamed_accumulators_go_to_plain_add_or_else_to_foreach() {
    let job = |job: &str| {
        let accumulators = "accumulator = [{ name = 'a' }, { name = 'b' }, { name = 'c' }]";
        scenario(&format!("{accumulators}\n[job]\n{job}")).job
    };
    let added: Vec<_> = job("steps = ['add', 'add:b']")
        .steps
        .iter()
        .map(|step| step.accumulators().to_vec())
        .collect();
    assert_eq!(added, [vec![0, 2], vec![1]]);
    let foreach = |accumulators: &[usize]| [Action::Foreach { accumulators: accumulators.into() }];
    assert_eq!(job("steps = ['add:a,c']\nactions = ['foreach']").actions, foreach(&[1]));
    assert_eq!(
        job("steps = ['filter+add:status > 0']\nactions = ['foreach']").actions,
        foreach(&[])
    );
    assert_eq!(job("actions = ['foreach']").actions, foreach(&[0, 1, 2]));
}

#[test]
fn conditions_tell_numbers_from_text() {
    let text = |text: &str| Operand::Text(text.into());
    for (when, comparison, operand) in [
        (
            "status>=500",
            Comparison::AtLeast,
            Operand::Number(castally_scenario::Number::Whole(500)),
        ),
        ("status == '500'", Comparison::Equal, text("500")),
        ("status != ''", Comparison::NotEqual, text("")),
        ("status == OK", Comparison::Equal, Operand::Word("OK".into())),
        ("status ~ ^5<2", Comparison::Matches, text("^5<2")),
        ("status ~ 5", Comparison::Matches, text("5")),
    ] {
        let read = scenario(&format!("[[accumulator]]\nwhen = \"{when}\"")).accumulators.remove(0);
        assert_eq!(read.when, Condition::Compare { column: "status".into(), comparison, operand });
    }
}

#[test]
fn a_compound_condition_is_written_back_as_it_was_understood() {
    let read = |when: &str| {
        let text = format!("input.file = 'Cargo.toml'\n[[accumulator]]\nwhen = \"{when}\"");
        scenario(&text).accumulators.remove(0).when
    };
    for (when, understood) in [
        ("a > 1 or b < c AND NOT miss", "a > 1 or (b < `c` and not (miss))"),
        ("(a>1||b==x y)&&always", "(a > 1 or b == x y) and always"),
        ("net price (usd) >= 1_000", "`net price (usd)` >= 1000"),
        ("a not in [1, 'x, y', z]", "not (a in (1, 'x, y', 'z'))"),
        ("(a ~ ^(x|y)[)]$) or a == 'O'Brien and co'", "a ~ '^(x|y)[)]$' or a == 'O''Brien and co'"),
        ("notes == '' and hits != 2", "notes == '' and hits != 2"),
    ] {
        assert_eq!(read(when).to_string(), understood);
        assert_eq!(read(understood), read(when));
    }
}

#[test]
fn thresholds_are_held_in_base_units() {
    let text = "[expect]\nbroadcast.ready = ['> 1ms', '< 2s']\n'broadcast.encoded_bytes' = '<= \
         1k'\n'job.retries' = 0";
    let limits: Vec<_> = scenario(text).expect.thresholds.iter().map(|it| it.limit).collect();
    assert_eq!(limits, [0.001, 2.0, 1024.0, 0.0]);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let text = "description = '''\na\nb'''\n[broadcast]\nsize = '1m' # small\n";
    assert_eq!(scenario(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), scenario(text));
}

#[test]
fn results_hold_no_secrets() {
    let sweep = sweep(
        "[spark]\nmaster = 'spark://me:hunter2@host'\n[spark.conf]\nspark.task.cpus = 2\n\
         'spark.hadoop.fs.s3a.secret.key' = 'hunter2'\n'spark.a' = '-Dpassword=hunter2'",
    );
    let resolved = sweep.base.resolved();
    assert!(!resolved.to_string().contains("hunter2"), "{resolved}");
    assert_eq!(resolved["spark"]["conf"]["spark.task.cpus"], "2");
    assert_eq!(resolved["job"]["counting"], "exactly-once");
    assert_eq!(sweep.base.spark.conf["spark.hadoop.fs.s3a.secret.key"], "hunter2");
}
