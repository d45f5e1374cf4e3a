//! Reads `[[accumulator]]`, and checks what each kind and condition reads of a record.

use super::Reader;
use crate::{
    Accumulator, Condition, Input, Malformed, Number, Operand, Scenario,
    data::{CellType, LOG_COLUMNS, Reads},
    file::Node,
    keys, limits, suggest,
};

/// The column of the generated log that a kind which reads numbers adds by default.
const DEFAULT_NUMBERS: &str = "bytes";

/// The records as a step meets them.
#[derive(Clone, Copy)]
pub(super) struct Records<'a> {
    pub input: &'a Input,
    pub may_hit: bool,
    pub is_shuffled: bool,
}

impl Reader<'_> {
    pub(super) fn accumulators(&mut self, scenario: &mut Scenario) {
        let entries = self.list("accumulator");
        if let Some(extra) = entries.get(limits::ACCUMULATORS) {
            let message = format!(
                "{} accumulators are past the limit of {}",
                entries.len(),
                limits::ACCUMULATORS
            );
            self.found
                .malformed
                .push(extra.problem(message, "use one `count-by-key` instead of many counts"));
        }
        for entry in entries.iter().take(limits::ACCUMULATORS) {
            let mut accumulator = keys::ACCUMULATOR.read(Some(entry), &mut self.found.malformed);
            let (name, place) = (&accumulator.name, entry.get("name").unwrap_or(entry));
            if name.trim().is_empty() {
                self.found
                    .malformed
                    .push(place.problem("an accumulator's name is empty", "give it a name"));
            } else if scenario.accumulators.iter().any(|earlier| earlier.name == *name) {
                let message = format!("two accumulators are named `{name}`");
                self.found.malformed.push(place.problem(message, "give each its own `name`"));
                continue;
            }
            self.fit_to_kind(&mut accumulator, &scenario.input);
            scenario.accumulators.push(accumulator);
        }
    }

    /// Fills in what the kind needs, and clears what it does not take, so that `kind` can be swept.
    fn fit_to_kind(&mut self, accumulator: &mut Accumulator, input: &Input) {
        let key = |key: &str| format!("accumulator.{}.{key}", accumulator.name);
        let ascends = |bounds: &Vec<f64>| !bounds.is_empty() && bounds.is_sorted_by(|a, b| a < b);
        if !accumulator.bounds.as_ref().is_none_or(ascends) {
            self.conflict(
                &key("bounds"),
                "`bounds` must ascend",
                "write them like [10, 100, 1000]",
            );
        }
        let written = self.root.near(&key("bounds")).items().iter();
        let is_rounded = |it: Number| it.compare(Number::Float(it.as_float())).is_ne();
        if let Some(bound) =
            written.filter_map(|it| it.label().parse().ok()).find(|&it| is_rounded(it))
        {
            let help = format!("bounds are floats; the nearest is {}", bound.as_float() as i128);
            self.conflict(&key("bounds"), format!("the bound {bound} would be rounded"), help);
        }
        let kinds = &self.options.kinds;
        let Some(kind) = kinds.iter().find(|kind| kind.name == accumulator.kind) else {
            if !kinds.is_empty() {
                let help =
                    suggest::advice(&accumulator.kind, kinds.iter().map(|kind| kind.name.as_str()));
                self.conflict(&key("kind"), format!("unknown kind `{}`", accumulator.kind), help);
            }
            return;
        };
        let cleared = [
            ("of", kind.reads == Reads::Nothing && accumulator.of.take().is_some()),
            ("by", kind.reads != Reads::DecimalsByKey && accumulator.by.take().is_some()),
            ("k", !kind.takes_k && accumulator.k.take().is_some()),
            ("bounds", !kind.takes_bounds && accumulator.bounds.take().is_some()),
        ];
        for (name, _) in cleared.into_iter().filter(|&(_, was_set)| was_set) {
            self.warn(
                &key(name),
                format!("`{name}` changes nothing"),
                format!("a `{}` does not take it", kind.name),
            );
        }
        if kind.reads == Reads::DecimalsByKey {
            accumulator.by.get_or_insert_with(|| input.key.name());
        }
        match kind.reads {
            _ if accumulator.of.is_some() => {}
            Reads::Nothing => {}
            Reads::Text => accumulator.of = Some(input.key.name()),
            _ if input.file.is_none() => accumulator.of = Some(DEFAULT_NUMBERS.into()),
            _ => self.conflict(
                &key("kind"),
                format!("a `{}` needs a column of numbers", kind.name),
                "add of = \"COLUMN\"",
            ),
        }
    }

    /// Checks that records hold what `accumulator` reads, where a step adds to it.
    pub(super) fn check_add(&mut self, accumulator: &Accumulator, records: Records) {
        let near = |key| self.root.near(&format!("accumulator.{}.{key}", accumulator.name));
        let (when, of, by) = (near("when"), near("of"), near("by"));
        self.check_condition(&accumulator.when, when, records);
        let kind = self.options.kinds.iter().find(|kind| kind.name == accumulator.kind);
        if let Some(column) =
            accumulator.of.as_ref().filter(|&of| !(records.is_shuffled && of == "count"))
        {
            self.check_column(column, kind.map_or(Reads::Text, |kind| kind.reads), of, records);
        }
        if let Some(column) = &accumulator.by {
            self.check_column(column, Reads::Text, by, records);
        }
    }

    pub(super) fn check_condition(&mut self, condition: &Condition, node: &Node, records: Records) {
        for leaf in condition.leaves() {
            self.check_leaf(leaf, node, records);
        }
    }

    fn check_leaf(&mut self, leaf: &Condition, node: &Node, records: Records) {
        let look_up = "put a `lookup` step before it";
        let mut compare = |column, operand: &Operand| {
            let is_number = matches!(operand, Operand::Number(_));
            self.check_column(
                column,
                if is_number { Reads::Numbers } else { Reads::Text },
                node,
                records,
            );
            if let Operand::Column(other) = operand {
                self.check_column(other, Reads::Text, node, records);
            }
        };
        let (message, help) = match leaf {
            Condition::Compare { column, operand, .. } => return compare(column, operand),
            Condition::In { column, operands } => {
                return operands.iter().for_each(|operand| compare(column, operand));
            }
            Condition::Hit if !records.may_hit => ("`hit` is never true here", look_up),
            Condition::Miss if !records.may_hit => ("`miss` is always true here", look_up),
            Condition::Malformed if records.input.malformed == Malformed::Error => {
                ("`malformed` is never true", "set malformed = \"keep\" under [input]")
            }
            _ => return,
        };
        self.found.warnings.push(node.problem(message, help));
    }

    /// Checks a column as far as can be done without opening a file.
    pub(super) fn check_column(
        &mut self,
        column: &str,
        reads: Reads,
        node: &Node,
        records: Records,
    ) {
        let key = records.input.key.name();
        let is_of_key = records.input.key.0.iter().any(|part| part == column);
        let holds = LOG_COLUMNS.iter().find(|known| known.name == column).map(|known| known.holds);
        let problem = match (holds, reads) {
            _ if column == key && !is_of_key => return,
            _ if records.is_shuffled && !is_of_key => node.problem(
                format!("`{column}` is gone after the shuffle"),
                format!("it leaves `{key}`, and `count` for `of`; use other columns before it"),
            ),
            // Only the files can tell, and a dot may name a column of a table.
            _ if records.input.file.is_some() || column.contains('.') => return,
            (None, _) => node.problem(
                format!("the generated log has no column `{column}`"),
                suggest::advice(column, LOG_COLUMNS.iter().map(|known| known.name)),
            ),
            (Some(CellType::Text), reads) if reads.is_numeric() => {
                let numeric = LOG_COLUMNS.iter().filter(|known| known.holds != CellType::Text);
                node.problem(
                    format!("`{column}` holds text, not numbers"),
                    suggest::choices(numeric.map(|known| known.name)),
                )
            }
            (Some(CellType::Float), Reads::WholeNumbers) => node.problem(
                format!("`{column}` holds fractions, and this kind adds whole numbers"),
                "use kind = \"float-sum\"",
            ),
            _ => return,
        };
        self.found.conflicts.push(problem);
    }
}
