//! How each type of the model is read from a value of the file, and written back.

use std::{collections::BTreeMap, path::PathBuf};

use super::Form;
use crate::{
    BlockSize, Condition, LinkRate, Rate, Size, Span, UnitError,
    error::Problem,
    file::{Node, Value},
    read::condition,
    suggest, units,
};

pub(crate) trait Setting: Sized {
    /// The word that leaves an optional key of this type unset.
    const UNSET: &'static str = "none";

    fn form() -> Form;

    fn read(node: &Node) -> Result<Self, Problem>;

    fn write(&self) -> toml::Value;

    /// The quantities that it holds, in base units.
    fn amounts(&self) -> Vec<f64> {
        Vec::new()
    }
}

fn mismatch(node: &Node, wanted: &str, help: &str) -> Problem {
    let found = match &node.value {
        Value::List(_) => {
            let help = "to try several values, list them under [sweep]";
            return node.problem(format!("expected {wanted}, found a list"), help);
        }
        Value::Table(_) => node.label(),
        _ => format!("`{}`", node.label()),
    };
    node.problem(format!("expected {wanted}, found {found}"), help)
}

/// A single value as text, whether or not it had quotes.
pub(super) fn scalar(node: &Node, wanted: &str) -> Result<String, Problem> {
    match node.value {
        Value::List(_) | Value::Table(_) => Err(mismatch(node, wanted, "write one value")),
        _ => Ok(node.label()),
    }
}

impl UnitError {
    pub(crate) fn at(self, node: &Node) -> Problem {
        node.problem(format!("`{}` is not {}", self.text, self.wanted), self.advice)
    }
}

impl Setting for u64 {
    fn form() -> Form {
        Form::Whole
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        units::read_count(&scalar(node, "a whole number")?).map_err(|error| error.at(node))
    }

    /// TOML's integers stop at 2^63.
    fn write(&self) -> toml::Value {
        i64::try_from(*self).map_or_else(|_| self.to_string().into(), Into::into)
    }

    fn amounts(&self) -> Vec<f64> {
        vec![*self as f64]
    }
}

impl Setting for u32 {
    fn form() -> Form {
        Form::Whole
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        let too_large =
            |_| node.problem(format!("{} is past the limit", node.label()), "use a smaller number");
        u64::read(node)?.try_into().map_err(too_large)
    }

    fn write(&self) -> toml::Value {
        (*self).into()
    }

    fn amounts(&self) -> Vec<f64> {
        vec![f64::from(*self)]
    }
}

impl Setting for f64 {
    fn form() -> Form {
        Form::Number
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        let text = scalar(node, "a number")?;
        let number = match text.strip_suffix('%') {
            Some(percent) => format!("{}e-2", percent.trim()).parse::<f64>(),
            None => text.parse(),
        };
        let number = number.ok().filter(|number| number.is_finite());
        number.ok_or_else(|| mismatch(node, "a number", "write it like 0.05 or \"5%\""))
    }

    fn write(&self) -> toml::Value {
        (*self).into()
    }

    fn amounts(&self) -> Vec<f64> {
        vec![*self]
    }
}

impl Setting for bool {
    fn form() -> Form {
        Form::Flag
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        let flag = scalar(node, "true or false")?.parse();
        flag.map_err(|_| mismatch(node, "true or false", "write one of the two, in lower case"))
    }

    fn write(&self) -> toml::Value {
        (*self).into()
    }
}

impl Setting for String {
    fn form() -> Form {
        Form::Text
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        scalar(node, "text")
    }

    fn write(&self) -> toml::Value {
        self.as_str().into()
    }
}

impl Setting for PathBuf {
    fn form() -> Form {
        Form::Path
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        let path = std::path::absolute(node.place.source.folder().join(scalar(node, "a path")?));
        path.map_err(|error| {
            node.problem(error.to_string(), "write a path, such as \"access.csv\"")
        })
    }

    fn write(&self) -> toml::Value {
        self.display().to_string().into()
    }
}

impl Setting for Condition {
    fn form() -> Form {
        Form::Condition
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        condition::parse(&scalar(node, "a condition")?, node)
    }

    fn write(&self) -> toml::Value {
        self.to_string().into()
    }
}

macro_rules! quantities {
    ($($type:ident, $unset:literal, $amount:expr;)*) => {$(
        impl Setting for $type {
            const UNSET: &'static str = $unset;

            fn form() -> Form {
                Form::$type
            }

            fn read(node: &Node) -> Result<Self, Problem> {
                let text = scalar(node, "a quantity")?;
                text.parse().map_err(|error: UnitError| error.at(node))
            }

            fn write(&self) -> toml::Value {
                self.to_string().into()
            }

            fn amounts(&self) -> Vec<f64> {
                vec![$amount(self.0)]
            }
        }
    )*};
}

quantities! {
    Size, "none", |bytes| bytes as f64;
    LinkRate, "none", |bits| bits as f64;
    Span, "none", |time: std::time::Duration| time.as_nanos() as f64 / 1e9;
    Rate, "max", f64::from;
}

impl Setting for BlockSize {
    fn form() -> Form {
        Form::Or(Box::new(Form::Size), "auto")
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        Ok(read_or(node, "auto")?.map_or(Self::Auto, Self::Fixed))
    }

    fn write(&self) -> toml::Value {
        match self {
            Self::Auto => "auto".into(),
            Self::Fixed(size) => size.write(),
        }
    }

    fn amounts(&self) -> Vec<f64> {
        match self {
            Self::Auto => Vec::new(),
            Self::Fixed(size) => size.amounts(),
        }
    }
}

/// `None` if the value is `word`.
fn read_or<T: Setting>(node: &Node, word: &str) -> Result<Option<T>, Problem> {
    if node.text() == Some(word) {
        return Ok(None);
    }
    T::read(node).map(Some).map_err(|problem| match suggest::nearest(&node.label(), [word]) {
        Some(_) => Problem { help: format!("did you mean `{word}`?"), ..problem },
        None => problem,
    })
}

impl<T: Setting> Setting for Option<T> {
    fn form() -> Form {
        Form::Or(Box::new(T::form()), T::UNSET)
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        read_or(node, T::UNSET)
    }

    fn write(&self) -> toml::Value {
        self.as_ref().map_or(T::UNSET.into(), T::write)
    }

    fn amounts(&self) -> Vec<f64> {
        self.iter().flat_map(T::amounts).collect()
    }
}

impl<T: Setting> Setting for Vec<T> {
    fn form() -> Form {
        Form::List(Box::new(T::form()))
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        node.items().iter().map(T::read).collect()
    }

    fn write(&self) -> toml::Value {
        toml::Value::Array(self.iter().map(T::write).collect())
    }

    fn amounts(&self) -> Vec<f64> {
        self.iter().flat_map(T::amounts).collect()
    }
}

impl Setting for BTreeMap<String, String> {
    fn form() -> Form {
        Form::Settings
    }

    fn read(node: &Node) -> Result<Self, Problem> {
        if !node.is_table() {
            return Err(mismatch(node, "a table", "write it like { NAME = \"VALUE\" }"));
        }
        let entry = |(key, value): &(String, Node)| {
            scalar(value, "text").map(|_| (key.clone(), value.verbatim()))
        };
        node.entries().iter().map(entry).collect()
    }

    fn write(&self) -> toml::Value {
        self.clone().into()
    }
}
