//! What every answer about a broadcast is worked out from.

use castally_scenario::Plan;

use super::{accuracy::Accuracy, limits::Limits};
use crate::plan::{case::Case, model::Model};

pub(super) struct Planner<'a> {
    pub model: &'a Model<'a>,
    pub limits: Limits,
    pub accuracy: &'a Accuracy,
    /// Its executors ascend.
    pub target: &'a Plan,
}

impl Planner<'_> {
    /// The same settings for another size, which with `retune` gets a block size of its own.
    pub fn resized(&self, case: Case, bytes: u64, retune: bool) -> Case {
        if retune && bytes != case.bytes {
            self.model.tuned(case.sized(bytes))
        } else {
            case.sized(bytes)
        }
    }
}
