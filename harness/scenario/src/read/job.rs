//! Reads `job.steps` and `job.actions`, and settles which of them adds to which accumulator.

use super::{Reader, accumulators::Records, condition};
use crate::{
    Action, Branch, MAIN_TABLE, Scenario, Step,
    data::Reads,
    error::{Collect, Problem},
    file::Node,
    suggest, table_key, units,
};

/// A step, and whether it adds to the accumulators that no step names.
type Parsed = (Step, bool);

/// The trunk of a job or one branch, as it is written.
#[derive(Clone, Copy)]
struct Written<'a> {
    steps: Option<&'a Node>,
    actions: Option<&'a Node>,
}

impl<'a> Reader<'a> {
    /// The trunk, then each branch.
    fn stretches(&self) -> Vec<Written<'a>> {
        let job = self.root.get("job");
        let branches = self.written("job", "branch").map_or(&[][..], Node::items);
        let written = |table: Option<&'a Node>| Written {
            steps: table.and_then(|table| table.get("steps")),
            actions: table.and_then(|table| table.get("actions")),
        };
        std::iter::once(job).chain(branches.iter().map(Some)).map(written).collect()
    }

    pub(super) fn job(&mut self, scenario: &mut Scenario) {
        let (conflicts, stretches) = (self.found.conflicts.len(), self.stretches());
        let (mut parsed, mut ranges) = (Vec::new(), Vec::new());
        scenario.job.actions.clear();
        for (index, Written { steps, actions }) in stretches.iter().enumerate() {
            let (first_step, first_action) = (parsed.len(), scenario.job.actions.len());
            let may_lack_actions = index == 0 && stretches.len() > 1;
            match actions {
                Some(list) if list.items().is_empty() && !may_lack_actions => {
                    let problem =
                        list.problem("a job needs an action", "write actions = [\"count\"]");
                    self.found.conflicts.push(problem);
                }
                Some(list) => {
                    let read = list
                        .items()
                        .iter()
                        .filter_map(|node| self.found.conflicts.note(action(node)));
                    scenario.job.actions.extend(read);
                }
                None => scenario.job.actions.extend((!may_lack_actions).then_some(Action::Count)),
            }
            match steps {
                Some(list) => {
                    let step =
                        |node| self.found.conflicts.note(step(node, scenario, &self.options.steps));
                    parsed.extend(list.items().iter().filter_map(step));
                }
                None if index == 0 => parsed = default_steps(scenario, stretches.len() > 1),
                None => {}
            }
            ranges.push(Branch {
                steps: first_step..parsed.len(),
                actions: first_action..scenario.job.actions.len(),
            });
        }
        scenario.job.branches = ranges.split_off(1);
        share_out(parsed, scenario);
        if self.found.conflicts.len() == conflicts {
            return self.follow_records(scenario);
        }
        // With a step in doubt, check what holds wherever the adds end up.
        let records = Records { input: &scenario.input, may_hit: true, is_shuffled: false };
        for accumulator in
            scenario.accumulators.iter().filter(|it| it.of.as_deref() != Some("count"))
        {
            self.check_add(accumulator, records);
        }
    }

    /// Walks the steps, checking what each reads and that something adds to every accumulator.
    fn follow_records(&mut self, scenario: &Scenario) {
        let Scenario { job, input, accumulators, .. } = scenario;
        let records = Records { input, may_hit: false, is_shuffled: false };
        let mut is_fed = vec![false; accumulators.len()];
        for column in &input.key.0 {
            self.check_column(column, Reads::Text, self.root.near("input.key"), records);
        }
        for (column, node) in input.columns.iter().zip(self.root.near("input.columns").items()) {
            self.check_column(column, Reads::Text, node, records);
        }
        let branches = [job.trunk()].into_iter().chain(job.branches.iter().cloned());
        let mut nodes = Vec::new();
        for (branch, written) in branches.zip(self.stretches()) {
            let list = written.steps.unwrap_or(self.root.near("job.steps"));
            nodes.extend(
                (0..branch.steps.len()).map(|index| list.items().get(index).unwrap_or(list)),
            );
        }
        for (index, adds) in job.adds().enumerate() {
            let sets_hit = |step: &Step| matches!(step, Step::Lookup { .. } | Step::Call { .. });
            let may_hit = job.steps_before(index).any(sets_hit);
            let records = Records { input, may_hit, is_shuffled: job.is_shuffled_at(index) };
            for &index in adds {
                is_fed[index] = true;
                self.check_add(&accumulators[index], records);
            }
            let Some((step, &node)) = job.steps.get(index).zip(nodes.get(index)) else { continue };
            match step {
                Step::Lookup { table } => {
                    let node = self.root.near(&format!("{}.lookup_by", table_key(table)));
                    for column in scenario.broadcasts[table].lookup_by.iter().flat_map(|it| &it.0) {
                        self.check_column(column, Reads::Text, node, records);
                    }
                }
                Step::Filter { keep, .. } => self.check_condition(keep, node, records),
                Step::Add { accumulators } if accumulators.is_empty() => {
                    let help = "declare an [[accumulator]] that no other step names";
                    self.found.warnings.push(node.problem("`add` has nothing to add to", help));
                }
                _ => {}
            }
        }
        for (accumulator, _) in accumulators.iter().zip(is_fed).filter(|(_, is_fed)| !is_fed) {
            let name = &accumulator.name;
            let help = format!(
                "put \"add\" or \"add:{name}\" in job.steps, or \"foreach\" in job.actions"
            );
            self.conflict(
                &format!("accumulator.{name}.name"),
                format!("nothing adds to `{name}`"),
                help,
            );
        }
    }
}

