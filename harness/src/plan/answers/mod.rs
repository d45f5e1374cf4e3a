//! The planner's questions, answered from a calibration. This is also the plan's JSON.

mod accuracy;
mod broadcast;
mod choice;
mod faults;
mod largest;
mod limits;
mod merging;

pub(super) use accuracy::{Accuracy, Basis, Pair};
pub(super) use broadcast::{BroadcastPlan, Cell, ClusterPlan};
use castally_scenario::{Plan, Shape, data::DataStore};
pub(super) use faults::Faults;
pub(super) use limits::{Limit, Limits, Usage};
pub(super) use merging::Adds;
use serde::Serialize;

use super::{
    Calibration, Question, calibrate,
    calibration::JobCosts,
    case::{Case, Site},
    model::Model,
};
use crate::failure::Failure;

const FORMAT: u32 = 1;

/// How much to simulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Quick,
    Usual,
    /// However many blocks and executors there are.
    EveryBlock,
}

/// Times are in seconds, and sizes in bytes.
#[derive(Serialize)]
pub struct Answers {
    format: u32,
    pub(super) scenario: String,
    #[serde(skip)]
    pub(super) target: Plan,
    /// Whether the recommended broadcast is within every limit on every cluster.
    pub met: bool,
    pub(super) broadcast: Option<BroadcastPlan>,
    pub(super) adds: Option<Adds>,
    pub(super) faults: Vec<Faults>,
    pub(super) accuracy: Accuracy,
    /// What of this scenario the plan passes over.
    pub(super) remarks: Vec<String>,
    pub(super) calibration: Calibration,
}

impl Answers {
    /// With `as_written`, the scenario's own settings are the only candidate.
    pub fn new(
        subject: &Question,
        calibration: Calibration,
        effort: Effort,
        as_written: bool,
    ) -> Result<Self, Failure> {
        let (scenario, mut target) = (&subject.scenario, subject.scenario.plan.clone());
        target.executors.sort_unstable();
        target.executors.dedup();
        let Some(&most) = target.executors.last() else {
            return Err(Failure::bad_input("plan.executors names no cluster"));
        };
        if calibration.spark.is_some_and(|api| api != scenario.spark.api) {
            let why = "the calibration was made with another spark.api than the scenario's";
            return Err(Failure::bad_input(why));
        }
        let task_time = target.task_time.map_or(calibration.job.task_time, |it| it.0.as_secs_f64());
        let job = &JobCosts { task_time, ..calibration.job.clone() };
        let costs = calibration.broadcast.as_ref().filter(|_| subject.table.is_some());
        let model = costs.map(|costs| Model::new(costs, job.driver_per_task, effort));
        let accuracy = Accuracy::of(model.as_ref(), &calibration.checks)?;

        let mut broadcast = None;
        if let Some(bytes) = planned_bytes(subject, &calibration)?
            && let Some(model) = &model
        {
            let settings = subject.written(calibration.spark.is_some());
            if as_written && model.costs.of(settings.codec).is_none() {
                let codec = settings.codec;
                return Err(Failure::bad_input(format!("the calibration did not measure {codec}")));
            }
            let written = Case { bytes, settings, site: Site::planned(&target, most) };
            let limits = Limits::of(scenario, calibration.spark)?;
            let planner =
                broadcast::Planner { model, limits, accuracy: &accuracy, target: &target };
            broadcast = Some(planner.plan(written, as_written)?);
        }
        let refetch = broadcast.as_ref().map_or(0.0, |plan| plan.refetch);
        let faults = |&executors| Faults::of(scenario, job, executors, refetch, effort);
        Ok(Self {
            format: FORMAT,
            scenario: scenario.name.clone(),
            met: broadcast.iter().flat_map(|it| &it.clusters).all(|it| it.broken.is_empty()),
            adds: Adds::of(&target, job).filter(|_| !scenario.accumulators.is_empty()),
            faults: target.executors.iter().map(faults).collect(),
            broadcast,
            accuracy,
            remarks: subject.remarks.clone(),
            target,
            calibration,
        })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("it has no map with other keys than text") + "\n"
    }
}

/// Finds a mistake in the scenario's limits before anything is calibrated.
pub fn refuse_bad_limits(subject: &Question, on_spark: bool) -> Result<(), Failure> {
    Limits::of(&subject.scenario, on_spark.then_some(subject.scenario.spark.api)).map(drop)
}

/// The keys and values of the table to plan for, if the scenario has one.
fn planned_bytes(subject: &Question, calibration: &Calibration) -> Result<Option<u64>, Failure> {
    let Some(table) = subject.broadcast() else { return Ok(None) };
    let shape = table.file.as_ref().map_or(table.shape, |_| Shape::Map);
    let Some(costs) = calibration.broadcast.as_ref().filter(|costs| costs.sample.shape == shape)
    else {
        let shape = super::case::spelt(shape);
        return Err(Failure::bad_input(format!(
            "the calibration was not made on a table of the shape `{shape}`: calibrate again"
        )));
    };
    let bytes = match (subject.scenario.plan.size, &table.file, table.entries) {
        (Some(size), ..) => size.0,
        (None, Some(_), _) => {
            let store = &mut DataStore::default();
            calibrate::contents(store, &subject.scenario, table.clone())?.bytes()
        }
        (None, None, Some(rows)) => (rows as f64 * costs.sample.bytes_per_row) as u64,
        (None, None, None) => table.size.0,
    };
    Ok(Some(bytes.max(1)))
}
