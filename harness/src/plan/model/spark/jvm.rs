//! A table as Java objects: a `HashMap` of strings, an array of records, or a primitive array.

use castally_scenario::Shape;

use super::steps::power_of_two;
use crate::plan::{case::Encoding, layout::RowLayout};

/// From this heap on, a reference takes eight bytes and not four.
const WIDE_HEAP: f64 = (32u64 << 30) as f64;
const ARRAY_HEADER: f64 = 16.0;

pub struct Objects {
    pub shape: Shape,
    pub layout: RowLayout,
    pub rows: f64,
    pub heap: f64,
}

impl Objects {
    fn reference(&self) -> f64 {
        if self.heap < WIDE_HEAP { 4.0 } else { 8.0 }
    }

    /// An object with a header of 12 bytes, padded to whole words.
    fn object(&self, references: f64, other_bytes: f64) -> f64 {
        ((12.0 + references * self.reference() + other_bytes) / 8.0).ceil() * 8.0
    }

    pub fn value(&self) -> f64 {
        let strings = 2.0 * (self.object(1.0, 6.0) + ARRAY_HEADER) + self.layout.java_texts;
        match self.shape {
            Shape::Map => {
                let buckets = power_of_two(self.rows / 0.75) * self.reference();
                self.rows * (strings + self.object(3.0, 4.0)) + buckets
            }
            Shape::Records => self.rows * (strings + self.object(2.0, 16.0) + self.reference()),
            Shape::Floats | Shape::Bytes => self.rows * self.layout.raw,
        }
    }

    /// The objects that a serializer remembers, to keep shared ones shared.
    fn remembered(&self) -> f64 {
        match self.shape {
            Shape::Map => 2.0 * self.rows,
            Shape::Records => 3.0 * self.rows,
            Shape::Floats | Shape::Bytes => 0.0,
        }
    }

    /// The serializer's table of them at its peak, when it holds its old arrays and its new ones.
    pub fn writing(&self, serializer: Encoding) -> f64 {
        let (objects, slot) = (self.remembered(), self.reference() + 4.0);
        match serializer {
            Encoding::Kryo => 1.5 * slot * power_of_two(objects / 0.8),
            // It also has a bucket of four bytes for every three objects.
            _ => (1.5 * slot + 4.0 / 3.0) * java_handles(objects),
        }
    }

    pub fn reading(&self, serializer: Encoding) -> f64 {
        match serializer {
            // A list that grows by half.
            Encoding::Kryo => 2.0 * self.reference() * self.remembered(),
            _ => 1.5 * (2.0 * self.reference() + 1.0) * java_handles(self.remembered()),
        }
    }
}

/// Java's object streams start with room for ten handles, and grow to twice that and one more.
fn java_handles(objects: f64) -> f64 {
    11.0 * power_of_two(objects / 11.0)
}
