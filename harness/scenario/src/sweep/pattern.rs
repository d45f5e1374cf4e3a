//! Picks out points by their values, for `exclude` and `--only`.

use std::collections::{BTreeMap, BTreeSet};

use super::{axis::show, grid::Grid};
use crate::{
    error::Problem,
    file::{Address, Assignment, Node},
    keys::Shown,
    suggest,
};

/// Matches a point that has, on every axis named, one of the values named.
#[derive(Default)]
pub(super) struct Pattern {
    values: BTreeMap<usize, BTreeSet<usize>>,
    /// It names a key that is not swept, and a value that the key does not have.
    is_void: bool,
}

impl Pattern {
    pub fn exclusion(node: &Node, grid: &Grid, base: &Node) -> Result<Self, Problem> {
        if node.entries().is_empty() {
            let help = "write exclude = [{ \"broadcast.serializer\" = \"json\", \
                 \"broadcast.size\" = \"1GiB\" }]";
            return Err(node.problem("an exclusion is a table of swept keys and values", help));
        }
        let mut pattern = Self::default();
        node.entries()
            .iter()
            .try_for_each(|(name, value)| pattern.add(&Address::parse(name), value, grid, base))?;
        Ok(pattern)
    }

    /// Allows `wanted`, or each of its items, for the key at `address`.
    fn add(
        &mut self,
        address: &Address,
        wanted: &Node,
        grid: &Grid,
        base: &Node,
    ) -> Result<(), Problem> {
        let spell =
            |node: &Node| show(address, node).unwrap_or_else(|_| Shown::as_written(node)).label;
        let Some(index) = grid.position(address) else {
            let Some(fixed) = base.find(address).map(spell) else {
                let (message, help) = grid.not_swept(address);
                return Err(wanted.key.problem(message, help));
            };
            self.is_void |= !wanted.items().iter().chain([wanted]).any(|node| spell(node) == fixed);
            return Ok(());
        };
        let labels: Vec<&str> =
            grid.axes[index].values.iter().map(|(_, shown)| shown.label.as_str()).collect();
        let is_one_value = labels.contains(&spell(wanted).as_str());
        for node in if is_one_value { std::slice::from_ref(wanted) } else { wanted.items() } {
            let label = spell(node);
            if !labels.contains(&label.as_str()) {
                let help = suggest::choices(labels.iter().copied());
                return Err(node.problem(format!("`{address}` is never {label}"), help));
            }
            self.values
                .entry(index)
                .or_default()
                .extend((0..labels.len()).filter(|&at| labels[at] == label));
        }
        Ok(())
    }

    pub fn matches(&self, choice: &[usize]) -> bool {
        !self.is_void && self.values.iter().all(|(&axis, values)| values.contains(&choice[axis]))
    }
}

/// The `--only` arguments: points must match every key, and any one value of a repeated key.
pub(crate) struct Only(Vec<Assignment>);

impl Only {
    pub fn parse(arguments: &[String]) -> Result<Self, Problem> {
        arguments
            .iter()
            .map(|text| Assignment::parse("--only", text))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// Whether each point of `grid` is wanted, or why none is.
    pub(super) fn select(&self, grid: &Grid, base: &Node) -> Result<Vec<bool>, Problem> {
        let mut pattern = Pattern::default();
        self.0.iter().try_for_each(|only| pattern.add(&only.address, &only.node, grid, base))?;
        let wanted: Vec<bool> = grid.choices.iter().map(|choice| pattern.matches(choice)).collect();
        match self.0.last() {
            Some(last) if !wanted.contains(&true) => Err(last.node.problem(
                "no point has all the values in --only",
                "`castally check` lists the points",
            )),
            _ => Ok(wanted),
        }
    }
}
