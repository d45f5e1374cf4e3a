//! The results format of castally, with its reports and exports.

mod format;

pub use format::*;
