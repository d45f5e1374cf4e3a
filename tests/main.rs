//! End-to-end tests through the real binary.

mod apps;
mod audit;
mod authoring;
mod backends;
mod catalogue;
mod chaos;
mod files;
mod gate;
mod kinds;
mod laws;
mod lost_work;
mod metrics;
mod nightly;
mod plan;
mod random_scenarios;
mod report;
mod run;
mod secrets;
mod spark;
mod stored;
mod stream;
mod support;
mod tutorial;
mod values;
