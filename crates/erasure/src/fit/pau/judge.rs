//! Attacks a candidate on the fit users who are held out from it. The audit users play no part.
//!
//! It is a small panel, quick enough to run several times in a fit. With a few hundred users, an AUC against their labels
//! is too noisy to tell a weak leak from none. So attackers are also scored against a linear classifier's guess from the
//! unerased vectors, which is far less noisy, and misses only what is not linear.

use std::iter::zip;

use itertools::Itertools;
use recuse_compute::{MatrixExt, indices};
use recuse_core::audit::{Channel, Limits};
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::erasure::Step;
use recuse_core::numeric::{Matrix, add_scaled, mean};
use recuse_core::ranking::RankingContext;
use tch::Tensor;

use super::goal::Goal;
use crate::classifiers::{mlp, quadratic};
use crate::cohort::{Cohort, labelled_first};
use crate::series::Series;

/// At most this many users, and this many points of each: for the attackers to learn from, and to be scored on.
const USERS: [usize; 2] = [4000, 2000];
const POINTS: [usize; 2] = [2, 4];
/// An AUC is no finding unless it lies this many standard errors above chance, and is over `NEGLIGIBLE_AUC`.
const MIN_STANDARD_ERRORS: f64 = 2.5;
const NEGLIGIBLE_AUC: f64 = 0.53;
/// The audit's panel is stronger than this one, so a limit on an AUC must be met by this much.
const LIMIT_MARGIN: f64 = 0.03;
const CHANCE: f64 = 0.5;

/// An AUC against memberships that may be probabilities: each class against the rest, averaged.
#[derive(Clone, Copy, Debug)]
pub struct SoftAuc {
    pub value: f64,
    /// The standard error that it would have by chance, if each row were a user of its own.
    error: f64,
}

impl SoftAuc {
    pub fn of(scores: &Matrix, memberships: &Matrix) -> Self {
        let rows = scores.rows() as f64;
        let of_class = |class: usize| {
            let ranked = zip(scores.iter(), memberships.iter()).map(|(score, share)| (score[class], share[class]));
            let shares = ranked.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, share)| f64::from(share)).collect_vec();
            let prior = mean(shares.iter().copied()).filter(|prior| 0.0 < *prior && *prior < 1.0)?;
            // An AUC's lead over chance is the covariance of rank and membership, over the variance of a hard label.
            let ranks = (0..shares.len()).map(|place| (place as f64 + 0.5) / rows - 0.5);
            let covariance = mean(zip(ranks, &shares).map(|(rank, share)| rank * share))?;
            let variance = mean(shares.iter().map(|share| (share - prior).powi(2)))?;
            Some([covariance, (variance / (12.0 * rows)).sqrt()].map(|figure| figure / (prior * (1.0 - prior))))
        };
        let classes = (0..scores.dim()).filter_map(of_class).collect_vec();
        let [lead, error] = [0, 1].map(|part| mean(classes.iter().map(|figures| figures[part])).unwrap_or(0.0));
        Self { value: CHANCE + lead, error: error / (classes.len().max(2) as f64 - 1.0).sqrt() }
    }

    fn is_finding(self) -> bool {
        self.value > NEGLIGIBLE_AUC.max(CHANCE + MIN_STANDARD_ERRORS * self.error)
    }
}

/// The strongest attacker's AUC on one kind of vector. Each is `None` if there is nothing to score it against.
struct Attack {
    on_labels: Option<SoftAuc>,
    on_guesses: Option<SoftAuc>,
}

impl Attack {
    fn aucs(&self) -> impl Iterator<Item = SoftAuc> {
        self.on_labels.into_iter().chain(self.on_guesses)
    }

    /// The mean of the two.
    fn auc(&self) -> f64 {
        mean(self.aucs().map(|auc| auc.value.max(CHANCE))).unwrap_or(CHANCE)
    }

    fn is_beyond_the_guesses(&self) -> bool {
        self.on_labels.zip(self.on_guesses).is_none_or(|(labels, guesses)| labels.value > guesses.value + labels.error)
    }
}

/// What the attackers achieved, for each goal.
#[derive(Clone, Debug)]
pub struct Leaks(Vec<Leak>);

