//! A table in CPython: a `dict` of strings, a list of tuples, or one buffer.

use castally_scenario::Shape;

use super::steps::power_of_two;
use crate::plan::calibration::PythonCosts;

/// A dict and the pickler's memo both double when they are two thirds full.
const FULLEST: f64 = 2.0 / 3.0;
const POINTER: f64 = 8.0;

pub struct Objects {
    pub shape: Shape,
    pub costs: PythonCosts,
    pub rows: f64,
}

impl Objects {
    pub fn value(&self) -> f64 {
        let container = match self.shape {
            Shape::Map => self.dict(power_of_two(self.rows / FULLEST)),
            Shape::Records => self.rows * POINTER,
            Shape::Floats | Shape::Bytes => 0.0,
        };
        self.rows * self.costs.objects_per_row + container
    }

    /// Each slot has an index of four bytes. Since 3.11 an entry with a text key keeps no hash.
    fn dict(&self, slots: f64) -> f64 {
        let entry = if self.costs.version < (3, 11) { 24.0 } else { 16.0 };
        slots * (4.0 + FULLEST * entry)
    }

    /// Pickle keeps every string and tuple in its memo until it is done.
    fn memoized(&self, rows: f64) -> f64 {
        match self.shape {
            Shape::Map => 2.0 * rows,
            Shape::Records => 3.0 * rows,
            Shape::Floats | Shape::Bytes => 0.0,
        }
    }

    /// The value, and the memo's old and new table when it last doubles.
    pub fn pickling_peak(&self) -> f64 {
        self.value() + 1.5 * 2.0 * POINTER * power_of_two(self.memoized(self.rows) / FULLEST)
    }

    /// It comes at the end, or when a dict last doubles and so has two tables.
    pub fn unpickling_peak(&self) -> f64 {
        let memo = |rows| POINTER * power_of_two(self.memoized(rows));
        let at_the_end = self.value() + memo(self.rows);
        if self.shape != Shape::Map {
            return at_the_end;
        }
        let slots = power_of_two(self.rows / FULLEST);
        let rows = FULLEST * slots / 2.0;
        at_the_end.max(rows * self.costs.objects_per_row + self.dict(1.5 * slots) + memo(rows))
    }
}
