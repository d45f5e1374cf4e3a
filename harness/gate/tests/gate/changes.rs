//! Change points in a history, and accepting them.

use castally_gate::{
    Policy,
    history::{FAILED, History, Review, State, find_steps},
};
use castally_results::{Results, Verdict};
use fastrand::Rng;

use crate::support::{BYTES, add, history_of, night, nights, noise, point};

fn review(history: &mut History) -> Review {
    history.review(None, &Policy::default()).unwrap()
}

fn review_of(runs: &[Results]) -> Review {
    review(&mut history_of(runs).0)
}

fn states(review: &Review) -> Vec<(&str, State)> {
    review.changes.iter().map(|change| (&change.first_after.commit[..], change.state)).collect()
}

#[test]
fn a_step_is_placed_between_two_commits_with_what_else_changed_there() {
    let mut runs = nights(&[(60, 0.030), (40, 0.033)]);
    for (at, run) in runs.iter_mut().enumerate() {
        let version = if at < 60 { "3.5.6" } else { "4.3.0" };
        run.points[0].environment.insert("spark".into(), version.into());
    }
    // The order in which they are added does not matter.
    runs.reverse();
    let review = review_of(&runs);
    assert_eq!(states(&review), [("run-60", State::Regressed)]);
    let (low, high) = review.changes[0].interval.unwrap();
    assert!(0.08 < low && low < 0.1 && 0.1 < high && high < 0.12, "{low} {high}");
    let text = review.summary().styled();
    assert!(text.contains("run-59..run-60") && text.contains("spark: 3.5.6 -> 4.3.0"), "{text}");
}

#[test]
fn noise_of_many_shapes_has_no_steps() {
    let mut random = Rng::with_seed(1);
    let shapes: [fn(&mut Rng, f64) -> f64; 4] = [
        |random, _| noise(random, 0.07).ln(),
        |random, _| noise(random, 0.01).ln() + if random.f64() < 0.15 { 0.4 } else { 0.0 },
        |random, _| (1.0 + 0.01 / random.f64()).ln(),
        |random, last| 0.5 * last + noise(random, 0.04).ln(),
    ];
    for (shape, next) in shapes.iter().enumerate() {
        let with_steps = (0..200).filter(|_| {
            let series = std::iter::successors(Some(0.0), |&last| Some(next(&mut random, last)));
            !find_steps(&series.take(100).collect::<Vec<_>>(), &[], 12, 0.05).is_empty()
        });
        let with_steps = with_steps.count();
        assert!(with_steps <= 1, "{with_steps} of shape {shape}");
    }
}

#[test]
fn a_wild_run_is_watched_but_neither_makes_nor_hides_a_step() {
    let latest = review_of(&nights(&[(30, 0.03), (1, 0.3)]));
    assert_eq!((latest.changes.len(), latest.watch.len()), (0, 1));
    let earlier = review_of(&nights(&[(10, 0.03), (1, 0.3), (19, 0.03), (20, 0.036)]));
    assert_eq!(states(&earlier), [("run-30", State::Regressed)]);
    assert!(earlier.watch.is_empty());
}

#[test]
fn a_large_step_shows_on_its_third_run() {
    assert!(!review_of(&nights(&[(20, 0.03), (2, 0.045)])).regressed());
    assert!(review_of(&nights(&[(20, 0.03), (3, 0.045)])).regressed());
}

#[test]
fn a_regression_that_was_undone_needs_no_accepting() {
    let review = review_of(&nights(&[(40, 0.03), (8, 0.04), (40, 0.03)]));
    assert_eq!(states(&review), [("run-48", State::Improved), ("run-40", State::Recovered)]);
    assert!(review_of(&nights(&[(40, 0.03), (8, 0.06), (40, 0.04)])).regressed());
}

