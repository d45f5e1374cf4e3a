//! The fault model: what can go wrong, at which logical moment, and to whom.

mod chance;
mod kind;
mod model;

/// The bytes a second that a slow peer sends.
pub(crate) const SLOW_PEER_RATE: f64 = 1e6;

pub use kind::FaultKind;
pub use model::{Fault, FaultPlan, Moment, Target, WindowPhase};
