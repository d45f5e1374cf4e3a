//! Recorded pairs, by point.

use std::{error::Error, fs};

use castally_gate::paired::{Pair, Recording};
use castally_results::{Unit, show_percent, statistics::median};

pub struct Recorded {
    pub points: Vec<RecordedPoint>,
}

pub struct RecordedPoint {
    /// In the order in which they were taken.
    pub pairs: Vec<Pair>,
    /// The point's longest timing, over which slowdowns are laid.
    pub longest: String,
}

pub fn unit_of(metric: &str) -> Unit {
    if metric.ends_with("memory") { Unit::Bytes } else { Unit::Seconds }
}

impl Recorded {
    pub fn read(paths: impl Iterator<Item = String>) -> Result<Self, Box<dyn Error>> {
        let mut points: Vec<Vec<Pair>> = Vec::new();
        for path in paths {
            let recording: Recording = serde_json::from_slice(&fs::read(&path)?)?;
            if recording.format != Recording::FORMAT {
                return Err(format!("{path} has format {}", recording.format).into());
            }
            for (point, pair) in recording.pairs {
                points.resize(points.len().max(point + 1), Vec::new());
                points[point].push(pair);
            }
        }
        let points: Vec<_> = points.into_iter().filter_map(RecordedPoint::new).collect();
        if points.is_empty() {
            return Err("give one or more files from `castally compare --record`".into());
        }
        Ok(Self { points })
    }

    pub fn describe(&self) -> String {
        let pairs = || self.points.iter().flat_map(|point| &point.pairs);
        let typical = |figure: fn(&RecordedPoint) -> f64| middle(self.points.iter().map(figure));
        format!(
            "{} pairs of {} points. A pair takes {} and a point's longest timing {}.\n\
             Between processes, that timing varies by {} in pairs and by {} apart.",
            pairs().count(),
            self.points.len(),
            Unit::Seconds.show(middle(pairs().map(|pair| pair.seconds))),
            Unit::Seconds.show(typical(|point| middle(point.visits().map(|(base, _)| base)))),
            show_percent(typical(|point| spread(point.visits()))),
            show_percent(typical(|point| {
                let later = point.visits().cycle().skip(point.pairs.len() / 2);
                spread(point.visits().zip(later).map(|((base, _), (_, new))| (base, new)))
            })),
        )
    }
}

impl RecordedPoint {
    fn new(pairs: Vec<Pair>) -> Option<Self> {
        let timings = pairs.first()?.metrics.keys().filter(|name| unit_of(name) == Unit::Seconds);
        let length = |name: &str| middle(pairs.iter().map(|pair| pair.metrics[name].samples[0].0));
        let longest = timings.max_by(|a, b| length(a).total_cmp(&length(b)))?.clone();
        Some(Self { pairs, longest })
    }

    /// The median of the longest timing on each side of each pair.
    fn visits(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        self.pairs.iter().map(|pair| {
            let samples = pair.metrics[&self.longest].samples.iter();
            (middle(samples.clone().map(|turn| turn.0)), middle(samples.map(|turn| turn.1)))
        })
    }
}

pub fn middle(values: impl Iterator<Item = f64>) -> f64 {
    median(&values.collect::<Vec<_>>()).unwrap_or(f64::NAN)
}

/// The robust standard deviation of the ratios.
fn spread(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    1.4826 * middle(pairs.map(|(base, new)| (new / base).ln().abs()))
}
