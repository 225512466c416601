//! How well an attacker did: AUC and balanced accuracy.

use std::iter::zip;
use std::ops::Range;

use itertools::Itertools;
use recuse_core::audit::Estimate;
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::numeric::{Matrix, Rng, mean, rounded};

use super::bootstrap::Resamples;

/// A class with fewer members than this gives an AUC that is mostly noise.
pub const MIN_MEMBERS: usize = 5;

/// What an attacker wants to know about each of some users.
#[derive(Clone)]
pub struct Truth {
    pub classes: Vec<usize>,
    /// On a scale: how many different values stand below the user's.
    levels: Option<Vec<usize>>,
}

impl Truth {
    /// All of `users` have a class.
    pub fn of(classes: &Classes, users: &[UserKey]) -> Self {
        let ranks: Option<Vec<f32>> = users.iter().map(|&user| classes.rank(user)).collect();
        let levels = |ranks: Vec<f32>| {
            let distinct = ranks.iter().copied().sorted_by(f32::total_cmp).dedup().collect_vec();
            ranks.iter().map(|rank| distinct.partition_point(|other| other < rank)).collect()
        };
        Self { classes: classes.among(users).1, levels: ranks.map(levels) }
    }
}

impl From<Vec<usize>> for Truth {
    fn from(classes: Vec<usize>) -> Self {
        Self { classes, levels: None }
    }
}

/// An attacker's scores for some users, beside the truth. Each user may have several rows of scores, one after another.
#[derive(Clone)]
pub struct Predictions {
    /// Whether each user was scored by a classifier that learnt from the other users' labels.
    is_cross_validated: bool,
    truth: Truth,
    /// For each row, its user and the class with the highest score.
    best_guesses: Vec<(usize, usize)>,
    /// For each class that can be measured.
    rankings: Vec<Ranking>,
}

/// The rows in the order of their scores for one class.
#[derive(Clone)]
struct Ranking {
    class: usize,
    /// Each row's score and user, lowest score first.
    rows: Vec<(f32, usize)>,
    /// For each row of a member of the class, its user and the places of all the rows that tie with it.
    members: Vec<(usize, Range<usize>)>,
}

impl Ranking {
    fn new(class: usize, mut rows: Vec<(f32, usize)>, truth: &Truth) -> Self {
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let members = with_ties(&rows).filter(|&(user, _)| truth.classes[user] == class).collect();
        Self { class, rows, members }
    }

    /// The share of pairs of a member and an outsider in which the member scores higher; ties count half.
    /// `counts` says how often each user counts.
    fn auc(&self, counts: &[f64]) -> f64 {
        let mut total = 0.0;
        let mut below = Vec::with_capacity(self.rows.len() + 1);
        below.push(total);
        below.extend(self.rows.iter().map(|&(_, user)| {
            total += counts[user];
            total
        }));
        let mut members = 0.0;
        let mut rank_sum = 0.0;
        for (user, tied) in &self.members {
            members += counts[*user];
            rank_sum += counts[*user] * (below[tied.start] + below[tied.end]) / 2.0;
        }
        auc_of_ranks(rank_sum, members, total)
    }

    /// For each user, the sum of their rows' ranks.
    fn rank_sums(&self, users: usize) -> Vec<f64> {
        let mut sums = vec![0.0; users];
        with_ties(&self.rows).for_each(|(user, tied)| sums[user] += (tied.start + tied.end) as f64 / 2.0);
        sums
    }
}

/// Each of the sorted `rows` as its user, with the places of all the rows that have its score.
fn with_ties(rows: &[(f32, usize)]) -> impl Iterator<Item = (usize, Range<usize>)> {
    let mut end = 0;
    rows.chunk_by(|a, b| a.0 == b.0).flat_map(move |tied| {
        end += tied.len();
        let places = end - tied.len()..end;
        tied.iter().map(move |&(_, user)| (user, places.clone()))
    })
}

/// Mann and Whitney's formula, where the lowest of the rows has the rank 1/2.
fn auc_of_ranks(rank_sum: f64, members: f64, rows: f64) -> f64 {
    (rank_sum - members * members / 2.0) / (members * (rows - members))
}

/// A resample can miss a small class, whose figure is then left out.
fn class_mean(figures: impl Iterator<Item = f64>) -> f64 {
    mean(figures.filter(|figure| figure.is_finite())).unwrap_or(f64::NAN)
}

impl Predictions {
    /// An attacker who is reliably wrong has learnt something too, so such scores are turned round.
    pub fn new(scores: &Matrix, truth: &Truth) -> Self {
        let straight = Self::signed(scores, truth, 1.0);
        match straight.auc_value() < 0.5 {
            true => Self::signed(scores, truth, -1.0),
            false => straight,
        }
    }

