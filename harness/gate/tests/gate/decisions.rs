//! A comparison passes only if it could have failed.

use castally_gate::{
    Decision, INSTRUCTION_METRICS, Policy, Status, compare_instructions, compare_stored,
    paired::{Experiment, Pair, Turns},
};
use castally_results::{Better, Metric, Point, Results, Unit, Verdict};

use crate::support::{TIME, night, point};

/// The decision, and its reasons, once `edit` has changed two equal runs of five points.
fn decide(policy: &Policy, edit: impl Fn(&mut Results, &mut Results)) -> (Decision, String) {
    let run =
        |at| Results { points: (0..5).map(|size| point(size, 0.03)).collect(), ..night(at, 0.0) };
    let (mut base, mut new) = (run(0), run(1));
    edit(&mut base, &mut new);
    let found = compare_stored(("a", &base), ("b", &new), &[], policy);
    (found.decision(), found.cannot_tell.concat())
}

#[track_caller]
fn assert_cannot_tell(reason: &str, edit: impl Fn(&mut Results, &mut Results)) {
    let (decision, reasons) = decide(&Policy::default(), edit);
    assert!(
        decision == Decision::CannotTell && reasons.contains(reason),
        "{decision:?}: {reasons}"
    );
}

fn set_times(run: &mut Results, samples: &[f64]) {
    let time = Metric::from_samples(Unit::Seconds, Better::Lower, false, samples.into(), None);
    run.points.iter_mut().for_each(|point| _ = point.metrics.insert(TIME.into(), time.clone()));
}

#[test]
fn stored_results_that_show_nothing_cannot_tell() {
    assert_eq!(decide(&Policy::default(), |_, _| {}).0, Decision::Passed);
    assert_cannot_tell("no point in common", |_, new| new.points = vec![point(9, 0.03)]);
    assert_cannot_tell("unmeasured", |_, new| new.points[2].verdict = Verdict::Skipped);
    assert_cannot_tell("failed", |base, new| {
        [base, new].into_iter().for_each(|run| run.points[0].verdict = Verdict::Fail);
    });
    assert_cannot_tell("tripling", |_, new| set_times(new, &[0.03]));
    let policy = Policy { metrics: vec!["driver.cpu".into()], ..Policy::default() };
    assert!(decide(&policy, |_, _| {}).1.contains("gated metric (driver.cpu)"));
}

#[test]
fn a_busy_machine_cannot_tell_with_or_without_a_reference_loop() {
    assert_cannot_tell("too busy", |base, new| {
        (base.yardstick, new.yardstick) = (vec![0.01], vec![0.02])
    });
    assert_cannot_tell("too busy", |base, new| {
        (base.yardstick, new.yardstick) = (vec![0.02], vec![0.01])
    });
    assert_cannot_tell("too busy", |_, new| set_times(new, &[0.07; 6]));
    assert_cannot_tell("too busy", |_, new| set_times(new, &[0.03, 0.03, 0.04, 0.05, 0.07, 0.08]));
    let slower_on_an_idle_machine = |base: &mut Results, new: &mut Results| {
        (base.yardstick, new.yardstick) = (vec![0.01], vec![0.01]);
        set_times(new, &[0.07; 6]);
    };
    assert_eq!(decide(&Policy::default(), slower_on_an_idle_machine).0, Decision::Failed);
}

#[test]
fn a_missing_point_fails_unless_it_is_accepted() {
    let mut base = night(0, 0.03);
    base.points.push(point(2, 0.03));
    let mut found = compare_stored(("a", &base), ("b", &night(1, 0.03)), &[], &Policy::default());
    found.accept_missing(|point| point.name.contains("size=3"));
    assert_eq!(found.decision(), Decision::Failed);
    found.accept_missing(|point| point.name.contains("size=2"));
    assert_eq!(found.decision(), Decision::Passed);
}

#[test]
fn a_budget_too_short_for_a_doubling_says_what_it_would_need() {
    let reasons = |points: u32, seconds: f64| {
        let mut experiment = Experiment::new(&Policy::default(), points as usize, seconds);
        let turns = Turns { better: Better::Lower, samples: vec![(1.0, 1.0)] };
        let (pair, mut left) =
            (Pair { seconds: 10.0, metrics: [(TIME.into(), turns)].into() }, seconds);
        while let Some(point) = experiment.next(left) {
            experiment.record(point, &pair);
            left -= pair.seconds;
        }
        let points: Vec<Point> = (0..points).map(|size| point(size, 1.0)).collect();
        experiment.conclude(("a", &points), ("b", &points)).cannot_tell.concat()
    };
    assert!(reasons(1, 59.0).contains("--budget of 70s"));
    assert!(reasons(4, 85.0).contains("--budget of 100s"));
    assert_eq!([reasons(1, 70.0), reasons(4, 100.0)], ["", ""]);
}

#[test]
fn instructions_regress_only_if_every_sample_is_beyond_the_band() {
    let status = |base: f64, factors: [f64; 3]| {
        let side = |counts: [f64; 3]| {
            let counts =
                Metric::from_samples(Unit::Count, Better::Lower, false, counts.into(), None);
            [Point { metrics: [(INSTRUCTION_METRICS[2].into(), counts)].into(), ..point(1, 1.0) }]
        };
        let (old, new) = (side([base; 3]), side(factors.map(|factor| base * factor)));
        compare_instructions(("a", &old), ("b", &new), &Policy::for_instructions()).points[0].status
    };
    assert_eq!(status(1e8, [1.009, 1.01, 1.011]), Status::Regressed);
    assert_eq!(status(1e8, [1.001, 1.01, 1.011]), Status::Inconclusive);
    assert_eq!(status(1e8, [0.999, 1.0, 1.002]), Status::Unchanged);
    assert_eq!(status(1e8, [0.99; 3]), Status::Improved);
    assert_eq!(status(1e5, [1.01; 3]), Status::Unchanged);
}
