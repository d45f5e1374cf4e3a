//! The paired test and its allocation of pairs.

use castally_gate::{
    Policy, Status,
    paired::{Experiment, Pair, Turns},
};
use castally_results::Better;
use fastrand::Rng;

use crate::support::{TIME, noise};

/// Runs 12 points for `pairs` pairs of a second. `ratio` gives new over base for a point.
fn compare(pairs: u32, better: Better, mut ratio: impl FnMut(usize) -> f64) -> Experiment {
    let mut left = f64::from(pairs) + 0.5;
    let mut experiment = Experiment::new(&Policy::default(), 12, left);
    while let Some(point) = experiment.next(left) {
        let turns = Turns { better, samples: vec![(1.0, ratio(point))] };
        experiment.record(point, &Pair { seconds: 1.0, metrics: [(TIME.into(), turns)].into() });
        left -= 1.0;
    }
    experiment
}

/// Point 5 changes by `factor`, amid 3% of noise.
fn with_change(seed: u64, better: Better, factor: f64) -> Experiment {
    let mut random = Rng::with_seed(seed);
    compare(170, better, |point| noise(&mut random, 0.03) * if point == 5 { factor } else { 1.0 })
}

fn any(experiment: &Experiment, status: Status) -> bool {
    (0..12).any(|point| experiment.status(point, TIME) == Some(status))
}

#[test]
fn noise_of_any_shape_raises_no_alarm() {
    let mut random = Rng::with_seed(1);
    let process_times: [fn(&mut Rng) -> f64; 3] = [
        |random| noise(random, 0.05),
        |random| if random.bool() { 1.0 } else { 1.4 },
        |random| 1.0 + 0.02 / random.f64(),
    ];
    for time in process_times {
        let mut ratio = |_| time(&mut random) / time(&mut random);
        let alarms =
            (0..100).filter(|_| any(&compare(200, Better::Lower, &mut ratio), Status::Regressed));
        assert!(alarms.count() <= 1);
    }
}

#[test]
fn a_five_percent_slowdown_of_one_point_is_caught_by_following_it_up() {
    let estimates: Vec<_> = (0..50)
        .map(|seed| with_change(seed, Better::Lower, 1.05).estimate(5, TIME).unwrap())
        .collect();
    let caught = || estimates.iter().filter(|estimate| estimate.status == Status::Regressed);
    assert!(caught().count() >= 45, "{}", caught().count());
    assert!(caught().all(|estimate| estimate.pairs.unwrap() > 170 / 12));
    let covered = estimates.iter().filter_map(|estimate| estimate.interval);
    assert!(covered.filter(|(low, high)| (*low..*high).contains(&1.05_f64.ln())).count() >= 47);
}

#[test]
fn the_direction_of_a_metric_decides_what_is_a_regression() {
    for (better, factor, status) in [
        (Better::Lower, 0.8, Status::Improved),
        (Better::Higher, 0.8, Status::Regressed),
        (Better::Higher, 1.25, Status::Improved),
    ] {
        let estimate = with_change(1, better, factor).estimate(5, TIME).unwrap();
        let (low, high) = estimate.interval.unwrap();
        assert_eq!(estimate.status, status);
        assert!(low < factor.ln() && factor.ln() < high && (low..high).contains(&estimate.shift));
    }
}

#[test]
fn quiet_points_are_unchanged_and_the_comparison_stops_early() {
    let (mut random, mut taken) = (Rng::with_seed(2), 0);
    let experiment = compare(1000, Better::Lower, |_| {
        taken += 1;
        noise(&mut random, 0.005)
    });
    assert!(taken < 120, "{taken}");
    for point in 0..12 {
        let estimate = experiment.estimate(point, TIME).unwrap();
        let (low, high) = estimate.interval.unwrap();
        assert_eq!(estimate.status, Status::Unchanged);
        assert!(-0.05 < low && high < 0.05 && estimate.detectable.unwrap() < 0.05);
    }
}

#[test]
fn a_slowdown_of_only_some_samples_is_caught() {
    let samples = [1.0, 1.6, 1.0, 1.6, 1.6, 1.0].map(|new| (1.0, new)).into();
    let turns = Turns { better: Better::Lower, samples };
    let pair = Pair { seconds: 1.0, metrics: [(TIME.into(), turns)].into() };
    let mut experiment = Experiment::new(&Policy::default(), 1, 60.0);
    (0..20).for_each(|_| experiment.record(0, &pair));
    assert_eq!(experiment.status(0, TIME), Some(Status::Regressed));
}

#[test]
fn a_metric_too_noisy_to_decide_does_not_starve_the_others() {
    let caught = (0..50).filter(|&seed| {
        let mut random = Rng::with_seed(seed);
        let experiment = compare(130, Better::Lower, |point| match point {
            0..=3 => noise(&mut random, 0.3),
            5 => 1.05 * noise(&mut random, 0.03),
            _ => noise(&mut random, 0.03),
        });
        experiment.status(5, TIME) == Some(Status::Regressed)
    });
    let caught = caught.count();
    assert!(caught >= 45, "{caught}");
}

#[test]
fn a_sure_but_tiny_change_is_no_regression() {
    let experiment = compare(1000, Better::Lower, |_| 1.01);
    assert_eq!(experiment.status(0, TIME), Some(Status::Unchanged));
}

#[test]
fn too_few_pairs_are_inconclusive_and_could_see_nothing() {
    let estimate = compare(15, Better::Lower, |_| 1.5).estimate(0, TIME).unwrap();
    assert_eq!(estimate.status, Status::Inconclusive);
    assert_eq!((estimate.interval, estimate.detectable), (None, None));
}

#[test]
fn a_doubling_in_every_pair_needs_only_six() {
    let experiment = compare(200, Better::Lower, |point| if point == 5 { 2.1 } else { 1.0 });
    let estimate = experiment.estimate(5, TIME).unwrap();
    assert_eq!((estimate.status, estimate.pairs), (Status::Regressed, Some(6)));
}

#[test]
fn when_every_point_slows_and_time_is_short_one_is_still_proven() {
    assert!(any(&compare(60, Better::Lower, |_| 1.3), Status::Regressed));
}
