//! The keys that cannot matter, given the rest of a scenario.

use crate::{FaultKind, LookupBy, Scenario, Shape, Step, keys, table_key};

impl Scenario {
    /// The keys that change nothing in this scenario, on any backend.
    pub fn ignored_keys(&self) -> Vec<String> {
        self.with_shared_keys(self.ignored().into_iter().map(|(key, _)| key).collect())
    }

    /// Adds `broadcast.KEY` where that stands for all the named tables, and each has it in `keys`.
    pub fn with_shared_keys(&self, mut keys: Vec<String>) -> Vec<String> {
        let is_in_all = |key: &&str| {
            self.broadcasts.keys().all(|it| keys.contains(&format!("broadcasts.{it}.{key}")))
        };
        let names = keys::BROADCAST.info.keys.iter().map(|key| key.name.as_str());
        let shared = names.filter(|_| !self.broadcasts.is_empty()).filter(is_in_all);
        let shared = Vec::from_iter(shared.map(|key| format!("broadcast.{key}")));
        keys.extend(shared);
        keys
    }

    /// Each key that changes nothing, and why.
    pub(crate) fn ignored(&self) -> Vec<(String, &'static str)> {
        let mut ignored = Vec::new();
        let mut ignore = |is_ignored: bool, table: &str, keys: &[&str], why| {
            ignored.extend(
                keys.iter().filter(|_| is_ignored).map(|key| (format!("{table}.{key}"), why)),
            );
        };
        let job = &self.job;
        for (name, table) in &self.broadcasts {
            let at = table_key(name);
            let by_broadcast = job.lookup == LookupBy::Broadcast;
            let transfer =
                ["serializer", "block_size", "compression", "strategy", "lazy", "shards"];
            ignore(!by_broadcast, &at, &transfer, "`job.lookup` broadcasts nothing");
            ignore(table.shape == Shape::Bytes, &at, &["serializer"], "bytes are sent as they are");
            ignore(table.file.is_some(), &at, &["size", "entries"], "the table comes from `file`");
            ignore(table.entries.is_some(), &at, &["size"], "`entries` decides the size");
            ignore(
                table.file.is_none(),
                &at,
                &["key", "escape"],
                "it describes `file`, and there is none",
            );
            ignore(
                table.reload_every.is_none(),
                &at,
                &["reload_files", "keep_old"],
                "there is no `reload_every`",
            );
        }
        let has_lookup = job.steps.iter().any(|step| matches!(step, Step::Lookup { .. }));
        ignore(self.input.file.is_some(), "input", &["records"], "the rows come from `file`");
        ignore(
            job.add_rate.is_none(),
            "job",
            &["duration", "batch_interval"],
            "there is no `add_rate`",
        );
        ignore(
            self.accumulators.is_empty(),
            "job",
            &["counting", "accumulator_limit"],
            "there is no accumulator",
        );
        ignore(!has_lookup && self.broadcasts.is_empty(), "job", &["lookup"], "there is no table");
        for kind in FaultKind::ALL {
            if let Some(lack) = self.lacks_for(kind) {
                ignore(true, "faults", &[&keys::chance_key(kind)], lack);
            }
        }
        let scripted = self.faults.script.iter().map(|fault| &fault.kind);
        let lasts = self.faults.chances.keys().chain(scripted).any(|kind| kind.lasts());
        ignore(!lasts, "faults", &["duration"], "none of the faults takes time");
        ignored.sort();
        ignored.dedup_by(|later, earlier| later.0 == earlier.0);
        ignored
    }

    /// Why a fault of this kind has nothing to hit.
    pub(crate) fn lacks_for(&self, kind: FaultKind) -> Option<&'static str> {
        let (is_lacking, why) = match kind {
            FaultKind::CacheEviction => {
                (!self.job.steps.contains(&Step::Cache), "there is no `cache` step")
            }
            FaultKind::ShuffleLoss => (self.stage_count() == 1, "nothing is shuffled"),
            FaultKind::MergePanic => (self.accumulators.is_empty(), "there is no accumulator"),
            _ => (kind.hits_block() && self.broadcasts.is_empty(), "nothing is broadcast"),
        };
        (is_lacking && self.app.is_none()).then_some(why)
    }
}
