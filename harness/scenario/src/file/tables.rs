//! Which broadcast tables a swept or `--set` key means. Neither invents one by mistake.

use super::{Address, Node};
use crate::{error::Problem, suggest};

/// The keys that say what a table holds, and so can declare one.
const CONTENTS: [&str; 3] = ["size", "entries", "file"];

/// The keys that cannot have one value for several tables.
const INDIVIDUAL: [&str; 4] = ["file", "reload_files", "key", "lookup_by"];

impl Address {
    /// The table whose contents this key describes, if it does.
    pub fn declared_table(&self) -> Option<&str> {
        match self.steps()[..] {
            [table @ "broadcast", key] | ["broadcasts", table, key] => {
                CONTENTS.contains(&key).then_some(table)
            }
            _ => None,
        }
    }
}

impl Node {
    /// Whether the scenario declares a broadcast table.
    pub fn has_table(&self) -> bool {
        ["broadcast", "broadcasts"].iter().any(|table| self.get(table).is_some())
    }

    /// Like [`Self::set`], but `broadcast.KEY` means every table if all have names of their own.
    /// `may_add` says whether a table of that name may be made.
    pub fn set_in_tables(
        &mut self,
        address: &Address,
        new: Node,
        may_add: impl Fn(&str) -> bool,
    ) -> Result<(), Problem> {
        let named = self.get("broadcasts").map_or(&[][..], Node::entries);
        let named = Vec::from_iter(named.iter().map(|(name, _)| name.clone()));
        let (table, key, exists) = match address.steps()[..] {
            _ if self.get("app").is_some() => return self.set(address, new),
            [table @ "broadcast", key] => (table, key, self.get(table).is_some()),
            ["broadcasts", table, key] => (table, key, named.iter().any(|name| name == table)),
            _ => return self.set(address, new),
        };
        let missing = |help: String| {
            Err(new.key.problem(format!("the scenario has no table for `{address}`"), help))
        };
        match &named[..] {
            _ if exists => self.set(address, new),
            [first, _, ..] if table == "broadcast" && INDIVIDUAL.contains(&key) => {
                missing(format!("name one, as in `broadcasts.{first}.{key}`"))
            }
            [_, ..] if table == "broadcast" => named.iter().try_for_each(|name| {
                self.set(&Address::parse(&format!("broadcasts.{name}.{key}")), new.clone())
            }),
            _ if may_add(table) => self.set(address, new),
            [] => missing(format!("add a [{}] table", crate::table_key(table))),
            _ => missing(suggest::advice(table, named.iter().map(String::as_str))),
        }
    }
}
