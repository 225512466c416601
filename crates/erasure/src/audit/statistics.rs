//! AUC and balanced accuracy, with bootstrap intervals.

use recuse_core::audit::Estimate;
use recuse_core::numeric::{Matrix, Rng, rounded};

/// Enough to place the ends of a 95% interval within about a tenth of its width.
const RESAMPLES: usize = 200;
/// A class with fewer members than this gives an AUC that is mostly noise.
pub const MIN_MEMBERS: usize = 5;

/// `figure` is given how often each of the `users` was drawn.
pub fn bootstrap(users: usize, figure: impl Fn(&[f64]) -> f64) -> Estimate {
    let mut rng = Rng::new(0);
    let mut figures: Vec<f64> = (0..RESAMPLES)
        .map(|_| {
            let mut counts = vec![0.0; users];
            (0..users).for_each(|_| counts[rng.below(users)] += 1.0);
            figure(&counts)
        })
        .filter(|figure| figure.is_finite())
        .collect();
    figures.sort_by(f64::total_cmp);
    let value = figure(&vec![1.0; users]);
    let quantile = |share: f64| figures.get((share * figures.len() as f64) as usize).map_or(value, |&found| found);
    Estimate { value: rounded(value), low: rounded(quantile(0.025)), high: rounded(quantile(0.975)) }
}

/// An attacker's scores for some users, beside the truth.
pub struct Predictions {
    truth: Vec<usize>,
    best_guess: Vec<usize>,
    /// For each class that can be measured, the users and their scores in rising order.
    rankings: Vec<(usize, Vec<(f32, usize)>)>,
}

impl Predictions {
    /// An attacker who is reliably wrong has learnt something too, so such scores are turned round.
    pub fn new(scores: &Matrix, truth: &[usize]) -> Self {
        let straight = Self::signed(scores, truth, 1.0);
        match straight.auc_value() < 0.5 {
            true => Self::signed(scores, truth, -1.0),
            false => straight,
        }
    }

    fn signed(scores: &Matrix, truth: &[usize], sign: f32) -> Self {
        let ranking = |class: usize| {
            let mut ranking: Vec<(f32, usize)> = scores.iter().map(|row| sign * row[class]).zip(0..).collect();
            ranking.sort_by(|a, b| a.0.total_cmp(&b.0));
            (class, ranking)
        };
        let best =
            |row: &[f32]| (0..row.len()).max_by(|&a, &b| (sign * row[a]).total_cmp(&(sign * row[b]))).unwrap_or(0);
        Self {
            truth: truth.to_vec(),
            best_guess: scores.iter().map(best).collect(),
            rankings: measurable(truth, scores.dim()).map(ranking).collect(),
        }
    }

    /// One class against the rest, averaged over the classes.
    pub fn auc(&self) -> Estimate {
        bootstrap(self.truth.len(), |counts| self.macro_auc(counts))
    }

    /// The same without its interval.
    pub fn auc_value(&self) -> f64 {
        rounded(self.macro_auc(&vec![1.0; self.truth.len()]))
    }

    /// How far this AUC lies above that of `other`, who guessed at the same users.
    pub fn lead_over(&self, other: &Self) -> Estimate {
        bootstrap(self.truth.len(), |counts| self.macro_auc(counts) - other.macro_auc(counts))
    }

    pub fn balanced_accuracy(&self) -> Estimate {
        bootstrap(self.truth.len(), |counts| {
            self.class_mean(|class, _| {
                let members = || (0..counts.len()).filter(|&user| self.truth[user] == class);
                let found: f64 =
                    members().filter(|&user| self.best_guess[user] == class).map(|user| counts[user]).sum();
                found / members().map(|user| counts[user]).sum::<f64>()
            })
        })
    }

    /// The class that is told from the rest most easily.
    pub fn worst_class(&self) -> (usize, Estimate) {
        let everyone = vec![1.0; self.truth.len()];
        let signal = |(class, ranking): &(usize, Vec<_>)| self.class_auc(*class, ranking, &everyone) - 0.5;
        let worst = (self.rankings.iter().rev())
            .max_by(|a, b| rounded(signal(a).abs()).total_cmp(&rounded(signal(b).abs())))
            .expect("there are two measurable classes");
        let sign = signal(worst).signum();
        (worst.0, bootstrap(everyone.len(), |counts| 0.5 + sign * (self.class_auc(worst.0, &worst.1, counts) - 0.5)))
    }

    fn macro_auc(&self, counts: &[f64]) -> f64 {
        self.class_mean(|class, ranking| self.class_auc(class, ranking, counts))
    }

    /// A resample can miss a small class, whose figure is then left out.
    fn class_mean(&self, figure: impl Fn(usize, &[(f32, usize)]) -> f64) -> f64 {
        let figures = self.rankings.iter().map(|(class, ranking)| figure(*class, ranking));
        let figures: Vec<f64> = figures.filter(|figure| figure.is_finite()).collect();
        figures.iter().sum::<f64>() / figures.len() as f64
    }

    /// The share of pairs of a member and an outsider in which the member scores higher; ties count half.
    fn class_auc(&self, class: usize, ranking: &[(f32, usize)], counts: &[f64]) -> f64 {
        let mut members = 0.0;
        let mut outsiders = 0.0;
        let mut wins = 0.0;
        for tied in ranking.chunk_by(|a, b| a.0 == b.0) {
            let mut sides = [0.0; 2];
            tied.iter().for_each(|&(_, user)| sides[usize::from(self.truth[user] == class)] += counts[user]);
            wins += sides[1] * (outsiders + sides[0] / 2.0);
            members += sides[1];
            outsiders += sides[0];
        }
        wins / (members * outsiders)
    }
}

/// The classes, out of `count`, that have enough members in `truth`.
pub fn measurable(truth: &[usize], count: usize) -> impl Iterator<Item = usize> {
    (0..count).filter(|class| truth.iter().filter(|&found| found == class).count() >= MIN_MEMBERS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn predictions(sign: f32) -> Predictions {
        let scores =
            [-5.0, -4.0, -3.0, 1.0, 3.0, -1.0, 1.0, 4.0, 5.0, 6.0].map(|score: f32| [-score * sign, score * sign]);
        Predictions::new(&Matrix::from_rows(2, scores), &[0, 0, 0, 0, 0, 1, 1, 1, 1, 1])
    }

    #[test]
    fn the_figures_match_a_case_worked_by_hand() {
        // The members beat 3, 3.5, 5, 5 and 5 of five outsiders; 3 and 4 of five are guessed right.
        let auc = predictions(1.0).auc();
        let accuracy = predictions(1.0).balanced_accuracy();
        assert_eq!((auc.value, accuracy.value), (0.86, 0.7));
        assert!(auc.low < 0.7 && auc.high == 1.0, "{auc:?}");
    }

    #[test]
    fn an_attacker_who_is_always_wrong_scores_as_one_who_is_always_right() {
        assert_eq!(predictions(-1.0).auc(), predictions(1.0).auc());
    }

    #[test]
    fn the_worst_class_is_the_one_that_stands_out() {
        let truth: Vec<usize> = (0..30).map(|user| user % 3).collect();
        let scores = Matrix::from_rows(3, truth.iter().map(|&class| [0.0, f32::from(class == 1), 0.0]));
        let predictions = Predictions::new(&scores, &truth);
        assert_eq!(predictions.auc().value, 0.66667);
        assert_eq!(predictions.worst_class(), (1, Estimate { value: 1.0, low: 1.0, high: 1.0 }));
    }
}
