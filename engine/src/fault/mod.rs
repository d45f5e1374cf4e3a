//! The fault model: what can go wrong, at which logical moment, and to whom.

mod chance;
mod model;

pub use model::{Fault, FaultKind, FaultPlan, Moment, Target, WindowPhase};
