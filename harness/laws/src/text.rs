//! A report as text.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use serde_json::Value;

use crate::{
    Counterexample, Evidence, Likeness, Properties, Report, Runtime, Side, StateGrowth, Status,
};

const LONGEST_VALUE: usize = 240;
const INDENT: &str = "            ";

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let coloured = f.alternate();
        let style = |style: Style| if coloured { style } else { Style::new() };
        let (bold, dim) = (style(Style::new().bold()), style(Style::new().dimmed()));
        let good = style(AnsiColor::Green.on_default());
        let caution = style(AnsiColor::Yellow.on_default());
        let bad = style(AnsiColor::Red.on_default().bold());

        writeln!(f, "{bold}{}{bold:#}, with {}", self.name, self.elements)?;
        for finding in &self.laws {
            let statement = finding.law.statement();
            match &finding.status {
                Status::Holds { cases, most_elements } => writeln!(
                    f,
                    "  {good}holds{good:#}   {statement} \
                     {dim}({cases} cases, up to {most_elements} elements){dim:#}"
                )?,
                Status::NotApplicable { reason } => {
                    writeln!(f, "  {dim}n/a     {statement} ({reason}){dim:#}")?;
                }
                Status::NotChecked => writeln!(f, "  {dim}not run {statement}{dim:#}")?,
                Status::Broken { counterexample } => {
                    writeln!(f, "  {bad}BROKEN{bad:#}  {statement}")?;
                    for line in counterexample.to_string().lines() {
                        writeln!(f, "{INDENT}{line}")?;
                    }
                    if matches!(counterexample.evidence, Evidence::Differ { .. }) {
                        writeln!(f, "{INDENT}{dim}{}{dim:#}", finding.law.consequence())?;
                    }
                }
            }
        }
        let meanings = self.properties.iter().flat_map(|found| found.meanings(self.runtime));
        let remarks: Vec<_> = meanings.chain(self.notes.iter().cloned()).collect();
        if !remarks.is_empty() {
            writeln!(f, "\n  - {}", remarks.join("\n  - "))?;
        }
        let seed = self.seed;
        match self.broken().count() {
            0 => {
                let warnings = self.properties.iter().flat_map(Properties::warnings);
                let but = warnings.map(|it| format!(" {caution}But {it}.{caution:#}"));
                let but: String = but.collect();
                write!(f, "\n{good}Every law that applies holds{good:#} (seed {seed}).{but}")
            }
            1 => write!(f, "\n{bad}1 law is broken{bad:#} (seed {seed})."),
            broken => write!(f, "\n{bad}{broken} laws are broken{bad:#} (seed {seed})."),
        }?;
        if self.broken().any(|(_, found)| matches!(found.evidence, Evidence::Differ { .. })) {
            write!(f, " A letter is a state with those elements added, and + is merge.")?;
        }
        Ok(())
    }
}

impl Display for Counterexample {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (name, part) in &self.parts {
            writeln!(f, "{name} = {}", abridged(&Value::from(part.as_slice())))?;
        }
        let (expected, observed, likeness) = match &self.evidence {
            Evidence::Stopped(how) => return f.write_str(how),
            Evidence::Differ { expected, observed, likeness } => (expected, observed, likeness),
        };
        let width = expected.how.len().max(observed.how.len()) + 1;
        let row = |side: &Side| {
            let thrown = side.error.as_ref().map(|error| format!("reading it threw {error}"));
            let value = thrown.unwrap_or_else(|| abridged(&side.value));
            format!("{:width$} {value}", format!("{}:", side.how))
        };
        write!(f, "{}\n{}", row(expected), row(observed))?;
        if expected.value.to_string().len() > 40 && observed.error.is_none() {
            write!(f, "\nfirst difference: {}", difference(&expected.value, &observed.value, ""))?;
        }
        match likeness {
            Likeness::Rounding => f.write_str(
                "\nThey differ only by rounding: declare Equality::Rounding and \
                 MergeOrder::Partition.",
            ),
            Likeness::Reordered => f.write_str("\nThey differ only in the order of their items."),
            _ => Ok(()),
        }
    }
}

impl Counterexample {
    /// On one line, with each value cut to `longest` characters.
    pub(crate) fn sentence(&self, longest: usize) -> String {
        let shown = |value: &Value| cut(value, longest, "...");
        let parts = self.parts.iter();
        let parts =
            parts.map(|(name, part)| format!("{name} adds {}", shown(&part.as_slice().into())));
        let side = |side: &Side| match &side.error {
            Some(error) => format!("\"{}\" throws {error}", side.how),
            None => format!("\"{}\" gives {}", side.how, shown(&side.value)),
        };
        let outcome = match &self.evidence {
            Evidence::Stopped(how) => how.clone(),
            Evidence::Differ { expected, observed, .. } => {
                format!("{}, but {}", side(expected), side(observed))
            }
        };
        format!("when task {}, {outcome}", parts.collect::<Vec<_>>().join(" and task "))
    }
}

