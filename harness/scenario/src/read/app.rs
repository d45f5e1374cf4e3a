//! Reads a scenario that has an `[app]`, whose job, input, tables and accumulators are its own.

use super::Reader;
use crate::{
    App, BackendName, BlockSize, MAIN_TABLE, Measure, OUT, Scenario, Span, Spark,
    file::{Address, Node},
    keys,
};

/// What castally's engine and the scenario job need, and an application brings itself.
const ITS_OWN: [(&str, &str); 6] = [
    ("input", "reads its own input"),
    ("job", "has its own job"),
    ("stream", "has its own job"),
    ("broadcasts", "makes its own broadcasts"),
    ("accumulator", "makes its own accumulators"),
    ("cluster", "chooses its own cluster, unless `spark.master` does"),
];

const ONE_RUN: Measure = Measure { rounds: 1, warmup: 0, samples: 1, timeout: Span::seconds(3600) };

impl Reader<'_> {
    /// Makes `scenario`, whose tables have been read, one for the application in `table`.
    pub(super) fn app(&mut self, table: &Node, scenario: &mut Scenario) {
        let mut app = keys::APP.read(Some(table), &mut self.found.malformed);
        if table.get("folder").is_none() {
            let written_in = table.get("command").unwrap_or(table).place.source.folder();
            app.folder = std::path::absolute(written_in.join(".")).unwrap_or_default();
        }
        self.check_commands(&app);
        self.check_vars(&app);
        self.refuse_its_own();
        if let Some(other) = scenario.backend.filter(|&backend| backend != BackendName::Spark) {
            let message = format!("an application runs on Spark, and not on `{other}`");
            self.conflict("backend", message, "remove `backend`");
        }
        self.gather_conf(scenario);
        // The first reading has noted what is wrong with the table.
        scenario.measure = keys::MEASURE.read_over(ONE_RUN, self.root.get("measure"), &mut vec![]);
        scenario.backend = Some(BackendName::Spark);
        scenario.input.records = 0;
        scenario.broadcasts.clear();
        scenario.app = Some(app);
    }

    fn check_commands(&mut self, app: &App) {
        if app.command.first().is_none_or(String::is_empty) {
            let help = "write command = [\"python\", \"job.py\"], or give it after `--`";
            self.conflict("app.command", "the application has no command", help);
        }
        for key in ["command", "build"] {
            let Some(line) = self.written("app", key).and_then(Node::text) else { continue };
            let words: Vec<_> = line.split_whitespace().collect();
            if words.len() > 1 {
                let help = format!("write {key} = {}", toml::Value::from(words));
                self.conflict(&format!("app.{key}"), format!("`{key}` is a list of words"), help);
            }
        }
        if !app.folder.is_dir() {
            let message = format!("there is no folder {}", app.folder.display());
            self.conflict("app.folder", message, "paths start from the scenario's folder");
        }
    }

    fn check_vars(&mut self, app: &App) {
        for (name, node) in self.written("app", "vars").map_or(&[][..], Node::entries) {
            let (message, help): (String, String) = match name.as_str() {
                OUT => {
                    ("`{out}` is the path that castally gives each run".into(), "rename it".into())
                }
                name if app.uses(name) => continue,
                _ => (
                    format!("the command never uses `app.vars.{name}`"),
                    format!("write {{{name}}} in the command, where its value belongs"),
                ),
            };
            self.found.conflicts.push(node.key.problem(message, help));
        }
    }

    fn refuse_its_own(&mut self) {
        let mut refused = ITS_OWN.map(|(key, why)| (key.to_owned(), why)).to_vec();
        refused.push(("spark.api".into(), "has its own job"));
        for (key, _) in self.root.get(MAIN_TABLE).map_or(&[][..], Node::entries) {
            if !matches!(key.as_str(), "block_size" | "compression") {
                refused.push((format!("{MAIN_TABLE}.{key}"), "makes its own broadcasts"));
            }
        }
        refused.extend(["expect.job", "expect.leaks"].map(|key| (key.into(), "has its own job")));
        for (key, why) in refused {
            let Some(node) = self.root.find(&Address::parse(&key)) else { continue };
            let message = format!("`{key}` does not apply to an application, which {why}");
            let help = "remove it; to vary what the application does, give it `app.vars`";
            self.found.conflicts.push(node.key.problem(message, help));
        }
    }

    /// Moves the keys that stand for Spark's settings into `spark.conf`, if the user wrote them.
    /// castally's defaults must not reach the application.
    fn gather_conf(&mut self, scenario: &mut Scenario) {
        let table = scenario.broadcasts.get(MAIN_TABLE).cloned().unwrap_or_default();
        let mut implied = Vec::new();
        if self.written("spark", "serializer").is_some() {
            let class = std::mem::take(&mut scenario.spark.serializer).class();
            implied.push(("spark.serializer", "spark.serializer", class.to_owned()));
        }
        if let BlockSize::Fixed(size) = table.block_size {
            if !size.0.is_multiple_of(1024) {
                let message = "Spark's block size is a whole number of KiB";
                self.conflict("broadcast.block_size", message, "write it like \"4m\"");
            }
            let size = format!("{}k", size.0 / 1024);
            implied.push(("broadcast.block_size", "spark.broadcast.blockSize", size));
        }
        if self.written(MAIN_TABLE, "compression").is_some() {
            let settings = Spark::compression_settings(table.compression).into_iter();
            implied.extend(settings.map(|(name, value)| ("broadcast.compression", name, value)));
        }
        for (key, name, value) in implied {
            if scenario.spark.conf.insert(name.into(), value).is_some() {
                let message = format!("`{key}` and `spark.conf` both set \"{name}\"");
                self.conflict(key, message, "keep one of them");
            }
        }
    }
}
