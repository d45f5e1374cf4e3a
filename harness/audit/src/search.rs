//! Finds single values in a line of JSON.
//!
//! Nearly all of a log is metrics of tasks that the audit does not need. So it searches a line for
//! the keys that it wants, and parses only their values. That is sound because a quote inside a
//! JSON string is escaped: `"Key":` can only be a key.

use memchr::memmem::Finder;
use serde::Deserialize;

#[derive(Debug, thiserror::Error)]
pub(crate) enum EventError {
    #[error("this is not a Spark event: it is not one whole JSON object")]
    NotAnObject,
    #[error("this is not a Spark event: it has no {0}")]
    Missing(String),
    #[error("this is not a Spark event: its {0} is wrong: {1}")]
    Wrong(String, serde_json::Error),
    #[error("this log is from Spark {0}, and audit reads those of Spark 2.0 and later")]
    TooOld(String),
}

/// A key in its quotes, ready to be searched for.
macro_rules! key {
    ($name:literal) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new(concat!('"', $name, '"')));
        &*FINDER
    }};
}
pub(crate) use key;

/// A line of JSON from some point on.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a>(pub &'a [u8]);

impl<'a> Json<'a> {
    /// The value of the first `key`, at any depth.
    pub fn get<T: Deserialize<'a>>(self, key: &Finder) -> Result<T, EventError> {
        self.after(key).next().ok_or_else(|| EventError::Missing(name(key)))?.value(key)
    }

    /// The same, if the line has it and it is of this type.
    pub fn find<T: Deserialize<'a>>(self, key: &Finder) -> Option<T> {
        self.after(key).next()?.value(key).ok()
    }

    /// The line from the value of each `key` on.
    pub fn after(self, key: &Finder) -> impl Iterator<Item = Self> {
        let ends = key.find_iter(self.0).map(|start| start + key.needle().len());
        ends.filter_map(move |end| Self(&self.0[end..]).past_colon())
    }

    pub fn past_colon(self) -> Option<Self> {
        Some(Self(self.0.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start()))
    }

    /// The value that starts here, and belongs to `key`.
    pub fn value<T: Deserialize<'a>>(self, key: &Finder) -> Result<T, EventError> {
        T::deserialize(&mut serde_json::Deserializer::from_slice(self.0))
            .map_err(|error| EventError::Wrong(name(key), error))
    }
}

fn name(key: &Finder) -> String {
    String::from_utf8_lossy(key.needle()).into()
}
