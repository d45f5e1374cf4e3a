//! The values that only the keys of a job take: keys of several columns, and branches.

use super::{Form, Setting};
use crate::{KeyColumns, error::Problem, file::Node, suggest};

impl Setting for KeyColumns {
    fn form() -> Form {
        Vec::<String>::form()
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        match Vec::read(node)? {
            columns if columns.is_empty() => Err(node.problem(
                "a key needs a column",
                "write \"id\", or for several [\"country\", \"sku\"]",
            )),
            columns => Ok(Self(columns)),
        }
    }

    fn write(&self) -> toml::Value {
        match &self.0[..] {
            [only] => only.write(),
            _ => self.0.write(),
        }
    }
}

/// The form of `[[job.branch]]`. What its steps and actions mean depends on the rest of the job.
pub(super) struct Branches;

impl Setting for Branches {
    fn form() -> Form {
        Form::Branches
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        const KEYS: [&str; 2] = ["steps", "actions"];
        if node.is_table() || !node.items().iter().all(Node::is_table) {
            let help = "write [[job.branch]], with two brackets, above each one";
            return Err(node.problem("`branch` must be a list of tables", help));
        }
        for (key, value) in node.items().iter().flat_map(Node::entries) {
            if !KEYS.contains(&key.as_str()) {
                let message = format!("unknown key `{key}` in [[job.branch]]");
                return Err(value.key.problem(message, suggest::advice(key, KEYS)));
            }
            Vec::<String>::read(value)?;
        }
        Ok(Self)
    }

    fn write(&self) -> toml::Value {
        toml::Value::Array(Vec::new())
    }
}
