//! Describes a scenario's job in a trace, so that the judge needs no scenario.
//!
//! A step's id is its index in `job.steps`, and action `a` is the step `a` places after the last.
//! Job `j` is action `j % actions` of segment `j / actions`.

use castally_scenario::{Action, Scenario};
use castally_trace::{Job, Purpose, Stage, Step, Trace};

/// Fills in the lineage, the stages and the jobs that the trace's attempts belong to.
pub fn describe(trace: &mut Trace, scenario: &Scenario) {
    let job = &scenario.job;
    let (steps, actions) = (job.steps.len() as u32, job.actions.len() as u32);
    for id in 0..steps + actions {
        let own = job.steps.get(id as usize);
        let mut step = Step {
            operation: own.map_or("action", castally_scenario::Step::operation).into(),
            is_cached: own == Some(&castally_scenario::Step::Cache),
            ..Step::default()
        };
        match id.min(steps).checked_sub(1) {
            Some(parent) if job.ends_stage(parent) => step.shuffled_parents.push(parent),
            parent => step.parents.extend(parent),
        }
        trace.lineage.steps.insert(id, step);
    }
    let last_steps = (0..steps).filter(|&step| job.ends_stage(step)).chain([steps]);
    for (last_step, id) in last_steps.zip(0..) {
        let own = trace.lineage.stage_ending_with(last_step).into_iter();
        let caches = own.filter(|step| trace.lineage.steps[step].is_cached).collect();
        let shuffle = (last_step < steps).then_some(id);
        trace.stages.insert(id, Stage { last_step, shuffle, caches });
    }
    for attempt in &mut trace.attempts {
        let action = attempt.job % actions;
        // Backends report every action's function as the step after the last.
        for evaluation in attempt.evaluated.iter_mut().filter(|it| it.step >= steps) {
            evaluation.step = steps + action;
        }
        trace.jobs.entry(attempt.job).or_insert_with(|| Job {
            name: job_name(scenario, attempt.job),
            purpose: match job.actions[action as usize] {
                Action::Take(_) => Purpose::Partial,
                _ => Purpose::Whole,
            },
            batch: attempt.job / actions,
        });
    }
}

/// `action 1 (count)`, with its window or batch if there are several.
pub fn job_name(scenario: &Scenario, job: u32) -> String {
    let actions = &scenario.job.actions;
    let (segment, action) = (job as usize / actions.len(), job as usize % actions.len());
    let action = format!("action {action} ({})", actions[action]);
    match (&scenario.stream, scenario.job.add_rate) {
        (Some(_), _) => format!("{action} of window {segment}"),
        (_, Some(_)) => format!("{action} of batch {segment}"),
        _ => action,
    }
}
