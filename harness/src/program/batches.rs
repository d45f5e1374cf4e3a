//! The two ways to run a job that is not a stream: at once, or paced in open loop.

use std::collections::{BTreeMap, VecDeque};

use castally_scenario::Segment;

use super::{Halt, lineage::Submitted, sample::Sample};

impl Sample<'_> {
    pub(super) fn run_plain(&mut self, segment: &Segment) -> Result<(), Halt> {
        self.publish(&BTreeMap::new())?;
        let records = self.lineage(segment)?;
        let origin = self.cluster.now();
        for action in 0..self.environment.scenario.job.actions.len() as u32 {
            let began = self.cluster.now();
            let submitted = self.submit(&records, 0, action)?;
            let succeeded = self.finish(submitted, origin)?;
            self.seen.job_time += self.cluster.now() - began;
            if !succeeded {
                break;
            }
            self.read_after_last_job()?;
        }
        Ok(())
    }

    /// Submits each batch when it falls due, however far behind the earlier ones are.
    pub(super) fn run_paced(&mut self, batches: &[Segment]) -> Result<(), Halt> {
        self.publish(&BTreeMap::new())?;
        let origin = self.cluster.now();
        let (mut backlog, mut succeeded) = (VecDeque::<Submitted>::new(), true);
        for (number, batch) in (0..).zip(batches) {
            while succeeded
                && let Some(oldest) = backlog.pop_front_if(|oldest| oldest.job.is_finished())
            {
                succeeded = self.finish(oldest, origin)?;
            }
            if !succeeded {
                break;
            }
            let records = self.lineage(batch)?;
            self.cluster.wait_until(origin + batch.due.unwrap_or_default())?;
            backlog.push_back(self.submit(&records, number, 0)?);
        }
        while succeeded && let Some(oldest) = backlog.pop_front() {
            succeeded = self.finish(oldest, origin)?;
        }
        self.seen.job_time = self.cluster.now() - origin;
        if succeeded { self.read_after_last_job() } else { Ok(()) }
    }

    fn read_after_last_job(&mut self) -> Result<(), Halt> {
        let readings = self.readings()?;
        if let Some(job) = self.seen.jobs.last_mut() {
            job.readings = Some(readings);
        }
        Ok(())
    }
}
