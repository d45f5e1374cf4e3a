//! How alike two values are, as JSON.

use serde::Serialize;
use serde_json::{Number, Value};

/// The sense in which two values are the same, from the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Likeness {
    Exact,
    /// Floats differ by no more than rounding explains.
    Rounding,
    /// Lists hold the same items in another order.
    Reordered,
    /// The user's own comparison accepts them.
    Bounded,
    Different,
}

/// The likeness of two values, with rounding judged by their own size alone.
pub fn likeness(a: &Value, b: &Value) -> Likeness {
    Scale::default().likeness(a, b)
}

/// The size of the numbers that went into a value. After cancellation, rounding errors follow
/// this and not the size of the result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scale {
    /// Of magnitudes and their squares, to cover sums and variances.
    sum: f64,
    /// Of the magnitudes of binary logarithms: how far a product can stray.
    octaves: f64,
}

impl Scale {
    pub fn include(&mut self, element: &Value) {
        match element {
            Value::Array(items) => items.iter().for_each(|item| self.include(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.include(field)),
            other => {
                if let Some(size) = other.as_f64().map(f64::abs).filter(|&size| size > 0.0) {
                    self.sum += size + size * size;
                    self.octaves += size.log2().abs();
                }
            }
        }
    }

    pub fn likeness(self, a: &Value, b: &Value) -> Likeness {
        match (a, b) {
            _ if a == b => Likeness::Exact,
            _ if self.out_of_range(a) || self.out_of_range(b) => Likeness::Rounding,
            // As in Python, where `False or 0` is 0 and `0 or False` is False.
            (Value::Bool(flag), other) | (other, Value::Bool(flag))
                if other.as_f64() == Some(f64::from(*flag)) =>
            {
                Likeness::Exact
            }
            (Value::Number(a), Value::Number(b)) => self.of_numbers(a, b),
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                match self.loosest(a.iter().zip(b)) {
                    Likeness::Different => {
                        self.loosest(sorted(a).into_iter().zip(sorted(b))).max(Likeness::Reordered)
                    }
                    in_order => in_order,
                }
            }
            (Value::Object(a), Value::Object(b))
                if a.len() == b.len() && a.keys().all(|key| b.contains_key(key)) =>
            {
                self.loosest(a.iter().map(|(key, field)| (field, &b[key])))
            }
            _ => Likeness::Different,
        }
    }

    fn loosest<'a>(self, pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Likeness {
        pairs.map(|(a, b)| self.likeness(a, b)).max().unwrap_or(Likeness::Exact)
    }

    fn of_numbers(self, a: &Number, b: &Number) -> Likeness {
        let floats = a.as_f64().zip(b.as_f64()).filter(|_| a.is_f64() || b.is_f64());
        let Some((a, b)) = floats else { return Likeness::Different };
        let single = [a, b].iter().all(|&float| f64::from(float as f32) == float);
        let (relative, epsilon) =
            if single { (1e-5, f32::EPSILON.into()) } else { (1e-9, f64::EPSILON) };
        let tolerance = relative * a.abs().max(b.abs()) + 16.0 * epsilon * self.sum;
        match (a - b).abs() {
            0.0 => Likeness::Exact,
            distance if distance <= tolerance => Likeness::Rounding,
            _ => Likeness::Different,
        }
    }

    /// Whether this is what a product becomes when one order of its factors overflows.
    fn out_of_range(self, value: &Value) -> bool {
        self.octaves > 1000.0 && matches!(value.as_str(), Some("NaN" | "Infinity" | "-Infinity"))
    }
}

fn sorted(items: &[Value]) -> Vec<&Value> {
    let mut items: Vec<_> = items.iter().collect();
    items.sort_by_cached_key(|item| item.to_string());
    items
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_get_the_strictest_likeness_that_fits() {
        for (a, b, expected) in [
            (json!({ "n": 3 }), json!({ "n": 3.0 }), Likeness::Exact),
            (json!([0.1 + 0.2]), json!([0.3]), Likeness::Rounding),
            (json!(["a", "b"]), json!(["b", "a"]), Likeness::Reordered),
            (json!(["a", "a", "b"]), json!(["a", "b", "b"]), Likeness::Different),
            (json!(i64::MAX), json!(i64::MAX - 1), Likeness::Different),
            (json!(0.3), json!(0.300001), Likeness::Different),
            (json!(1.5), json!("NaN"), Likeness::Different),
            (json!({ "a": null }), json!({ "b": null }), Likeness::Different),
        ] {
            assert_eq!(likeness(&a, &b), expected, "{a} and {b}");
        }
    }

    #[test]
    fn cancellation_of_large_inputs_is_rounding() {
        let mut scale = Scale::default();
        scale.include(&json!([1e16, 1.0, -1e16]));
        assert_eq!(scale.likeness(&json!(0.0), &json!(1.0)), Likeness::Rounding);
        assert_eq!(likeness(&json!(0.0), &json!(1.0)), Likeness::Different);
    }
}
