//! The accumulator kinds that scenarios can name, each with a naive reference form.

mod agreement;
mod built_in;
mod custom;
mod decimals;
mod kind;
mod reference;

use std::sync::Arc;

use castally_scenario::data::KindUse;
pub use custom::{Custom, FromCell, Registrable};
pub use kind::Kind;

#[derive(Clone, Default)]
pub struct Kinds(Vec<Arc<dyn Kind>>);

impl Kinds {
    pub fn built_in() -> Self {
        Self(built_in::ALL.iter().map(|&kind| Arc::new(kind) as _).collect())
    }

    /// Adds a kind of your own, such as a [`Custom`] one. It replaces any other of its name.
    pub fn register(&mut self, kind: impl Kind + 'static) {
        self.0.retain(|other| other.usage().name != kind.usage().name);
        self.0.push(Arc::new(kind));
    }

    pub fn get(&self, name: &str) -> Option<&Arc<dyn Kind>> {
        self.0.iter().find(|kind| kind.usage().name == name)
    }

    pub fn usages(&self) -> Vec<KindUse> {
        self.0.iter().map(|kind| kind.usage()).collect()
    }
}
