//! Finds what is wrong with the input or the output folder before anything starts.

use std::{
    fs,
    path::{Path, PathBuf},
};

use castally_scenario::{Sweep, data::DataStore};

use crate::{Castally, failure::Failure};

/// Reads the files of every point, which `store` then keeps. What is generated cannot be wrong
/// for its size, so one row of it stands for the rest.
pub fn check_data(
    castally: &Castally,
    sweeps: &[Sweep],
    store: &mut DataStore,
) -> Result<(), Failure> {
    let kinds = castally.kinds.usages();
    for point in sweeps.iter().flat_map(|sweep| &sweep.points) {
        let mut scenario = point.scenario.clone();
        scenario.input.records = 1;
        for table in scenario.broadcasts.values_mut() {
            table.entries = Some(1);
        }
        store.data(&scenario, &kinds).map_err(|error| Failure::BadInput(error.into()))?;
    }
    Ok(())
}

/// The folder asked for, or else a new one named for the scenario and `run`, a results id.
pub fn output_folder(asked: Option<&Path>, sweeps: &[Sweep], run: &str) -> PathBuf {
    let name = match sweeps {
        [sweep] => file_name(&sweep.name),
        _ => "suite".into(),
    };
    // The date, the time, and enough of the random part to keep simultaneous runs apart.
    let time = run.get(..20).unwrap_or(run);
    asked.map_or_else(|| Path::new("reports/runs").join(format!("{name}-{time}")), Path::to_owned)
}

/// A scenario's name as one harmless part of a path.
pub fn file_name(name: &str) -> String {
    let harmless = |it: char| if it.is_alphanumeric() || it == '_' { it } else { '-' };
    name.chars().take(50).map(harmless).collect()
}

pub fn check_writable(folder: &Path) -> Result<(), Failure> {
    let probe = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    probe.map(drop).map_err(|cause| {
        let folder = folder.display();
        Failure::bad_input(format!(
            "cannot write into {folder}: {cause}; choose a folder with --out"
        ))
    })
}
