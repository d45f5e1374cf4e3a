//! The hashed relation of a broadcast join on a text key: Spark's `BytesToBytesMap`.

use castally_scenario::Shape;

use super::steps::power_of_two;
use crate::plan::{
    deployment::{Deployment, MIB},
    layout::RowLayout,
};

const WORD: f64 = 8.0;

/// What Spark's UI shows as the exchange's "data size": whole pages of rows, and the hash table.
pub fn size(shape: Shape, layout: RowLayout, rows: f64, page: f64) -> f64 {
    let fields = if shape == Shape::Records { 4.0 } else { 2.0 };
    // A row has a word of null bits and a word for each field. The key is a row of its own.
    let (key, value) = (2.0 * WORD + layout.key, (1.0 + fields) * WORD + layout.texts);
    // Their two lengths come before them, and a link to the key's next row after.
    let record = WORD + key + value + WORD;
    // The table doubles when it is half full.
    (rows * record / page).ceil() * page + 2.0 * WORD * power_of_two(2.0 * rows + 1.0)
}

/// Spark's `MemoryManager` gives each core sixteen pages of the execution half of its memory.
pub fn page_size(deployment: &Deployment, heap: f64) -> f64 {
    let share = deployment.managed(heap) / 2.0 / f64::from(deployment.cores) / 16.0;
    deployment.page_size.unwrap_or(power_of_two(share).clamp(MIB, 64.0 * MIB))
}
