//! Continues an earlier run.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use castally_results::{Point, RESULTS_FILE, Results, counted};
use castally_scenario::data::DataStore;

use super::{Scheduled, record::fingerprints, runner::is_complete};
use crate::{Castally, failure::Failure};

/// Makes `results` go on from the run in `folder`, with that run's id and all of its points,
/// whether or not this command selects them. A selected point runs again if it was not finished, or
/// if its scenario or its files have changed. A folder without results starts afresh.
pub fn resume(
    castally: &Castally,
    folder: &Path,
    results: &mut Results,
    points: &mut [Scheduled],
    store: &mut DataStore,
) -> Result<(), Failure> {
    let path = folder.join(RESULTS_FILE);
    if !path.exists() {
        return Ok(());
    }
    let refuse = |why: &str| Failure::bad_input(format!("cannot resume {}: {why}", path.display()));
    let mut earlier = Results::read(&path).map_err(Failure::bad_input)?;
    if (&earlier.version, &earlier.machine) != (&results.version, &results.machine) {
        return Err(refuse("another version of castally or another kind of machine wrote it"));
    }
    for point in &mut earlier.points {
        point.problems.retain(|problem| Some(problem) != earlier.cut_short.as_ref());
    }
    let finished = earlier.points.iter().filter(|point| is_complete(point)).count();
    let changed = results.scenarios.iter().filter(|it| !earlier.scenarios.contains(it));
    let mut changed: HashSet<String> = changed.map(|scenario| scenario.name.clone()).collect();
    let edited = changed.clone();
    let order: HashMap<_, usize> = earlier.points.iter().map(Point::name).zip(0..).collect();
    let mut left_out: HashMap<_, _> =
        earlier.points.into_iter().map(|it| (it.name(), it)).collect();

    for (scheduled, shown) in points.iter_mut().zip(&mut results.points) {
        let Some(old) = left_out.remove(&shown.name()) else { continue };
        if edited.contains(&old.scenario) || !reads_same_files(castally, scheduled, &old, store) {
            changed.insert(old.scenario);
        } else if is_complete(&old) {
            scheduled.complete(old);
            *shown = scheduled.point.clone();
        } else if !old.metrics.is_empty() {
            // It missed some rounds, and stands until it has been measured again.
            *shown = old;
        }
    }
    let stale = left_out.values().filter(|it| changed.contains(&it.scenario) && is_complete(it));
    if let Some(name) = stale.map(Point::name).min() {
        return Err(refuse(&format!(
            "the scenario or its files have changed, and this command would lose finished points \
             without running them again, such as {name}. Select them too, or choose another --out"
        )));
    }
    left_out.retain(|_, point| !changed.contains(&point.scenario));

    if !left_out.is_empty() {
        results.points.extend(left_out.into_values());
        results
            .points
            .sort_by_cached_key(|it| order.get(&it.name()).copied().unwrap_or(usize::MAX));
        earlier.scenarios.retain(|old| !edited.contains(&old.name));
        results.scenarios.retain(|new| edited.contains(&new.name));
        results.scenarios.splice(..0, earlier.scenarios);
    }
    let kept = results.points.iter().filter(|point| is_complete(point)).count();
    // If all that was finished has changed, a history must take the new figures as a new run.
    if kept > 0 || finished == 0 {
        (results.id, results.started) = (earlier.id, earlier.started);
        results.yardstick = earlier.yardstick;
    }
    eprintln!("Resuming: keeping {kept} of {} finished earlier", counted(finished, "point"));
    Ok(())
}

fn reads_same_files(
    castally: &Castally,
    Scheduled { scenario, .. }: &Scheduled,
    old: &Point,
    store: &mut DataStore,
) -> bool {
    !old.environment.keys().any(|key| key.starts_with("data."))
        || store.data(scenario, &castally.kinds.usages()).is_ok_and(|data| {
            let now = fingerprints(scenario, &data);
            now.iter().all(|(key, digest)| old.environment.get(key) == Some(digest))
        })
}