fn default_steps(scenario: &Scenario, has_branches: bool) -> Vec<Parsed> {
    let lookups =
        scenario.broadcasts.keys().map(|table| (Step::Lookup { table: table.clone() }, false));
    let has_foreach =
        scenario.job.actions.iter().any(|action| matches!(action, Action::Foreach { .. }));
    let adds = !has_foreach && !has_branches && !scenario.accumulators.is_empty();
    lookups.chain(adds.then_some((Step::Add { accumulators: Vec::new() }, true))).collect()
}

/// Gives the accumulators that no step names to the steps that take them, or else to `foreach`.
fn share_out(parsed: Vec<Parsed>, scenario: &mut Scenario) {
    let is_named =
        |index: &usize| parsed.iter().any(|(step, _)| step.accumulators().contains(index));
    let unnamed: Vec<usize> =
        (0..scenario.accumulators.len()).filter(|index| !is_named(index)).collect();
    let is_taken = parsed.iter().any(|&(_, takes_unnamed)| takes_unnamed);
    for (mut step, takes_unnamed) in parsed {
        if let (Step::Add { accumulators } | Step::Filter { accumulators, .. }, true) =
            (&mut step, takes_unnamed)
        {
            accumulators.clone_from(&unnamed);
        }
        scenario.job.steps.push(step);
    }
    for action in &mut scenario.job.actions {
        if let (Action::Foreach { accumulators }, false) = (action, is_taken) {
            accumulators.clone_from(&unnamed);
        }
    }
}

/// Splits `word:argument`.
fn split(text: &str) -> (&str, Option<&str>) {
    text.split_once(':')
        .map_or((text.trim(), None), |(word, argument)| (word.trim(), Some(argument.trim())))
}

/// For a step or an action that has none of the `forms`.
fn unknown(node: &Node, what: &str, forms: &[&str]) -> Problem {
    let text = node.label();
    let (word, _) = split(&text);
    let help = if word.contains([',', '[']) {
        let items: Vec<_> = text.trim_matches(['[', ']']).split(',').map(str::trim).collect();
        format!("write a list, quoted in a shell: '{items:?}'")
    } else {
        let nearest = suggest::nearest(word, forms.iter().map(|form| split(form).0));
        match forms.iter().find(|form| Some(split(form).0) == nearest) {
            Some(form) => format!("did you mean `{form}`?"),
            None => suggest::choices(forms.iter().copied()),
        }
    };
    node.problem(format!("unknown {what} `{text}`"), help)
}

