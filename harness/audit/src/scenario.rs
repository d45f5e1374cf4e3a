//! Writes a scenario with the shape of the audited job and the cause of its gravest finding.
//!
//! Only numbers are copied from the log, and the accumulator's name if it is a plain word that
//! names no user or host.

use crate::{Accumulator, Audit, Cause, Explanation, Limit, recipe::Recipe};

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
/// What a laptop runs in a few seconds.
const LARGEST_TABLE: u64 = 32 * MIB;
const MOST_PARTITIONS: u32 = 2000;
/// Smaller broadcasts than this are Hadoop's settings, which each read of a file sends.
const SMALLEST_TABLE: u64 = 64 * KIB;
const MOST_TABLES: usize = 3;

impl Audit {
    /// The text of a scenario file.
    pub fn scenario(&self) -> String {
        let worst = self.accumulators.iter().find_map(|accumulator| {
            let shown =
                accumulator.findings.iter().filter_map(|it| Some((it, cause_to_show(it.cause)?)));
            Some((accumulator, shown.rev().max_by_key(|(finding, _)| finding.verdict())?))
        });
        let found =
            worst.map(|(_, (finding, cause))| (cause, &finding.stage, &finding.partitions[..]));
        // Where no accumulator counted the repeated work, the scenario's own does.
        let costliest = self.recomputed.first().filter(|_| self.accumulators.is_empty());
        let finding = found.or(costliest.map(|work| (work.cause, &work.stage, &[][..])));
        let partitions =
            finding.map_or(self.work.most_partitions, |(_, stage, _)| stage.partitions);
        let partitions = partitions.clamp(1, MOST_PARTITIONS);
        let recipe = Recipe::new(finding.map(|(cause, _, hit)| (cause, hit)), partitions);
        let tables = self.tables();
        let lookups = tables.iter().map(|(name, _)| match name.as_str() {
            "broadcast" => "lookup".into(),
            _ => format!("lookup:{name}"),
        });
        let steps: Vec<_> = lookups.chain(recipe.steps.iter().map(|&step| step.into())).collect();
        let name = self.accumulator_name(worst.map(|(one, _)| one).or(self.accumulators.first()));

        let mut text =
            String::from("# Written by `castally audit`, with the shape of the audited job.\n");
        if finding.is_some() {
            text += "# It fails as the job did. With counting = \"exactly-once\" it passes.\n";
        }
        if !self.recomputed.is_empty() {
            let seconds = self.recomputed_seconds();
            text += &format!(
                "# The job spent {seconds:.1} s of task time in tasks that did work again.\n"
            );
        }
        text += &format!("description = {:?}\n\n", recipe.description);
        text += "# Laptop scale. The job's own scale is in [plan].\n[cluster]\nexecutors = 2\ncores = 1\n\n";
        text += &format!("[input]\nrecords = {}\npartitions = {partitions}\n\n", 1000 * partitions);
        for (name, bytes) in &tables {
            text += &self.table(name, *bytes);
        }
        text += &format!(
            "[job]\nsteps = {steps:?}\nactions = {:?}\ncounting = \"spark\"\n",
            recipe.actions
        );
        text += &format!("{}\n[[accumulator]]\nname = {name:?}\nkind = \"count\"\n\n", recipe.job);
        // Beside a cache, chance failures would lose updates and blur the cause.
        if self.work.failure_rate > 0.0 && !recipe.steps.contains(&"cache") {
            text += &format!("[faults]\ntask_failure = {}\n\n", rate(self.work.failure_rate));
        }
        text + &recipe.faults + &self.plan(tables.first().map(|(_, bytes)| *bytes))
    }

    fn tables(&self) -> Vec<(String, u64)> {
        // A log with block updates shows a SQL broadcast twice: as built, and smaller as sent.
        let sent = self.broadcasts.iter().flat_map(|broadcasts| &broadcasts.largest);
        let mut sizes = Vec::from_iter(self.sql_broadcasts.iter().map(|table| table.bytes));
        let built = sizes.first().copied().unwrap_or(0);
        sizes.splice(..0, sent.map(|broadcast| broadcast.bytes).filter(|&bytes| bytes > built));
        let sizes = sizes.into_iter().enumerate();
        let sizes = sizes.filter(|&(index, bytes)| index == 0 || bytes >= SMALLEST_TABLE);
        let name =
            |index| if index == 0 { "broadcast".into() } else { format!("table{}", index + 1) };
        sizes.take(MOST_TABLES).map(|(index, bytes)| (name(index), bytes.max(1))).collect()
    }

