//! The two versions of the repository that a night compares, both apart from the user's tree.

use std::{
    fs, io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use castally_gate::history::History;
use castally_scenario::{App, Options, ScenarioError, Sweep};
use tempfile::TempDir;

use super::{args::Args, git::Repository};
use crate::failure::Failure;

pub(super) struct Checkouts {
    /// The commit under test, with `-dirty` if it has uncommitted changes.
    pub commit: String,
    /// The counterpart of the current folder, in which the scenarios run.
    pub new: PathBuf,
    /// The scenarios as loaded there.
    pub sweeps: Vec<Sweep>,
    /// Absent for the first commit of a repository.
    pub base: Option<Base>,
    _scratch: TempDir,
}

pub(super) struct Base {
    pub commit: String,
    pub folder: PathBuf,
    /// Those of the command line's scenarios that it can run.
    pub scenarios: Vec<PathBuf>,
    /// Absent if this binary cannot read them. The base's own binary has the last word on that.
    pub sweeps: Option<Vec<Sweep>>,
}

impl Checkouts {
    pub fn make(
        repository: &Repository,
        args: &Args,
        sweeps: &[Sweep],
        options: &Options,
    ) -> Result<Self, Failure> {
        let head = (repository.commit("HEAD"))
            .ok_or_else(|| Failure::bad_input("the repository has no commit yet; commit first"))?;
        let is_dirty = repository.has_changes().map_err(unmade)?;
        let base = choose_base(repository, args, &head, is_dirty)?;
        let mut files = repository.files().map_err(unmade)?;
        let own = [&args.out, &args.history].map(|path| repository.inside(path));
        let own =
            own.iter().flatten().filter(|own| **own != Path::new("") && **own != repository.here);
        own.for_each(|own| files.retain(|file| !file.starts_with(own)));
        sweeps.iter().try_for_each(|sweep| refuse_absolute_file(repository, sweep, &files))?;

        let scratch = tempfile::Builder::new().prefix("castally-").tempdir().map_err(unmade)?;
        // The names are equally long, since a path can end up in a broadcast and change its size.
        let scratch_path = scratch.path().canonicalize().map_err(unmade)?;
        let roots = ["old", "new"].map(|side| scratch_path.join(side));
        let [old_root, new_root] = &roots;
        // An application and its build write where they run. castally's engine only reads.
        let new = if sweeps.iter().any(|sweep| sweep.base.app.is_some()) {
            copy(repository, &files, new_root).map_err(unmade)?;
            finish(repository, args, new_root)?
        } else {
            ".".into()
        };
        let loaded = load(&new, &args.scenarios, options).map_err(|error| {
            Failure::BadInput(miette::Report::from(error).wrap_err(
                "a copy of the repository has no ignored files; name those that it needs with --link",
            ))
        })?;
        loaded.iter().try_for_each(|sweep| refuse_outside(sweep, new_root))?;
        let check_out = |commit: String| {
            repository.check_out(&commit, old_root).map_err(unmade)?;
            let scenarios =
                base_scenarios(repository, args, sweeps, &files, old_root).map_err(unmade)?;
            let folder = finish(repository, args, old_root)?;
            let sweeps = load(&folder, &scenarios, options).ok();
            sweeps.iter().flatten().try_for_each(|sweep| refuse_outside(sweep, old_root))?;
            Ok::<_, Failure>(Base { commit, folder, scenarios, sweeps })
        };
        let base = base.map(check_out).transpose()?;
        let commit = if is_dirty { head + "-dirty" } else { head };
        Ok(Self { commit, new, sweeps: loaded, base, _scratch: scratch })
    }
}

fn choose_base(
    repository: &Repository,
    args: &Args,
    head: &str,
    is_dirty: bool,
) -> Result<Option<String>, Failure> {
    const FETCH: &str = "If this is a shallow clone, fetch more of it with `git fetch --unshallow`";
    if let Some(name) = &args.base {
        let unknown =
            || Failure::bad_input(format!("--base: there is no commit `{name}`. {FETCH}"));
        return repository.commit(name).map(Some).ok_or_else(unknown);
    }
    if is_dirty {
        return Ok(Some(head.into()));
    }
    // A day can bring many commits, and a regression in any of them must show.
    let checked =
        if args.history.exists() { History::open(&args.history)?.commits()? } else { Vec::new() };
    let earlier = checked.iter().filter(|name| !name.ends_with("-dirty"));
    let mut earlier = earlier.filter_map(|name| repository.commit(name));
    match earlier.find(|commit| commit != head).or_else(|| repository.commit("HEAD~1")) {
        None if repository.is_shallow() => Err(Failure::could_not_run(format!(
            "there is no earlier commit to compare with. {FETCH}"
        ))),
        base => Ok(base),
    }
}

fn load(
    folder: &Path,
    scenarios: &[PathBuf],
    options: &Options,
) -> Result<Vec<Sweep>, ScenarioError> {
    // What is not there is a built-in name.
    let located =
        |path: &PathBuf| Some(folder.join(path)).filter(|it| it.exists()).unwrap_or(path.clone());
    castally_scenario::load_all(&Vec::from_iter(scenarios.iter().map(located)), options)
}

/// Refuses an application that would run in the same folder on both sides.
fn refuse_outside(sweep: &Sweep, root: &Path) -> Result<(), Failure> {
    let is_outside = |app: &&App| app.folder.canonicalize().is_ok_and(|it| !it.starts_with(root));
    sweep.base.app.as_ref().filter(is_outside).map_or(Ok(()), |app| {
        Err(Failure::bad_input(format!(
            "{} runs in {} whichever commit is checked out. Keep the scenario in the repository, \
             with a relative app.folder",
            sweep.name,
            app.folder.display()
        )))
    })
}

/// Refuses an application that would run the user's own file on both sides.
fn refuse_absolute_file(
    repository: &Repository,
    sweep: &Sweep,
    files: &[PathBuf],
) -> Result<(), Failure> {
    let (Some(app), name) = (&sweep.base.app, &sweep.name) else { return Ok(()) };
    let is_ours = |word: &&String| {
        word.starts_with('/')
            && repository.inside(word.as_ref()).is_some_and(|it| files.contains(&it))
    };
    app.command.iter().chain(&app.build).find(is_ours).map_or(Ok(()), |word| {
        Err(Failure::bad_input(format!(
            "{name} names {word}, which is the same file whichever commit is checked out. Make the \
             path relative"
        )))
    })
}

/// The base runs its own version of each scenario. One that it lacks is copied in, unless the
/// application's own files are new too.
fn base_scenarios(
    repository: &Repository,
    args: &Args,
    sweeps: &[Sweep],
    files: &[PathBuf],
    root: &Path,
) -> io::Result<Vec<PathBuf>> {
    let is_new = |app: &App| {
        let named = app.command.iter().filter_map(|word| repository.inside(&app.folder.join(word)));
        named.into_iter().any(|file| files.contains(&file) && !root.join(file).exists())
    };
    let mut scenarios = Vec::new();
    for scenario in &args.scenarios {
        let Some(lacking) = repository.inside(scenario).filter(|it| !root.join(it).exists()) else {
            scenarios.push(scenario.clone());
            continue;
        };
        let below = files.iter().filter(|file| file.starts_with(&lacking)).cloned();
        let below: Vec<PathBuf> =
            if scenario.is_file() { vec![lacking.clone()] } else { below.collect() };
        for sweep in sweeps.iter().filter(|sweep| !sweep.base.app.as_ref().is_some_and(is_new)) {
            let path = sweep.path.as_ref().filter(|path| path.starts_with(scenario));
            scenarios.extend(path.cloned());
        }
        copy(repository, &below, root)?;
    }
    Ok(scenarios)
}

fn copy(repository: &Repository, files: &[PathBuf], root: &Path) -> io::Result<()> {
    for file in files {
        let (from, to) = (repository.root.join(file), root.join(file));
        fs::create_dir_all(to.parent().unwrap_or(root))?;
        // What is neither has been deleted, or is a submodule.
        if from.is_symlink() {
            symlink(from.read_link()?, to)?;
        } else if from.is_file() {
            fs::copy(from, to)?;
        }
    }
    Ok(())
}

/// Adds the links, and returns the checkout's counterpart of the current folder.
fn finish(repository: &Repository, args: &Args, root: &Path) -> Result<PathBuf, Failure> {
    let folder = root.join(&repository.here);
    fs::create_dir_all(&folder).map_err(unmade)?;
    for path in &args.link {
        let refuse = |why: String| Failure::bad_input(format!("--link {}: {why}", path.display()));
        let target = path.canonicalize().map_err(|error| refuse(error.to_string()))?;
        if path.is_absolute() || path.components().any(|it| it == std::path::Component::ParentDir) {
            return Err(refuse("give a relative path below the current folder".into()));
        }
        let link = folder.join(PathBuf::from_iter(path.components()));
        // A submodule is checked out as an empty folder. Any other leaves this to fail below.
        let _ = fs::remove_dir(&link);
        fs::create_dir_all(link.parent().unwrap_or(root)).map_err(unmade)?;
        symlink(target, link).map_err(|error| {
            refuse(format!("{error}; it is for what git ignores, and for submodules"))
        })?;
    }
    folder.canonicalize().map_err(unmade)
}

fn unmade(error: io::Error) -> Failure {
    Failure::could_not_run(format!("cannot check out the commits to compare: {error}"))
}
