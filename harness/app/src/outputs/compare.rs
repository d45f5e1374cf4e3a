//! Learns from runs without faults what varies anyway, and compares the rest.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

use castally_redact::redact;
use castally_results::{Unit, counted};

use super::{Cell, Outputs, Row, Table};

/// Floats that differ by less than this share of their size are the same.
const ROUNDING: f64 = 1e-9;
const LONGEST_EXAMPLE: usize = 100;

/// The outputs of a run without faults, and what other such runs showed to vary.
pub struct Baseline {
    outputs: Outputs,
    varying: BTreeMap<String, Varying>,
}

/// From the least to the most.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Varying {
    Columns(BTreeSet<String>),
    /// Only the number of rows is steady.
    Values,
    Everything,
}

pub struct Difference {
    pub table: String,
    pub message: String,
    /// Whether there are as many rows, so that a value may merely depend on the time.
    pub is_in_values: bool,
}

/// A row as it is compared. Cells are sorted, since a shuffle gives a list its order.
struct Key<'a> {
    texts: Vec<&'a str>,
    floats: Vec<f64>,
    row: &'a Row,
}

impl Baseline {
    pub fn new(outputs: Outputs) -> Self {
        Self { outputs, varying: BTreeMap::new() }
    }

    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// Takes in another run without faults.
    pub fn learn(&mut self, other: &Outputs) {
        for name in other.tables.keys().filter(|it| !self.outputs.tables.contains_key(*it)) {
            self.varying.insert(name.clone(), Varying::Everything);
        }
        for (name, ours) in &self.outputs.tables {
            let known = self.varying.remove(name).unwrap_or(Varying::Columns(BTreeSet::new()));
            let theirs = other.tables.get(name).filter(|it| it.rows.len() == ours.rows.len());
            let learnt = match (known, theirs) {
                (Varying::Columns(columns), Some(theirs)) => varying_columns(ours, theirs, columns),
                (known, Some(_)) => known,
                (_, None) => Varying::Everything,
            };
            self.varying.insert(name.clone(), learnt);
        }
    }

    /// Whether any table is steady enough to show a difference.
    pub fn can_differ(&self) -> bool {
        self.outputs.tables.keys().any(|name| self.varying.get(name) != Some(&Varying::Everything))
    }

    /// What is compared and what is left out, a sentence for each table.
    pub fn in_words(&self) -> Vec<String> {
        let sentence = |(name, table): (&String, &Table)| {
            let rows = format!("the {} of {name}", counted(table.rows.len(), "row"));
            match self.varying.get(name) {
                Some(Varying::Everything) => {
                    format!("nothing of {name}, whose number of rows varies without faults")
                }
                Some(Varying::Values) => {
                    format!("the number of {rows}, whose values vary without faults")
                }
                Some(Varying::Columns(columns)) if !columns.is_empty() => format!(
                    "{rows}, leaving out what varies without faults: {}",
                    Vec::from_iter(columns.iter().map(String::as_str)).join(", ")
                ),
                _ => rows,
            }
        };
        self.outputs.tables.iter().map(sentence).collect()
    }

    pub fn differences(&self, other: &Outputs) -> Vec<Difference> {
        let (empty, steady) = (Table::default(), Varying::Columns(BTreeSet::new()));
        let is_read = |name: &&String| {
            !other.unreadable.contains_key(*name) && !self.outputs.unreadable.contains_key(*name)
        };
        // A table that only this run has may be one whose folder gets a new name each time.
        let names_vary = self.varying.keys().any(|it| !self.outputs.tables.contains_key(it));
        let new = other.tables.keys().filter(|_| !names_vary);
        let names = BTreeSet::from_iter(self.outputs.tables.keys().chain(new).filter(is_read));
        let compare = |name: &String| {
            let [ours, theirs] =
                [&self.outputs, other].map(|it| it.tables.get(name).unwrap_or(&empty));
            let message = match self.varying.get(name).unwrap_or(&steady) {
                Varying::Columns(left_out) => by_rows(ours, theirs, left_out)?,
                Varying::Values => by_count(ours, theirs)?,
                Varying::Everything => return None,
            };
            let is_in_values = ours.rows.len() == theirs.rows.len();
            Some(Difference {
                table: name.clone(),
                message: format!("{name} {message}"),
                is_in_values,
            })
        };
        let broken =
            other.unreadable.iter().filter(|(name, _)| self.outputs.tables.contains_key(*name));
        let broken = broken.map(|(name, why)| Difference {
            table: name.clone(),
            message: format!("{name} can no longer be read: {}", redact(why)),
            is_in_values: false,
        });
        names.into_iter().filter_map(compare).chain(broken).collect()
    }
}

