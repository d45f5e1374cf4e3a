//! Real broadcasts from which no cost is taken, so that a report can show its own error.

use std::sync::Arc;

use castally_scenario::{LinkRate, Strategy, Sweep, data::Contents};

use super::{Calibrator, sample::Sample};
use crate::{
    failure::Failure,
    plan::{
        Calibration,
        calibration::Check,
        case::{Case, Codec},
        question::{settings_of, shape_of},
    },
};

/// The part of the sample, the executors, the strategy, the block size and the link in Mbit/s.
type Recipe = (f64, u32, Strategy, Option<u64>, u64);

const ON_THE_ENGINE: [Recipe; 4] = [
    (1.0, 4, Strategy::Pipeline, None, 450),
    (0.5, 3, Strategy::Torrent, Some(512 << 10), 350),
    (0.4, 12, Strategy::Pipeline, None, 150),
    (0.5, 2, Strategy::Direct, Some(1 << 20), 650),
];

/// Executors and links are fixed in an application, and starting another takes long.
const ON_SPARK: [(f64, u64); 2] = [(1.0, 8 << 20), (0.4, 256 << 10)];

/// A few checks on parts of the sample, on shaped links where this machine can make them.
pub fn built_in(
    calibrator: &mut Calibrator,
    sample: &Sample,
    codecs: &[Codec],
) -> Result<Vec<Check>, Failure> {
    let recipes: Vec<Recipe> = match calibrator.on_spark {
        true => {
            let recipe =
                |(part, block)| (part, calibrator.executors(), Strategy::Torrent, Some(block), 0);
            ON_SPARK.map(recipe).into()
        }
        false => ON_THE_ENGINE.into(),
    };
    let can_shape = calibrator.can_shape();
    // Repeated rows compress better than the rows that they stand for.
    let is_fair = |codec: &&Codec| sample.unrepeated.is_none() || **codec == codec.uncompressed();
    let codecs: Vec<&Codec> = codecs.iter().filter(is_fair).collect();
    let in_turn = codecs.into_iter().cycle().step_by(2);
    let mut cases = Vec::new();
    let count = if calibrator.quick { 2 } else { recipes.len() };
    for ((part, executors, strategy, block, megabits), codec) in
        recipes.into_iter().zip(in_turn).take(count)
    {
        let (rows, link) = (sample.part(part), can_shape.then_some(LinkRate(megabits * 1_000_000)));
        let (settings, site) = (codec.by(strategy, block), calibrator.site(executors, link));
        cases.push((Case { bytes: rows.bytes(), settings, site }, rows));
    }
    run(calibrator, &cases, 1)
}

/// Broadcasts the table of every point of `sweep`, and makes those the calibration's checks.
pub fn check(
    calibrator: &mut Calibrator,
    sweep: &Sweep,
    calibration: &mut Calibration,
) -> Result<(), Failure> {
    let refuse =
        |why: &str| Failure::bad_input(format!("cannot check with {}: {why}", sweep.source));
    let costs = calibration.broadcast.as_ref().ok_or_else(|| refuse("the plan has no table"))?;
    if costs.python.is_some() {
        return Err(refuse("a scenario runs on the JVM, so it cannot check a plan for PySpark"));
    }
    let mut cases = Vec::new();
    for scenario in sweep.points.iter().map(|point| &point.scenario) {
        let table = scenario.broadcasts.values().next().ok_or_else(|| refuse("it has no table"))?;
        let settings = settings_of(scenario, table, calibrator.on_spark);
        if costs.of(settings.codec).is_none() {
            return Err(refuse(&format!("{} was not calibrated", settings.codec)));
        }
        if shape_of(table) != costs.sample.shape {
            return Err(refuse("its table has another shape than the calibration's"));
        }
        let site = calibrator.site(scenario.cluster.executors, scenario.cluster.link);
        calibrator.accepts(&calibrator.bare(settings, site))?;
        let rows = calibrator.contents(scenario, table.clone())?;
        cases.push((Case { bytes: rows.bytes(), settings, site }, rows));
    }
    calibration.checks = run(calibrator, &cases, calibrator.rounds())?;
    Ok(())
}

fn run(
    calibrator: &mut Calibrator,
    cases: &[(Case, Arc<Contents>)],
    rounds: u32,
) -> Result<Vec<Check>, Failure> {
    let checks =
        cases.iter().zip(calibrator.broadcasts(cases, rounds)?).map(|(&(case, _), figures)| {
            Check {
                case,
                ready: figures.get("broadcast.ready"),
                peak_memory: (!calibrator.on_spark).then(|| figures.peak_memory()),
            }
        });
    Ok(checks.collect())
}
