//! What the engine's own books still hold once a sample has let go of all that it means to.

use std::time::Duration;

use super::{Halt, sample::Sample, tables::Version};
use crate::observation::{Leftover, Leftovers, LiveBroadcast};

/// A task that was cancelled holds its broadcasts until it notices.
const GRACE: Duration = Duration::from_secs(5);

impl Sample<'_> {
    pub(super) fn leftovers(&mut self) -> Result<Leftovers, Halt> {
        let (mut census, mut pause) = (self.cluster.census()?, Duration::from_millis(1));
        while !census.is_empty() && self.kept.is_empty() && pause < GRACE {
            self.cluster.sleep_until(self.cluster.now() + pause);
            (census, pause) = (self.cluster.census()?, pause * 2);
        }

        let mut leftovers = Leftovers::default();
        let executors =
            census.executors.iter().map(|(executor, holdings)| (Some(executor), holdings));
        for (executor, holdings) in [(None, &census.driver)].into_iter().chain(executors) {
            for (what, count) in holdings.items().into_iter().filter(|(_, count)| *count > 0) {
                let holder =
                    executor.map_or("the driver".into(), |executor| format!("executor {executor}"));
                leftovers.resources.push(Leftover { holder, what: what.into(), count });
            }
        }
        for kept in std::mem::take(&mut self.kept) {
            let Some(&Version { bytes, digest, .. }) =
                self.values.version(&kept.table, kept.version)
            else {
                continue;
            };
            leftovers.broadcasts.push(LiveBroadcast {
                table: kept.table,
                version: kept.version,
                bytes,
                digest,
            });
        }
        Ok(leftovers)
    }
}
