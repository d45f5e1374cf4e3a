//! Takes over the finished points of an earlier run.

use std::{collections::HashMap, path::Path};

use castally_results::{RESULTS_FILE, Results, counted};
use castally_scenario::data::DataStore;

use super::{Scheduled, record::fingerprints, runner::is_complete};
use crate::{Castally, failure::Failure};

/// Completes each point that the run in `folder` finished, unless its scenario, its files, the
/// machine or the version has changed since. A folder without results starts afresh.
pub fn resume(
    castally: &Castally,
    folder: &Path,
    now: &Results,
    points: &mut [Scheduled],
    store: &mut DataStore,
) -> Result<(), Failure> {
    let path = folder.join(RESULTS_FILE);
    if !path.exists() {
        return Ok(());
    }
    let earlier = Results::read(&path).map_err(Failure::bad_input)?;
    if (&earlier.version, &earlier.machine) != (&now.version, &now.machine) {
        return Err(Failure::bad_input(format!(
            "cannot resume {}: another version of castally or another kind of machine wrote it",
            path.display()
        )));
    }
    let unchanged = |name: &String| {
        now.scenarios.iter().any(|it| it.name == *name && earlier.scenarios.contains(it))
    };
    let finished: Vec<_> = earlier.points.iter().filter(|point| is_complete(point)).collect();
    let by_name: HashMap<_, _> = finished.iter().map(|&point| (point.name(), point)).collect();
    let (kinds, mut kept) = (castally.kinds.usages(), 0);
    for scheduled in points.iter_mut().filter(|it| it.is_pending()) {
        let Some(&old) = by_name.get(&scheduled.point.name()) else { continue };
        let scenario = &scheduled.scenario;
        let reads_files = old.environment.keys().any(|key| key.starts_with("data."));
        let same_files = !reads_files
            || store.data(scenario, &kinds).is_ok_and(|data| {
                fingerprints(scenario, &data)
                    .iter()
                    .all(|(key, it)| old.environment.get(key) == Some(it))
            });
        if unchanged(&old.scenario) && same_files {
            scheduled.complete(old.clone());
            kept += 1;
        }
    }
    eprintln!("Resuming: keeping {kept} of {} finished earlier", counted(finished.len(), "point"));
    Ok(())
}
