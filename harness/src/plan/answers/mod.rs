//! The planner's questions, answered from a calibration. This is also the plan's JSON.

mod accuracy;
mod alternatives;
mod broadcast;
mod choice;
mod concern;
mod faults;
mod largest;
mod limits;
mod merging;
mod planner;
mod size;

pub(super) use accuracy::{Accuracy, Basis, Pair};
pub(super) use alternatives::Alternative;
pub(super) use broadcast::{BroadcastPlan, Cell, ClusterPlan};
use castally_scenario::{Broadcast, Plan, Runtime, Shape, Size, data::DataStore};
pub(super) use concern::Concern;
pub(super) use faults::Faults;
pub(super) use largest::Largest;
pub(super) use limits::{Limit, Limits, USABLE_SHARE, Usage};
pub(super) use merging::Adds;
use serde::Serialize;

use super::{
    Calibration, Question, calibrate,
    calibration::JobCosts,
    case::{Case, Encoding, Site, spelt},
    deployment::Deployment,
    effort::Effort,
    layout::RowLayout,
    model::Model,
    question::shape_of,
};
use crate::failure::Failure;

const FORMAT: u32 = 1;

/// Times are in seconds, and sizes in bytes.
#[derive(Serialize)]
pub struct Answers {
    format: u32,
    pub(super) scenario: String,
    #[serde(skip)]
    pub(super) target: Plan,
    pub(super) runtime: Runtime,
    /// The settings that a plan for Spark assumes.
    pub(super) spark: Option<Deployment>,
    /// Whether every cluster meets the target with the recommended settings.
    pub met: bool,
    /// The same with the scenario's own settings.
    pub(super) met_as_written: bool,
    pub(super) concerns: Vec<Concern>,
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
        mut calibration: Calibration,
        effort: Effort,
        as_written: bool,
    ) -> Result<Self, Failure> {
        let (scenario, mut target) = (&subject.scenario, subject.scenario.plan.clone());
        target.executors.sort_unstable();
        target.executors.dedup();
        let Some(&most) = target.executors.last() else {
            return Err(Failure::bad_input("plan.executors names no cluster"));
        };
        adopt(&mut calibration, subject)?;
        let runtime = target.runtime.unwrap_or(calibration.runtime());
        let spark = Deployment::of(scenario, runtime)?;
        let task_time = target.task_time.map_or(calibration.job.task_time, |it| it.0.as_secs_f64());
        let job = &JobCosts { task_time, ..calibration.job.clone() };
        let costs = calibration.broadcast.as_ref().filter(|_| subject.table.is_some());
        let model = costs
            .map(|costs| Model::new(costs, job.driver_per_task, effort).deployed(spark.as_ref()));
        let accuracy = Accuracy::of(model.as_ref(), &calibration.checks)?;

        let mut broadcast = None;
        if let Some((table, model)) = subject.broadcast().zip(model.as_ref()) {
            let bytes = size::planned_bytes(scenario, table, model.bytes_per_row())?;
            let mut settings = subject.written(spark.is_some());
            if runtime == Runtime::Pyspark {
                settings.codec.serializer = Encoding::Pickle;
            }
            if as_written && model.costs.of(settings.codec).is_none() {
                let codec = settings.codec;
                return Err(Failure::bad_input(format!("the calibration did not measure {codec}")));
            }
            let written = Case { bytes, settings, site: Site::planned(&target, most) };
            let limits = Limits::of(&target, spark.as_ref());
            let planner = planner::Planner { model, limits, accuracy: &accuracy, target: &target };
            broadcast = Some(planner.plan(written, as_written)?);
        }
        let refetch = broadcast.as_ref().map_or(0.0, |plan| plan.refetch);
        let faults = |&executors| Faults::of(scenario, job, executors, refetch, effort);
        let faults = Vec::from_iter(target.executors.iter().map(faults));
        let adds = Adds::of(&target, job).filter(|_| !scenario.accumulators.is_empty());
        let plan = broadcast.as_ref();
        let concerns = Concern::all(plan, adds.as_ref(), &faults, target.task_time.is_some());
        let meets = |clusters: &[ClusterPlan]| {
            !clusters.is_empty() && clusters.iter().all(|it| it.broken.is_empty())
        };
        let job_holds = !concerns.iter().any(Concern::misses_the_target);
        Ok(Self {
            format: FORMAT,
            scenario: scenario.name.clone(),
            met: job_holds && plan.is_none_or(|plan| meets(&plan.clusters)),
            met_as_written: job_holds && plan.is_none_or(|plan| meets(&plan.written)),
            runtime,
            spark,
            concerns,
            adds,
            faults,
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
pub fn refuse_bad_limits(subject: &Question, runtime: Runtime) -> Result<(), Failure> {
    let shape = subject.broadcast().map(shape_of);
    if runtime == Runtime::Sql && matches!(shape, Some(Shape::Floats | Shape::Bytes)) {
        let why =
            "a SQL join needs a table with keys: give it a `file`, or the shape map or records";
        return Err(Failure::bad_input(why));
    }
    Deployment::of(&subject.scenario, runtime).map(drop)
}

/// Refuses a calibration that is not for this question, and gives one of format 1 its layout.
fn adopt(calibration: &mut Calibration, subject: &Question) -> Result<(), Failure> {
    let (scenario, measured) = (&subject.scenario, calibration.runtime());
    if calibration.spark.is_some_and(|api| api != scenario.spark.api) {
        return Err(Failure::bad_input(format!(
            "the calibration was made for {0}: set plan.runtime to {0}, or calibrate again",
            spelt(measured)
        )));
    }
    let Some(table) = subject.broadcast() else { return Ok(()) };
    if let Some(asked) = scenario.plan.runtime.filter(|&asked| asked != measured) {
        return Err(Failure::bad_input(format!(
            "the calibration was made for {}, and plan.runtime is {}: leave out --calibration",
            spelt(measured),
            spelt(asked)
        )));
    }
    let shape = shape_of(table);
    let costs = calibration.broadcast.as_mut().filter(|costs| costs.sample.shape == shape);
    let Some(costs) = costs else {
        return Err(Failure::bad_input(format!(
            "the calibration was not made on a table of the shape `{}`: calibrate again",
            spelt(shape)
        )));
    };
    if measured != Runtime::Engine && costs.sample.layout.is_none() {
        let few = Broadcast { size: Size(1 << 20), entries: None, ..table.clone() };
        let rows = calibrate::contents(&mut DataStore::default(), scenario, few)?;
        costs.sample.layout = Some(RowLayout::of(&rows));
    }
    Ok(())
}