fn step(node: &Node, scenario: &Scenario, functions: &[String]) -> Result<Parsed, Problem> {
    let text = node.label();
    Ok(match split(&text) {
        ("lookup", table) => (Step::Lookup { table: table_name(table, node, scenario)? }, false),
        ("add", None) => (Step::Add { accumulators: Vec::new() }, true),
        ("add", Some(names)) => (Step::Add { accumulators: named(names, node, scenario)? }, false),
        (word @ ("filter" | "filter+add"), Some(keep)) => (
            Step::Filter { keep: condition::parse(keep, node)?, accumulators: Vec::new() },
            word != "filter",
        ),
        ("call", Some(name)) if functions.iter().any(|known| known == name) => {
            (Step::Call { name: name.into() }, false)
        }
        ("call", Some(name)) => {
            let help = suggest::advice(name, functions.iter().map(String::as_str));
            return Err(node.problem(format!("this program registers no function `{name}`"), help));
        }
        ("cache", None) => (Step::Cache, false),
        ("shuffle", None) => (Step::Shuffle, false),
        _ => {
            let forms = [
                "lookup",
                "add",
                "filter:CONDITION",
                "filter+add:CONDITION",
                "cache",
                "shuffle",
                "call:NAME",
            ];
            return Err(unknown(node, "step", &forms));
        }
    })
}

fn table_name(name: Option<&str>, node: &Node, scenario: &Scenario) -> Result<String, Problem> {
    let tables: Vec<&str> = scenario.broadcasts.keys().map(String::as_str).collect();
    match (name, &tables[..]) {
        (_, []) => Err(node.problem("`lookup` has no table to look in", "add a [broadcast] table")),
        (None, &[only]) => Ok(only.into()),
        _ if tables.contains(&name.unwrap_or(MAIN_TABLE)) => Ok(name.unwrap_or(MAIN_TABLE).into()),
        (Some(name), _) => {
            Err(node.problem(format!("there is no table `{name}`"), suggest::advice(name, tables)))
        }
        (None, [first, ..]) => Err(node.problem(
            "`lookup` has several tables to choose from",
            format!("name one, as in \"lookup:{first}\""),
        )),
    }
}

/// One accumulator, or several with commas between them.
fn named(names: &str, node: &Node, scenario: &Scenario) -> Result<Vec<usize>, Problem> {
    let known = || scenario.accumulators.iter().map(|accumulator| accumulator.name.as_str());
    let index = |name: &str| {
        let unknown = || {
            node.problem(
                format!("there is no accumulator `{name}`"),
                suggest::advice(name, known()),
            )
        };
        known().position(|known| known == name).ok_or_else(unknown)
    };
    let mut indices = match index(names) {
        Ok(index) => vec![index],
        Err(_) => names.split(',').map(str::trim).map(index).collect::<Result<_, _>>()?,
    };
    indices.sort_unstable();
    indices.dedup();
    Ok(indices)
}

fn action(node: &Node) -> Result<Action, Problem> {
    let text = node.label();
    let records = |argument: &str| {
        let records = units::read_count(argument).map_err(|error| error.at(node))?;
        let in_range = u32::try_from(records).ok().filter(|&records| records > 0);
        in_range.ok_or_else(|| {
            node.problem(
                format!("`{text}` is out of range"),
                format!("ask for 1 to {} records", u32::MAX),
            )
        })
    };
    Ok(match split(&text) {
        ("count", None) => Action::Count,
        ("collect", None) => Action::Collect,
        ("foreach", None) => Action::Foreach { accumulators: Vec::new() },
        ("take", argument) => Action::Take(records(argument.unwrap_or("1"))?.into()),
        ("top", Some(argument)) => Action::Top(records(argument)?),
        _ => {
            return Err(unknown(
                node,
                "action",
                &["count", "collect", "foreach", "take:N", "top:K"],
            ));
        }
    })
}
