//! Makes a scenario small enough for thousands of trials. Bugs in protocols need no large data.

use castally_scenario::{Allowed, BlockSize, Measure, Rate, Scenario, Size, Span};

const RECORDS: u64 = 1_000;
const TABLE_BYTES: u64 = 8 << 10;
const TABLE_ENTRIES: u64 = 200;
const BLOCKS: u64 = 8;
const WINDOWS: u32 = 6;
const BATCHES: u32 = 4;
const TIMEOUT: Span = Span::seconds(30);

/// The scenario for one checked sample on small data, and a line for each thing cut down. The
/// user's own files stay whole.
pub fn scale_down(scenario: &Scenario) -> (Scenario, Vec<String>) {
    let (mut small, mut changes) = (scenario.clone(), Vec::new());
    if small.input.file.is_none() && small.input.records > RECORDS {
        small.input.records = RECORDS;
        changes.push(format!("{RECORDS} records"));
    }
    if let Some(stream) = small.stream.as_mut().filter(|stream| stream.windows > WINDOWS) {
        stream.windows = WINDOWS;
        changes.push(format!("{WINDOWS} windows"));
        for table in small.broadcasts.values_mut() {
            table.reload_every = table.reload_every.map(|every| every.min(WINDOWS / 2));
        }
    }
    for table in small.broadcasts.values_mut().filter(|table| table.file.is_none()) {
        match &mut table.entries {
            Some(entries) if *entries > TABLE_ENTRIES => {
                *entries = TABLE_ENTRIES;
                changes.push(format!("tables of {TABLE_ENTRIES} entries"));
            }
            None if table.size.0 > TABLE_BYTES => {
                table.size = Size(TABLE_BYTES);
                changes.push(format!("tables of {}", table.size));
            }
            _ => continue,
        }
        if let BlockSize::Fixed(size) = &mut table.block_size {
            size.0 = size.0.min(TABLE_BYTES / BLOCKS);
        }
    }
    if let Some(rate) = small.job.add_rate {
        let job = &mut small.job;
        job.duration = job.duration.min(Span(job.batch_interval.0 * BATCHES));
        let most = (RECORDS as f64 / job.duration.0.as_secs_f64()).ceil();
        job.add_rate = Some(Rate(rate.0.min(most)));
        if *job != scenario.job {
            changes.push(format!("{} for {}", Rate(rate.0.min(most)), job.duration));
        }
    }
    let timeout = small.measure.timeout;
    let timeout = if reads_files(&small) { timeout } else { timeout.min(TIMEOUT) };
    small.measure = Measure { rounds: 1, warmup: 0, samples: 1, timeout };

    // Bounds and given numbers are for the full size, and for the scenario's own faults.
    small.expect.thresholds.clear();
    for allowed in small.expect.accumulators.values_mut() {
        if matches!(allowed, Allowed::Number(_)) {
            *allowed = Allowed::SparkRules;
        }
    }
    (small, changes)
}

pub(super) fn reads_files(scenario: &Scenario) -> bool {
    scenario.input.file.is_some() || scenario.broadcasts.values().any(|table| table.file.is_some())
}
