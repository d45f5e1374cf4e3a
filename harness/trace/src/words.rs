//! Numbers in words.

use std::collections::BTreeSet;

/// `partition 3`, `partitions 1, 2, 4-7`. A long list is cut off.
pub fn numbered(noun: &str, numbers: impl IntoIterator<Item = u32>) -> String {
    const MOST_PARTS: usize = 12;
    let numbers = Vec::from_iter(BTreeSet::from_iter(numbers));
    let parts = numbers.chunk_by(|left, right| left + 1 == *right).flat_map(|run| match run {
        [first, _, .., last] => vec![format!("{first}-{last}")],
        short => short.iter().map(u32::to_string).collect(),
    });
    let mut parts: Vec<String> = parts.take(MOST_PARTS + 1).collect();
    if let Some(overflow) = parts.get_mut(MOST_PARTS) {
        *overflow = format!("... ({} in all)", numbers.len());
    }
    format!("{noun}{} {}", if numbers.len() == 1 { "" } else { "s" }, parts.join(", "))
}
