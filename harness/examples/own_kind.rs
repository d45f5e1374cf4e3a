//! A program with an accumulator kind and a step of its own, and castally's whole command line.
//!
//! ```text
//! cargo run --example own_kind -- laws apdex
//! cargo run --example own_kind -- run harness/examples/own_kind.toml
//! cargo run --example own_kind -- chaos harness/examples/own_kind.toml --trials 200
//! ```

use std::process::ExitCode;

use castally::{Allocator, Castally, kinds::Custom};
use castally_engine::{Accumulate, MergeOrder, Unreadable};
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// The Apdex score of response times: the share of requests within the target, with half a point
/// for those within four times it.
#[derive(Clone, Serialize, Deserialize)]
struct Apdex {
    target_ms: f64,
    half_points: u64,
    requests: u64,
}

impl Apdex {
    fn new(target_ms: f64) -> Self {
        Self { target_ms, half_points: 0, requests: 0 }
    }
}

impl Accumulate for Apdex {
    type Item = f64;
    type Value = Option<f64>;

    const MERGE_ORDER: MergeOrder = MergeOrder::Any;

    fn zero(&self) -> Self {
        Self::new(self.target_ms)
    }

    fn add(&mut self, &ms: &f64) {
        self.half_points += u64::from(ms <= self.target_ms) + u64::from(ms <= 4.0 * self.target_ms);
        self.requests += 1;
    }

    /// Merges the counts. Averaging the two scores would be a mean of means.
    fn merge(&mut self, other: &Self) {
        self.half_points += other.half_points;
        self.requests += other.requests;
    }

    fn value(&self) -> Result<Option<f64>, Unreadable> {
        Ok((self.requests > 0).then(|| self.half_points as f64 / 2.0 / self.requests as f64))
    }
}

fn main() -> ExitCode {
    let mut castally = Castally::default();
    castally.kinds.register(Custom::new("apdex", Apdex::new(100.0)));
    castally.steps.register("api-only", |input, record| {
        let path = input.columns.get("path")?.texts.get(record.row as usize);
        path.starts_with("/api").then_some(record)
    });
    castally.main()
}