    fn signed(scores: &Matrix, truth: &Truth, sign: f32) -> Self {
        let per_user = scores.rows() / truth.classes.len();
        let users = || (0..scores.rows()).map(|row| row / per_user);
        let ranking =
            |class| Ranking::new(class, scores.iter().map(|row| sign * row[class]).zip(users()).collect(), truth);
        let best =
            |row: &[f32]| (0..row.len()).max_by(|&a, &b| (sign * row[a]).total_cmp(&(sign * row[b]))).unwrap_or(0);
        Self {
            is_cross_validated: false,
            truth: truth.clone(),
            best_guesses: users().zip(scores.iter().map(best)).collect(),
            rankings: measurable(&truth.classes, scores.dim()).map(ranking).collect(),
        }
    }

    pub fn cross_validated(self) -> Self {
        Self { is_cross_validated: true, ..self }
    }

    pub fn users(&self) -> usize {
        self.truth.classes.len()
    }

    /// One class against the rest, averaged over the classes. On a scale, the share of pairs that are in the right order.
    pub fn auc(&self, resamples: &Resamples) -> Estimate {
        resamples.estimate(|counts| self.macro_auc(counts))
    }

    /// The same without its interval.
    pub fn auc_value(&self) -> f64 {
        rounded(self.macro_auc(&vec![1.0; self.users()]))
    }

    /// The AUC for each of `count` shuffles of the labels, which are the same for every attacker of these users.
    ///
    /// The scores stay as they are. An attacker who was trained again on each shuffle would vary more, since two users who
    /// look alike then each lift the other's score. That doubles the variance at most, which is allowed for.
    pub fn aucs_by_chance(&self, count: usize) -> Vec<f64> {
        let widening = if self.is_cross_validated { std::f64::consts::SQRT_2 } else { 1.0 };
        let everyone = vec![1.0; self.users()];
        let rank_sums = self.rankings.iter().map(|ranking| ranking.rank_sums(self.users())).collect_vec();
        let per_user = (self.best_guesses.len() / self.users()) as f64;
        let of_classes = |classes: &[usize]| {
            let auc = |(ranking, rank_sums): (&Ranking, &Vec<f64>)| {
                let members = zip(classes, rank_sums).filter(|&(&class, _)| class == ranking.class);
                let (rank_sum, rows) = members.fold((0.0, 0.0), |(sum, rows), (_, own)| (sum + own, rows + per_user));
                auc_of_ranks(rank_sum, rows, self.best_guesses.len() as f64)
            };
            class_mean(zip(&self.rankings, &rank_sums).map(auc))
        };

        let mut truth = self.truth.clone();
        let shuffle = |round: usize| {
            let Truth { classes, levels } = &mut truth;
            [classes].into_iter().chain(levels).for_each(|labels| Rng::new(round as u64).shuffle(labels));
            let auc = self.on_scale(&truth, &everyone).unwrap_or_else(|| of_classes(&truth.classes));
            0.5 + widening * (auc - 0.5).abs()
        };
        (0..count).map(shuffle).map(|auc| auc.min(1.0)).collect()
    }

    /// How far this AUC lies above that of `other`. The users of one are the first users of the other.
    pub fn lead_over(&self, other: &Self, resamples: &Resamples) -> Estimate {
        resamples.estimate(|counts| self.macro_auc(counts) - other.macro_auc(counts))
    }

    pub fn balanced_accuracy(&self, resamples: &Resamples) -> Estimate {
        resamples.estimate(|counts| {
            let classes = self.rankings.last().map_or(0, |ranking| ranking.class + 1);
            let mut members = vec![0.0; classes];
            let mut found = vec![0.0; classes];
            let rows = self.best_guesses.iter().map(|&(user, guess)| (self.truth.classes[user], guess, counts[user]));
            for (class, guess, count) in rows.filter(|&(class, ..)| class < classes) {
                members[class] += count;
                found[class] += f64::from(guess == class) * count;
            }
            class_mean(self.rankings.iter().map(|ranking| found[ranking.class] / members[ranking.class]))
        })
    }

    /// The class that is told from the rest most easily.
    pub fn worst_class(&self, resamples: &Resamples) -> (usize, Estimate) {
        let everyone = vec![1.0; self.users()];
        let signal = |ranking: &Ranking| ranking.auc(&everyone) - 0.5;
        let worst = (self.rankings.iter().rev())
            .max_by(|a, b| rounded(signal(a).abs()).total_cmp(&rounded(signal(b).abs())))
            .expect("there are two measurable classes");
        let sign = signal(worst).signum();
        (worst.class, resamples.estimate(|counts| 0.5 + sign * (worst.auc(counts) - 0.5)))
    }

