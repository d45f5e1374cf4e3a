//! The size of an average row, as the JVM and Spark SQL pad it.

use castally_scenario::data::{Contents, Texts};
use serde::{Deserialize, Serialize};

/// Every figure is in bytes for each row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowLayout {
    /// Keys and values, with no padding.
    pub raw: f64,
    /// The key in UTF-8, padded to whole words.
    pub key: f64,
    /// Every text of the row, likewise.
    pub texts: f64,
    /// Every text as a Java string keeps it: in Latin-1 if it can, or else in UTF-16.
    pub java_texts: f64,
}

impl RowLayout {
    pub fn of(rows: &Contents) -> Self {
        let columns: Vec<&Texts> = match rows {
            Contents::Map { keys, values } => vec![keys, values],
            Contents::Records { keys, places, .. } => vec![keys, places],
            Contents::Floats(_) | Contents::Bytes(_) => Vec::new(),
        };
        let count = rows.len().max(1) as f64;
        let mean = |columns: &[&Texts], bytes: fn(&str) -> usize| {
            let texts = columns.iter().flat_map(|column| column.iter());
            texts.map(|text| bytes(text).next_multiple_of(8)).sum::<usize>() as f64 / count
        };
        Self {
            raw: (rows.bytes() as f64 / count).max(1.0),
            key: mean(columns.get(..1).unwrap_or_default(), str::len),
            texts: mean(&columns, str::len),
            java_texts: mean(&columns, java_bytes),
        }
    }
}

fn java_bytes(text: &str) -> usize {
    match text.chars().all(|character| u32::from(character) <= 0xff) {
        true => text.chars().count(),
        false => 2 * text.encode_utf16().count(),
    }
}