    fn table(&self, name: &str, bytes: u64) -> String {
        let header = if name == "broadcast" { name.into() } else { format!("broadcasts.{name}") };
        let block = self.settings.block_size.unwrap_or(4 * MIB).clamp(4 * KIB, 64 * MIB);
        let note = if bytes > LARGEST_TABLE {
            format!(" # {} in the job", size(bytes))
        } else {
            "".into()
        };
        format!(
            "[{header}]\nsize = \"{}\"{note}\nshape = \"bytes\"\nblock_size = \"{}\"\nstrategy = \"torrent\"\n\n",
            size(bytes.min(LARGEST_TABLE)),
            size(block),
        )
    }

    fn plan(&self, table: Option<u64>) -> String {
        let (work, settings) = (&self.work, &self.settings);
        let mut text = format!(
            "[plan]\nexecutors = {}\ncores = {}\n",
            work.executors.max(1),
            work.executor_cores.max(1)
        );
        // Spark's own default for both is 1 GiB.
        for (key, memory) in
            [("driver", settings.driver_memory), ("executor", settings.executor_memory)]
        {
            text += &format!("{key}_memory = \"{}\"\n", size(memory.unwrap_or(1024 * MIB)));
        }
        text.extend(table.map(|bytes| format!("size = \"{}\"\n", size(bytes))));
        if let Some(joined) = self.sql_broadcasts.first().filter(|it| Some(it.bytes) == table) {
            let rows = joined.rows.map(|rows| format!(" of {rows} rows")).unwrap_or_default();
            text += &format!(
                "# That is a SQL join's table{rows}. Times broadcast: {}.\n",
                joined.times
            );
        }
        let waited = self.broadcast_failures.iter().find_map(|failure| failure.seconds);
        let mut limits = self.sql_broadcasts.iter().map(|table| table.nearest_limit);
        let allowed = limits.find(|limit| limit.setting == Limit::TIMEOUT).map(|limit| limit.value);
        if let Some(seconds) = waited.map(|seconds| seconds as f64).or(allowed) {
            text += &format!("deadline = \"{}\" # {}\n", duration(seconds), Limit::TIMEOUT);
        }
        text.extend(
            work.mean_task_seconds.map(|mean| format!("task_time = \"{}\"\n", duration(mean))),
        );
        text += &format!("failure_rate = {}\n", rate(work.failure_rate));
        text + &format!("executor_loss_rate = {}\n", rate(work.executor_loss_rate))
    }

    fn accumulator_name<'a>(&self, accumulator: Option<&'a Accumulator>) -> &'a str {
        let is_safe = |name: &&str| {
            let is_word =
                name.len() <= 32 && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
            let lowercase = name.to_lowercase();
            let mut private = self.private.iter().filter_map(|text| text.split(['.', '@']).next());
            is_word
                && !private.any(|word| !word.is_empty() && lowercase.contains(&word.to_lowercase()))
        };
        accumulator
            .map(|accumulator| accumulator.name.as_str())
            .filter(is_safe)
            .unwrap_or("records")
    }
}

/// The cause that a scenario can bring about for a finding. For a doubt, it is the one feared.
fn cause_to_show(explanation: Explanation) -> Option<Cause> {
    match explanation {
        Explanation::Cause(Cause::Wrapped | Cause::NeverCounted) => None,
        Explanation::Cause(cause) => Some(cause),
        Explanation::Doubt(doubt) => doubt.feared(),
    }
}

/// To the millisecond, within what a scenario allows.
fn duration(seconds: f64) -> String {
    match (seconds * 1000.0).round().clamp(1.0, 86_400_000.0) as u64 {
        millis if millis.is_multiple_of(1000) => format!("{}s", millis / 1000),
        millis => format!("{millis}ms"),
    }
}

/// A size in the largest unit that divides it, or else rounded up to KiB.
fn size(bytes: u64) -> String {
    match bytes {
        _ if bytes.is_multiple_of(1024 * MIB) => format!("{}GiB", bytes >> 30),
        _ if bytes.is_multiple_of(MIB) => format!("{}MiB", bytes >> 20),
        _ => format!("{}KiB", bytes.div_ceil(KIB)),
    }
}

/// A chance, to two digits.
fn rate(rate: f64) -> String {
    let rounded: f64 = format!("{:.1e}", rate.min(0.9)).parse().unwrap_or(rate);
    format!("{rounded:?}")
}
