//! Tests of the results crate through its public interface, on made-up results.

mod applications;
mod browser;
mod charts;
mod claims;
mod exports;
mod files;
mod findings;
mod report;
mod sample;
