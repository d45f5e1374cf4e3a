//! The scenarios that ship inside the binary.

use std::{cmp::Reverse, sync::Arc};

use crate::{
    file::{Node, Origin, Source},
    suggest,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    /// Its path under `scenarios/`, without `.toml`.
    pub name: &'static str,
    pub(crate) text: &'static str,
}

impl BuiltIn {
    /// In name order.
    pub const ALL: &[Self] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

    /// By its full name, or by the last part alone if only one has it.
    pub fn named(name: &str) -> Option<Self> {
        let mut by_stem = Self::ALL.iter().filter(|built_in| built_in.stem() == name);
        let exact = Self::ALL.iter().find(|built_in| built_in.name == name);
        exact.or_else(|| by_stem.next().filter(|_| by_stem.next().is_none())).copied()
    }

    /// The built-in scenario that a misspelt `name` may mean.
    pub fn nearest(name: &str) -> Option<Self> {
        Self::named(suggest::nearest(name, Self::ALL.iter().map(|built_in| built_in.name))?)
    }

    /// The last part of its name.
    fn stem(&self) -> &'static str {
        self.name.rsplit_once('/').map_or(self.name, |(_, stem)| stem)
    }

    /// The scenario that `extends = path` means in this one.
    pub(crate) fn relative(&self, path: &str) -> Option<Self> {
        let mut parts: Vec<&str> = self.name.split('/').collect();
        parts.pop();
        for part in path.strip_suffix(".toml").unwrap_or(path).split('/') {
            match part {
                "." => {}
                ".." => parts.truncate(parts.len().checked_sub(1)?),
                _ => parts.push(part),
            }
        }
        Self::named(&parts.join("/")).or_else(|| Self::named(path))
    }

    /// Its text as a file of the user's, with another name and an `extends` that still resolves.
    pub fn copy_as(&self, name: &str) -> String {
        let source = self.source();
        let tree = Node::parse(&source).ok();
        let written = |key| tree.as_ref()?.get(key);
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let parent =
            written("extends").and_then(|node| Some((node, self.relative(node.text()?)?.name)));
        let mut edits: Vec<_> =
            written("name").map(|node| (node, name)).into_iter().chain(parent).collect();
        edits.sort_by_key(|(node, _)| Reverse(node.place.span.start));
        let mut text = source.text().to_owned();
        for (node, value) in edits {
            text.replace_range(node.place.span.clone(), &quoted(value));
        }
        text
    }

    pub(crate) fn source(self) -> Arc<Source> {
        Source::new(self.name, self.text, Origin::BuiltIn(self))
    }
}
