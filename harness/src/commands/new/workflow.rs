//! `castally new --ci`: a workflow that runs `castally nightly` on the current repository.

use std::{
    fs,
    path::{Path, PathBuf},
};

use castally_results::write_atomically;

use crate::{
    Castally,
    commands::{
        nightly::git::Repository,
        selection::{Selection, options},
        stdout::print,
    },
    failure::Failure,
    measure::shell_path,
};

/// Where the repository keeps a copy of this binary, unless pip is told where to get one.
const BINARY: &str = "ci/castally";
const GITLAB_MAIN: &str = ".gitlab-ci.yml";
const GITLAB_OWN: &str = "ci/castally-nightly.yml";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Service {
    Github,
    Gitlab,
}

/// Without a `scenario`, the workflow checks every scenario file in the repository.
pub(super) fn write(
    castally: &Castally,
    service: Service,
    scenario: Option<&Path>,
    install: Option<&str>,
) -> Result<(), Failure> {
    let repository = Repository::around_here()?;
    let at = |name: &str| repository.root.join(name);
    let (name, template) = match service {
        Service::Github => (".github/workflows/castally-nightly.yml", include_str!("github.yml")),
        Service::Gitlab if at(GITLAB_MAIN).exists() => (GITLAB_OWN, include_str!("gitlab.yml")),
        Service::Gitlab => (GITLAB_MAIN, include_str!("gitlab.yml")),
    };
    let written = [name].into_iter().chain(install.is_none().then_some(BINARY));
    if let Some(taken) = written.clone().find(|name| at(name).symlink_metadata().is_ok()) {
        return Err(Failure::bad_input(format!(
            "{taken} already exists; delete it to write it anew"
        )));
    }
    let mut advice = String::new();
    let mut scenarios = scenarios(castally, &repository, scenario)?;
    if scenarios.is_empty() {
        scenarios.push("quickstart".into());
        advice += "The repository has no scenario yet, so it checks the built-in quickstart. Write \
                   yours with `castally new job -- python job.py`, and name it there.\n";
    }
    let mut packages = vec!["pyspark".to_owned()];
    packages.extend(at("requirements.txt").exists().then(|| "-r requirements.txt".into()));
    packages.extend(install.map(|source| shell_path(source.as_ref())));
    let words = |words: Vec<String>| match words.join(" ") {
        // Either would be read by the service, and not by the shell.
        text if text.contains("${{") || text.contains(char::is_control) => {
            Err(Failure::bad_input(format!("{text:?} cannot be written into a workflow")))
        }
        text => Ok(text),
    };
    let is_arm = cfg!(target_arch = "aarch64");
    let text = template
        .replace("@RUNNER@", if is_arm { "ubuntu-24.04-arm" } else { "ubuntu-24.04" })
        .replace("@CASTALLY@", if install.is_some() { "castally" } else { BINARY })
        .replace("@INSTALL@", &format!("pip install {}", words(packages)?))
        .replace("@SCENARIOS@", &words(scenarios.iter().map(|path| shell_path(path)).collect())?);

    for path in written.clone().map(at) {
        fs::create_dir_all(path.parent().unwrap_or(&repository.root))
            .map_err(Failure::could_not_run)?;
    }
    if install.is_none() {
        let copied = std::env::current_exe().and_then(|binary| fs::copy(binary, at(BINARY)));
        copied
            .map_err(|error| Failure::could_not_run(format!("cannot write {BINARY}: {error}")))?;
        advice += "The workflow runs that copy of castally. To have pip install it instead, use \
                   --install with a wheel's path or URL.\n";
    }
    write_atomically(at(name), text).map_err(Failure::could_not_run)?;
    if name == GITLAB_OWN {
        advice += &format!("Add this to {GITLAB_MAIN}:\n  include:\n    - local: {GITLAB_OWN}\n");
    }
    if service == Service::Gitlab {
        advice += "Then add a schedule under Build > Pipeline schedules.\n";
    }
    print(&format!("Wrote {}, to commit.\n{advice}", Vec::from_iter(written).join(" and ")))
}

/// From the repository's root.
fn scenarios(
    castally: &Castally,
    repository: &Repository,
    named: Option<&Path>,
) -> Result<Vec<PathBuf>, Failure> {
    if let Some(named) = named {
        Selection { scenarios: vec![named.into()], ..Selection::default() }.load(castally)?;
        return match repository.inside(named) {
            None if named.exists() => {
                Err(Failure::bad_input(format!("{} is outside the repository", named.display())))
            }
            Some(inside) => Ok(vec![Path::new(".").join(inside)]),
            None => Ok(vec![named.into()]),
        };
    }
    let options = options(castally);
    let is_scenario = |file: &PathBuf| {
        let path = repository.root.join(file);
        file.extension().is_some_and(|ending| ending == "toml")
            && path.metadata().is_ok_and(|it| it.len() > 0)
            && castally_scenario::load_all(&[path], &options).is_ok()
    };
    Ok(repository
        .files()
        .map_err(Failure::could_not_run)?
        .into_iter()
        .filter(is_scenario)
        .collect())
}
