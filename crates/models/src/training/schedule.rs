//! Early stopping: a constant learning rate until validation stalls, then a straight fall to zero.
//!
//! Stopping at the stall itself would keep the noise of the high rate in the vectors.

const MAX_OPEN_ROUNDS: usize = 100;
const PATIENCE: usize = 3;
/// A round counts as a gain only if it beats the last gain by this factor.
const GAIN: f64 = 1.01;
const MIN_CLOSING_ROUNDS: usize = 8;

#[derive(Default)]
pub struct Schedule {
    rounds: usize,
    best: f64,
    /// The score of the last gain, and after how many rounds it came.
    gain: Option<(f64, usize)>,
}

impl Schedule {
    /// After how many rounds the rate starts to fall, unless validation improves before then.
    pub fn stall(&self) -> usize {
        (self.gain.map_or(1, |(_, rounds)| rounds) + PATIENCE).min(MAX_OPEN_ROUNDS)
    }

    pub fn expected_rounds(&self) -> usize {
        self.stall() + (self.stall() / 2).max(MIN_CLOSING_ROUNDS)
    }

    /// Whether the rate is about to fall.
    pub fn has_stalled(&self) -> bool {
        self.rounds >= self.stall()
    }

    pub fn rounds(&self) -> usize {
        self.rounds
    }

    pub fn is_over(&self) -> bool {
        self.rounds == self.expected_rounds()
    }

    /// The factor on the learning rate, at a share of the way through the current round.
    pub fn factor(&self, share: f64) -> f64 {
        let left = (self.expected_rounds() - self.rounds) as f64 - share;
        (left / (self.expected_rounds() - self.stall()) as f64).min(1.0)
    }

    /// Ends a round, and says whether its model is as good as any so far.
    pub fn record(&mut self, score: f64) -> bool {
        self.rounds += 1;
        if self.rounds <= self.stall() && self.gain.is_none_or(|(last, _)| score > last * GAIN) {
            self.gain = Some((score, self.rounds));
        }
        self.best = self.best.max(score);
        score == self.best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_falls_after_three_rounds_without_gain_and_later_gains_do_not_prolong_it() {
        let mut schedule = Schedule::default();
        let mut found = Vec::new();
        for score in [1.0, 3.0, 2.0, 3.01, 2.0, 4.0, 5.0, 6.0, 5.0, 5.0, 5.0, 5.0, 7.0] {
            assert!(!schedule.is_over());
            found.push((schedule.factor(0.0), schedule.record(score)));
        }
        let (factors, kept): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        assert_eq!(factors, [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.875, 0.75, 0.625, 0.5, 0.375, 0.25, 0.125]);
        assert_eq!(kept, [1, 1, 0, 1, 0, 1, 1, 1, 0, 0, 0, 0, 1].map(|flag| flag == 1));
        assert!(schedule.is_over());
    }
}
