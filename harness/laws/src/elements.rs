//! The elements that the laws add: generated, or the user's own.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    ops::Range,
    path::Path,
};

use serde::Deserialize;
use serde_json::Value;

use crate::{LawsError, under_test::Term};

/// More than a check can use, so the rest of a file is not read.
const MOST_ELEMENTS: usize = 100_000;
const LONGEST_LINE: u64 = 1 << 20;

/// So many pairs share each key.
const VALUES_PER_KEY: u32 = 3;

const EXTREME_INTS: [i64; 6] =
    [i32::MAX as i64, i32::MIN as i64, 1 << 32, 1 << 53, i64::MAX, i64::MIN];
const EXTREME_FLOATS: [f64; 7] = [-0.0, 1e16, -1e16, 1e-300, 5e-324, 1e150, -1e150];
const EXTREME_STRINGS: [&str; 7] = ["", " ", "0", "é", "a,b\t\"c\"\n", "日本語", "🦀"];

/// A type of element that can be generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ElementType {
    Int,
    Float,
    String,
}

/// An element before it has a type. Lesser draws make simpler elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Draw {
    pub family: Family,
    pub rank: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// 1, 2, 3, or "a", "b", "c".
    Plain,
    /// Fractions, larger numbers, or longer keys.
    Varied,
    /// Zero and below, or capitals.
    Signed,
    Extreme,
}

impl Draw {
    pub fn plain(rank: u32) -> Self {
        Self { family: Family::Plain, rank }
    }

    pub fn plains(ranks: Range<u32>) -> Vec<Self> {
        ranks.map(Self::plain).collect()
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    Generated(ElementType),
    /// Not empty.
    Given(Vec<Value>),
    /// Not empty. The adapter holds the real terms, and these only show them.
    Recorded(Vec<Value>),
}

/// What is added for each draw.
#[derive(Clone, Debug)]
pub struct Pool {
    pub source: Source,
    pub term: Term,
    /// How many different elements there are, for a class that takes only small ones.
    pub distinct: Option<u32>,
}

impl Pool {
    /// The element as a report shows it.
    pub fn element(&self, draw: Draw) -> Value {
        let draw = self.distinct.map_or(draw, |distinct| Draw::plain(draw.rank % distinct));
        if !self.term.pair {
            return self.scalar(draw);
        }
        let key = match (&self.source, draw.rank / VALUES_PER_KEY) {
            // From 0, as it may be an index.
            (Source::Generated(ElementType::Int), key) => key.into(),
            (_, key) => self.scalar(Draw::plain(key)),
        };
        // 1, 4, 3, 2, 5, 8 and so on: never equal, and neither rising nor falling.
        let value = (draw.rank ^ ((draw.rank & 1) << 1)) + 1;
        vec![key, value.into()].into()
    }

    /// The element as the subject is sent it.
    pub fn request(&self, draw: Draw) -> Value {
        match &self.source {
            Source::Recorded(terms) => (draw.rank as usize % terms.len()).into(),
            _ => self.element(draw),
        }
    }

    fn scalar(&self, draw: Draw) -> Value {
        let family = if self.term.guessed { draw.family.min(Family::Varied) } else { draw.family };
        let (rank, index) = (i64::from(draw.rank), draw.rank as usize);
        let element_type = match &self.source {
            Source::Given(elements) | Source::Recorded(elements) => {
                return elements[index % elements.len()].clone();
            }
            Source::Generated(element_type) => element_type,
        };
        match (element_type, family) {
            (ElementType::Int, Family::Plain) => (rank + 1).into(),
            (ElementType::Int, Family::Varied) => (rank + 100).into(),
            (ElementType::Int, Family::Signed) => (-rank).into(),
            (ElementType::Int, Family::Extreme) => EXTREME_INTS[index % EXTREME_INTS.len()].into(),
            (ElementType::Float, Family::Plain) => ((rank + 1) as f64).into(),
            (ElementType::Float, Family::Varied) => ((rank + 1) as f64 / 10.0).into(),
            (ElementType::Float, Family::Signed) => (-rank as f64 / 10.0).into(),
            (ElementType::Float, Family::Extreme) => {
                EXTREME_FLOATS[index % EXTREME_FLOATS.len()].into()
            }
            (ElementType::String, Family::Plain) => letters(draw.rank).into(),
            (ElementType::String, Family::Varied) => {
                format!("/api/v1/{}{rank}", "items/".repeat(index % 7)).into()
            }
            (ElementType::String, Family::Signed) => letters(draw.rank).to_uppercase().into(),
            (ElementType::String, Family::Extreme) => {
                EXTREME_STRINGS[index % EXTREME_STRINGS.len()].into()
            }
        }
    }

    pub fn is_generated(&self) -> bool {
        matches!(self.source, Source::Generated(_))
    }

    /// Whether the draw is a number on which a right accumulator may report an overflow.
    pub fn may_overflow(&self, draw: Draw) -> bool {
        let numeric =
            matches!(self.source, Source::Generated(ElementType::Int | ElementType::Float));
        numeric && !self.term.guessed && draw.family == Family::Extreme
    }

    pub fn describe(&self) -> String {
        let source = match &self.source {
            Source::Generated(ElementType::Int) => "generated ints".into(),
            Source::Generated(ElementType::Float) => "generated floats".into(),
            Source::Generated(ElementType::String) => "generated strings".into(),
            Source::Given(elements) if elements == &[Value::Null] => "empty elements".into(),
            Source::Given(elements) => format!("the given elements ({})", elements.len()),
            Source::Recorded(terms) => format!("what the application added ({})", terms.len()),
        };
        let few =
            self.distinct.map(|distinct| format!(" (only {distinct}: it throws on larger ones)"));
        let source = source + &few.unwrap_or_default();
        match self.term.text.as_str() {
            "x" => source,
            term if self.term.pair => format!("{source} as keys, each [k, v] added as {term}"),
            term => format!("{source}, each x added as {term}"),
        }
    }
}

/// "a" to "z", then "aa", as the columns of a spreadsheet.
fn letters(rank: u32) -> String {
    let mut text = (rank / 26).checked_sub(1).map(letters).unwrap_or_default();
    text.push(char::from(b'a' + (rank % 26) as u8));
    text
}

/// The first 100,000 values of a JSON Lines file. Blank lines are skipped.
pub fn read_elements(path: &Path) -> Result<Vec<Value>, LawsError> {
    let bad = |problem: String| LawsError::BadInput(format!("{}{problem}", path.display()));
    let mut file = BufReader::new(File::open(path).map_err(|error| bad(format!(": {error}")))?);
    let (mut elements, mut line) = (Vec::new(), String::new());
    for number in 1.. {
        line.clear();
        let read = (&mut file).take(LONGEST_LINE).read_line(&mut line);
        match read.map_err(|error| bad(format!(":{number}: {error}")))? as u64 {
            0 => break,
            LONGEST_LINE => return Err(bad(format!(":{number}: the line is longer than 1 MiB"))),
            _ => (),
        }
        let text = line.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() {
            elements.push(serde_json::from_str(text).map_err(|error| {
                let cause = error.to_string();
                let cause = cause.split(" at line ").next().unwrap_or_default();
                bad(format!(":{number}: {cause}. Write one JSON value a line, with text in quotes"))
            })?);
        }
        if elements.len() == MOST_ELEMENTS {
            break;
        }
    }
    if elements.is_empty() { Err(bad(" holds no elements".into())) } else { Ok(elements) }
}
