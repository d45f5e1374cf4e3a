//! What keys require of each other, and of the file system.

use std::path::PathBuf;

use super::Reader;
use crate::{
    BlockSize, Broadcast, LookupBy, Scenario, Shape, Step, Strategy,
    file::{Address, Node, Origin},
    keys::Setting,
    limits, suggest, table_key,
};

impl Reader<'_> {
    pub(super) fn rules(&mut self, scenario: &Scenario) {
        if scenario.name.trim().is_empty() {
            self.conflict(
                "name",
                "the scenario's name is empty",
                "leave it out to use the file's name",
            );
        }
        self.files_exist("input.file");
        for (name, table) in &scenario.broadcasts {
            self.table_rules(name, table, scenario);
        }
        self.pacing_rules(scenario);
        let (timeout, latency) = (scenario.cluster.executor_timeout, scenario.cluster.latency);
        if latency.is_some_and(|latency| timeout.0 < 2 * latency.0) {
            self.conflict(
                "cluster.latency",
                format!("with this latency no executor can be heard from within {timeout}"),
                "raise `executor_timeout` to at least twice the latency",
            );
        }
        if scenario.plan.executors.is_empty() {
            self.conflict(
                "plan.executors",
                "there is no cluster size to plan for",
                "write executors = [10, 200]",
            );
        }
    }

    fn table_rules(&mut self, name: &str, table: &Broadcast, scenario: &Scenario) {
        let key = |key: &str| format!("{}.{key}", table_key(name));
        self.files_exist(&key("file"));
        self.files_exist(&key("reload_files"));
        let is_looked_up = scenario
            .job
            .steps
            .iter()
            .any(|step| matches!(step, Step::Lookup { table } if table == name));
        let is_joined = is_looked_up && scenario.job.lookup != LookupBy::Broadcast;
        let (is_map, is_batch) = (table.shape == Shape::Map, scenario.stream.is_none());
        let (has_file, is_sharded) = (table.file.is_some(), table.shards > 1);
        let (has_versions, is_reloaded) =
            (!table.reload_files.is_empty(), table.reload_every.is_some());
        let input = &scenario.input;
        let is_per_task = table.strategy == Strategy::PerTask;
        let (to_map, to_stream) = ("set shape = \"map\"", "add a [stream] table");
        let rules = [
            (
                has_file && table.file_key(input).0.len() != table.input_key(input).0.len(),
                "key",
                "the table's key and the input's have different numbers of columns",
                "give `lookup_by` one column of the input for each column of `key`",
            ),
            (has_file && !is_map, "shape", "a table from a file is a map", to_map),
            (is_sharded && !is_map, "shards", "only a map can be sharded", to_map),
            (is_joined && !is_map, "shape", "this `job.lookup` needs a map", to_map),
            (is_sharded && is_per_task, "shards", "`per-task` has no shards", "remove `shards`"),
            (is_reloaded && is_batch, "reload_every", "only a stream reloads a table", to_stream),
            (has_versions && is_batch, "reload_files", "only a stream reloads a table", to_stream),
            (table.keep_old && is_batch, "keep_old", "only a stream has old versions", to_stream),
            (has_versions && !has_file, "reload_files", "no first version", "name it in `file`"),
        ];
        for (_, name, message, help) in rules.into_iter().filter(|&(is_broken, ..)| is_broken) {
            self.conflict(&key(name), message, help);
        }
        if let BlockSize::Fixed(block) = table.block_size {
            let blocks = table.rough_bytes() / block.0;
            if blocks > limits::BLOCKS {
                let message =
                    format!("about {blocks} blocks are past the limit of {}", limits::BLOCKS);
                self.conflict(
                    &key("block_size"),
                    message,
                    "use larger blocks; a number without a unit is bytes",
                );
            }
        }
    }

    fn pacing_rules(&mut self, scenario: &Scenario) {
        let is_paced = scenario.job.add_rate.is_some();
        if is_paced && scenario.job.actions.len() > 1 {
            self.conflict(
                "job.actions",
                "a paced job takes one action",
                "keep one, or set add_rate = \"max\"",
            );
        }
        if is_paced && scenario.stream.is_some() {
            self.conflict(
                "job.add_rate",
                "a stream cannot be paced",
                "remove `add_rate` or [stream]",
            );
        }
        let tasks = scenario.task_count();
        if tasks > limits::TASKS {
            let message =
                format!("{tasks} tasks in one sample are past the limit of {}", limits::TASKS);
            match is_paced {
                true => self.conflict(
                    "job.duration",
                    message,
                    "shorten `duration`, or lengthen `batch_interval`",
                ),
                false => self.conflict(
                    "input.partitions",
                    message,
                    "use fewer partitions, windows or actions",
                ),
            }
        }
        if is_paced && scenario.job.duration >= scenario.measure.timeout {
            let message = format!(
                "a sample of {} cannot end within {}",
                scenario.job.duration, scenario.measure.timeout
            );
            self.warn("job.duration", message, "raise `timeout` under [measure]");
        }
    }

    fn files_exist(&mut self, key: &str) {
        for node in self.root.find(&Address::parse(key)).map_or(&[][..], Node::items) {
            let Ok(Some(path)) = Option::<PathBuf>::read(node) else { continue };
            let help = match node.place.source.origin {
                Origin::BuiltIn(_) => "a built-in scenario has no folder to hold data".into(),
                _ if path.exists() => continue,
                _ => match suggest::nearest_file(&path) {
                    Some(name) => format!("did you mean `{name}`?"),
                    None => format!(
                        "looked for {}; paths start from the scenario's folder, or in --set from \
                         the current one",
                        path.display()
                    ),
                },
            };
            self.found
                .conflicts
                .push(node.problem(format!("there is no file {}", node.label()), help));
        }
    }
}
