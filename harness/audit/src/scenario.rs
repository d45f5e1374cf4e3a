//! Writes a scenario with the shape of the audited job and the cause of its gravest finding.
//!
//! Only numbers are copied from the log, and the accumulator's name if it is a plain word that
//! names no user or host.

use crate::{Accumulator, Audit, Cause, Finding};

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
            let shown = accumulator.findings.iter().filter(|f| f.cause != Cause::Wrapped);
            Some((accumulator, shown.rev().max_by_key(|finding| finding.verdict())?))
        });
        let finding = worst.map(|(_, finding)| finding);
        let partitions = finding.map_or(self.work.most_partitions, |f| f.stage.partitions);
        let partitions = partitions.clamp(1, MOST_PARTITIONS);
        let recipe = Recipe::new(finding, partitions);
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
        let largest = self.broadcasts.iter().flat_map(|broadcasts| &broadcasts.largest);
        let sizes = largest.map(|broadcast| broadcast.bytes).enumerate();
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

/// The steps, actions and faults that bring a cause about.
struct Recipe {
    description: &'static str,
    steps: &'static [&'static str],
    actions: &'static [&'static str],
    /// Further lines of `[job]`.
    job: &'static str,
    faults: String,
}

impl Recipe {
    fn new(finding: Option<&Finding>, partitions: u32) -> Self {
        const ONCE: &[&str] = &["count"];
        const TWICE: &[&str] = &["count", "count"];
        const CACHE: &[&str] = &["add", "cache"];
        const SHUFFLE: &[&str] = &["add", "shuffle"];
        let recipe = |description, steps, actions, faults| Self {
            description,
            steps,
            actions,
            job: "",
            faults,
        };
        let Some(finding) = finding else {
            return recipe("The shape of an audited job", &["add"], ONCE, String::new());
        };
        let mut hit: Vec<_> = finding.partitions.iter().map(|p| p % partitions).collect();
        hit.sort_unstable();
        hit.dedup();
        hit.extend(hit.is_empty().then_some(0));
        let faults = |kind: &str, moment: &str, partitions: &[u32]| -> String {
            partitions
                .iter()
                .map(|p| format!("[[fault]]\nkind = \"{kind}\"\n{moment} = {p}\n\n"))
                .collect()
        };
        let between = "after_action = 0\nholder_of";
        match finding.cause {
            Cause::SecondAction | Cause::SharedParent | Cause::SimilarQuery | Cause::Wrapped => {
                recipe(
                    "A second action computes an uncached step again",
                    &["add"],
                    TWICE,
                    String::new(),
                )
            }
            Cause::Sampling => recipe(
                "A sampling pass, here the first count, computes the step too",
                &["add"],
                TWICE,
                String::new(),
            ),
            Cause::PartialAction => recipe(
                "A take counts part of a partition before a count",
                &["add"],
                &["take", "count"],
                String::new(),
            ),
            Cause::CacheEvicted => recipe(
                "Evicted blocks are computed again",
                CACHE,
                TWICE,
                faults("cache-eviction", between, &hit),
            ),
            Cause::CacheLostWithExecutor => recipe(
                "The blocks of a lost executor are computed again",
                CACHE,
                TWICE,
                faults("executor-kill", between, &hit[..1]),
            ),
            Cause::ShuffleLost => recipe(
                "Lost shuffle output is computed again",
                SHUFFLE,
                TWICE,
                faults("shuffle-loss", between, &hit),
            ),
            Cause::TwoAttempts => recipe(
                "A map task's result counts twice",
                SHUFFLE,
                ONCE,
                faults("duplicate-result", "partition", &hit),
            ),
            Cause::CachedByFailedAttempt => recipe(
                "An attempt caches its block and then fails",
                CACHE,
                ONCE,
                faults("task-failure-after", "partition", &hit),
            ),
            Cause::CachedBySlowAttempt => Self {
                job: "speculate_after = \"200ms\"\n",
                ..recipe(
                    "A slow attempt caches its block and then loses",
                    CACHE,
                    ONCE,
                    faults("straggler", "duration = \"5s\"\npartition", &hit[..1]),
                )
            },
        }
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
