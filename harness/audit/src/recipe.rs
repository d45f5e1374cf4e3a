//! The part of a scenario that reproduces a cause.

use crate::Cause;

/// The steps, actions and faults that bring a cause about.
pub(crate) struct Recipe {
    pub description: &'static str,
    pub steps: &'static [&'static str],
    pub actions: &'static [&'static str],
    /// Further lines of `[job]`.
    pub job: &'static str,
    pub faults: String,
}

impl Recipe {
    pub fn new(finding: Option<(Cause, &[u32])>, partitions: u32) -> Self {
        const ONCE: &[&str] = &["count"];
        const TWICE: &[&str] = &["count", "count"];
        const CACHE: &[&str] = &["add", "cache"];
        const SHUFFLE: &[&str] = &["add", "shuffle"];
        let recipe = |description, steps, actions, faults| Self {
            description,
            steps,
            actions,
            job: "",
            faults,
        };
        let Some((cause, hit)) = finding else {
            return recipe("The shape of an audited job", &["add"], ONCE, String::new());
        };
        let mut hit: Vec<_> = hit.iter().map(|p| p % partitions).collect();
        hit.sort_unstable();
        hit.dedup();
        hit.extend(hit.is_empty().then_some(0));
        let faults = |kind: &str, moment: &str, partitions: &[u32]| -> String {
            partitions
                .iter()
                .map(|p| format!("[[fault]]\nkind = \"{kind}\"\n{moment} = {p}\n\n"))
                .collect()
        };
        let between = "after_action = 0\nholder_of";
        match cause {
            Cause::Sampling => recipe(
                "A sampling pass, here the first count, computes the step too",
                &["add"],
                TWICE,
                String::new(),
            ),
            Cause::PartialAction => recipe(
                "A take counts part of a partition before a count",
                &["add"],
                &["take", "count"],
                String::new(),
            ),
            Cause::CacheEvicted => recipe(
                "Evicted blocks are computed again",
                CACHE,
                TWICE,
                faults("cache-eviction", between, &hit),
            ),
            Cause::CacheLostWithExecutor => recipe(
                "The blocks of a lost executor are computed again",
                CACHE,
                TWICE,
                faults("executor-kill", between, &hit[..1]),
            ),
            Cause::ShuffleLost => recipe(
                "Lost shuffle output is computed again",
                SHUFFLE,
                TWICE,
                faults("shuffle-loss", between, &hit),
            ),
            Cause::TwoAttempts => recipe(
                "A map task's result counts twice",
                SHUFFLE,
                ONCE,
                faults("duplicate-result", "partition", &hit),
            ),
            Cause::CachedByFailedAttempt | Cause::CachedByLostAttempt => recipe(
                "An attempt caches its block and then fails",
                CACHE,
                ONCE,
                faults("task-failure-after", "partition", &hit),
            ),
            Cause::CachedBySlowAttempt => Self {
                job: "speculate_after = \"200ms\"\n",
                ..recipe(
                    "A slow attempt caches its block and then loses",
                    CACHE,
                    ONCE,
                    faults("straggler", "duration = \"5s\"\npartition", &hit[..1]),
                )
            },
            _ => {
                recipe("An uncached step is computed a second time", &["add"], TWICE, String::new())
            }
        }
    }
}
