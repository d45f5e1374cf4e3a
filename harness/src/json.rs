//! A JSON value that is kept as text.
//!
//! An accumulator can hold millions of items. As a tree they take several times the memory, and
//! most values are only ever found equal to another.

use std::{fmt, sync::Arc};

use serde::{
    Deserialize, Deserializer, Serialize,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value, value::RawValue};

/// Equal if the texts are. The same value can have other texts, which [`parse`](Self::parse) sees
/// through.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Json(Arc<Box<RawValue>>);

impl Json {
    pub fn of(value: &impl Serialize) -> Result<Self, String> {
        let text = serde_json::value::to_raw_value(value).map_err(|error| error.to_string())?;
        Ok(Self(Arc::new(text)))
    }

    pub fn text(&self) -> &str {
        self.0.get()
    }

    /// `null` if it is nested too deeply to parse.
    pub fn parse(&self) -> Value {
        serde_json::from_str(self.text()).unwrap_or_default()
    }

    /// For an array or an object, how many items it has, and the first `most` of them.
    pub(crate) fn head(&self, most: usize) -> Option<(usize, Value)> {
        self.0.deserialize_any(Head(most)).ok()
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

struct Head(usize);

impl<'de> Visitor<'de> for Head {
    type Value = (usize, Value);

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let (mut first, mut count) = (Vec::new(), 0);
        while match count < self.0 {
            true => items.next_element()?.map(|item: Value| first.push(item)).is_some(),
            false => items.next_element::<IgnoredAny>()?.is_some(),
        } {
            count += 1;
        }
        Ok((count, first.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let (mut first, mut count) = (Map::new(), 0);
        while match count < self.0 {
            true => entries.next_entry()?.map(|(key, value)| first.insert(key, value)).is_some(),
            false => entries.next_entry::<IgnoredAny, IgnoredAny>()?.is_some(),
        } {
            count += 1;
        }
        Ok((count, first.into()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_head_of_a_collection_counts_it_all() {
        let head = |value: Value| Json::of(&value).unwrap().head(2);
        assert_eq!(head(json!([[1], "b", 3])), Some((3, json!([[1], "b"]))));
        assert_eq!(head(json!({ "a": 1, "b": [], "c": 3 })), Some((3, json!({ "a": 1, "b": [] }))));
        assert_eq!(head(json!([1])), Some((1, json!([1]))));
        assert_eq!(head(json!(7)), None);
    }
}
