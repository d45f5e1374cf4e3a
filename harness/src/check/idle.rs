//! Says where a pass shows nothing: an accumulator without an add, or a lookup without a hit.

use castally_scenario::{Condition, Step, data::Contents, table_key};

use super::{Checker, Findings, checkpoint::Checkpoint};

pub(super) fn note(checker: &Checker, checkpoints: &[Checkpoint], findings: &mut Findings) {
    let Some(first) = checkpoints.first() else { return };
    let (scenario, truths) = (checker.scenario, || checkpoints.iter().map(|it| &it.truth));
    for (index, step) in scenario.job.steps.iter().enumerate() {
        if let Step::Lookup { table } = step
            && truths().all(|truth| !truth.hitting_lookups.contains(&index))
        {
            let sample = first.truth.missing_rows.get(&index);
            findings.notes.push(never_hit(checker, table, sample.copied()));
        }
    }
    for (index, accumulator) in scenario.accumulators.iter().enumerate() {
        if truths().all(|truth| truth.adds[index] == 0) {
            let why = match &accumulator.when {
                Condition::Always => String::new(),
                when => format!(" (it adds when `{when}`)"),
            };
            let name = &accumulator.name;
            findings
                .notes
                .push(format!("`{name}` never got an add{why}, so its counting was not tested"));
        }
    }
}

fn never_hit(checker: &Checker, table: &str, row: Option<u32>) -> String {
    let Checker { scenario, data, .. } = checker;
    let never = format!("the lookup in `{table}` never hit");
    let (Contents::Map { keys, .. } | Contents::Records { keys, .. }) = &*data.tables[table][0]
    else {
        return never;
    };
    let (Some(row), Some(theirs)) = (row, keys.iter().next()) else {
        return never
            + if keys.is_empty() {
                ": the table is empty"
            } else {
                ": no record with a key reached it"
            };
    };
    let ours = data.input.keys(scenario, Some(table)).get(row as usize);
    let column = scenario.broadcasts[table].input_key(&scenario.input).name();
    format!(
        "{never}: the input's `{column}` has keys such as {ours:?}, and the table such as {theirs:?}; \
         `lookup_by` under [{}] chooses the input's column",
        table_key(table)
    )
}
