//! Scenario files of castally, their sweeps and their data.
//!
//! ```
//! use castally_scenario::{Options, Size, load_text};
//!
//! let text = r#"
//!     [sweep]
//!     "broadcast.size" = { from = "1MiB", to = "16MiB", factor = 4 }
//!     "broadcast.serializer" = ["bincode", "json"]
//! "#;
//! let sweep = load_text("sizes.toml", text, ".".as_ref(), &Options::default())?;
//! assert_eq!(sweep.points.len(), 6);
//! assert_eq!(sweep.points[5].scenario.broadcasts["broadcast"].size, Size(16 << 20));
//! # Ok::<(), castally_scenario::ScenarioError>(())
//! ```

mod built_in;
pub mod data;
mod describe;
mod error;
mod estimate;
mod file;
mod ignored;
mod keys;
pub mod limits;
mod load;
mod model;
mod quick;
mod read;
mod secrets;
mod segment;
mod suggest;
mod sweep;
mod units;
mod write;

pub use built_in::BuiltIn;
pub use describe::{reference, schema};
pub use error::ScenarioError;
pub use estimate::Estimate;
pub use load::{Options, load, load_all, load_text};
pub use model::*;
pub use secrets::setting_without_secrets;
pub use segment::Segment;
pub use sweep::{Point, Sweep};
pub use units::{LinkRate, Rate, Size, Span, UnitError};
