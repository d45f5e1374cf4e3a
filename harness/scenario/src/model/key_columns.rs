//! Keys of one column or several.

use serde::{Deserialize, Serialize};

/// The columns whose cells together make a key. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyColumns(pub Vec<String>);

impl KeyColumns {
    /// The name under which the loaded input holds the keys: the column's own, if there is one.
    pub fn name(&self) -> String {
        self.0.join(" + ")
    }
}

impl From<&str> for KeyColumns {
    fn from(column: &str) -> Self {
        Self(vec![column.into()])
    }
}
