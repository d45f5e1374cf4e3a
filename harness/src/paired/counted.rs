//! Compares the instructions that two sides take for a sample on the simulator.
//!
//! The simulator really runs the codecs and the tasks, on one thread and in a fixed order, so a
//! count hardly depends on the machine's load.

use std::{
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use castally_gate::{Comparison, INSTRUCTION_METRICS, compare_instructions};
use castally_results::{Better, Metric, Point, Unit, counted};

use super::{
    instructions::{Counts, has_hardware_counter, under_callgrind},
    side::{Side, Stop},
    sides::{Paired, at_once, shared_points},
};
use crate::{failure::Failure, interrupt, measure::progress_bar};

/// Each seeds its hash tables anew, so together they show how far a count varies.
const SAMPLES: usize = 3;

impl Paired {
    pub fn count_instructions(&self) -> Result<Comparison, Failure> {
        let started = Instant::now();
        let scratch = || tempfile::tempdir().map_err(Failure::could_not_run);
        let folders = if uses_valgrind()? { Some([scratch()?, scratch()?]) } else { None };
        let dumps = |side: usize| folders.as_ref().map(|folders| folders[side].path());
        let mut sides = self.start(|side| dumps(side).map(under_callgrind))?;
        sides.iter().try_for_each(Side::must_count_instructions)?;
        let (base, new) = self.load(&mut sides)?;

        let mut shared = Vec::from_iter(shared_points(&base, &new).into_values());
        shared.sort_by_key(|point| point.positions[1]);
        let (progress, mut counted_points) = (progress_bar(shared.len() as u64), Vec::new());
        let in_time = |_: &_| self.budget.is_elastic || started.elapsed() < self.budget.time;
        for point in shared.iter().take_while(in_time) {
            let work =
                |side: &mut Side, at: usize| count_point(side, point.positions[at], dumps(at));
            counted_points.push((point.positions, at_once(&mut sides, [0, 1], work)?));
            progress.inc(1);
        }
        progress.finish_and_clear();

        let mut points = self.finish(&mut sides, [base.len(), new.len()])?;
        for (positions, samples) in &counted_points {
            (0..2).for_each(|side| record(&samples[side], &mut points[side][positions[side]]));
        }
        let [base, new] = &points;
        let mut comparison =
            compare_instructions((&self.base.name, base), (&self.new.name, new), &self.policy);
        let took = Unit::Seconds.show(started.elapsed().as_secs_f64());
        let how =
            if folders.is_some() { "under valgrind" } else { "with the processor's counters" };
        comparison.notes.push(format!(
            "Counted {} {how} in {took}, on the simulator. A count does not see waiting, cache \
             misses, the kernel or a JVM.",
            counted(counted_points.len(), "point")
        ));
        comparison.notes.extend(undecoded(new));
        if counted_points.len() < shared.len() {
            comparison.cannot_tell.push("The time ran out. It needs a larger --budget.".into());
        }
        Ok(comparison)
    }
}

fn uses_valgrind() -> Result<bool, Failure> {
    if has_hardware_counter() {
        return Ok(false);
    }
    let version = Command::new("valgrind").arg("--version").stdout(Stdio::null()).status();
    version.map(|_| true).map_err(|error| {
        Failure::could_not_run(format!(
            "cannot count instructions: this machine gives no access to hardware counters, and \
             valgrind cannot be started ({error}). Install it, such as with `apt-get install valgrind`"
        ))
    })
}

/// There are fewer samples if the point fails.
fn count_point(side: &mut Side, point: usize, dumps: Option<&Path>) -> Result<Vec<Counts>, Stop> {
    side.open(point)?;
    // The first sample also grows the heap and fills caches, so it is not counted.
    side.sample()?;
    let mut samples = Vec::new();
    for _ in 0..SAMPLES {
        if interrupt::requested() {
            return Err(Stop::Interrupted);
        }
        samples.extend(side.count(dumps)?);
    }
    side.close().map(|_| samples)
}

fn record(samples: &[Counts], point: &mut Point) {
    for (part, name) in INSTRUCTION_METRICS.into_iter().enumerate() {
        let counts: Vec<f64> = samples.iter().map(|counts| counts[part] as f64).collect();
        if counts.iter().any(|&count| count > 0.0) {
            let metric = Metric::from_samples(Unit::Count, Better::Lower, false, counts, None);
            point.metrics.insert(name.into(), metric);
        }
    }
}

fn undecoded(points: &[Point]) -> Option<String> {
    let is_undecoded =
        |point: &&Point| point.environment.get("sim.payloads").is_some_and(|it| it != "real");
    points.iter().find(is_undecoded).map(|point| {
        format!(
            "The simulator sends only the size of the tables of {}, so their decoding is not \
             counted. Use fewer executors or a smaller table.",
            point.name()
        )
    })
}
