//! The `[app]` table: a user's own Spark application.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

/// The placeholder for the fresh path that each run writes to.
pub(crate) const OUT: &str = "out";

/// `{NAME}`. It takes in a leading `$`, so that a shell's `${NAME}` can be told from it.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\$?)\{([\w-]+)\}").expect("the pattern is fixed"));

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct App {
    /// The program and its arguments as written. [`App::command_for`] fills in the placeholders.
    pub command: Vec<String>,
    /// The files and folders to compare, as written. [`App::outputs_for`] fills them in.
    pub outputs: Vec<String>,
    /// Whether it may reach beyond its own loopback.
    pub network: bool,
    /// A command that builds it, or nothing.
    pub build: Vec<String>,
    /// The text for each `{NAME}`.
    pub vars: BTreeMap<String, String>,
    /// Where `command` and `build` run.
    pub folder: PathBuf,
}

impl Default for App {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            outputs: vec![format!("{{{OUT}}}")],
            network: false,
            build: Vec::new(),
            vars: BTreeMap::new(),
            folder: PathBuf::new(),
        }
    }
}

impl App {
    /// The command of a run that writes to `out`.
    pub fn command_for(&self, out: &Path) -> Vec<String> {
        self.command.iter().map(|word| self.fill(word, out)).collect()
    }

    /// The outputs of a run that writes to `out`. Relative ones start from `folder`.
    pub fn outputs_for(&self, out: &Path) -> Vec<PathBuf> {
        self.outputs.iter().map(|output| self.folder.join(self.fill(output, out))).collect()
    }

    /// Whether the command holds `{name}`.
    pub fn uses(&self, name: &str) -> bool {
        let mut placeholders = self.command.iter().flat_map(|word| PLACEHOLDER.captures_iter(word));
        placeholders.any(|found| name_in(&found) == Some(name))
    }

    fn fill(&self, text: &str, out: &Path) -> String {
        let value = |found: &Captures| match name_in(found) {
            Some(OUT) => out.to_string_lossy().into_owned(),
            Some(name) if let Some(value) = self.vars.get(name) => value.clone(),
            _ => found[0].into(),
        };
        PLACEHOLDER.replace_all(text, value).into_owned()
    }

    /// A commented scenario file for `command`, which runs in `folder` as seen from that file.
    pub fn template(command: &[String], folder: &Path) -> String {
        let mut keys = format!("command = {}", toml::Value::from(command.to_vec()));
        if folder != Path::new("") {
            keys += &format!("\nfolder = {}", toml::Value::from(folder.to_string_lossy().as_ref()));
        }
        include_str!("app.toml").replace("command = []", &keys)
    }

    /// A scenario's name for `command`: its script, jar or module, or else its program.
    pub fn name_for(command: &[String]) -> String {
        const LIBRARY_OPTIONS: [&str; 6] =
            ["--jars", "--py-files", "--files", "--driver-class-path", "-cp", "-classpath"];
        let is_script = |word: &str| {
            !word.contains('=') && [".py", ".jar", ".sh"].iter().any(|end| word.ends_with(end))
        };
        let argument = command.windows(2).find_map(|pair| match (&*pair[0], &*pair[1]) {
            (option, _) if LIBRARY_OPTIONS.contains(&option) => None,
            (program, _) if is_script(program) && program == command[0] => Some(stem(program)),
            ("-m", module) if !module.contains(' ') => Some(module.into()),
            (_, word) => is_script(word).then(|| stem(word)),
        });
        argument.or_else(|| command.first().map(|program| stem(program))).unwrap_or_default()
    }
}

fn name_in<'a>(placeholder: &Captures<'a>) -> Option<&'a str> {
    placeholder.get(2).filter(|_| placeholder[1].is_empty()).map(|name| name.as_str())
}

fn stem(path: &str) -> String {
    Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
