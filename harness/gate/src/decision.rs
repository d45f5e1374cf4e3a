//! Whether a comparison passes, fails, or saw too little to say.

use castally_results::{Point, Unit, Verdict, counted};

use crate::{
    Comparison, Match, Method, MetricComparison, PointComparison, Policy, Status,
    comparison::OUTPUT_FORMAT, match_points, matching::has_figures,
};

/// A comparison that would have missed a rise of this much, a tripling, has checked nothing.
const LARGE_CHANGE: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Passed,
    /// Something regressed, or a point is missing and that was not accepted.
    Failed,
    /// [`Comparison::cannot_tell`] says why.
    CannotTell,
}

impl Comparison {
    /// `points` are the compared forms of the points of the two sides, each of which has a name.
    pub(crate) fn new(
        method: Method,
        (base_name, base): (&str, &[Point]),
        (new_name, new): (&str, &[Point]),
        points: Vec<PointComparison>,
        policy: &Policy,
    ) -> Self {
        let mut cannot_tell = not_compared(base, new);
        if cannot_tell.is_empty() {
            cannot_tell.extend(nothing_gated(&points, policy));
            cannot_tell.extend(too_noisy(&points, method));
        }
        Self {
            format: OUTPUT_FORMAT,
            method,
            base: base_name.into(),
            new: new_name.into(),
            band: policy.band,
            notes: Vec::new(),
            cannot_tell,
            points,
        }
    }

    pub fn regressed(&self) -> bool {
        self.points.iter().any(|point| point.status == Status::Regressed)
    }

    /// The points that only the base has, unless that was accepted.
    pub fn missing(&self) -> impl Iterator<Item = &PointComparison> {
        self.points.iter().filter(|point| point.status == Status::Missing && !point.accepted)
    }

    /// Lets the missing points that `is_intended` picks pass.
    pub fn accept_missing(&mut self, is_intended: impl Fn(&PointComparison) -> bool) {
        for point in self.points.iter_mut().filter(|point| point.status == Status::Missing) {
            point.accepted |= is_intended(point);
        }
    }

    pub fn decision(&self) -> Decision {
        let is_shared = |point: &PointComparison| point.base_verdict.and(point.new_verdict);
        let any_shared = self.points.iter().any(|point| is_shared(point).is_some());
        if self.regressed() || (any_shared && self.missing().next().is_some()) {
            Decision::Failed
        } else if self.cannot_tell.is_empty() {
            Decision::Passed
        } else {
            Decision::CannotTell
        }
    }
}

/// Why points that both sides have gave no figures to compare.
fn not_compared(base: &[Point], new: &[Point]) -> Vec<String> {
    let both = |matched| match matched {
        Match::Both { base: from, new: to } => Some((&base[from], &new[to])),
        _ => None,
    };
    let shared: Vec<_> = match_points(base, new).into_iter().filter_map(both).collect();
    if shared.is_empty() {
        return vec![
            "The two sides have no point in common. A point is matched by its scenario's name, \
             its backend and its swept values."
                .into(),
        ];
    }
    let (mut unmeasured, mut failing) = (Vec::new(), Vec::new());
    for (base, new) in &shared {
        match (base.verdict, new.verdict) {
            _ if has_figures(base) && has_figures(new) => {}
            // The backend cannot run it, as `run` has said, so there is nothing to regress.
            (Verdict::Skipped, Verdict::Skipped) if is_unsupported(base, new) => {}
            (Verdict::Skipped, _) | (_, Verdict::Skipped) => unmeasured.push(*new),
            (Verdict::Fail, Verdict::Fail) => failing.push(*new),
            // An application's base may have failed only for lack of a file that git does not have.
            (Verdict::Fail, _) if new.application.is_some() => failing.push(*new),
            _ => {}
        }
    }
    let sentence = |points: &[&Point], what: &str| {
        let first = points.first()?.name();
        Some(format!(
            "{} of {} {what} The first is {first}.",
            points.len(),
            counted(shared.len(), "point")
        ))
    };
    let unmeasured = sentence(&unmeasured, "went unmeasured on one side or both.");
    let failing = sentence(&failing, "failed and left no figures to compare: mend that first.");
    unmeasured.into_iter().chain(failing).collect()
}

fn is_unsupported(base: &Point, new: &Point) -> bool {
    !new.problems.is_empty() && base.problems == new.problems && new.unchecked.is_empty()
}

fn nothing_gated(points: &[PointComparison], policy: &Policy) -> Option<String> {
    let mut metrics = points.iter().flat_map(|point| &point.metrics);
    let any_gated = match policy.metrics.is_empty() {
        true => metrics.any(|(_, metric)| metric.gated),
        false => metrics.any(|(name, _)| policy.gates(name)),
    };
    let any_verdict_turned = points.iter().any(|point| {
        point.metrics.is_empty() && matches!(point.status, Status::Regressed | Status::Improved)
    });
    (!any_gated && !any_verdict_turned).then(|| match policy.metrics.join(", ") {
        names if names.is_empty() => "No point has a gated metric on both sides.".into(),
        names => format!(
            "No point has a gated metric ({names}) on both sides. Name one that they have with \
             --metric."
        ),
    })
}

/// One very short or very noisy timing is usual, so this takes most of the points.
fn too_noisy(points: &[PointComparison], method: Method) -> Option<String> {
    let blind: Vec<bool> = points.iter().filter_map(is_blind).collect();
    let count = blind.iter().filter(|blind| **blind).count();
    let remedy = match method {
        Method::Stored => "more samples (no --quick), a --history, or a comparison in pairs",
        _ => "a larger --budget, a quieter machine, or --instructions",
    };
    (2 * count > blind.len()).then(|| {
        format!(
            "The figures of {count} of {} are so noisy that even a tripling would not have shown. \
             It needs {remedy}.",
            counted(blind.len(), "point")
        )
    })
}

/// Whether none of its gated timings could show a large change. Memory is steadier, and counts
/// only where no timing is gated. `None` if no margin is known for any.
fn is_blind(point: &PointComparison) -> Option<bool> {
    let gated = || point.metrics.values().filter(|metric| metric.gated && !metric.exact);
    let any_timing = gated().any(|metric| metric.unit != Unit::Bytes);
    let misses = |metric: &MetricComparison| {
        // A rate cannot fall by more than all of it, so its margin is turned into that of a time.
        let size = metric.detectable?;
        let rise = if metric.unit == Unit::PerSecond { size / (1.0 - size) } else { size };
        Some(metric.status == Status::Inconclusive && rise > LARGE_CHANGE)
    };
    let leading = gated().filter(|metric| !any_timing || metric.unit != Unit::Bytes);
    leading.filter_map(misses).reduce(|all, this| all && this)
}
