//! Measures the gate's error rates by replaying recorded timings through it.
//!
//! ```text
//! castally compare castally castally --scenario harness/gate/recordings/sweep --evenly --record mine.json
//! cargo run --release -p castally-gate --example replay -- mine.json
//! ```
//!
//! The recording must be of a binary against itself. Several files are read as one recording.

mod nights;
mod paired;
mod recorded;

use std::error::Error;

use castally_results::grid::{Column, Grid};
use recorded::Recorded;
use statrs::distribution::{Beta, ContinuousCDF};

/// How often something happened, in how many replays.
struct Rate {
    what: String,
    hits: usize,
    trials: usize,
}

impl Rate {
    fn of(what: impl Into<String>, outcomes: impl IntoIterator<Item = bool>) -> Self {
        let count = |(hits, trials), hit| (hits + usize::from(hit), trials + 1);
        let (hits, trials) = outcomes.into_iter().fold((0, 0), count);
        Self { what: what.into(), hits, trials }
    }

    /// The exact 95% interval of Clopper and Pearson.
    fn interval(&self) -> (f64, f64) {
        let (hits, misses) = (self.hits as f64, (self.trials - self.hits) as f64);
        (
            Beta::new(hits, misses + 1.0).map_or(0.0, |beta| beta.inverse_cdf(0.025)),
            Beta::new(hits + 1.0, misses).map_or(1.0, |beta| beta.inverse_cdf(0.975)),
        )
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let recorded = Recorded::read(std::env::args().skip(1))?;
    println!("{}\n", recorded.describe());
    let mut random = fastrand::Rng::with_seed(1);
    let mut rates = paired::rates(&recorded, &mut random);
    rates.extend(nights::stored_rates(&recorded, &mut fastrand::Rng::with_seed(2))?);
    rates.extend(nights::change_point_rates(&recorded, &mut random));

    let figures = ["count", "rate", "95% interval"].map(Column::figures);
    let mut grid = Grid::new([Column::words("outcome")].into_iter().chain(figures));
    for rate in rates {
        let (low, high) = rate.interval();
        grid.row([
            rate.what.into(),
            format!("{} of {}", rate.hits, rate.trials).into(),
            format!("{:.2}%", 100.0 * rate.hits as f64 / rate.trials as f64).into(),
            format!("{:.2} to {:.2}%", 100.0 * low, 100.0 * high).into(),
        ]);
    }
    print!("{}", grid.plain());
    Ok(())
}
