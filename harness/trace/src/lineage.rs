//! The steps of a job, as a graph.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub type StepId = u32;

/// An RDD, a function that PySpark or SQL fused into one, or a step of a scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The call that made it, such as `map`.
    pub operation: String,
    /// `FILE:LINE`.
    pub location: Option<String>,
    /// The steps that the same task evaluates to feed it.
    pub parents: Vec<StepId>,
    /// The steps whose output reaches it through a shuffle.
    pub shuffled_parents: Vec<StepId>,
    pub partitions: Option<u32>,
    /// Whether it was ever cached.
    pub is_cached: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    pub steps: BTreeMap<StepId, Step>,
}

impl Lineage {
    /// The steps of the stage that ends with `last`. A stage reaches back to the nearest shuffles.
    pub fn stage_ending_with(&self, last: StepId) -> BTreeSet<StepId> {
        self.reach(last, false)
    }

    /// A step and all that it is computed from, in any stage.
    pub fn ancestry(&self, step: StepId) -> BTreeSet<StepId> {
        self.reach(step, true)
    }

    fn reach(&self, from: StepId, across_shuffles: bool) -> BTreeSet<StepId> {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![from]);
        while let Some(id) = waiting.pop() {
            if reached.insert(id)
                && let Some(step) = self.steps.get(&id)
            {
                waiting.extend(&step.parents);
                waiting.extend(step.shuffled_parents.iter().filter(|_| across_shuffles));
            }
        }
        reached
    }
}
