//! Which columns of the input a scenario reads, and in which forms.

use std::collections::BTreeMap;

use super::{DataError, KindUse, Reads, condition};
use crate::{Action, Comparison, Condition, LookupBy, Operand, Scenario, Shape, Step};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Forms {
    pub text: bool,
    pub numbers: bool,
    /// The numbers must be whole.
    pub whole: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Needs(pub BTreeMap<String, Forms>);

impl Needs {
    pub fn of(scenario: &Scenario, kinds: &[KindUse]) -> Result<Self, DataError> {
        let mut needs = Self::default();
        if uses_key(scenario) {
            needs.add(&scenario.input.key, Reads::Text);
        }
        scenario.input.columns.iter().for_each(|column| needs.add(column, Reads::Text));
        for step in &scenario.job.steps {
            if let Step::Filter { keep, .. } = step {
                needs.add_condition(keep)?;
            }
        }
        for (index, accumulator) in scenario.accumulators.iter().enumerate() {
            needs.add_condition(&accumulator.when)?;
            let Some(column) = &accumulator.of else { continue };
            if column == "count" && adds_only_after_shuffle(scenario, index) {
                continue;
            }
            let kind = kinds.iter().find(|kind| kind.name == accumulator.kind);
            let unknown = || DataError::new(format!("there is no kind `{}`", accumulator.kind));
            needs.add(column, kind.ok_or_else(unknown)?.reads);
        }
        Ok(needs)
    }

    pub fn add(&mut self, column: &str, reads: Reads) {
        if reads != Reads::Nothing {
            let forms = self.0.entry(column.into()).or_default();
            forms.text |= reads == Reads::Text;
            forms.numbers |= reads != Reads::Text;
            forms.whole |= reads == Reads::WholeNumbers;
        }
    }

    fn add_condition(&mut self, condition: &Condition) -> Result<(), DataError> {
        if let Condition::Compare { column, comparison, operand } = condition {
            let reads = match (comparison, operand) {
                (Comparison::Matches, _) => {
                    condition::pattern(operand).map_err(DataError::new)?;
                    Reads::Text
                }
                (_, Operand::Text(_)) => Reads::Text,
                (_, Operand::Number(_)) => Reads::Numbers,
            };
            self.add(column, reads);
        }
        Ok(())
    }
}

fn uses_key(scenario: &Scenario) -> bool {
    let job = &scenario.job;
    let has_keys = |table| {
        let shape = scenario.broadcasts.get(table).map(|table| table.shape);
        matches!(shape, Some(Shape::Map | Shape::Records))
    };
    let by_step = job.steps.iter().any(|step| match step {
        Step::Lookup { table } => has_keys(table) || job.lookup == LookupBy::ShuffleJoin,
        step => *step == Step::Shuffle,
    });
    by_step || job.actions.iter().any(|action| matches!(action, Action::Top(_)))
}

fn adds_only_after_shuffle(scenario: &Scenario, accumulator: usize) -> bool {
    let steps = &scenario.job.steps;
    let adds = |step: &Step| match step {
        Step::Add { accumulators } | Step::Filter { accumulators, .. } => {
            accumulators.contains(&accumulator)
        }
        _ => false,
    };
    let shuffle = steps.iter().position(|step| *step == Step::Shuffle);
    shuffle.is_some_and(|shuffle| !steps[..shuffle].iter().any(adds))
}
