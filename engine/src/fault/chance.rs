//! Decides which faults fall on a moment, as a pure function of the plan.

use super::{Fault, FaultKind, FaultPlan, Moment, Target};
use crate::random::Random;

impl FaultPlan {
    /// The faults due at `moment`: the scripted ones, then those that chance picks.
    ///
    /// Chance spares a task's last allowed attempt, so only a script can exhaust a task.
    pub fn due(&self, moment: Moment, max_attempts: u32) -> Vec<Fault> {
        let mut due: Vec<Fault> =
            self.script.iter().filter(|fault| fault.moment == moment).copied().collect();
        if matches!(moment, Moment::Attempt { attempt, .. } if attempt + 1 >= max_attempts) {
            return due;
        }
        for (&kind, &chance) in &self.chances {
            let mut random = Random::keyed(self.seed, kind as u64, &moment.key());
            if falls_on(kind, moment) && random.fraction() < chance {
                let fault = Fault { kind, moment, target: Target::Here, duration: self.duration };
                due.push(fault);
            }
        }
        due
    }
}

fn falls_on(kind: FaultKind, moment: Moment) -> bool {
    match moment {
        Moment::Attempt { .. } => !kind.hits_block() && kind != FaultKind::DriverCrash,
        Moment::AfterJob { .. } => false,
        Moment::Block { .. } => kind.hits_block(),
        Moment::Window { .. } => kind == FaultKind::DriverCrash,
    }
}

impl Moment {
    fn key(self) -> [u32; 4] {
        match self {
            Self::Attempt { job, stage, partition, attempt } => [job, stage, partition, attempt],
            Self::AfterJob { job } => [job, 0, 0, 0],
            Self::Block { broadcast, executor, block } => [broadcast, executor, block, 0],
            Self::Window { window, phase } => [window, phase as u32, 0, 0],
        }
    }
}
