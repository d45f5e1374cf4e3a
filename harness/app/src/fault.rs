//! A fault in a form that means the same in every run of an application.

use std::{fmt, str::FromStr};

use castally_engine::fault::FaultKind;

/// The kinds that the probe can fire.
pub const FAULT_KINDS: [FaultKind; 6] = [
    FaultKind::TaskFailureBefore,
    FaultKind::TaskFailureAfter,
    FaultKind::Straggler,
    FaultKind::CacheEviction,
    FaultKind::ShuffleLoss,
    FaultKind::ExecutorKill,
];

/// Written as `KIND/STAGE/PARTITION`, and for a loss `/STORE/PARTITION`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AppFault {
    pub kind: FaultKind,
    /// The probe's key of the stage in which it fires, and the task.
    pub stage: String,
    pub partition: u32,
    /// Which of the caches or shuffles that the stage reads loses which partition.
    pub lost: Option<(u32, u32)>,
}

impl fmt::Display for AppFault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.kind, self.stage, self.partition)?;
        self.lost.map_or(Ok(()), |(store, partition)| write!(formatter, "/{store}/{partition}"))
    }
}

impl FromStr for AppFault {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let mut words = text.split('/');
            let (kind, stage) = (words.next()?, words.next()?);
            let kind = FAULT_KINDS.into_iter().find(|it| it.to_string() == kind)?;
            let numbers = words.map(|word| word.parse::<i32>().ok()?.try_into().ok());
            let (partition, lost) = match numbers.collect::<Option<Vec<u32>>>()?[..] {
                [partition] if !kind.drops_partition() => (partition, None),
                [partition, store, lost] if kind.drops_partition() => {
                    (partition, Some((store, lost)))
                }
                _ => return None,
            };
            let is_key = stage.chars().all(|it| it == '.' || it.is_ascii_hexdigit());
            is_key.then(|| Self { kind, stage: stage.into(), partition, lost })
        };
        parse().ok_or_else(|| "copy the fault from a finding's replay command".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_reads_back_as_it_is_written_and_nothing_else_does() {
        for text in ["straggler/0.3fa2c1.2/3", "shuffle-loss/1.00ab12.1/3/0/2"] {
            assert_eq!(text.parse::<AppFault>().unwrap().to_string(), text);
        }
        for text in
            ["", "straggler/0.a.1", "shuffle-loss/0.a.1/3", "slow-peer/0.a.1/3", "straggler/\n/1"]
        {
            assert!(text.parse::<AppFault>().is_err(), "{text}");
        }
    }
}
