//! The functions that a user's program offers to scenarios as `call:NAME` steps.

use std::{collections::BTreeMap, sync::Arc};

use castally_scenario::data::Table;

use crate::observation::Record;

/// Changes a record or drops it. It must give the same answer every time, in every process.
pub type StepFn = Arc<dyn Fn(&Table, Record) -> Option<Record> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Steps(BTreeMap<String, StepFn>);

impl Steps {
    /// The table that `step` sees has the columns that the scenario uses or lists in `input.columns`.
    pub fn register(
        &mut self,
        name: &str,
        step: impl Fn(&Table, Record) -> Option<Record> + Send + Sync + 'static,
    ) {
        self.0.insert(name.into(), Arc::new(step));
    }

    pub fn get(&self, name: &str) -> Option<&StepFn> {
        self.0.get(name)
    }

    pub fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }
}
