//! A key, which ties a name in the file to a field of the model, and a table of such keys.

use serde_json::Value as Json;

use super::{Form, OPEN_TABLES, Setting, sections};
use crate::{
    error::{Collect, Problem},
    file::Node,
    suggest,
};

/// What is known of a key without knowing its table's type.
pub(crate) struct KeyInfo {
    pub name: String,
    pub doc: String,
    pub form: Form,
    /// The least and the most, in base units.
    pub limits: Option<(f64, f64)>,
    /// `None` if the default depends on other keys, as `doc` then says.
    pub default: Option<toml::Value>,
    probe: fn(&Node) -> Result<Probed, Problem>,
}

/// A value as the model would write it back, and the quantities in it.
type Probed = (toml::Value, Vec<f64>);

/// A value of a swept key.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shown {
    /// As people write it.
    pub label: String,
    /// In base units.
    pub param: Json,
}

impl Shown {
    pub fn as_written(node: &Node) -> Self {
        Self { label: node.label(), param: node.label().into() }
    }

    /// A value that goes to the user's application as text, and that may be a number to charts.
    pub fn verbatim(node: &Node) -> Self {
        let label = node.verbatim();
        let number = label.parse().ok().filter(|_| node.text().is_none());
        Self { param: number.map_or_else(|| label.as_str().into(), Json::Number), label }
    }
}

impl KeyInfo {
    fn check(&self, node: &Node, amounts: &[f64]) -> Result<(), Problem> {
        let Some((least, most)) = self.limits else { return Ok(()) };
        let Some(&amount) = amounts.iter().find(|amount| !(least..=most).contains(*amount)) else {
            return Ok(());
        };
        let side = if amount > most { "past the limit" } else { "too low" };
        let (least, most) = (self.form.show(least), self.form.show(most));
        Err(node.problem(
            format!("{} is {side} for `{}`", node.label(), self.name),
            format!("use a value from {least} to {most}"),
        ))
    }

    /// Checks a value of this key, and gives it its one spelling.
    pub fn show(&self, node: &Node) -> Result<Shown, Problem> {
        let (written, amounts) = (self.probe)(node)?;
        self.check(node, &amounts)?;
        let (label, param) = match (written, &amounts[..]) {
            (toml::Value::Integer(whole), _) => (whole.to_string(), whole.into()),
            (toml::Value::Float(number), _) => (number.to_string(), number.into()),
            (toml::Value::Boolean(flag), _) => (flag.to_string(), flag.into()),
            (toml::Value::String(text), &[amount]) if amount.fract() == 0.0 => {
                (text, (amount as u64).into())
            }
            (toml::Value::String(text), &[amount]) => (text, amount.into()),
            _ => return Ok(Shown::as_written(node)),
        };
        Ok(Shown { label, param })
    }

    /// The one quantity in a value of this key, in base units.
    pub fn amount(&self, node: &Node) -> Result<f64, Problem> {
        match (self.probe)(node)?.1[..] {
            [amount] => Ok(amount),
            _ => {
                Err(node
                    .problem(format!("`{}` is not a quantity", node.label()), "list such values"))
            }
        }
    }

    pub fn is_default(&self, node: &Node) -> bool {
        (self.probe)(node).is_ok_and(|(written, _)| self.default == Some(written))
    }
}

type Reader<T> = Box<dyn Fn(&mut T, &Node, &KeyInfo) -> Result<(), Problem> + Send + Sync>;
type Writer<T> = Box<dyn Fn(&T) -> Option<toml::Value> + Send + Sync>;

pub(crate) struct Key<T> {
    info: KeyInfo,
    read: Reader<T>,
    write: Writer<T>,
    has_fixed_default: bool,
}

/// The key for a field, which has the field's name.
macro_rules! key {
    ($field:ident, $doc:expr) => {
        Key::<Table>::new(
            stringify!($field),
            $doc,
            |table| Some(Clone::clone(&table.$field)),
            |table, value| table.$field = value,
        )
    };
}
pub(super) use key;

impl<T> Key<T> {
    pub fn new<S: Setting>(
        name: &str,
        doc: &str,
        get: impl Fn(&T) -> Option<S> + Send + Sync + 'static,
        set: impl Fn(&mut T, S) + Send + Sync + 'static,
    ) -> Self {
        let probe = |node: &Node| S::read(node).map(|value| (value.write(), value.amounts()));
        let read = move |table: &mut T, node: &Node, info: &KeyInfo| {
            let value = S::read(node)?;
            info.check(node, &value.amounts())?;
            set(table, value);
            Ok(())
        };
        Self {
            info: KeyInfo {
                name: name.into(),
                doc: doc.into(),
                form: S::form(),
                limits: None,
                default: None,
                probe,
            },
            read: Box::new(read),
            write: Box::new(move |table| Some(get(table)?.write())),
            has_fixed_default: true,
        }
    }