#[derive(Clone, Copy, Debug)]
struct Leak {
    /// How far the attackers on vectors are above chance, as the mean over the kinds of vector.
    lead: f64,
    /// The same for the kind that leaks most, which is what the audit reports.
    worst_lead: f64,
    is_finding: bool,
    /// Whether the AUC on the users' own vectors is more than negligible. Among few users, that may still be no finding.
    shows_in_own: bool,
    /// Whether the attackers do clearly better against the labels than against the linear guesses.
    is_beyond_the_guesses: bool,
    misses_limit: bool,
}

impl Leaks {
    pub fn is_nothing(&self) -> bool {
        self.0.iter().all(|leak| !leak.is_finding && !leak.misses_limit)
    }

    pub fn is_nothing_in_own_vectors(&self) -> bool {
        self.0.iter().all(|leak| !leak.shows_in_own)
    }

    /// For each goal, whether its labels tell something that a linear classifier's guess does not.
    pub fn beyond_the_guesses(&self) -> impl Iterator<Item = bool> {
        self.0.iter().map(|leak| leak.is_beyond_the_guesses)
    }

    /// The attackers' lead over chance, as the mean over the attributes.
    pub fn lead(&self) -> f64 {
        mean(self.0.iter().map(|leak| leak.lead)).unwrap_or(0.0)
    }

    /// Whether an attribute misses a limit, or shows in the users' own vectors and keeps over half of the lead it had `before`.
    pub fn is_too_much(&self, before: &Self) -> bool {
        zip(&self.0, &before.0).any(|(after, before)| {
            after.misses_limit || (after.is_finding && after.shows_in_own && after.worst_lead > before.worst_lead / 2.0)
        })
    }
}

/// The users whom the attackers learn from, or those whom they are scored on.
struct Side {
    /// Their places in the cohort.
    rows: Vec<usize>,
    users: Vec<UserKey>,
    /// Their own vectors, and for a model that stores those, the vectors that they would have as new users.
    kinds: Vec<Series>,
}

pub struct Judge<'a> {
    sides: [Side; 2],
    goals: &'a [Goal<'a>],
    /// For each goal, a linear classifier's probabilities for the whole cohort, if it has found anything.
    guesses: Vec<Option<Matrix>>,
    ranking: Option<RankingContext<'a>>,
}

