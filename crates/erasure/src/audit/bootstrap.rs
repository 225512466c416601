//! 95% intervals, from resampling the users.

use itertools::Itertools;
use recuse_core::audit::Estimate;
use recuse_core::numeric::{Rng, rounded};

/// Enough to place the ends of an interval within about a tenth of its width.
const RESAMPLES: usize = 200;

/// For each resample, how often each user was drawn. Many figures share one set.
pub struct Resamples {
    users: usize,
    counts: Vec<Vec<f64>>,
}

impl Resamples {
    pub fn of(users: usize) -> Self {
        let mut rng = Rng::new(0);
        let resample = |_| {
            let mut counts = vec![0.0; users];
            (0..users).for_each(|_| counts[rng.below(users)] += 1.0);
            counts
        };
        Self { users, counts: (0..RESAMPLES).map(resample).collect() }
    }

    /// `figure` is given how often each user was drawn.
    pub fn estimate(&self, figure: impl Fn(&[f64]) -> f64) -> Estimate {
        let figures = self.counts.iter().map(|counts| figure(counts)).filter(|figure| figure.is_finite());
        let figures = figures.sorted_by(f64::total_cmp).collect_vec();
        let value = figure(&vec![1.0; self.users]);
        let quantile = |share: f64| figures.get((share * figures.len() as f64) as usize).map_or(value, |&found| found);
        Estimate { value: rounded(value), low: rounded(quantile(0.025)), high: rounded(quantile(0.975)) }
    }
}
