//! How much accuracy a fit may spend. Every figure is a share of NDCG@10 that is kept.

use recuse_core::audit::DEFAULT_NDCG_KEPT;

use super::goal::Goal;

/// The share of NDCG that a strength of 1 spends, and the power of the strength by which that grows: 3 spends 20%.
const LOSS_AT_STRENGTH_1: f64 = 0.13;
const LOSS_EXPONENT: f64 = 0.39;
/// A fit stays this far above a limit, since the audit measures other users. The default limit goes by the upper end of
/// the audit's interval, and needs less.
const MARGIN: f64 = 0.03;
const DEFAULT_MARGIN: f64 = 0.01;
/// No limit makes a fit spend more than this. Beyond it the lists are ruined, and the leak falls no further.
const LEAST_KEPT: f64 = 0.5;
const MOST_KEPT: f64 = 0.995;
/// Each time that a fit spends on, it spends this much more.
const INSTALMENT: f64 = 0.08;
/// A projection takes whole directions, and cannot be steered. It may spend this many times the budget.
const PROJECTION_TOLERANCE: f64 = 1.25;
/// The same where no real interaction says what NDCG is worth, so that the cost is only a guess.
const UNCALIBRATED_TOLERANCE: f64 = 4.0;

/// The strength whose budget keeps this share.
pub fn strength_that_keeps(kept: f64) -> f64 {
    ((1.0 - kept) / LOSS_AT_STRENGTH_1).powf(LOSS_EXPONENT.recip())
}

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// What the network is steered to.
    pub aim: f64,
    /// The least that a projection may keep.
    pub tolerated: f64,
    /// What the fit may spend on to, where `aim` leaves too much.
    pub floor: f64,
}

impl Budget {
    /// Each attribute of a set brings its own budget, and together they keep to the strictest limit.
    pub fn of(goals: &[Goal], is_calibrated: bool) -> Self {
        let loss = |goal: &Goal| LOSS_AT_STRENGTH_1 * goal.params.strength.unwrap_or(1.0).powf(LOSS_EXPONENT);
        let by_strength = goals.iter().map(|goal| (1.0 - loss(goal)).max(0.0)).product::<f64>().max(LEAST_KEPT);

        let limits = || goals.iter().flat_map(|goal| goal.limits);
        let strictest = limits().filter_map(|limits| limits.min_ndcg_kept).reduce(f64::max);
        // The default limit judges a module. For a set it yields to any limit that was set, or nothing could lower it.
        let takes_default =
            limits().any(|limits| limits.min_ndcg_kept.is_none()) && (goals.len() == 1 || strictest.is_none());
        let by_default = (takes_default && is_calibrated).then_some(DEFAULT_NDCG_KEPT + DEFAULT_MARGIN);
        let by_limits = strictest.map(|limit| limit + MARGIN).into_iter().chain(by_default).fold(LEAST_KEPT, f64::max);
        let lowest = by_limits.min(MOST_KEPT);

        let aim = by_strength.max(lowest);
        let tolerance = if is_calibrated { PROJECTION_TOLERANCE } else { UNCALIBRATED_TOLERANCE };
        Self {
            aim,
            tolerated: (1.0 - tolerance * (1.0 - aim)).max(lowest),
            floor: if limits().next().is_some() { lowest } else { aim },
        }
    }

    /// What no candidate may go under.
    pub fn least_kept(self) -> f64 {
        self.floor.min(self.tolerated)
    }

    /// The next aim after `aim`, unless too little is left to be worth a try.
    pub fn below(self, aim: f64) -> Option<f64> {
        (aim - self.floor > INSTALMENT / 4.0).then(|| (aim - INSTALMENT).max(self.floor))
    }
}
