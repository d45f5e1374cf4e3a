//! Follows `extends`, and lays each scenario over the one that it extends.

use std::{path::Path, sync::Arc};

use super::{Address, Node, Origin, Source, Value, locate};
use crate::{BuiltIn, error::Problem};

/// The tree of `source`, with all that it inherits.
pub(crate) fn tree_of(source: &Arc<Source>) -> Result<Node, Vec<Problem>> {
    let mut sources = vec![Arc::clone(source)];
    let mut heirs = Vec::new();
    let mut tree = loop {
        let mut tree = Node::parse(&sources[heirs.len()])?;
        tree.normalize();
        let Some(extends) = tree.remove("extends") else { break tree };
        let parent = parent(&extends).map_err(|problem| vec![problem])?;
        let is_cycle = sources.iter().any(|source| is_same(&source.origin, &parent.origin));
        sources.push(parent);
        if is_cycle {
            let names: Vec<_> = sources.iter().map(|source| source.code.name()).collect();
            let message = format!("`extends` forms a cycle: {}", names.join(" -> "));
            return Err(vec![extends.problem(message, "remove `extends` from one of these files")]);
        }
        heirs.push(tree);
    };
    while let Some(heir) = heirs.pop() {
        tree.remove("name");
        if let Some(Node { value: Value::Table(axes), .. }) = tree.get_mut("sweep") {
            axes.retain(|(key, _)| heir.find(&Address::parse(key)).is_none());
        }
        overlay(&mut tree, heir, &[]);
    }
    Ok(tree)
}

fn parent(extends: &Node) -> Result<Arc<Source>, Problem> {
    let Some(name) = extends.text() else {
        return Err(
            extends.problem("`extends` takes one file", "for example extends = \"base.toml\"")
        );
    };
    let heir = &extends.place.source;
    let found = match &heir.origin {
        Origin::BuiltIn(heir) => heir
            .relative(name)
            .map(BuiltIn::source)
            .ok_or_else(|| locate::not_found(Path::new(name))),
        _ => locate::locate_from(heir.folder(), Path::new(name)),
    };
    found.map_err(|problem| Problem { place: Some(extends.place.clone()), ..problem })
}

fn is_same(one: &Origin, other: &Origin) -> bool {
    match (one, other) {
        (Origin::File(one), Origin::File(other)) => {
            one.canonicalize().ok() == other.canonicalize().ok()
        }
        _ => one == other,
    }
}

/// Tables merge by key and accumulators by name. Everything else, axes included, is replaced.
fn overlay(base: &mut Node, top: Node, path: &[&str]) {
    match (&mut base.value, top.value) {
        (Value::Table(_), Value::Table(entries)) if !matches!(path, ["sweep", _]) => {
            (base.place, base.key) = (top.place, top.key);
            for (key, node) in entries {
                match base.get_mut(&key) {
                    Some(old) => overlay(old, node, &[path, &[&key]].concat()),
                    None => base.insert(&key, node),
                }
            }
        }
        (Value::List(inherited), Value::List(items)) if path == ["accumulator"] => {
            let count = inherited.len();
            let name = |item: &Node| item.get("name").map(Node::label);
            for item in items {
                match inherited[..count].iter_mut().find(|old| name(old) == name(&item)) {
                    Some(old) => overlay(old, item, &[]),
                    None => inherited.push(item),
                }
            }
        }
        (_, value) => *base = Node { value, ..top },
    }
}