fn varying_columns(ours: &Table, theirs: &Table, mut columns: BTreeSet<String>) -> Varying {
    if by_rows(ours, theirs, &columns).is_none() {
        return Varying::Columns(columns);
    }
    let all = BTreeSet::from_iter(ours.columns.keys().chain(theirs.columns.keys()).cloned());
    let differs = |column: &&String| {
        let [ours, theirs] = [ours, theirs].map(|table| keys(table, |name| name == *column));
        !unmatched(&ours, &theirs).iter().all(Vec::is_empty)
    };
    columns.extend(all.iter().filter(differs).cloned());
    match columns.is_superset(&all) || by_rows(ours, theirs, &columns).is_some() {
        true => Varying::Values,
        false => Varying::Columns(columns),
    }
}

fn by_rows(ours: &Table, theirs: &Table, left_out: &BTreeSet<String>) -> Option<String> {
    let [ours, theirs] = [ours, theirs].map(|table| keys(table, |name| !left_out.contains(name)));
    let [missing, extra] = unmatched(&ours, &theirs);
    let some = |rows: &[&Key], what: &str| {
        Some(format!("{} {what}, such as `{}`", count(rows.len()), example(rows.first()?.row)))
    };
    let (repeated, new): (Vec<&Key>, Vec<&Key>) =
        extra.iter().partition(|it| ours.binary_search_by(|row| row.order(it)).is_ok());
    let parts = [some(&missing, "lost"), some(&repeated, "duplicated"), some(&new, "new")];
    let parts = Vec::from_iter(parts.into_iter().flatten());
    let rows = counted(theirs.len(), "row");
    (!parts.is_empty()).then(|| {
        format!("has {rows}, and {} without the fault: {}", count(ours.len()), parts.join("; "))
    })
}

fn by_count(ours: &Table, theirs: &Table) -> Option<String> {
    let (before, after) = (ours.rows.len(), theirs.rows.len());
    (before != after)
        .then(|| format!("has {}, and {} without the fault", counted(after, "row"), count(before)))
}

/// The rows in order, each with the cells of the chosen columns.
fn keys(table: &Table, is_chosen: impl Fn(&String) -> bool) -> Vec<Key<'_>> {
    let chosen =
        BTreeSet::from_iter(table.columns.iter().filter(|it| is_chosen(it.0)).map(|it| *it.1));
    let key = |row| {
        let mut key = Key { texts: Vec::new(), floats: Vec::new(), row };
        for (_, cell) in row.iter().filter(|(column, _)| chosen.contains(column)) {
            match cell {
                Cell::Text(text) => key.texts.push(text),
                Cell::Float(float) => key.floats.push(*float),
            }
        }
        key.texts.sort_unstable();
        key.floats.sort_unstable_by(f64::total_cmp);
        key
    };
    let mut keys = Vec::from_iter(table.rows.iter().map(key));
    keys.sort_unstable_by(|one, other| one.compare(other, f64::total_cmp));
    keys
}

impl Key<'_> {
    fn compare(&self, other: &Self, floats: impl Fn(&f64, &f64) -> Ordering) -> Ordering {
        let pairs = self.floats.iter().zip(&other.floats);
        (&self.texts, self.floats.len()).cmp(&(&other.texts, other.floats.len())).then_with(|| {
            pairs.map(|(a, b)| floats(a, b)).find(|it| it.is_ne()).unwrap_or(Ordering::Equal)
        })
    }

    fn order(&self, other: &Self) -> Ordering {
        self.compare(other, |a, b| {
            match (a - b).abs() <= ROUNDING * a.abs().max(b.abs()).max(1e-3) {
                true => Ordering::Equal,
                false => a.total_cmp(b),
            }
        })
    }
}

/// The rows of each side that the other lacks.
fn unmatched<'k, 'a>(ours: &'k [Key<'a>], theirs: &'k [Key<'a>]) -> [Vec<&'k Key<'a>>; 2] {
    let (mut ours, mut theirs) = (ours.iter().peekable(), theirs.iter().peekable());
    let (mut missing, mut extra) = (Vec::new(), Vec::new());
    while let (Some(one), Some(other)) = (ours.peek(), theirs.peek()) {
        match one.order(other) {
            Ordering::Less => missing.extend(ours.next()),
            Ordering::Greater => extra.extend(theirs.next()),
            Ordering::Equal => drop((ours.next(), theirs.next())),
        }
    }
    missing.extend(ours);
    extra.extend(theirs);
    [missing, extra]
}

fn count(rows: usize) -> String {
    Unit::Count.show(rows as f64)
}

fn example(row: &Row) -> String {
    let cells = row.iter().map(|(_, cell)| match cell {
        Cell::Text(text) => text.to_string(),
        Cell::Float(float) => float.to_string(),
    });
    redact(&Vec::from_iter(cells).join(", ")).chars().take(LONGEST_EXAMPLE).collect()
}
