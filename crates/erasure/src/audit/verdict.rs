//! Whether an erasure did anything that matters.

use recuse_core::audit::{Channel, Estimate, MIN_TARGETS, Verdict};

use super::attacks::Attacks;
use super::bootstrap::Resamples;

/// A fall matters if it is at least this large, and at least this share of the way down to chance.
const MIN_FALL: f64 = 0.03;
const MIN_SHARE_OF_ADVANTAGE: f64 = 0.25;
const CHANCE: f64 = 0.5;

/// The strongest attacker on one channel, without the erasure and with it.
pub struct Fall {
    before: f64,
    after: f64,
    by_chance: f64,
    /// Of the difference, on the same users.
    difference: Estimate,
}

impl Fall {
    pub fn on(channel: Channel, attacks: [&Attacks; 2], by_chance: f64) -> Option<Self> {
        let [before, after] = attacks.map(|attacks| attacks.strongest(channel));
        let (before, after) = before.zip(after).filter(|(before, _)| before.users() >= MIN_TARGETS)?;
        let resamples = Resamples::of(before.users().max(after.users()));
        Some(Self {
            before: before.auc_value(),
            after: after.auc_value(),
            by_chance,
            difference: before.lead_over(after, &resamples),
        })
    }

    /// With the rest of a sentence that starts "the strongest attacker's AUC".
    pub fn verdict(&self) -> (Verdict, String) {
        let Self { before, after, by_chance, difference } = *self;
        let needed = MIN_FALL.max(MIN_SHARE_OF_ADVANTAGE * (before - CHANCE));
        let figures = format!("went from {before:.2} to {after:.2}");
        let still_leaks = after > by_chance + MIN_FALL;

        if before <= by_chance && !still_leaks {
            (
                Verdict::Inconclusive,
                format!("was {before:.2} before the erasure, and shuffled labels give up to {by_chance:.2}"),
            )
        } else if difference.low > 0.0 && difference.value >= needed {
            (Verdict::Reduced, figures)
        } else if still_leaks && difference.high < needed {
            (Verdict::NotReduced, format!("{figures}, and a fall that matters is {needed:.2} or more"))
        } else {
            (
                Verdict::Inconclusive,
                format!("{figures}, and there are too few audit users to tell whether that matters"),
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_must_be_certain_and_beyond_chance() {
        let verdict = |before: f64, after: f64, error: f64| {
            let fall = before - after;
            let difference = Estimate { value: fall, low: fall - error, high: fall + error };
            Fall { before, after, by_chance: 0.56, difference }.verdict().0
        };
        for (before, after) in [(1.0, 0.998), (0.644, 0.636), (0.95, 0.86), (0.55, 0.7)] {
            assert_eq!(verdict(before, after, 0.001), Verdict::NotReduced, "{before} to {after}");
        }
        assert_eq!([0.02, 0.15].map(|error| verdict(0.83, 0.7, error)), [Verdict::Reduced, Verdict::Inconclusive]);
        assert_eq!([0.5, 0.55, 0.57].map(|after| verdict(0.55, after, 0.001)), [Verdict::Inconclusive; 3]);
    }
}
