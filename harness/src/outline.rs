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
        match job.route_to(id as usize).next_back() {
            Some(parent) if job.ends_stage(parent) => step.shuffled_parents.push(parent as u32),
            parent => step.parents.extend(parent.map(|parent| parent as u32)),
        }
        trace.lineage.steps.insert(id, step);
    }
    // Backends number the stages of each job from 0. Those of two branches need different ids.
    let (mut ids, stages) = (Vec::new(), job.stages());
    for action in 0..actions as usize {
        let end = job.action_step(action);
        let branch = job.branches.iter().position(|branch| branch.actions.contains(&action));
        let last_steps = job.route_to(end).filter(|&step| job.ends_stage(step)).chain([end]);
        let stage = |(last, number): (usize, u32)| {
            let branch = branch.filter(|_| !job.trunk().steps.contains(&last));
            let id = number + branch.map_or(0, |branch| (branch as u32 + 1) * stages);
            let own = trace.lineage.stage_ending_with(last as u32).into_iter();
            let caches = own.filter(|step| trace.lineage.steps[step].is_cached).collect();
            let shuffle = (last < end).then_some(id);
            trace.stages.entry(id).or_insert(Stage { last_step: last as u32, shuffle, caches });
            id
        };
        ids.push(Vec::from_iter(last_steps.zip(0..).map(stage)));
    }
    for attempt in &mut trace.attempts {
        let action = attempt.job % actions;
        attempt.stage = *ids[action as usize].get(attempt.stage as usize).unwrap_or(&attempt.stage);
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

/// The number that a stage of the trace has in its job, which is how faults name it.
pub fn stage_number(scenario: &Scenario, stage: u32) -> u32 {
    stage % scenario.job.stages()
}

/// `action 1 (count)`, with its window or batch if there are several.
pub fn job_name(scenario: &Scenario, job: u32) -> String {
    let actions = &scenario.job.actions;
    let (segment, action) = (job as usize / actions.len(), job as usize % actions.len());
    let branch = scenario.job.branches.iter().position(|branch| branch.actions.contains(&action));
    let branch = branch.map_or(String::new(), |branch| format!(" on branch {branch}"));
    let action = format!("action {action} ({}{branch})", actions[action]);
    match (&scenario.stream, scenario.job.add_rate) {
        (Some(_), _) => format!("{action} of window {segment}"),
        (_, Some(_)) => format!("{action} of batch {segment}"),
        _ => action,
    }
}
