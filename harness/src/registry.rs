//! What a program of your own can add to: accumulator kinds and steps.

use crate::{kinds::Kinds, steps::Steps};

/// The whole command line, with the kinds and steps that it knows.
#[derive(Clone)]
pub struct Castally {
    pub kinds: Kinds,
    pub steps: Steps,
}

impl Default for Castally {
    fn default() -> Self {
        Self { kinds: Kinds::built_in(), steps: Steps::default() }
    }
}
