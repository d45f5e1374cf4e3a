//! The memory of a broadcast on Spark.
//!
//! Hash tables and pages grow in steps, so no cost per byte from a small sample holds for a large
//! table. These modules follow the data structures instead, and take only the size of a row from
//! the sample.

pub mod jvm;
pub mod python;
pub mod relation;
mod steps;
