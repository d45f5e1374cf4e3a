//! Names for formats that allow few characters, or no name twice.

use std::collections::{HashMap, HashSet};

use crate::Unit;

/// Hands out names, with a number after any that is taken.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    last_number: HashMap<String, usize>,
}

impl Names {
    pub fn reserving(names: &[&str]) -> Self {
        Self { taken: names.iter().map(|name| name.to_string()).collect(), ..Self::default() }
    }

    pub fn unique(&mut self, wanted: String, separator: &str) -> String {
        let number = self.last_number.entry(wanted.clone()).or_insert(1);
        let mut name = wanted.clone();
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{wanted}{separator}{number}");
        }
        name
    }
}

/// Lower-case ASCII words joined by underscores, beginning with a letter.
pub fn identifier(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("_").to_ascii_lowercase();
    if joined.starts_with(char::is_alphabetic) { joined } else { format!("x{joined}") }
}

/// The identifier of a metric, ending in its base unit: `broadcast_ready_seconds`.
pub fn with_unit(metric: &str, unit: Unit) -> String {
    let suffix = match unit {
        Unit::Seconds => "_seconds",
        Unit::Bytes => "_bytes",
        Unit::PerSecond => "_per_second",
        Unit::Count => "",
    };
    let name = identifier(metric);
    if name.ends_with(suffix) { name } else { name + suffix }
}
