//! The checkout, its binary, and the commands that tasks run in it.

use std::{
    cell::OnceCell,
    env,
    error::Error,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::Command,
};

pub type Fallible<T> = Result<T, Box<dyn Error>>;

pub struct Workspace {
    root: PathBuf,
    binary: OnceCell<PathBuf>,
}

impl Workspace {
    pub fn new(binary: Option<PathBuf>) -> Fallible<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
        let binary = binary.map(std::path::absolute).transpose()?;
        Ok(Self { root, binary: binary.map_or_else(OnceCell::new, OnceCell::from) })
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// A path in the folder that cargo builds into.
    pub fn target(&self, path: &str) -> PathBuf {
        self.path(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join(path)
    }

    /// A command that runs at the top of the checkout.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root);
        command
    }

    /// The binary that was named, or else a release build, which the first call makes.
    pub fn binary(&self) -> Fallible<&Path> {
        if self.binary.get().is_none() {
            run(self.command("cargo").args(["build", "--release", "--locked", "-p", "castally"]))?;
        }
        Ok(self.binary.get_or_init(|| self.target("release/castally")))
    }

    pub fn castally(&self, subcommand: &str) -> Fallible<Command> {
        let mut command = self.command(self.binary()?);
        command.arg(subcommand);
        Ok(command)
    }
}

pub fn run(command: &mut Command) -> Fallible<()> {
    run_allowing(command, &[0])
}

/// Fails unless the command exits with one of `codes`.
pub fn run_allowing(command: &mut Command, codes: &[i32]) -> Fallible<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().map_err(|cause| format!("cannot start {program}: {cause}"))?;
    match status.code() {
        Some(code) if codes.contains(&code) => Ok(()),
        _ => Err(format!("{program} ended with {status}").into()),
    }
}

/// Runs every part, even after one has failed, and fails if any did.
pub fn run_each<T: AsRef<str>>(
    parts: &[T],
    mut run_part: impl FnMut(&str) -> Fallible<()>,
) -> Fallible<()> {
    let mut failures = Vec::new();
    for part in parts.iter().map(T::as_ref) {
        eprintln!("== {part}");
        failures.extend(run_part(part).err().map(|error| format!("{part}: {error}")));
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}
