//! Which columns of the input and of the tables a scenario reads, and in which forms.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    DataError, Found, KindUse, LOG_COLUMNS, Meaning, Reads,
    error::quoted,
    files::Headers,
    keys::{KeyRecipe, lookup_column},
};
use crate::{
    Accumulator, Action, Broadcast, Condition, LookupBy, Operand, Scenario, Shape, Step, table_key,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Forms {
    pub text: bool,
    pub numbers: bool,
    /// The numbers must be whole.
    pub whole: bool,
    /// The numbers are added exactly.
    pub decimals: bool,
}

impl Forms {
    fn include(&mut self, reads: Reads) {
        self.text |= reads == Reads::Text;
        self.numbers |= reads.is_numeric();
        self.whole |= reads == Reads::WholeNumbers;
        self.decimals |= matches!(reads, Reads::Decimals | Reads::DecimalsByKey);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Needs {
    pub columns: BTreeMap<String, Forms>,
    /// The columns of keys to make of those.
    pub keys: BTreeMap<String, KeyRecipe>,
    /// Their fractions are not known yet.
    pub found: BTreeMap<String, Found>,
    /// The key of each table that comes from a file.
    pub table_keys: BTreeMap<String, KeyRecipe>,
}

impl Needs {
    pub fn of(
        scenario: &Scenario,
        kinds: &[KindUse],
        headers: &Headers,
    ) -> Result<Self, DataError> {
        let mut walk = Walk { scenario, headers, needs: Self::default() };
        let job = &scenario.job;
        let ranks = job.actions.iter().any(|action| matches!(action, Action::Top(_)));
        if ranks || job.steps.contains(&Step::Shuffle) {
            walk.column(&scenario.input.key.name(), Reads::Text, 0)?;
        }
        for column in &scenario.input.columns {
            walk.column(column, Reads::Text, 0)?;
        }
        for (name, table) in &scenario.broadcasts {
            walk.table(name, table)?;
        }
        for (index, step) in job.steps.iter().enumerate() {
            if let Step::Filter { keep, .. } = step {
                walk.condition(keep, index)?;
            }
        }
        for (index, accumulator) in scenario.accumulators.iter().enumerate() {
            let adding = job.adds().enumerate().filter(|(_, adds)| adds.contains(&index));
            let steps: Vec<usize> = adding.map(|(step, _)| step).collect();
            for &step in if steps.is_empty() { &[0][..] } else { &steps } {
                walk.accumulator(accumulator, kinds, step)?;
            }
        }
        Ok(walk.needs)
    }

    /// The columns of a table's file that lookups find, in the order of their positions.
    pub fn found_in(&self, table: &str) -> Vec<String> {
        let mut found = Vec::from_iter(self.found.iter().filter(|(_, it)| it.table == table));
        found.sort_by_key(|(_, found)| found.position);
        found.into_iter().map(|(name, _)| name[table.len() + 1..].into()).collect()
    }
}

/// Gathers the needs of a scenario.
struct Walk<'a> {
    scenario: &'a Scenario,
    headers: &'a Headers,
    needs: Needs,
}

impl Walk<'_> {
    fn accumulator(
        &mut self,
        accumulator: &Accumulator,
        kinds: &[KindUse],
        step: usize,
    ) -> Result<(), DataError> {
        self.condition(&accumulator.when, step)?;
        if let Some(column) = &accumulator.by {
            self.column(column, Reads::Text, step)?;
        }
        let is_count =
            |column: &&String| *column == "count" && self.scenario.job.is_shuffled_at(step);
        let Some(column) = accumulator.of.as_ref().filter(|of| !is_count(of)) else {
            return Ok(());
        };
        let kind = kinds.iter().find(|kind| kind.name == accumulator.kind);
        let unknown = || DataError::new(format!("there is no kind `{}`", accumulator.kind));
        self.column(column, kind.ok_or_else(unknown)?.reads, step)
    }

    fn condition(&mut self, condition: &Condition, step: usize) -> Result<(), DataError> {
        for leaf in condition.leaves() {
            let (column, operands) = match leaf {
                Condition::Compare { column, operand, .. } => {
                    (column, std::slice::from_ref(operand))
                }
                Condition::In { column, operands } => (column, &operands[..]),
                _ => continue,
            };
            for operand in operands {
                let is_number = matches!(operand, Operand::Number(_));
                self.column(column, if is_number { Reads::Numbers } else { Reads::Text }, step)?;
                match operand {
                    Operand::Word(word) if !self.is_column(word) => {}
                    Operand::Word(other) | Operand::Column(other) => {
                        self.column(other, Reads::Text, step)?
                    }
                    Operand::Number(_) | Operand::Text(_) => {}
                }
            }
        }
        Ok(())
    }

    /// Notes that `step` reads a column: of the input, of its key, or of a table.
    fn column(&mut self, name: &str, reads: Reads, step: usize) -> Result<(), DataError> {
        let key = &self.scenario.input.key;
        if reads == Reads::Nothing {
            return Ok(());
        }
        if key.0.len() > 1 && name == key.name() && reads == Reads::Text {
            self.key(
                name.into(),
                KeyRecipe(key.0.iter().map(|it| (it.clone(), Meaning::Text)).collect()),
            );
            return Ok(());
        }
        let Some((table, _)) = self.in_table(name) else {
            self.needs.columns.entry(name.into()).or_default().include(reads);
            return Ok(());
        };
        let refuse = |problem: &str, fix: String| {
            Err(DataError::new(format!("{} {problem}", quoted(name))).fix(fix))
        };
        if self.scenario.broadcasts[table].file.is_none() {
            return refuse(
                "is not there: a generated table has no columns",
                "give the table a `file`".into(),
            );
        }
        if !self.scenario.job.steps_before(step).any(|step| looks_up(step, table)) {
            let fix = format!("put \"lookup:{table}\" before the step that uses it");
            return refuse("is used before its table is looked up", fix);
        }
        let position = self.needs.found_in(table).len();
        let found = Found {
            table: table.into(),
            position,
            has_fractions: false,
            scale: 0,
            forms: Forms::default(),
        };
        self.needs.found.entry(name.into()).or_insert(found).forms.include(reads);
        Ok(())
    }

    /// The table and the column that `TABLE.COLUMN` names. A nested field of the input comes first.
    fn in_table<'a>(&self, name: &'a str) -> Option<(&'a str, &'a str)> {
        let names_table = |(table, _): &(&str, &str)| self.scenario.broadcasts.contains_key(*table);
        name.split_once('.').filter(names_table).filter(|_| self.in_input(name).is_none())
    }

    fn is_column(&self, name: &str) -> bool {
        let Some((table, column)) = self.in_table(name) else {
            return self.in_input(name).is_some();
        };
        let file = self.scenario.broadcasts[table].file.as_ref();
        file.is_some_and(|file| self.headers.meaning(file, column).is_some())
    }

    fn in_input(&self, column: &str) -> Option<Meaning> {
        match &self.scenario.input.file {
            Some(file) => self.headers.meaning(file, column),
            None => LOG_COLUMNS.iter().any(|it| it.name == column).then_some(Meaning::Text),
        }
    }

    /// Notes the keys on both sides of a table's lookups.
    fn table(&mut self, name: &str, table: &Broadcast) -> Result<(), DataError> {
        let Scenario { input, job, .. } = self.scenario;
        let (ours, theirs) = (&table.input_key(input).0, &table.file_key(input).0);
        // As in Spark's joins, a side that has a type decides how the other is read.
        let meanings = theirs.iter().enumerate().map(|(index, column)| {
            let files = table.file.iter().chain(&table.reload_files);
            let of_input = ours.get(index).and_then(|column| self.in_input(column));
            let sides = files.filter_map(|file| self.headers.meaning(file, column)).chain(of_input);
            sides.max().unwrap_or(Meaning::Text)
        });
        let meanings: Vec<Meaning> = meanings.collect();
        let recipe = |columns: &[String]| {
            let meanings = meanings.iter().copied().chain(std::iter::repeat(Meaning::Text));
            KeyRecipe(columns.iter().cloned().zip(meanings).collect())
        };
        if table.file.is_some() {
            self.needs.table_keys.insert(name.into(), recipe(theirs));
        }
        let has_keys = matches!(table.shape, Shape::Map | Shape::Records)
            || job.lookup == LookupBy::ShuffleJoin;
        if has_keys && job.steps.iter().any(|step| looks_up(step, name)) {
            self.refuse_doubtful_lookup(name, table)?;
            self.key(lookup_column(name), recipe(ours));
        }
        Ok(())
    }

    /// Among several tables, one whose key is also a column of the input was probably meant to be
    /// looked up by that column, and not by `input.key`.
    fn refuse_doubtful_lookup(&self, name: &str, table: &Broadcast) -> Result<(), DataError> {
        let input_key = &self.scenario.input.key;
        let Some(key) = table.key.as_ref().filter(|_| table.file.is_some()) else { return Ok(()) };
        let is_doubtful = self.scenario.broadcasts.len() > 1
            && table.lookup_by.is_none()
            && key.name().to_lowercase() != input_key.name().to_lowercase()
            && key.0.iter().all(|column| self.in_input(column).is_some());
        if !is_doubtful {
            return Ok(());
        }
        let (own, of_input) = (quoted(&key.name()), quoted(&input_key.name()));
        Err(DataError::new(format!(
            "table `{name}` could be looked up by the input's {own} or by its {of_input}"
        ))
        .fix(format!(
            "say which under [{}], as in lookup_by = {:?}",
            table_key(name),
            key.0
        )))
    }

    fn key(&mut self, name: String, recipe: KeyRecipe) {
        for column in recipe.columns() {
            self.needs.columns.entry(column.into()).or_default().include(Reads::Text);
        }
        if !recipe.is_plain() {
            self.needs.keys.insert(name, recipe);
        }
    }
}

fn looks_up(step: &Step, name: &str) -> bool {
    matches!(step, Step::Lookup { table } if table == name)
}
