//! Bencher Metric Format, version 0: a benchmark for each point and a measure for each metric.

use serde_json::{Map, Value, json};

use super::names::{Names, with_unit};
use crate::{Results, printable};

/// Bencher allows names of 1,024 and 64 bytes. These leave room for a number.
const LONGEST_BENCHMARK: usize = 1000;
const LONGEST_MEASURE: usize = 58;

pub fn render(results: &Results) -> String {
    let cut = |text: &str, limit| {
        text[..text.floor_char_boundary(limit)].trim_end_matches('-').to_owned()
    };
    let (mut benchmarks, mut names) = (Map::new(), Names::default());
    for point in &results.points {
        let (mut measures, mut slugs) = (Map::new(), Names::default());
        for (name, metric) in point.measured() {
            let mut figures = json!({ "value": metric.median });
            if let Some((low, high)) = metric.interval {
                (figures["lower_value"], figures["upper_value"]) = (low.into(), high.into());
            }
            let slug = cut(&with_unit(name, metric.unit).replace('_', "-"), LONGEST_MEASURE);
            measures.insert(slugs.unique(slug, "-"), figures);
        }
        if !measures.is_empty() {
            let name = format!(
                "{}{}",
                printable(&point.name()),
                if point.simulated { " (simulated)" } else { "" }
            );
            benchmarks
                .insert(names.unique(cut(name.trim(), LONGEST_BENCHMARK), " #"), measures.into());
        }
    }
    format!("{:#}\n", Value::Object(benchmarks))
}
