//! Scenario files of castally, their sweeps and their data.

pub mod data;
mod model;
mod segment;
mod suggest;
mod sweep;
mod units;

pub use model::*;
pub use segment::Segment;
pub use sweep::{Point, Sweep};
pub use units::{LinkRate, Rate, Size, Span, UnitError};