fn abridged(value: &Value) -> String {
    cut(value, LONGEST_VALUE, "... (--json has it all)")
}

fn cut(value: &Value, longest: usize, ellipsis: &str) -> String {
    let text = value.to_string();
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}{ellipsis}", &text[..end]),
        None => text,
    }
}

/// The first place below `path` at which the values differ, and what each has there.
fn difference(a: &Value, b: &Value, path: &str) -> String {
    let mut places: Vec<(Value, Option<&Value>, Option<&Value>)> = match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            (0..a.len().max(b.len())).map(|at| (at.into(), a.get(at), b.get(at))).collect()
        }
        (Value::Object(a), Value::Object(b)) => {
            let keys = a.keys().chain(b.keys());
            keys.map(|key| (key.as_str().into(), a.get(key), b.get(key))).collect()
        }
        _ => Vec::new(),
    };
    places.retain(|(_, a, b)| a != b);
    let shown = |value: Option<&Value>| value.map_or("nothing".into(), abridged);
    let nested = |value: &Value| value.to_string().len() > 40;
    match places.first() {
        Some((place, Some(a), Some(b))) if nested(a) => {
            difference(a, b, &format!("{path}[{place}]"))
        }
        Some((place, a, b)) => format!("{} against {} at {path}[{place}]", shown(*a), shown(*b)),
        None => format!("{} against {} at {path}", abridged(a), abridged(b)),
    }
}

impl Properties {
    /// What may harm a job although every law holds.
    pub fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let order =
            self.order_example.as_ref().map(|_| "its value depends on which task ends last");
        let race = self.heartbeat_race.as_ref().map(|_| "it is unsafe under Spark's heartbeat");
        order.into_iter().chain(race)
    }

    /// Whether the order of merges matters, in words.
    pub fn order(&self, runtime: Runtime) -> String {
        let order = match (self.order_matters, runtime) {
            (false, _) => "Order does not matter: tasks may finish in any order.",
            (true, Runtime::Rust) => {
                "Order matters: the engine merges its deltas in partition order."
            }
            (true, _) => {
                "Order matters: Spark merges deltas as tasks finish, so the value varies between runs."
            }
        };
        let example = self.order_example.as_ref().map(|example| example.sentence(LONGEST_VALUE));
        example.map_or(order.into(), |it| format!("{order} For example, {it}."))
    }

    /// What each property means for the user, a sentence or two each.
    pub fn meanings(&self, runtime: Runtime) -> Vec<String> {
        let recomputation = match (self.idempotent, runtime) {
            (true, _) => "Recomputation is harmless: merging a delta twice changes nothing.",
            (false, Runtime::Rust) => {
                "Recomputation is not harmless: it needs exactly-once counting, the default."
            }
            (false, _) => {
                "Recomputation is not harmless: a second action or a lost executor counts again."
            }
        };
        let equality = match self.equality {
            Likeness::Exact => "Results are exactly equal for every partitioning.",
            Likeness::Rounding => {
                "Results are equal only up to float rounding: compare them with a tolerance."
            }
            Likeness::Reordered => {
                "Results are equal only up to the order of their items: sort before comparing."
            }
            Likeness::Bounded | Likeness::Different => {
                "Results are equal only within their stated bounds."
            }
        };
        let state = self.state_growth.map(|growth| match growth {
            StateGrowth::Bounded => "The state stays bounded.",
            StateGrowth::WithDistinctElements => {
                "The state grows with each distinct element: the driver must hold them all."
            }
            StateGrowth::WithEveryAdd => {
                "The state grows with every add: the driver must hold them all."
            }
            StateGrowth::FasterThanTheInput => {
                "The state grows faster than its input, and will fill the driver."
            }
        });
        let add = self.state_growth.map(|_| match self.add_slowdown {
            None => "An add takes no longer as the state grows.".into(),
            Some(factor) => format!(
                "An add became {factor:.0} times slower as the state grew, so a task takes \
                 quadratic time. Does add copy or scan the state?"
            ),
        });
        let fixed = [recomputation, equality].into_iter().chain(state).map(String::from);
        let race = self.heartbeat_race.as_ref().map(ToString::to_string);
        [self.order(runtime)].into_iter().chain(fixed).chain(add).chain(race).collect()
    }
}
