//! The built-in accumulator kinds.
//!
//! ```
//! use castally_engine::{Accumulate, kinds::TopK};
//!
//! let mut total = TopK::new(1);
//! for partition in [["/", "/cart", "/"], ["/cart", "/help", "/cart"]] {
//!     let mut delta = total.zero();
//!     partition.iter().for_each(|path| delta.add(path));
//!     total.merge(&delta);
//! }
//! assert_eq!(total.value(), Ok(vec![("/cart".to_owned(), 3)]));
//! ```

mod blob;
mod count;
mod distinct;
mod extreme;
mod float_sum;
mod heavy_hitters;
mod histogram;
mod key;
mod key_table;
mod list;
mod per_key;
mod stats;
mod sum;
mod top_k;

pub use count::Count;
pub use distinct::{Distinct, Estimate};
pub use extreme::{Extreme, Max, Min, Number};
pub use float_sum::FloatSum;
pub use heavy_hitters::{HeavyHitters, Hitter, Hitters};
pub use histogram::{Bucket, Histogram};
pub use list::List;
pub use per_key::{CountByKey, Set};
pub use stats::{Stats, Summary};
pub use sum::Sum;
pub use top_k::TopK;
