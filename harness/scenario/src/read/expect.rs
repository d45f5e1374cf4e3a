//! Reads `[expect]`: thresholds on metrics, allowed accumulator values, failures and leaks.

use super::{Reader, condition};
use crate::{
    Allowed, Comparison, Expect, MetricUnit, MetricUse, Rate, Scenario, Size, Span, Threshold,
    error::{Collect, Problem},
    file::{Node, Value},
    keys::{self, Setting},
    suggest,
};

impl Reader<'_> {
    pub(super) fn expect(&mut self, scenario: &mut Scenario) {
        let Some(table) = self.root.get("expect") else { return };
        let (mut fixed, mut open) = (table.clone(), Vec::new());
        if let Value::Table(entries) = &mut fixed.value {
            open.extend(entries.extract_if(.., |(key, _)| keys::EXPECT.info.key(key).is_none()));
        }
        let mut expect = keys::EXPECT.read(Some(&fixed), &mut self.found.malformed);
        if let Some(job) = fixed.get("job") {
            expect.failure = self.found.malformed.note(failure(job)).flatten();
        }
        for (key, node) in &open {
            let read = open_key(key, node, scenario, &self.options.metrics, &mut expect);
            self.found.conflicts.note(read);
        }
        scenario.expect = expect;
    }
}

fn failure(node: &Node) -> Result<Option<String>, Problem> {
    match node.label().as_str() {
        "succeeds" => Ok(None),
        "fails" => Ok(Some(String::new())),
        text => match text.strip_prefix("fails:") {
            Some(reason) => Ok(Some(reason.trim().into())),
            None => Err(node.problem(
                format!("`{text}` is not how a job ends"),
                "write \"succeeds\", \"fails\" or \"fails: TEXT\"",
            )),
        },
    }
}

fn open_key(
    key: &str,
    node: &Node,
    scenario: &Scenario,
    metrics: &[MetricUse],
    expect: &mut Expect,
) -> Result<(), Problem> {
    let names = || scenario.accumulators.iter().map(|accumulator| &accumulator.name);
    if let Some(name) = names().find(|name| key.strip_prefix("accumulator.") == Some(name)) {
        expect.accumulators.insert(name.clone(), allowed(node)?);
        return Ok(());
    }
    let unit = metrics.iter().find(|metric| metric.name == key).map(|metric| metric.unit);
    if unit.is_none() && !metrics.is_empty() {
        let accumulators = names().map(|name| format!("accumulator.{name}"));
        let fixed = keys::EXPECT.info.keys.iter().map(|key| key.name.clone());
        let known: Vec<String> = accumulators
            .chain(fixed)
            .chain(metrics.iter().map(|metric| metric.name.clone()))
            .collect();
        let help = suggest::advice(key, known.iter().map(String::as_str));
        return Err(node
            .key
            .problem(format!("`{key}` is neither a metric nor an accumulator"), help));
    }
    for bound in node.items() {
        expect.thresholds.push(threshold(key, unit, bound)?);
    }
    Ok(())
}

fn allowed(node: &Node) -> Result<Allowed, Problem> {
    match node.text() {
        Some("exact") => Ok(Allowed::Exact),
        Some("spark-rules") => Ok(Allowed::SparkRules),
        _ => node.label().parse().map(Allowed::Number).map_err(|_| {
            let message = format!("an accumulator cannot be held to `{}`", node.label());
            node.problem(message, "write \"exact\", \"spark-rules\" or a number")
        }),
    }
}

/// Reads `< 500ms`. A bare number means `==`. Without a `unit`, the limit's own decides.
fn threshold(metric: &str, unit: Option<MetricUnit>, node: &Node) -> Result<Threshold, Problem> {
    let text = node.label();
    let (comparison, limit) = match (condition::split(&text), node.text()) {
        (Some(("", comparison, limit)), _) if comparison != Comparison::Matches => {
            (comparison, limit)
        }
        (None, None) => (Comparison::Equal, text.as_str()),
        _ => {
            let help = "start with <, <=, ==, !=, >= or >, as in \"< 500ms\"";
            return Err(node.problem(format!("`{text}` is not a threshold"), help));
        }
    };
    let limit = Node::new(Value::Text(limit.into()), &node.place);
    let read = |unit| {
        let amounts = match unit {
            MetricUnit::Seconds => Span::read(&limit)?.amounts(),
            MetricUnit::Bytes => Size::read(&limit)?.amounts(),
            MetricUnit::PerSecond => Rate::read(&limit)?.amounts(),
            MetricUnit::Count => match u64::read(&limit) {
                Ok(count) => count.amounts(),
                Err(_) => f64::read(&limit)?.amounts(),
            },
        };
        Ok(Threshold { metric: metric.into(), comparison, limit: amounts[0], unit })
    };
    let Some(unit) = unit else {
        let units = [MetricUnit::Count, MetricUnit::Bytes, MetricUnit::PerSecond];
        return units
            .into_iter()
            .map(read)
            .find(Result::is_ok)
            .unwrap_or_else(|| read(MetricUnit::Seconds));
    };
    read(unit).map_err(|problem: Problem| Problem {
        message: format!("the limit does not fit `{metric}`: {}", problem.message),
        ..problem
    })
}