#[test]
fn accepting_a_regression_holds_as_runs_come_and_does_not_cover_the_next() {
    let runs = nights(&[(30, 0.03), (9, 0.04), (21, 0.05)]);
    // The second step has begun, but cannot be seen yet.
    let (mut history, _folder) = history_of(&runs[..40]);
    let mut open = review(&mut history).changes;
    history.accept(&mut open, "checksums").unwrap();
    assert_eq!(states(&review(&mut history)), [("run-30", State::Accepted)]);

    add(&mut history, &runs[40..]);
    let later = review(&mut history);
    assert_eq!(states(&later), [("run-39", State::Regressed), ("run-30", State::Accepted)]);
    assert_eq!(later.changes[1].reason.as_deref(), Some("checksums"));
}

#[test]
fn exact_counters_and_verdicts_change_in_one_run() {
    let mut runs = nights(&[(3, 0.03)]);
    runs[1].points[0].metrics.get_mut(BYTES).unwrap().median += 1.0;
    runs[2].points[0].verdict = Verdict::Fail;
    let review = review_of(&runs);
    assert_eq!(states(&review), [("run-2", State::Regressed), ("run-1", State::Regressed)]);
    assert_eq!([&review.changes[0].metric, &review.changes[1].metric], [FAILED, BYTES]);
}

#[test]
fn each_machine_has_series_of_its_own() {
    let runs = nights(&[(20, 0.03), (20, 0.06)]);
    let (mut history, _folder) = history_of(&runs[..20]);
    history.add(runs[20..].iter().map(|run| (run, "")), Some("slower")).unwrap();
    let both = review(&mut history);
    assert_eq!((both.series, both.changes.len()), (2, 0));
    assert_eq!(history.review(Some("slower"), &Policy::default()).unwrap().runs, 20);
}

#[test]
fn a_point_that_stops_being_measured_is_listed() {
    let mut runs = nights(&[(3, 0.03)]);
    runs[0].points.push(point(2, 0.03));
    let absent = review_of(&runs).absent;
    assert!(matches!(&absent[..], [series] if series.name.ends_with("size=2")), "{absent:?}");
}

#[test]
fn a_thousand_runs_give_each_of_their_steps_and_a_page() {
    let levels: Vec<_> = (0..10).map(|step| (100, 0.03 * 1.2_f64.powi(step % 3))).collect();
    let mut runs = nights(&levels);
    runs.iter_mut().for_each(|run| run.points[0].scenario = "<script>".into());
    let review = review_of(&runs);
    let mut places: Vec<_> = states(&review).into_iter().map(|(commit, _)| commit).collect();
    places.sort_unstable();
    assert_eq!(places, (1..10).map(|step| format!("run-{step}00")).collect::<Vec<_>>());
    let page = review.trends_html();
    assert!(page.contains("<svg") && page.contains("run-900") && !page.contains("<script>"));
}

/// 100 nights of 8 points on a machine whose speed varies by 18%, with these factors from the 60th.
fn drifting(factors: [f64; 8]) -> Vec<Results> {
    let mut random = Rng::with_seed(5);
    let run = |at| {
        let machine = noise(&mut random, 0.18);
        let measure = |(size, factor): (u32, f64)| {
            let step = if at < 60 { 1.0 } else { factor };
            point(size, 0.03 * machine * step * noise(&mut random, 0.02))
        };
        Results { points: (0..).zip(factors).map(measure).collect(), ..night(at, 0.0) }
    };
    (0..100).map(run).collect()
}

#[test]
fn the_other_timings_show_a_step_that_the_machines_drift_would_hide() {
    let mut runs = drifting([1.12, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    assert_eq!(states(&review_of(&runs)), [("run-60", State::Regressed)]);
    runs.iter_mut().for_each(|run| run.points.truncate(1));
    assert_eq!(states(&review_of(&runs)), []);
}

#[test]
fn a_step_of_most_timings_is_neither_taken_for_drift_nor_blamed_on_the_rest() {
    let count = |factors, state| {
        let changes = review_of(&drifting(factors)).changes;
        assert!(changes.iter().all(|change| change.state == state), "{changes:?}");
        changes.len()
    };
    assert_eq!(count([1.5; 8], State::Regressed), 8);
    assert_eq!(count([1.0, 0.6, 0.6, 0.6, 0.6, 0.6, 0.6, 0.6], State::Improved), 7);
}
