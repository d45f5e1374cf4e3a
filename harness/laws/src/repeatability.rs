//! Whether the same adds give the same value twice. If not, a difference proves no broken law.

use serde_json::Value;

use crate::{
    Likeness,
    case::Part,
    elements::{Draw, Pool},
    likeness,
    script::Script,
    under_test::{Lost, UnderTest},
};

/// More than a random sample is likely to keep.
const ADDS: u32 = 300;

/// The value of some adds, read before the laws are tried.
pub struct Baseline {
    value: Value,
    /// Whether the adds changed another accumulator. That is a fault, and no excuse.
    shares_state: bool,
}

impl Baseline {
    pub const VARIES: &str = "the same adds give another value each time, as with a clock or \
                              random numbers, so its merges cannot be compared";

    pub fn take(subject: &mut dyn UnderTest, pool: &Pool) -> Result<Self, Lost> {
        let mut script = Script::new(pool);
        let bystander = script.fresh();
        let before = script.read(bystander, "").operation;
        let state = script.driver(Part::first(&Draw::plains(0..ADDS)));
        let [value, after] = [state, bystander].map(|slot| script.read(slot, "").operation);
        let replies = subject.run(&script.operations)?;
        let [before, value, after] = [before, value, after].map(|at| &replies[at].value);
        Ok(Self { value: value.clone(), shares_state: before != after && after == value })
    }

    pub fn repeats(&self, subject: &mut dyn UnderTest, pool: &Pool) -> bool {
        let differs = |again: Self| likeness(&self.value, &again.value) == Likeness::Different;
        self.shares_state || !Self::take(subject, pool).is_ok_and(differs)
    }
}
