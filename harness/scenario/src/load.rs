//! Loads scenarios: finds them, applies the command line, and expands their sweeps.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    App, BuiltIn, MetricUse, ScenarioError, Sweep,
    data::KindUse,
    error::{Collect, Problem},
    file::{self, Address, Assignment, Node, Origin, Source, Value},
    sweep::{self, Only},
};

/// What the command line and the program add to a scenario file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `KEY=VALUE` each. A key that the file sweeps is then no longer swept.
    pub set: Vec<String>,
    pub seed: Option<u64>,
    /// One sample of each point, on generated data that is cut down to a smoke test.
    pub quick: bool,
    /// `KEY=VALUE` each. A point must match every key, and any one value of a repeated key.
    pub only: Vec<String>,
    /// What follows `--`: it sets `app.command`, and needs no file.
    pub command: Vec<String>,
    /// The accumulator kinds. With none, kinds are not checked.
    pub kinds: Vec<KindUse>,
    /// The metrics that `[expect]` can bound. With none, their names are not checked.
    pub metrics: Vec<MetricUse>,
    /// The functions that `call:NAME` steps can name.
    pub steps: Vec<String>,
}

/// Loads a file, or the built-in scenario of that name.
pub fn load(path: &Path, options: &Options) -> Result<Sweep, ScenarioError> {
    Ok(load_sources(vec![file::locate(path)], options)?.remove(0))
}

/// Loads `text` as if it were the file `name` in `folder`.
pub fn load_text(
    name: &str,
    text: &str,
    folder: &Path,
    options: &Options,
) -> Result<Sweep, ScenarioError> {
    let source = Source::new(name, text, Origin::Text(folder.into()));
    Ok(load_sources(vec![Ok(source)], options)?.remove(0))
}

/// Loads files, built-in scenarios and folders of either, leaving out the scenarios in which
/// [`Options::only`] finds no point. With no path, [`Options::command`] is the scenario.
pub fn load_all(paths: &[PathBuf], options: &Options) -> Result<Vec<Sweep>, ScenarioError> {
    if paths.is_empty() {
        return load_text("", "", "".as_ref(), options).map(|sweep| vec![sweep]);
    }
    load_sources(paths.iter().flat_map(|path| file::locate_all(path)).collect(), options)
}

impl BuiltIn {
    /// Loads this scenario, even beside a file of the same name.
    pub fn load(&self, options: &Options) -> Result<Sweep, ScenarioError> {
        Ok(load_sources(vec![Ok(self.source())], options)?.remove(0))
    }
}

/// Given a source, it gives a sweep or an error.
fn load_sources(
    sources: Vec<Result<Arc<Source>, Problem>>,
    options: &Options,
) -> Result<Vec<Sweep>, ScenarioError> {
    let only = Only::parse(&options.only)?;
    let (mut sweeps, mut problems, mut unmatched) = (Vec::<Sweep>::new(), Vec::new(), Vec::new());
    for source in sources {
        let Some(source) = problems.note(source) else { continue };
        let expanded = file::tree_of(&source).and_then(|mut root| {
            apply(&mut root, &source, options, &mut problems);
            sweep::expand(root, &source, &only, options)
        });
        match expanded {
            Err(found) => problems.extend(found),
            Ok((_, Some(reason))) => unmatched.push(reason),
            Ok((sweep, None)) => match sweeps.iter().find(|earlier| earlier.name == sweep.name) {
                Some(earlier) if earlier.source == sweep.source => {}
                Some(earlier) => problems.push(Problem::new(
                    format!(
                        "{} and {} are both named `{}`",
                        earlier.source, sweep.source, sweep.name
                    ),
                    "results tell scenarios apart by name: set `name` in one of them",
                )),
                None => sweeps.push(sweep),
            },
        }
    }
    if sweeps.is_empty() {
        problems.extend(unmatched);
    }
    if problems.is_empty() { Ok(sweeps) } else { Err(ScenarioError::new(problems)) }
}

/// Names a scenario that has no name, and lays the command, `--set` and `--seed` over it.
fn apply(root: &mut Node, source: &Source, options: &Options, problems: &mut Vec<Problem>) {
    if root.get("name").is_none() {
        let file = Path::new(source.code.name()).file_name().unwrap_or_default().to_string_lossy();
        let name = match file.strip_suffix(".toml").unwrap_or(&file) {
            "" => App::name_for(&options.command),
            stem => stem.into(),
        };
        root.insert("name", Node::new(Value::Text(name), &root.place));
    }
    if !options.command.is_empty() {
        problems.note(assign(root, Assignment::command(&options.command)));
    }
    let seed = options.seed.map(|seed| format!("seed={seed}"));
    for text in options.set.iter().chain(&seed) {
        let Some(Assignment { address, node }) = problems.note(Assignment::parse("--set", text))
        else {
            continue;
        };
        if address == Address::parse("extends") {
            problems.push(
                node.key.problem("`extends` cannot be set from outside", "write it in the file"),
            );
            continue;
        }
        problems.note(assign(root, Assignment { address, node }));
    }
}

/// A key that is given one value is no longer swept.
fn assign(root: &mut Node, Assignment { address, node }: Assignment) -> Result<(), Problem> {
    if let Some(sweep) = root.get_mut("sweep") {
        sweep.remove(&address.to_string());
    }
    let may_add = !root.has_table() || address.declared_table().is_some();
    root.set_in_tables(&address, node, |_| may_add)?;
    root.normalize();
    Ok(())
}
