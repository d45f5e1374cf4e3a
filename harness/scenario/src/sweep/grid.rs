//! The combinations that a `[sweep]` table asks for.

use std::collections::BTreeSet;

use super::{axis::Axis, pattern::Pattern};
use crate::{
    error::{Collect, Problem},
    file::{Address, Node, Value},
    limits, suggest,
};

pub(super) struct Grid {
    /// In the order of the file.
    pub axes: Vec<Axis>,
    /// For each point, which value each axis takes. The last axis changes fastest.
    pub choices: Vec<Vec<usize>>,
}

impl Grid {
    /// Reads `sweep` against the rest of the scenario. It gives at least one point even if it
    /// finds problems, so that the rest can still be checked.
    pub fn read(sweep: Option<&Node>, base: &Node, problems: &mut Vec<Problem>) -> Self {
        let mut grid = Self { axes: Vec::new(), choices: vec![Vec::new()] };
        let Some(sweep) = sweep else { return grid };
        if !sweep.is_table() {
            problems.push(sweep.problem(
                "`sweep` must be a table",
                "write [sweep], and below it \"KEY\" = [VALUES]",
            ));
        }
        let known = problems.len();
        let entries =
            sweep.entries().iter().filter(|(name, _)| name != "together" && name != "exclude");
        for axis in
            entries.filter_map(|(name, node)| Axis::read(name, node, problems)).collect::<Vec<_>>()
        {
            match grid.position(&axis.address) {
                Some(_) => problems.push(
                    axis.node.key.problem(format!("`{}` is swept twice", axis.address), "keep one"),
                ),
                None => grid.axes.push(axis),
            }
        }
        // Groups and exclusions would only repeat what is wrong with an axis.
        let mut echoes = Vec::new();
        let problems = if problems.len() > known { &mut echoes } else { problems };

        let groups = grid.groups(sweep.get("together"), base, problems);
        grid.choices = problems
            .note(grid.product(&groups, sweep))
            .unwrap_or_else(|| vec![vec![0; grid.axes.len()]]);
        if let Some(exclude) = sweep.get("exclude") {
            let read = |node| problems.note(Pattern::exclusion(node, &grid, base));
            let patterns: Vec<Pattern> = exclude.items().iter().filter_map(read).collect();
            let is_kept =
                |choice: &&Vec<usize>| !patterns.iter().any(|pattern| pattern.matches(choice));
            match grid.choices.iter().filter(is_kept).cloned().collect::<Vec<_>>() {
                kept if kept.is_empty() => {
                    problems.push(exclude.problem("every point is excluded", "exclude less"))
                }
                kept => grid.choices = kept,
            }
        }
        grid
    }

    pub fn position(&self, address: &Address) -> Option<usize> {
        self.axes.iter().position(|axis| axis.address == *address)
    }

    pub fn names(&self) -> Vec<String> {
        self.axes.iter().map(|axis| axis.address.to_string()).collect()
    }

    pub fn not_swept(&self, address: &Address) -> (String, String) {
        let help = match &self.names()[..] {
            [] => "the scenario sweeps nothing".into(),
            names => suggest::advice(&address.to_string(), names.iter().map(String::as_str)),
        };
        (format!("`{address}` is not swept"), help)
    }

    /// The axes that move as one, in the order of each group's first axis.
    fn groups(
        &self,
        together: Option<&Node>,
        base: &Node,
        problems: &mut Vec<Problem>,
    ) -> Vec<Vec<usize>> {
        let lists = match together {
            Some(node) if node.items().iter().all(|item| matches!(item.value, Value::List(_))) => {
                node.items()
            }
            other => other.map_or(&[][..], std::slice::from_ref),
        };
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut grouped = BTreeSet::new();
        for list in lists {
            let mut group: Vec<usize> = Vec::new();
            for name in list.items() {
                let address = Address::parse(&name.label());
                let length = |index: usize| self.axes[index].values.len();
                let (message, help) = match (self.position(&address), group.first()) {
                    // `--set` or an heir has given it one value.
                    (None, _) if base.find(&address).is_some() => continue,
                    (None, _) => self.not_swept(&address),
                    (Some(index), _) if grouped.contains(&index) => (
                        format!("`{address}` is named twice"),
                        "an axis belongs to one group".into(),
                    ),
                    (Some(index), Some(&first)) if length(index) != length(first) => (
                        format!(
                            "`{address}` has a length of {}, and `{}` of {}",
                            length(index),
                            self.axes[first].address,
                            length(first)
                        ),
                        "axes that move together need as many values each".into(),
                    ),
                    (Some(index), _) => {
                        grouped.insert(index);
                        group.push(index);
                        continue;
                    }
                };
                problems.push(name.problem(message, help));
            }
            groups.extend((!group.is_empty()).then_some(group));
        }
        groups.extend(
            (0..self.axes.len()).filter(|index| !grouped.contains(index)).map(|index| vec![index]),
        );
        groups.sort_by_key(|group| group.iter().min().copied());
        groups
    }

    fn product(&self, groups: &[Vec<usize>], sweep: &Node) -> Result<Vec<Vec<usize>>, Problem> {
        let length = |group: &Vec<usize>| self.axes[group[0]].values.len();
        let points = groups.iter().map(length).fold(1, usize::saturating_mul);
        if points > limits::POINTS {
            let message = format!("{points} points are past the limit of {}", limits::POINTS);
            return Err(sweep.problem(message, "sweep fewer values, or move some axes `together`"));
        }
        let mut choices = vec![vec![0; self.axes.len()]];
        for group in groups {
            self.refuse_repeats(group)?;
            let vary = |choice: Vec<usize>| {
                (0..length(group)).map(move |value| {
                    let mut choice = choice.clone();
                    group.iter().for_each(|&axis| choice[axis] = value);
                    choice
                })
            };
            choices = choices.into_iter().flat_map(vary).collect();
        }
        Ok(choices)
    }

    /// Two points with the same labels could not be told apart in results.
    fn refuse_repeats(&self, group: &[usize]) -> Result<(), Problem> {
        let mut seen = BTreeSet::new();
        for (index, (node, shown)) in self.axes[group[0]].values.iter().enumerate() {
            let labels: Vec<_> =
                group.iter().map(|&axis| &self.axes[axis].values[index].1.label).collect();
            if !seen.insert(labels) {
                return Err(node.problem(
                    format!("{} is listed twice", shown.label),
                    "remove one; for more samples, see [measure]",
                ));
            }
        }
        Ok(())
    }
}
