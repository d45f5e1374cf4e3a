//! Capacity plans: answers for a cluster that the user does not have.
//!
//! ```text
//! scenario -> calibrate -> Calibration -> answers -> report
//!             (real runs)  (a file)       (model)
//! ```
//!
//! Only [`calibrate`] runs anything real. [`Answers`] follow from a [`Calibration`] and the
//! scenario's `[plan]` table alone, so a calibration made on one machine plans on another.

mod answers;
mod calibrate;
mod calibration;
mod case;
mod deployment;
mod effort;
mod layout;
mod model;
mod question;
mod report;
#[cfg(test)]
mod tests;

pub use answers::{Answers, refuse_bad_limits};
pub use calibrate::{Calibrator, calibrate, check};
pub use calibration::Calibration;
pub use effort::Effort;
pub use question::Question;
pub use report::Report;
