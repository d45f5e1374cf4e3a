//! Predicts the time and memory of a broadcast from calibrated costs.
//!
//! [`Model::estimate`] is a formula, for shortlists. [`Model::ready`] runs the engine's simulator.

mod estimate;
mod memory;
mod needs;
mod predictor;
mod simulate;
mod spark;

pub use estimate::Bottleneck;
pub use memory::{Footprint, LARGEST_POOLED, RELAY_PEERS, bucket_bytes};
pub use needs::Needs;
pub use predictor::Model;
