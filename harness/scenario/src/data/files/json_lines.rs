//! JSON Lines: one object a line.

use std::{
    borrow::Cow,
    fmt,
    io::{BufRead, Read},
};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{
    LONGEST_ROW,
    parts::Part,
    rows::{Picker, Place, Row, Sink, Wanted, missing_column, same_name, utf8},
};
use crate::data::{DataError, error::quoted};

/// How many different lists of fields to remember.
const SHAPES: usize = 32;

/// Reads all the parts of a path. Spark leaves out a field that is null, so a column is missing
/// only if no line of any part has it.
pub(super) struct Reader<'a> {
    wanted: Wanted<'a>,
    /// Whether some line had each wanted column.
    seen: Vec<bool>,
    /// The longest list of fields, if any object was read.
    names: Option<Vec<String>>,
    /// The picker for each recent list of fields.
    shapes: Vec<(Vec<String>, Picker)>,
}

impl<'a> Reader<'a> {
    pub fn new(wanted: Wanted<'a>) -> Self {
        Self { wanted, seen: vec![false; wanted.columns.len()], names: None, shapes: Vec::new() }
    }

    pub fn read(&mut self, part: &Part, sink: &mut impl Sink) -> Result<(), DataError> {
        let (mut text, mut bytes) = (part.open_text()?, Vec::new());
        self.shapes.clear();
        for line in 1.. {
            let place = Place { part, line };
            bytes.clear();
            let read = text.by_ref().take(LONGEST_ROW as u64).read_until(b'\n', &mut bytes);
            match read.map_err(|error| DataError::new(error).at(place))? {
                0 => break,
                LONGEST_ROW => {
                    let problem = format!("the line is over {} MiB", LONGEST_ROW >> 20);
                    return Err(DataError::new(problem).fix(ONE_A_LINE).at(place));
                }
                _ if bytes.trim_ascii().is_empty() => {}
                _ => sink.row(place, self.row(&bytes, part))?,
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), DataError> {
        match (self.seen.iter().position(|seen| !seen), &self.names) {
            (Some(index), Some(names)) => Err(missing_column(self.wanted.columns[index], names)),
            _ => Ok(()),
        }
    }

    fn row(&mut self, line: &[u8], part: &Part) -> Row<'_> {
        let line = utf8(line)?;
        let Fields(mut fields) = serde_json::from_str(line).map_err(|e| not_an_object(line, &e))?;
        open_nested(&mut fields, self.wanted.columns);
        let names = || fields.iter().map(|(name, _)| name.as_ref());
        let known = self.shapes.iter().position(|(known, _)| known.iter().eq(names()));
        let shape = match known {
            Some(shape) => shape,
            None => self.add_shape(names().map(String::from).collect(), part)?,
        };
        self.shapes[shape].1.pick(|index| cell(fields[index].1))
    }

    fn add_shape(&mut self, names: Vec<String>, part: &Part) -> Result<usize, DataError> {
        let picker = Picker::new(&names, part, self.wanted)?;
        self.seen.iter_mut().enumerate().for_each(|(index, seen)| *seen |= picker.has(index));
        if self.names.as_ref().is_none_or(|longest| longest.len() < names.len()) {
            self.names = Some(names.clone());
        }
        self.shapes.truncate(SHAPES - 1);
        self.shapes.push((names, picker));
        Ok(self.shapes.len() - 1)
    }
}

/// The fields on the first lines of a file, with those of nested objects as in `geo.country`.
pub(super) fn column_names(parts: &[Part]) -> Result<Vec<String>, DataError> {
    const LINES: usize = 10_000;
    fn gather(object: &str, prefix: &str, names: &mut Vec<String>) {
        let Ok(Fields(fields)) = serde_json::from_str(object) else { return };
        for (name, json) in fields {
            let name = format!("{prefix}{name}");
            if json.get().starts_with('{') && name.len() < 200 {
                gather(json.get(), &format!("{name}."), names);
            } else if names.len() < LINES && !names.contains(&name) {
                names.push(name);
            }
        }
    }
    let (mut names, mut left) = (Vec::new(), LINES);
    for part in parts.iter().filter(|part| !part.is_empty) {
        for line in
            part.open_text()?.take(LONGEST_ROW as u64).lines().take(left).map_while(Result::ok)
        {
            gather(&line, "", &mut names);
            left -= 1;
        }
    }
    Ok(names)
}

const ONE_A_LINE: &str = "write one JSON object on each line, and nothing else";

fn not_an_object(line: &str, error: &serde_json::Error) -> DataError {
    if line.trim_start().starts_with('[') {
        return DataError::new("this is a JSON array, not JSON Lines")
            .fix("write one object on each line, as `jq -c '.[]'` does");
    }
    let reason = error.to_string();
    let reason = reason.rsplit_once(" at line ").map_or(reason.as_str(), |(reason, _)| reason);
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default().trim_end();
    let place = if error.line() > 1 { "the end of the line".into() } else { quoted(rest) };
    DataError::new(format!("this is not a JSON object: {reason} at {place}")).fix(ONE_A_LINE)
}

/// Adds the fields of each nested object that a wanted column such as `geo.country` looks into.
fn open_nested(fields: &mut Vec<Field>, columns: &[&str]) {
    let parents = || {
        columns.iter().flat_map(|column| column.match_indices('.').map(|(end, _)| &column[..end]))
    };
    for parent in parents() {
        let is_child = |name: &str| name.rsplit_once('.').is_some_and(|(of, _)| of == parent);
        let object = fields.iter().find(|(name, _)| same_name(name, parent));
        if let Some(Ok(Fields(children))) = object.map(|(_, json)| serde_json::from_str(json.get()))
            && !fields.iter().any(|(name, _)| is_child(name))
        {
            let named = |(name, json)| (Cow::Owned(format!("{parent}.{name}")), json);
            fields.extend(children.into_iter().map(named));
        }
    }
}

/// A string's text, nothing for `null`, and any other value as it is written.
fn cell(json: &RawValue) -> Result<Cow<'_, str>, DataError> {
    match json.get() {
        "null" => Ok("".into()),
        string if string.starts_with('"') => {
            serde_json::from_str(string).map(|Text(text)| text).map_err(|_| {
                DataError::new("a string holds half of a surrogate pair").fix("mend its \\u escape")
            })
        }
        other => Ok(other.into()),
    }
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

type Field<'a> = (Cow<'a, str>, &'a RawValue);

/// The fields of an object in order, repeats included, with their values unparsed.
struct Fields<'a>(Vec<Field<'a>>);

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::with_capacity(16)))
    }
}

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Text(name), json)) = map.next_entry()? {
            self.0.push((name, json));
        }
        Ok(self)
    }
}
