//! Whether an erasure did anything that matters.

use recuse_core::audit::{Channel, Estimate, MIN_TARGETS, Verdict};

use super::bootstrap::Resamples;
use super::panel::Attacks;

/// A fall matters if it is at least this large, and at least this share of the way down to chance.
const MIN_FALL: f64 = 0.03;
const MIN_SHARE_OF_ADVANTAGE: f64 = 0.25;
const CHANCE: f64 = 0.5;

/// The strongest attacker on one channel, without the erasure and with it.
pub struct Fall {
    before: Estimate,
    after: f64,
    /// Of the difference, on the same users.
    difference: Estimate,
}

impl Fall {
    pub fn on(channel: Channel, attacks: [&Attacks; 2]) -> Option<Self> {
        let [before, after] = attacks.map(|attacks| attacks.strongest(channel));
        let (before, after) = before.zip(after).filter(|(before, _)| before.users() >= MIN_TARGETS)?;
        let resamples = Resamples::of(before.users());
        Some(Self {
            before: before.auc(&resamples),
            after: after.auc_value(),
            difference: before.lead_over(after, &resamples),
        })
    }

    /// With the rest of a sentence that starts "the strongest attacker's AUC".
    pub fn verdict(&self) -> (Verdict, String) {
        let advantage = self.before.value - CHANCE;
        let needed = MIN_FALL.max(MIN_SHARE_OF_ADVANTAGE * advantage);
        let figures = format!("went from {:.2} to {:.2}", self.before.value, self.after);
        if self.before.low <= CHANCE {
            (Verdict::Inconclusive, "was not clearly above chance even before the erasure".into())
        } else if self.difference.low <= 0.0 {
            (Verdict::NotReduced, format!("{figures}, which is no fall beyond sampling error"))
        } else if self.difference.value < needed {
            (Verdict::NotReduced, format!("{figures}, and a fall that matters is {needed:.2} or more"))
        } else {
            (Verdict::Reduced, figures)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fall_must_be_certain_and_large_to_count() {
        let verdict = |before: f64, after: f64, error: f64| {
            let around = |value| Estimate { value, low: value - error, high: value + error };
            Fall { before: around(before), after, difference: around(before - after) }.verdict().0
        };
        for (before, after) in [(1.0, 0.998), (0.544, 0.536), (0.95, 0.86), (0.6, 0.7)] {
            assert_eq!(verdict(before, after, 0.001), Verdict::NotReduced, "{before} to {after}");
        }
        assert_eq!([0.02, 0.15].map(|error| verdict(0.83, 0.7, error)), [Verdict::Reduced, Verdict::NotReduced]);
        assert_eq!(verdict(0.52, 0.5, 0.03), Verdict::Inconclusive);
    }
}
