//! Reads the user's git repository, and changes nothing in it.

use std::{
    ffi::OsStr,
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

use crate::failure::Failure;

pub struct Repository {
    pub root: PathBuf,
    /// The current folder, from the root.
    pub here: PathBuf,
}

impl Repository {
    pub fn around_here() -> Result<Self, Failure> {
        let ask = |what| -> Result<PathBuf, Failure> {
            let answer =
                castally_process::output(Command::new("git").args(["rev-parse", what]), b"");
            let answer = answer.map_err(|error| {
                Failure::bad_input(format!("this command works in a git repository: {error}"))
            })?;
            Ok(PathBuf::from(OsStr::from_bytes(answer.strip_suffix(b"\n").unwrap_or(&answer))))
        };
        Ok(Self { root: ask("--show-toplevel")?, here: ask("--show-prefix")? })
    }

    /// The full id of the commit that `name` stands for.
    pub fn commit(&self, name: &str) -> Option<String> {
        let name = format!("{name}^{{commit}}");
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name]).ok()
    }

    pub fn is_shallow(&self) -> bool {
        self.text(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    /// Whether a tracked file differs from HEAD.
    pub fn has_changes(&self) -> io::Result<bool> {
        Ok(!self.text(&["status", "--porcelain", "--untracked-files=no"])?.is_empty())
    }

    /// Every file that is not ignored, committed or not, from the root.
    pub fn files(&self) -> io::Result<Vec<PathBuf>> {
        let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        let names = castally_process::output(&mut self.git(&list), b"")?;
        let names = names.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        let mut files: Vec<PathBuf> = names.map(|name| OsStr::from_bytes(name).into()).collect();
        files.sort();
        files.dedup();
        Ok(files)
    }

    /// Writes a commit's files into `folder`. With an index of its own, git records nothing.
    pub fn check_out(&self, commit: &str, folder: &Path) -> io::Result<()> {
        let (index, prefix) =
            (folder.with_extension("index"), format!("--prefix={}/", folder.display()));
        for words in [&["read-tree", commit][..], &["checkout-index", "--all", &prefix]] {
            castally_process::output(self.git(words).env("GIT_INDEX_FILE", &index), b"")?;
        }
        Ok(())
    }

    /// Where `path` is from the root, if it exists and is inside the repository.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        Some(path.canonicalize().ok()?.strip_prefix(&self.root).ok()?.into())
    }

    /// `path` in a form that means a checkout's own copy when it is used in that checkout.
    pub fn portable(&self, path: &Path) -> PathBuf {
        let Some(inside) = self.inside(path) else {
            return path.canonicalize().unwrap_or_else(|_| path.into());
        };
        match inside.strip_prefix(&self.here) {
            Ok(below) if below == Path::new("") => ".".into(),
            Ok(below) => below.into(),
            Err(_) => PathBuf::from_iter(self.here.iter().map(|_| "..")).join(inside),
        }
    }

    fn text(&self, words: &[&str]) -> io::Result<String> {
        let bytes = castally_process::output(&mut self.git(words), b"")?;
        Ok(String::from_utf8_lossy(&bytes).trim().into())
    }

    fn git(&self, words: &[&str]) -> Command {
        let mut git = Command::new("git");
        // Without the option, `status` rewrites the user's index.
        git.arg("--no-optional-locks").args(words).current_dir(&self.root);
        git
    }
}
