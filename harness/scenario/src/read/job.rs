//! Reads `job.steps` and `job.actions`, and settles which of them adds to which accumulator.

use super::{Reader, accumulators::Records, condition};
use crate::{
    Action, MAIN_TABLE, Scenario, Step,
    data::Reads,
    error::{Collect, Problem},
    file::Node,
    suggest, units,
};

/// A step, and whether it adds to the accumulators that no step names.
type Parsed = (Step, bool);

impl Reader<'_> {
    pub(super) fn job(&mut self, scenario: &mut Scenario) {
        let conflicts = self.found.conflicts.len();
        let (steps, actions) = (self.written("job", "steps"), self.written("job", "actions"));
        if let Some(list) = actions {
            if list.items().is_empty() {
                self.found
                    .conflicts
                    .push(list.problem("a job needs an action", "write actions = [\"count\"]"));
            }
            scenario.job.actions = list
                .items()
                .iter()
                .filter_map(|node| self.found.conflicts.note(action(node)))
                .collect();
        }
        let parsed = match steps {
            Some(list) => {
                let step =
                    |node| self.found.conflicts.note(step(node, scenario, &self.options.steps));
                list.items().iter().filter_map(step).collect()
            }
            None => default_steps(scenario),
        };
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
        let mut records = Records { input, may_hit: false, is_shuffled: false };
        let mut is_fed = vec![false; accumulators.len()];
        self.check_column(&input.key, Reads::Text, self.root.near("input.key"), records);
        for (column, node) in input.columns.iter().zip(self.root.near("input.columns").items()) {
            self.check_column(column, Reads::Text, node, records);
        }
        let mut add = |reader: &mut Self, indices: &[usize], records| {
            for &index in indices {
                is_fed[index] = true;
                reader.check_add(&accumulators[index], records);
            }
        };
        let list = self.root.near("job.steps");
        for (index, step) in job.steps.iter().enumerate() {
            let node = list.items().get(index).unwrap_or(list);
            add(self, step.accumulators(), records);
            match step {
                Step::Lookup { .. } | Step::Call { .. } => records.may_hit = true,
                Step::Shuffle => records.is_shuffled = true,
                Step::Filter { keep, .. } => self.check_condition(keep, node, records),
                Step::Add { accumulators } if accumulators.is_empty() => {
                    let help = "declare an [[accumulator]] that no other step names";
                    self.found.warnings.push(node.problem("`add` has nothing to add to", help));
                }
                _ => {}
            }
        }
        for action in &job.actions {
            if let Action::Foreach { accumulators } = action {
                add(self, accumulators, records);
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

fn default_steps(scenario: &Scenario) -> Vec<Parsed> {
    let lookups =
        scenario.broadcasts.keys().map(|table| (Step::Lookup { table: table.clone() }, false));
    let has_foreach =
        scenario.job.actions.iter().any(|action| matches!(action, Action::Foreach { .. }));
    let adds = !has_foreach && !scenario.accumulators.is_empty();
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
