//! The lift of one arm over the other, with an interval that may be looked at any number of times.
//!
//! The estimate is design-based: the only randomness is who was assigned to which arm. Each person's count is taken as
//! the mean of their stratum plus a residual, and an arm's residuals are scaled up by its share (Horvitz and Thompson).
//! Newcomers are known only if they act, which the treatment may change. So their stratum's mean is taken as 0.

use crate::audit::Estimate;
use crate::numeric::rounded;

/// The chance that an interval ever misses the true lift.
const ERROR_RATE: f64 = 0.05;
/// The interval is tightest, for its promise, where it can just detect a lift of about this size.
const TYPICAL_LIFT: f64 = 0.07;
/// With fewer people who have an event, in either arm, the normal approximation is too poor for an interval.
const MIN_ACTIVE_PEOPLE: usize = 10;

/// Over the people of one stratum and one arm who have any event.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    active: usize,
    events: f64,
    squares: f64,
}

impl Sums {
    pub fn add(&mut self, count: u32) {
        self.active += usize::from(count > 0);
        self.events += f64::from(count);
        self.squares += f64::from(count).powi(2);
    }

    pub fn events(self) -> f64 {
        self.events
    }
}

/// One stratum. Each pair is the control arm's, and then the treated arm's.
pub struct Stratum {
    /// `None` for the newcomers.
    pub people: Option<[usize; 2]>,
    pub sums: [Sums; 2],
}

/// How many events all the people would have had in each arm, and the lift of the second over the first.
pub fn compare(strata: impl Iterator<Item = Stratum>, share: f64) -> ([f64; 2], Option<Estimate>) {
    let shares = [1.0 - share, share];
    let mut totals = [0.0; 2];
    let mut squared_residuals = [0.0; 2];
    let mut active = [0; 2];
    let mut all_events = 0.0;
    for Stratum { people, sums } in strata {
        let events = sums[0].events + sums[1].events;
        let sizes = people.unwrap_or_default().map(|people| people as f64);
        let size = sizes[0] + sizes[1];
        let mean = if size > 0.0 { events / size } else { 0.0 };
        for arm in 0..2 {
            totals[arm] += size * mean + (sums[arm].events - sizes[arm] * mean) / shares[arm];
            squared_residuals[arm] += sums[arm].squares - 2.0 * mean * sums[arm].events + sizes[arm] * mean * mean;
            active[arm] += sums[arm].active;
        }
        all_events += events;
    }
    let totals = totals.map(|total| total.max(0.0));
    if active.iter().any(|&people| people < MIN_ACTIVE_PEOPLE) || totals.contains(&0.0) {
        return (totals, None);
    }

    // A small arm that by luck has no heavy user looks both worse and surer than it is. The pooled variance does not.
    let by_arm: f64 = (0..2).map(|arm| squared_residuals[arm] / (shares[arm] * totals[arm]).powi(2)).sum();
    let pooled = (squared_residuals[0] + squared_residuals[1]) / (shares[0] * shares[1] * all_events.powi(2));
    let radius = radius(by_arm.max(pooled).max(0.0));
    let log_ratio = (totals[1] / totals[0]).ln();
    let [value, low, high] = [0.0, -radius, radius].map(|shift| rounded((log_ratio + shift).exp_m1()));
    (totals, Some(Estimate { value, low, high }))
}

/// Of the normal mixture confidence sequence (Robbins 1970), around an estimate with this variance.
fn radius(variance: f64) -> f64 {
    if variance == 0.0 {
        return 0.0;
    }
    let information = TYPICAL_LIFT.powi(2) / variance;
    (variance * (1.0 + information.recip()) * ((1.0 + information) / ERROR_RATE.powi(2)).ln()).sqrt()
}
