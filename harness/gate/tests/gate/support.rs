//! Results to compare and to keep.

use castally_gate::history::History;
use castally_results::{Better, Machine, Metric, Point, Results, Unit, Verdict};
use fastrand::Rng;
use tempfile::TempDir;

pub const TIME: &str = "job.time";
pub const BYTES: &str = "broadcast.encoded_bytes";

/// A factor around 1, with this standard deviation.
pub fn noise(random: &mut Rng, deviation: f64) -> f64 {
    (deviation * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0)).exp()
}

/// A point whose samples lie close together, and so hide the noise between runs.
pub fn point(size: u32, seconds: f64) -> Point {
    let samples = [0.998, 0.999, 1.0, 1.0, 1.001, 1.002].map(|factor| factor * seconds).into();
    let time = Metric::from_samples(Unit::Seconds, Better::Lower, false, samples, None);
    let bytes = Metric::from_samples(Unit::Bytes, Better::Lower, true, vec![1e6], None);
    Point {
        scenario: "lookup".into(),
        backend: "local".into(),
        params: [("broadcast.size".into(), size.into())].into(),
        labels: [("broadcast.size".into(), size.to_string())].into(),
        verdict: Verdict::Pass,
        metrics: [(TIME.into(), time), (BYTES.into(), bytes)].into(),
        ..Point::default()
    }
}

/// A run of one point, on this night.
pub fn night(night: usize, seconds: f64) -> Results {
    Results {
        id: format!("run-{night}"),
        started: jiff::Timestamp::from_second(night as i64 * 86_400).unwrap(),
        points: vec![point(1, seconds)],
        ..Results::new("0.1.0", Machine::default())
    }
}

/// Nights with 2% of noise around each of these levels, for so many nights each.
pub fn nights(levels: &[(usize, f64)]) -> Vec<Results> {
    let mut random = Rng::with_seed(3);
    let levels = levels.iter().flat_map(|&(nights, level)| std::iter::repeat_n(level, nights));
    levels.enumerate().map(|(at, level)| night(at, level * noise(&mut random, 0.02))).collect()
}

pub fn history_of(runs: &[Results]) -> (History, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut history = History::open_or_create(&folder.path().join("history.db")).unwrap();
    add(&mut history, runs);
    (history, folder)
}

/// Each run's commit is its id.
pub fn add(history: &mut History, runs: &[Results]) {
    history.add(runs.iter().map(|run| (run, &run.id[..])), Some("ci")).unwrap();
}
