//! What the real runs of one case showed.

use castally_results::{Metric, Point, statistics::median};

use crate::{observation::BroadcastSeen, plan::calibration::Memory};

#[derive(Default)]
pub(super) struct Figures {
    /// One for each fresh cluster.
    pub visits: Vec<Point>,
    /// On Spark, the broadcast as one sample saw it.
    pub seen: BroadcastSeen,
}

impl Figures {
    pub fn include(&mut self, other: Self) {
        self.visits.extend(other.visits);
        self.seen = other.seen;
    }

    fn each_visit(&self, metric: &str) -> impl Iterator<Item = &Metric> {
        self.visits.iter().filter_map(move |visit| visit.metrics.get(metric))
    }

    /// The median of all samples, if the runs have this metric.
    pub fn find(&self, metric: &str) -> Option<f64> {
        median(&Vec::from_iter(self.each_visit(metric).flat_map(|it| it.samples.clone())))
    }

    pub fn get(&self, metric: &str) -> f64 {
        self.find(metric).unwrap_or(0.0)
    }

    /// The peak of one broadcast, as a mean over the visits, since each cluster lays its heap over
    /// huge pages anew. Later samples may also count pages of the one before, which the allocator
    /// keeps for a second, so a visit's peak is the least of its samples, the first included.
    pub fn peak_memory(&self) -> Memory {
        let least = |it: &Metric| it.samples.iter().copied().chain(it.cold).reduce(f64::min);
        let mean = |name| {
            self.each_visit(name).filter_map(least).sum::<f64>() / self.visits.len().max(1) as f64
        };
        Memory { driver: mean("driver.peak_memory"), executor: mean("executor.peak_memory") }
    }
}

#[cfg(test)]
mod tests {
    use castally_results::{Better, Unit};

    use super::*;

    #[test]
    fn one_disturbed_visit_in_three_does_not_set_a_cost() {
        let visit = |samples: [f64; 2]| {
            let metric =
                Metric::from_samples(Unit::Seconds, Better::Lower, false, samples.into(), None);
            Point { metrics: [("broadcast.decode".into(), metric)].into(), ..Point::default() }
        };
        let visits = [[9.0, 8.0], [1.0, 2.0], [2.0, 1.0]].map(visit).into();
        assert_eq!(Figures { visits, ..Figures::default() }.get("broadcast.decode"), 2.0);
    }
}
