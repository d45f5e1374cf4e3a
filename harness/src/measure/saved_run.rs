//! The results of a run that is under way, saved as each point finishes.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use castally_results::{Point, RESULTS_FILE, Results};

use super::schedule::is_pending;

/// Saving takes longer as the file grows. With more points than this, it waits until the unsaved
/// work has taken `WORK_PER_SAVE` times as long as the last save.
const ALWAYS_SAVED: usize = 500;
const WORK_PER_SAVE: u32 = 10;

pub struct SavedRun {
    results: Results,
    file: PathBuf,
    /// The position of each point, by its name.
    positions: HashMap<String, usize>,
    /// How many times of the reference loop came from before a `--resume`.
    earlier_times: usize,
    saved_at: Instant,
    time_to_save: Duration,
}

impl SavedRun {
    /// `results` holds every point, those that have not run included.
    pub fn new(results: Results, folder: &Path) -> Self {
        Self {
            positions: results.points.iter().map(Point::name).zip(0..).collect(),
            earlier_times: results.yardstick.len(),
            results,
            file: folder.join(RESULTS_FILE),
            saved_at: Instant::now(),
            time_to_save: Duration::ZERO,
        }
    }

    /// `reference_times` is every time of the reference loop that this process has taken.
    pub(super) fn record(&mut self, point: &Point, reference_times: &[f64]) {
        self.results.points[self.positions[&point.name()]] = point.clone();
        self.results.yardstick.truncate(self.earlier_times);
        self.results.yardstick.extend(reference_times);
        let is_due = self.saved_at.elapsed() >= self.time_to_save * WORK_PER_SAVE;
        if is_due || self.results.points.len() <= ALWAYS_SAVED {
            let began = Instant::now();
            let so_far = ended(self.results.clone(), "castally was killed, or is still running");
            // The run goes on, since the last write may yet succeed.
            if let Err(error) = so_far.write(&self.file) {
                eprintln!("{error}");
            }
            (self.saved_at, self.time_to_save) = (Instant::now(), began.elapsed());
        }
    }

    /// `stop` says why the run ended before its last point, if it did.
    pub(super) fn finish(self, stop: Option<String>) -> Results {
        match stop {
            Some(why) => ended(self.results, &why),
            None if self.results.points.iter().any(is_pending) => {
                ended(self.results, "the points that this command left out have not run yet")
            }
            None => self.results,
        }
    }
}

fn ended(mut results: Results, why: &str) -> Results {
    for point in results.points.iter_mut().filter(|point| is_pending(point)) {
        point.problems.push(why.into());
    }
    Results { cut_short: Some(why.into()), ..results }
}