impl<'a> Judge<'a> {
    pub fn new(
        cohort: &Cohort,
        goals: &'a [Goal<'a>],
        guesses: Vec<Option<Matrix>>,
        ranking: Option<RankingContext<'a>>,
    ) -> Self {
        let classes = goals.iter().map(|goal| goal.classes).collect_vec();
        let own = cohort.own_series();
        let folded_in = cohort.timeline.as_ref().filter(|_| !cohort.moves);
        let side = |side: usize| {
            let candidates = cohort.split()[side].clone().collect_vec();
            let rows = labelled_first(&candidates, |row| cohort.users[row], &classes, USERS[side]);
            Side {
                users: rows.iter().map(|&row| cohort.users[row]).collect(),
                kinds: [&own].into_iter().chain(folded_in).map(|kind| kind.thinned(&rows, POINTS[side])).collect(),
                rows,
            }
        };
        Self { sides: [0, 1].map(side), goals, guesses, ranking }
    }

    /// What `steps` leave to find.
    pub fn leaks(&self, steps: &[Step]) -> Leaks {
        let erased = |kind: usize| self.sides.each_ref().map(|side| side.kinds[kind].after(steps));
        let kinds = (0..self.sides[0].kinds.len()).map(erased).collect_vec();
        let leak = |(goal, guesses): (&Goal, &Option<Matrix>)| {
            let attack = |seen: &[Series; 2]| self.attack(seen, goal.classes, guesses.as_ref());
            let on_vectors = kinds.iter().map(attack).collect_vec();
            let worst = on_vectors.iter().map(Attack::auc).fold(CHANCE, f64::max);
            let misses = |(_, channel, limit): (_, Channel, f64)| {
                let lists = channel.list_length().and_then(|length| self.lists(&kinds[0], length));
                lists.map_or(worst, |lists| attack(&lists).auc()) + LIMIT_MARGIN > limit
            };
            Leak {
                lead: mean(on_vectors.iter().map(Attack::auc)).unwrap_or(CHANCE) - CHANCE,
                worst_lead: worst - CHANCE,
                shows_in_own: on_vectors[0].auc() > NEGLIGIBLE_AUC,
                is_finding: on_vectors.iter().flat_map(Attack::aucs).any(SoftAuc::is_finding),
                is_beyond_the_guesses: on_vectors[0].is_beyond_the_guesses(),
                misses_limit: goal.limits.iter().flat_map(Limits::on_channels).any(misses),
            }
        };
        Leaks(zip(self.goals, &self.guesses).map(leak).collect())
    }

    fn attack(&self, seen: &[Series; 2], classes: &Classes, guesses: Option<&Matrix>) -> Attack {
        let labelled =
            |side: &Side| Truth { users: classes.among(&side.users).0, memberships: classes.memberships(&side.users) };
        let on_labels = strongest(&[mlp, quadratic], seen, &self.sides.each_ref().map(labelled));
        let on_guesses = guesses.and_then(|guesses| {
            let guessed = |side: &Side| Truth {
                users: (0..side.rows.len()).collect(),
                memberships: guesses.select(side.rows.iter().copied()),
            };
            strongest(&[mlp], seen, &self.sides.each_ref().map(guessed))
        });
        Attack { on_labels, on_guesses }
    }

    /// In place of each vector, the sum of the item vectors in its list of this length.
    fn lists(&self, vectors: &[Series; 2], length: usize) -> Option<[Series; 2]> {
        let RankingContext { scorer, histories, .. } = self.ranking?;
        let items = scorer.item_vectors();
        let profiles = |side: usize| {
            let Series { points, per_user } = &vectors[side];
            vectors[side].mapped(items.dim(), |row| {
                let seen = points.seen(row, histories.of(self.sides[side].users[row / per_user]));
                let list = scorer.top_k(points.vectors.row(row), seen, length);
                let mut sum = vec![0.0; items.dim()];
                list.iter().for_each(|one| add_scaled(&mut sum, 1.0, items.row(one.item.row())));
                sum
            })
        };
        Some([0, 1].map(profiles))
    }
}

/// The class memberships of some of a side's users.
struct Truth {
    users: Vec<usize>,
    memberships: Matrix,
}

/// It is given training rows, their memberships, and the rows to score.
type Attacker = fn(&Tensor, &Tensor, &Tensor) -> Tensor;

/// Each attacker learns from the first side, and is scored on the second. `None` if a side has no users.
fn strongest(attackers: &[Attacker], [learnt, tested]: &[Series; 2], truths: &[Truth; 2]) -> Option<SoftAuc> {
    if truths.iter().any(|truth| truth.users.is_empty()) {
        return None;
    }
    let rows = |seen: &Series, Truth { users, memberships }: &Truth| {
        let inputs = seen.by_user().index_select(0, &indices(users.iter().copied())).flatten(0, 1);
        (inputs, memberships.tensor().repeat_interleave_self_int(seen.per_user as i64, 0, None))
    };
    let (inputs, targets) = rows(learnt, &truths[0]);
    let (tested_inputs, truth) = rows(tested, &truths[1]);
    let attack = |attacker: &Attacker| {
        let scores = attacker(&inputs, &targets, &tested_inputs);
        let auc = SoftAuc::of(&Matrix::from_tensor(&scores), &Matrix::from_tensor(&truth));
        // One user's points are far from independent, so they count as one.
        SoftAuc { error: auc.error * (tested.per_user as f64).sqrt(), ..auc }
    };
    attackers.iter().map(attack).max_by(|left, right| left.value.total_cmp(&right.value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_hard_labels_it_is_the_usual_auc() {
        // The three members beat 1, 2 and 2 of two outsiders.
        let scores = Matrix::from_rows(2, [1.0, 2.0, 3.0, 4.0, 5.0].map(|score: f32| [-score, score]));
        let memberships = Matrix::from_rows(2, [0.0, 1.0, 0.0, 1.0, 1.0].map(|member: f32| [1.0 - member, member]));
        assert!((SoftAuc::of(&scores, &memberships).value - 5.0 / 6.0).abs() < 1e-9);
    }
}
