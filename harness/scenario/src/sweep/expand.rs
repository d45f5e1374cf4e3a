//! Reads a scenario once for each point of its sweep, and gathers what the readings find.

use std::collections::BTreeMap;

use super::{Only, Point, Sweep, grid::Grid};
use crate::{
    Options, Scenario,
    error::{Collect, Problem},
    file::{Address, Node, Origin, Source},
    keys,
    quick::{self, Cuts},
    read,
};

/// The same finding at many points: how many, and the first of them.
struct Recurring {
    problem: Problem,
    points: usize,
    first: usize,
}

#[derive(Default)]
struct Recurrences(BTreeMap<(Option<(String, usize)>, String), Recurring>);

impl Recurrences {
    fn add(&mut self, point: usize, problems: Vec<Problem>) {
        let distinct: BTreeMap<_, _> =
            problems.into_iter().map(|problem| (problem.identity(), problem)).collect();
        for (identity, problem) in distinct {
            self.0
                .entry(identity)
                .or_insert(Recurring { problem, points: 0, first: point })
                .points += 1;
        }
    }
}

/// The sweep of `root`, and if `only` leaves it no point, the reason.
pub(crate) fn expand(
    mut root: Node,
    source: &Source,
    only: &Only,
    options: &Options,
) -> Result<(Sweep, Option<Problem>), Vec<Problem>> {
    let sweep = root.remove("sweep");
    let (mut base, findings) = read::scenario(&root, options);
    let mut problems = findings.malformed;
    let grid = Grid::read(sweep.as_ref(), &root, &mut problems);
    let axes = grid.names();
    // A scenario without a table gets one only if the sweep says what it holds, or is all there is.
    let has_job = ["input", "job", "accumulator"].iter().any(|table| root.get(table).is_some());
    let may_add = |table: &str| {
        let is_declared = grid.axes.iter().any(|axis| axis.address.declared_table() == Some(table));
        !root.has_table() && (is_declared || !has_job)
    };

    let (mut points, mut errors, mut warnings) =
        (Vec::new(), Recurrences::default(), Recurrences::default());
    for (index, choice) in grid.choices.iter().enumerate() {
        let (mut tree, mut unset) = (root.clone(), Vec::new());
        let (mut params, mut labels) = (BTreeMap::new(), BTreeMap::new());
        for ((axis, name), &value) in grid.axes.iter().zip(&axes).zip(choice) {
            let (node, shown) = &axis.values[value];
            unset.note(tree.set_in_tables(&axis.address, node.clone(), may_add));
            params.insert(name.clone(), shown.param.clone());
            labels.insert(name.clone(), shown.label.clone());
        }
        let (scenario, findings) = read::scenario(&tree, options);
        errors.add(index, [unset, findings.malformed, findings.conflicts].concat());
        warnings.add(index, [findings.warnings, idle_keys(&scenario, &tree, &grid)].concat());
        points.push(Point { params, labels, scenario });
    }
    problems.extend(errors.0.into_values().map(
        |Recurring { mut problem, points: count, first }| {
            if count < points.len() {
                let point = points[first].describe(&axes);
                problem.help += &format!(
                    "\nThis concerns {count} of {} points, such as {point}; \
                 `exclude` under [sweep] leaves points out",
                    points.len()
                );
            }
            problem
        },
    ));
    if !problems.is_empty() {
        return Err(problems);
    }
    // What matters at some point is no mistake.
    let everywhere = warnings.0.into_values().filter(|warning| warning.points == points.len());
    let mut warnings: Vec<String> = everywhere.map(|warning| warning.problem.line()).collect();

    let wanted = only.select(&grid, &root);
    let mut is_wanted = wanted.iter().flatten();
    points.retain(|_| is_wanted.next() == Some(&true));
    if options.quick {
        let mut cuts = Cuts::default();
        points.iter_mut().for_each(|point| cuts.extend(quick::shrink(&mut point.scenario)));
        warnings.extend(cuts.warnings(&axes));
        quick::shrink(&mut base);
    }
    let path = match &source.origin {
        Origin::File(path) => Some(path.clone()),
        _ => None,
    };
    let (name, source) = (base.name.clone(), source.code.name().into());
    let command = castally_redact::redact_words(&options.command);
    Ok((Sweep { name, path, source, command, base, axes, points, warnings }, wanted.err()))
}

/// A warning for each key that changes nothing, and yet is swept or set away from its default.
fn idle_keys(scenario: &Scenario, tree: &Node, grid: &Grid) -> Vec<Problem> {
    let warning = |(key, why): (String, &str)| {
        let address = Address::parse(&key);
        let node = tree.find(&address)?;
        match grid.position(&address) {
            Some(_) => Some(node.key.problem(format!("sweeping `{key}` changes nothing"), why)),
            None if keys::find(&address)?.is_default(node) => None,
            None => Some(node.key.problem(format!("`{key}` changes nothing"), why)),
        }
    };
    scenario.ignored().into_iter().filter_map(warning).collect()
}
