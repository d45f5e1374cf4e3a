//! Checks the merge laws of Rust, JVM and PySpark accumulators.
//!
//! A wrong `merge` passes every test with one partition. One call in a test finds it:
//!
//! ```
//! castally_laws::assert_lawful(castally_engine::kinds::TopK::new(10));
//! ```
//!
//! [`Laws`] has the options, and returns a [`Report`] instead of panicking:
//!
//! ```
//! use castally_engine::kinds::List;
//! use castally_laws::Laws;
//!
//! let visits = [("/cart", 200), ("/cart", 503), ("/help", 200)];
//! let report = Laws::of(List::<(String, u16)>::default()).elements(visits)?.seed(7).check()?;
//! assert!(report.lawful);
//! assert!(report.properties.is_some_and(|properties| properties.order_matters));
//! # Ok::<(), castally_laws::LawsError>(())
//! ```

mod adapter;
mod case;
mod cost;
mod elements;
mod error;
mod heartbeat;
mod law;
mod laws;
mod likeness;
mod native;
mod probe;
mod recorded;
mod repeatability;
mod report;
mod script;
mod search;
mod shrink;
mod text;
mod under_test;

pub use adapter::{Classes, Jvm, Python};
pub use cost::{Costs, StateGrowth};
pub use elements::{ElementType, read_elements};
pub use error::LawsError;
pub use heartbeat::HeartbeatRace;
pub use law::Law;
pub use laws::{DEFAULT_SEED, Laws, assert_lawful};
pub use likeness::{Likeness, likeness};
pub use native::Checkable;
pub use recorded::{Interpreter, Recorded, RecordedVerdict};
pub use report::{Counterexample, Evidence, Finding, Properties, Report, Side, Status};
pub use under_test::Runtime;
