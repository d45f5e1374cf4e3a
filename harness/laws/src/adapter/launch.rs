//! The command lines that start the adapters.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use castally_spark::sources::LAWS;

use crate::LawsError;

/// A command that can be started again, after a class has hung or exited.
#[derive(Clone, Debug)]
pub struct Launch {
    /// Not empty.
    words: Vec<OsString>,
    folder: Option<PathBuf>,
}

impl Launch {
    pub fn python(interpreter: &Path) -> Result<Self, LawsError> {
        let adapter = LAWS.unpack()?.join("python/laws_adapter.py");
        Ok(Self { words: vec![interpreter.into(), "-B".into(), adapter.into()], folder: None })
    }

    /// A JVM with the options that `spark-submit` adds. It still needs a main class.
    pub fn jvm(java: &Path, class_path: &[PathBuf]) -> Result<Self, LawsError> {
        let class_path = env::join_paths(class_path)
            .map_err(|error| LawsError::BadInput(format!("cannot build a class path: {error}")))?;
        let plain = Self { words: vec![java.into(), "-cp".into(), class_path], folder: None };
        let plain =
            plain.with(["-XX:+UseSerialGC", "-XX:-OmitStackTraceInFastThrow", "-XX:-UsePerfData"]);
        let mut ask = plain.clone().with(["castally.laws.LaunchOptions"]).command();
        let printed = castally_process::output(&mut ask, b"").map_err(|error| {
            LawsError::Unavailable(format!("cannot read Spark's options for the JVM: {error}"))
        })?;
        let printed = String::from_utf8_lossy(&printed);
        let options = printed.lines().rfind(|line| line.contains("--add-opens"));
        Ok(plain.with(options.unwrap_or_default().split_whitespace()))
    }

    /// For a JVM whose speed is not measured.
    pub fn quick_starting(self) -> Self {
        self.with(["-XX:TieredStopAtLevel=1"])
    }

    pub fn with(mut self, arguments: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.words.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// The same, through a command such as a sandbox, and in this working folder.
    pub fn confined(self, prefix: &[OsString], folder: &Path) -> Self {
        Self { words: [prefix, &self.words].concat(), folder: Some(folder.into()) }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        // A fixed hash seed, as on Spark's workers, so that a seed replays.
        command.args(&self.words[1..]).env("PYTHONHASHSEED", "0");
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

pub fn texts(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}
