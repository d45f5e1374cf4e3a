//! Comparisons of two stored results.

use castally_gate::{Comparison, Policy, Status, compare_stored};
use castally_results::{Metric, Results, Unit, Verdict};

use crate::support::{BYTES, TIME, history_of, night, nights, point};

fn compare(base: &Results, new: &Results, history: &[Results]) -> Comparison {
    let series = history_of(history).0.series("ci").unwrap();
    compare_stored(("a", base), ("b", new), &series, &Policy::default())
}

fn time_status(factor: f64, history: &[Results]) -> Status {
    compare(&night(900, 0.03), &night(901, 0.03 * factor), history).points[0].metrics[TIME].status
}

#[test]
fn without_a_history_only_a_gross_change_counts() {
    let statuses = [1.0, 1.3, 2.0, 0.4].map(|factor| time_status(factor, &[]));
    use Status::*;
    assert_eq!(statuses, [Inconclusive, Inconclusive, Regressed, Improved]);
    let notes = compare(&night(0, 0.03), &night(1, 0.03), &[]).notes;
    assert!(notes[0].contains("Too little history"), "{notes:?}");
}

#[test]
fn a_history_gives_the_noise_between_runs() {
    let history = nights(&[(30, 0.03)]);
    assert_eq!(time_status(1.3, &history), Status::Regressed);
    assert_eq!(time_status(1.06, &history), Status::Inconclusive);
    assert_eq!(time_status(1.3, &history[..4]), Status::Inconclusive);

    let steady: Vec<_> = (0..30).map(|at| night(at, 0.03 + 1e-4 * (at % 3) as f64)).collect();
    assert_eq!(time_status(1.01, &steady), Status::Unchanged);
}

#[test]
fn neither_an_old_step_nor_the_run_under_judgement_counts_as_noise() {
    let mut history = nights(&[(20, 0.01), (20, 0.03)]);
    history.push(night(901, 0.3));
    assert_eq!(time_status(1.3, &history), Status::Regressed);
}

#[test]
fn a_busy_machine_excuses_a_timing_but_only_so_far() {
    let history = nights(&[(30, 0.03)]);
    let on_machine = |slowness: f64, factor: f64, history: &[Results]| {
        let base = Results { yardstick: vec![0.01; 5], ..night(900, 0.03) };
        let new = Results { yardstick: vec![0.01 * slowness; 5], ..night(901, 0.03 * factor) };
        let comparison = compare(&base, &new, history);
        (comparison.regressed(), comparison.cannot_tell.concat().contains("as slow during b"))
    };
    for history in [&history[..], &[]] {
        assert_eq!(on_machine(1.05, 2.5, history), (true, false));
        assert_eq!(on_machine(0.5, 2.5, history), (true, false));
        assert_eq!(on_machine(2.0, 2.5, history), (false, true));
        assert_eq!(on_machine(2.0, 10.0, history), (true, true));
    }
}

#[test]
fn a_few_disturbed_samples_or_one_more_page_are_no_regression() {
    let steady: Vec<_> = (0..30).map(|at| night(at, 0.03 + 1e-4 * (at % 3) as f64)).collect();
    let mut disturbed = night(901, 0.03);
    let time = disturbed.points[0].metrics.get_mut(TIME).unwrap();
    let samples = vec![0.03, 0.03, 0.03, 0.09, 0.09, 0.09];
    *time = Metric::from_samples(time.unit, time.better, false, samples, None);
    assert!(!compare(&night(900, 0.03), &disturbed, &steady).regressed());

    let memory = |at, mebibytes: f64| {
        let mut run = night(at, mebibytes * f64::from(1 << 20));
        run.points[0].metrics.get_mut(TIME).unwrap().unit = Unit::Bytes;
        run
    };
    let history: Vec<_> = (0..30).map(|at| memory(at, 60.0)).collect();
    let regressed =
        |mebibytes| compare(&memory(900, 60.0), &memory(901, mebibytes), &history).regressed();
    assert_eq!([62.0, 66.0].map(regressed), [false, true]);
}

#[test]
fn one_more_byte_of_an_exact_counter_is_a_regression() {
    let (base, mut new) = (night(0, 0.03), night(1, 0.03));
    assert_eq!(compare(&base, &new, &[]).points[0].metrics[BYTES].status, Status::Unchanged);
    new.points[0].metrics.get_mut(BYTES).unwrap().median += 1.0;
    assert!(compare(&base, &new, &[]).regressed());
    assert_eq!(compare(&new, &base, &[]).points[0].status, Status::Improved);
}

#[test]
fn a_simulated_time_needs_no_history_and_is_held_to_the_band() {
    let status = |seconds| {
        let mut runs = [night(0, 1.0), night(1, seconds)];
        runs.iter_mut().for_each(|run| run.points[0].metrics.get_mut(TIME).unwrap().exact = true);
        compare(&runs[0], &runs[1], &[]).points[0].status
    };
    assert_eq!([1.04, 1.06].map(status), [Status::Unchanged, Status::Regressed]);
}

#[test]
fn a_verdict_that_turns_is_a_regression_with_its_reason() {
    let (base, mut new) = (night(0, 0.03), night(1, 0.03));
    new.points[0].verdict = Verdict::Fail;
    new.points[0].problems.push("hits: expected 8000, observed 12000".into());
    let comparison = compare(&base, &new, &[]);
    assert!(comparison.regressed());
    assert!(comparison.summary().styled().contains("observed 12000"));
    assert_eq!(compare(&new, &new, &[]).points[0].status, Status::Inconclusive);
}

#[test]
fn a_metric_that_is_not_gated_is_shown_and_fails_nothing() {
    let [mut base, mut new] = [night(0, 0.03), night(1, 0.3)];
    for run in [&mut base, &mut new] {
        let time = run.points[0].metrics.remove(TIME).unwrap();
        run.points[0].metrics.insert("driver.cpu".into(), time);
    }
    let comparison = compare(&base, &new, &[]);
    assert!(!comparison.regressed());
    assert!(comparison.summary().markdown().contains("regressed (not gated)"));
}

#[test]
fn points_on_one_side_other_machines_and_other_versions_are_named() {
    let (mut base, mut new) = (night(0, 0.03), night(1, 0.03));
    base.points.push(point(2, 0.03));
    new.points.insert(0, point(3, 0.03));
    new.machine.cores = 64;
    new.version = "0.2.0".into();
    let comparison = compare(&base, &new, &[]);
    let statuses: Vec<_> = comparison.points.iter().map(|point| point.status).collect();
    assert_eq!(statuses, [Status::New, Status::Inconclusive, Status::Missing]);
    let text = comparison.summary().styled();
    for wanted in ["size=2: missing", "size=3: new", "machines differ", "0.1.0 -> 0.2.0"] {
        assert!(text.contains(wanted), "{wanted} in {text}");
    }
}

#[test]
fn names_stay_text_in_markdown_and_in_a_terminal() {
    let mut run = night(0, 0.03);
    run.points[0].scenario = "<img src=x>|*a*\u{1b}[2J".into();
    let summary = compare(&run, &run, &[]).summary();
    assert!(summary.markdown().contains(r"\<img src=x\>\|\*a\*"));
    assert!(!summary.styled().contains("\u{1b}[2J"));
}
