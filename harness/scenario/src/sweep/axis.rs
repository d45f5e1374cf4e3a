//! One swept key and its values, from a list or a range.

use crate::{
    error::{Collect, Problem},
    file::{Address, Node, Value},
    keys::{self, Form, KeyInfo, Setting, Shown},
    limits, suggest,
};

const RANGE_KEYS: [&str; 4] = ["from", "to", "step", "factor"];

/// Forgives the rounding that would leave out a range's last value.
const SLACK: f64 = 1e-9;

pub(super) struct Axis {
    pub address: Address,
    /// Its entry under `[sweep]`.
    pub node: Node,
    pub values: Vec<(Node, Shown)>,
}

/// Checks a value of the key at `address`, and gives it its one spelling.
pub(super) fn show(address: &Address, node: &Node) -> Result<Shown, Problem> {
    match (keys::find(address), &address.steps()[..]) {
        (Some(key), _) => key.show(node),
        (None, ["app", "vars", _]) => Ok(Shown::verbatim(node)),
        (None, _) => Ok(Shown::as_written(node)),
    }
}

impl Axis {
    /// Leaves out the values that are wrong, and gives `None` if no value is left.
    pub fn read(name: &str, node: &Node, problems: &mut Vec<Problem>) -> Option<Self> {
        let address = Address::parse(name);
        let listed = problems.note(listed(&address, node))?;
        let value = |value: Node| {
            let shown = problems.note(show(&address, &value))?;
            Some((Node { key: node.key.clone(), ..value }, shown))
        };
        let values: Vec<_> = listed.into_iter().filter_map(value).collect();
        (!values.is_empty()).then(|| Self { address, node: node.clone(), values })
    }
}

fn listed(address: &Address, node: &Node) -> Result<Vec<Node>, Problem> {
    let key = keys::find(address);
    let refuse = |help: &str| Err(node.key.problem(format!("`{address}` cannot be swept"), help));
    match address.steps()[..] {
        ["name" | "description" | "extends"] | ["accumulator", _, "name"] => {
            return refuse("it is the same for all points");
        }
        ["spark", "conf"] => return refuse("sweep one setting at a time, as \"spark.conf.NAME\""),
        ["backend"] => return refuse("to run on several, use --backend local,spark"),
        ["app", "vars"] => return refuse("sweep one at a time, as \"app.vars.NAME\""),
        ["spark" | "app", ..]
            if castally_redact::is_secret(&format!("{address} {}", node.label())) =>
        {
            return refuse("it looks like a secret, and results show every swept value");
        }
        ["spark", "conf", _] | ["app", "vars", _] | ["expect", _] => {}
        _ if key.is_some() => {}
        [word] if let Some(meant) = suggest::nearest(word, ["together", "exclude"]) => {
            return Err(node.key.problem(
                format!("unknown key `{word}` in [sweep]"),
                format!("did you mean `{meant}`?"),
            ));
        }
        _ => {
            return Err(node
                .key
                .problem(format!("unknown key `{address}` in [sweep]"), keys::advice(address)));
        }
    }
    match &node.value {
        Value::List(items) if !items.is_empty() => Ok(items.clone()),
        Value::Table(_) => range(key, node),
        _ => Err(node.problem(
            format!("`{address}` needs values to sweep"),
            "give a list, or a range such as { from = 1, to = 8, factor = 2 }",
        )),
    }
}

/// The values of `{ from, to, step }` or `{ from, to, factor }`, with both ends.
fn range(key: Option<&KeyInfo>, node: &Node) -> Result<Vec<Node>, Problem> {
    if let Some((name, value)) =
        node.entries().iter().find(|(name, _)| !RANGE_KEYS.contains(&name.as_str()))
    {
        return Err(value.key.problem(
            format!("unknown key `{name}` in a range"),
            suggest::advice(name, RANGE_KEYS),
        ));
    }
    let key = key.filter(|key| key.form.value_of(0.0).is_some());
    let key = key.ok_or_else(|| node.problem("only quantities have ranges", "list the values"))?;
    let [Some(from), Some(to), step, factor] = RANGE_KEYS.map(|name| node.get(name)) else {
        return Err(node.problem("this range lacks an end", "give both `from` and `to`"));
    };
    key.show(from).and(key.show(to))?;
    let (first, last) = (key.amount(from)?, key.amount(to)?);
    if first > last {
        return Err(to.problem("this range runs backwards", "`from` is the lower end"));
    }
    let (steps, nth): (f64, Box<dyn Fn(f64) -> f64>) = match (step, factor) {
        (Some(node), None) => {
            let step = key.amount(node)?;
            if step <= 0.0 {
                return Err(node.problem("this range never moves", "use a `step` above 0"));
            }
            ((last - first) / step, Box::new(move |index| first + index * step))
        }
        (None, Some(node)) => {
            let factor = f64::read(node)?;
            if factor <= 1.0 || first <= 0.0 {
                return Err(node.problem(
                    "this range never grows",
                    "use a `factor` above 1 and a `from` above 0",
                ));
            }
            ((last / first).log(factor), Box::new(move |index| first * factor.powf(index)))
        }
        _ => {
            return Err(node.problem(
                "a range takes one of `step` and `factor`",
                "`step` adds to each value, and `factor` multiplies it",
            ));
        }
    };
    let count = (steps + SLACK).floor() + 1.0;
    if count > limits::POINTS as f64 {
        let message = format!("{count:.0} values are past the limit of {} points", limits::POINTS);
        return Err(node.problem(message, "take larger steps"));
    }
    let value = |index| {
        Some(Node::new(key.form.value_of(tidy(nth(f64::from(index)), &key.form))?, &node.place))
    };
    let mut values: Vec<Node> = (0..count as u32).filter_map(value).collect();
    values.dedup_by_key(|value| value.label());
    Ok(values)
}

/// Rounds a fraction to twelve digits, so that 0.1 + 0.2 is 0.3.
fn tidy(amount: f64, form: &Form) -> f64 {
    match form.value_of(amount) {
        Some(Value::Whole(_)) => amount,
        _ => format!("{amount:.11e}").parse().unwrap_or(amount),
    }
}