    /// A key whose meaning depends on others, so that only its form is checked here.
    pub fn apart<S: Setting>(name: &str, doc: &str) -> Self {
        Self::new(name, doc, |_| None::<S>, |_, _| {})
    }

    /// Limits the key, in base units.
    pub fn within(mut self, least: impl Into<f64>, most: impl Into<f64>) -> Self {
        self.info.limits = Some((least.into(), most.into()));
        self
    }

    /// Marks the default as following from other keys.
    pub fn derived(self) -> Self {
        Self { has_fixed_default: false, ..self }
    }
}

pub(crate) struct SectionInfo {
    /// Empty for the top of the file.
    pub name: &'static str,
    pub doc: &'static str,
    /// Whether it is written `[[name]]`.
    pub is_list: bool,
    pub keys: Vec<KeyInfo>,
}

impl SectionInfo {
    pub fn key(&self, name: &str) -> Option<&KeyInfo> {
        self.keys.iter().find(|key| key.name == name)
    }

    pub fn header(&self) -> String {
        match self.name {
            "" => "the top of the file".into(),
            name if self.is_list => format!("[[{name}]]"),
            name => format!("[{name}]"),
        }
    }

    /// The tables that may stand among its keys.
    fn tables(&self) -> impl Iterator<Item = &'static str> {
        let all = sections().into_iter().skip(1).map(|section| section.name).chain(OPEN_TABLES);
        all.filter(|_| self.name.is_empty())
    }

    fn unknown(&self, name: &str, node: &Node) -> Problem {
        let homes = sections().into_iter().filter(|section| section.key(name).is_some());
        let homes: Vec<String> = homes.map(SectionInfo::header).collect();
        let is_slip = self.keys.iter().any(|key| strsim::levenshtein(&key.name, name) == 1);
        let help = if homes.is_empty() || is_slip || node.is_table() {
            suggest::advice(
                name,
                self.keys
                    .iter()
                    .map(|key| key.name.as_str())
                    .chain(self.tables().map(|name| name as &str)),
            )
        } else {
            format!("`{name}` belongs in {}", homes.join(" or "))
        };
        let place =
            if self.name.is_empty() { String::new() } else { format!(" in {}", self.header()) };
        node.key.problem(format!("unknown key `{name}`{place}"), help)
    }
}

/// The keys of one table of the file, which fill in a `T`.
pub(crate) struct Section<T> {
    pub info: SectionInfo,
    access: Vec<(Reader<T>, Writer<T>)>,
    default: T,
}

impl<T: Clone> Section<T> {
    pub fn new(name: &'static str, doc: &'static str, default: T, keys: Vec<Key<T>>) -> Self {
        let split = |key: Key<T>| {
            let default = (key.write)(&default).filter(|_| key.has_fixed_default);
            (KeyInfo { default, ..key.info }, (key.read, key.write))
        };
        let (keys, access) = keys.into_iter().map(split).unzip();
        let is_list = matches!(name, "accumulator" | "fault");
        Self { info: SectionInfo { name, doc, is_list, keys }, access, default }
    }

    /// Reads a table. A key that is left out or wrong keeps its default.
    pub fn read(&self, node: Option<&Node>, problems: &mut Vec<Problem>) -> T {
        self.read_over(self.default.clone(), node, problems)
    }

    /// Reads a table whose defaults are those of `table`.
    pub fn read_over(&self, mut table: T, node: Option<&Node>, problems: &mut Vec<Problem>) -> T {
        let Some(node) = node else { return table };
        if !node.is_table() {
            let help =
                format!("write {} on a line of its own, with its keys below", self.info.header());
            problems.push(node.problem(format!("`{}` must be a table", self.info.name), help));
        }
        for (name, value) in node.entries() {
            match self.info.keys.iter().zip(&self.access).find(|(key, _)| key.name == *name) {
                Some((key, (read, _))) => problems.note(read(&mut table, value, key)).unwrap_or(()),
                None if self.info.tables().any(|table| table == name) => {}
                None => problems.push(self.info.unknown(name, value)),
            }
        }
        table
    }

    /// Writes a table, with or without the keys that have their default.
    pub fn write(&self, table: &T, with_defaults: bool) -> toml::Table {
        let entry = |(key, (_, write)): (&KeyInfo, &(_, Writer<T>))| {
            let value = write(table)
                .filter(|value| with_defaults || key.default.as_ref() != Some(value))?;
            Some((key.name.clone(), value))
        };
        self.info.keys.iter().zip(&self.access).filter_map(entry).collect()
    }
}
