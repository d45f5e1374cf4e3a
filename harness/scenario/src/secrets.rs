//! Which of a scenario's keys can hold a secret: `spark.master`, `spark.conf`, and those of `[app]`.

use castally_redact::{REDACTED, redact_setting, redact_words};

use crate::{App, Scenario, Spark};

impl Scenario {
    /// The same scenario, fit to be stored and shown.
    pub fn without_secrets(&self) -> Self {
        let app = self.app.as_ref().map(App::without_secrets);
        Self { app, spark: self.spark.without_secrets(), ..self.clone() }
    }

    /// For each secret that was left out of this scenario, the arguments that supply it.
    pub fn missing_secrets(&self) -> Vec<String> {
        let is_missing = |value: &String| value.contains(REDACTED);
        let conf = self.spark.conf.iter().filter(|(_, value)| is_missing(value));
        let mut keys = Vec::from_iter(conf.map(|(name, _)| format!("spark.conf.{name}")));
        keys.extend(
            self.spark.master.iter().filter(|it| is_missing(it)).map(|_| "spark.master".into()),
        );
        let mut command = None;
        if let Some(app) = &self.app {
            let vars = app.vars.iter().filter(|(_, value)| is_missing(value));
            keys.extend(vars.map(|(name, _)| format!("app.vars.{name}")));
            keys.extend(app.build.iter().any(is_missing).then(|| "app.build".into()));
            command =
                app.command.iter().any(is_missing).then(|| format!("-- {}", app.command.join(" ")));
        }
        keys.into_iter().map(|key| format!("--set {key}=...")).chain(command).collect()
    }
}

impl Spark {
    pub fn without_secrets(&self) -> Self {
        let conf =
            self.conf.iter().map(|(name, value)| (name.clone(), redact_setting(name, value)));
        let master = self.master.as_ref().map(|master| redact_setting("spark.master", master));
        Self { conf: conf.collect(), master, ..self.clone() }
    }
}

impl App {
    pub fn without_secrets(&self) -> Self {
        let [command, build, outputs] =
            [&self.command, &self.build, &self.outputs].map(|it| redact_words(it));
        let mut shown = Self { command, build, outputs, ..self.clone() };
        for (name, value) in &self.vars {
            // In `--password {word}`, the name says nothing.
            let fills_a_secret = self.uses(name) && !shown.uses(name);
            let value = redact_setting(if fills_a_secret { "secret" } else { name }, value);
            shown.vars.insert(name.clone(), value);
        }
        shown
    }
}

/// The `KEY=VALUE` of a `--set`, fit to be stored and shown.
pub fn setting_without_secrets(setting: &str) -> String {
    let can_hold_one = |key: &str| {
        let table = key.split('.').next().unwrap_or(key);
        matches!(table.trim_matches([' ', '"', '\'']), "spark" | "app")
    };
    match setting.split_once('=') {
        Some((key, value)) if can_hold_one(key) => format!("{key}={}", redact_setting(key, value)),
        _ => setting.into(),
    }
}