    fn macro_auc(&self, counts: &[f64]) -> f64 {
        let of_classes = || class_mean(self.rankings.iter().map(|ranking| ranking.auc(counts)));
        self.on_scale(&self.truth, counts).unwrap_or_else(of_classes)
    }

    /// The concordance with `truth`, if that is a scale.
    fn on_scale(&self, truth: &Truth, counts: &[f64]) -> Option<f64> {
        let [_, upper_half] = &self.rankings[..] else { return None };
        Some(concordance(truth.levels.as_ref()?, &upper_half.rows, counts))
    }
}

/// Of the pairs of users at different `levels`, the share that `ranking` has in that order; ties count half.
fn concordance(levels: &[usize], ranking: &[(f32, usize)], counts: &[f64]) -> f64 {
    let mut passed = PrefixSums::new(levels.iter().max().map_or(0, |highest| highest + 1));
    // Pairs in the right order, less those in the wrong one.
    let mut lead = 0.0;
    for tied in ranking.chunk_by(|a, b| a.0 == b.0) {
        for &(_, user) in tied {
            let above = passed.total() - passed.below(levels[user] + 1);
            lead += counts[user] * (passed.below(levels[user]) - above);
        }
        tied.iter().for_each(|&(_, user)| passed.add(levels[user], counts[user]));
    }
    let pairs: f64 = ranking.iter().map(|&(_, user)| counts[user] * passed.below(levels[user])).sum();
    0.5 + lead / (2.0 * pairs)
}

/// A Fenwick tree.
struct PrefixSums(Vec<f64>);

impl PrefixSums {
    fn new(levels: usize) -> Self {
        Self(vec![0.0; levels])
    }

    fn add(&mut self, mut level: usize, amount: f64) {
        while let Some(sum) = self.0.get_mut(level) {
            *sum += amount;
            level |= level + 1;
        }
    }

    fn below(&self, mut level: usize) -> f64 {
        let mut sum = 0.0;
        while level > 0 {
            sum += self.0[level - 1];
            level &= level - 1;
        }
        sum
    }

    fn total(&self) -> f64 {
        self.below(self.0.len())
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
        Predictions::new(&Matrix::from_rows(2, scores), &vec![0, 0, 0, 0, 0, 1, 1, 1, 1, 1].into())
    }

    #[test]
    fn the_figures_match_a_case_worked_by_hand() {
        // The members beat 3, 3.5, 5, 5 and 5 of five outsiders; 3 and 4 of five are guessed right.
        let auc = predictions(1.0).auc(&Resamples::of(10));
        let accuracy = predictions(1.0).balanced_accuracy(&Resamples::of(10));
        assert_eq!((auc.value, accuracy.value), (0.86, 0.7));
        assert!(auc.low < 0.7 && auc.high == 1.0, "{auc:?}");
    }

    #[test]
    fn on_a_scale_the_auc_is_the_share_of_pairs_in_the_right_order() {
        let mut rng = Rng::new(0);
        let levels = (0..60).map(|_| rng.below(13)).collect_vec();
        let scores = levels.iter().map(|level| (level + rng.below(9)) as f32).collect_vec();
        let pairs = (0..60).cartesian_product(0..60).filter(|&(low, high)| levels[low] < levels[high]);
        let expected = mean(pairs.map(|(low, high)| 0.5 + f64::from(scores[high].total_cmp(&scores[low]) as i8) / 2.0));

        let truth = Truth { classes: levels.iter().map(|level| level / 7).collect(), levels: Some(levels) };
        let predictions = Predictions::new(&Matrix::from_rows(2, scores.iter().map(|&score| [-score, score])), &truth);
        assert_eq!(predictions.auc_value(), rounded(expected.unwrap()));
    }

    #[test]
    fn an_attacker_who_is_always_wrong_scores_as_one_who_is_always_right() {
        assert_eq!(predictions(-1.0).auc(&Resamples::of(10)), predictions(1.0).auc(&Resamples::of(10)));
    }

    #[test]
    fn the_worst_class_is_the_one_that_stands_out() {
        let truth: Vec<usize> = (0..30).map(|user| user % 3).collect();
        let scores = Matrix::from_rows(3, truth.iter().map(|&class| [0.0, f32::from(class == 1), 0.0]));
        let predictions = Predictions::new(&scores, &truth.into());
        assert_eq!(predictions.auc_value(), 0.66667);
        assert_eq!(predictions.worst_class(&Resamples::of(30)), (1, Estimate { value: 1.0, low: 1.0, high: 1.0 }));
    }
}
