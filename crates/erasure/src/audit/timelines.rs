//! The attackers who watch users over time, and what they are taught.

use itertools::Itertools;
use recuse_compute::{MatrixExt, indices};
use recuse_core::audit::Attacker;
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::erasure::Step;
use recuse_core::numeric::Matrix;
use recuse_core::ranking::RankingContext;
use tch::Tensor;

use super::observation::Answers;
use super::series_attack::{self, series_scores};
use super::statistics::MIN_MEMBERS;
use super::taught::Lesson;
use super::teacher::Teacher;
use crate::classifiers::Logistic;
use crate::cohort::{AUDIT_POINTS, Cohort, Cohorts};
use crate::series::Series;

/// These bound the lists that an audit scores. Attackers learn from the fit users, at fewer points of each.
const MAX_WATCHED_USERS: usize = 3000;
const MAX_LEARNING_USERS: usize = 4000;
const LEARNING_POINTS: usize = 8;
/// Of the classifier of mean vectors that stands in for the teacher where there are no histories.
const STAND_IN_PENALTY: f64 = 10.0;

/// The first users of a cohort, with their unerased timelines.
struct Watched {
    users: Vec<UserKey>,
    timeline: Series,
}

impl Watched {
    fn of(cohort: &Cohort, users: usize, points: usize) -> Option<Self> {
        let rows = (0..users.min(cohort.users.len())).collect_vec();
        Some(Self {
            users: cohort.users[..rows.len()].to_vec(),
            timeline: cohort.timeline.as_ref()?.thinned(&rows, points),
        })
    }
}

/// What depends neither on the erasure nor on the attribute.
pub struct Timelines {
    known: Watched,
    /// The first of the labelled audit users.
    victims: Watched,
    /// The first of the known users again, if they have as many points as the victims, to teach the series attacker.
    whole: Option<Watched>,
}

/// One attribute's teacher's guesses, for the known users and for the victims.
pub struct Guesses {
    known: Matrix,
    victims: Matrix,
}

/// What the known users and the victims are served, with one erasure or with none.
pub struct Watch {
    known: Answers,
    pub victims: Answers,
}

impl Timelines {
    /// `None` if too few users have timelines.
    pub fn of(cohorts: &Cohorts) -> Option<Self> {
        let victims = Watched::of(&cohorts.watched, MAX_WATCHED_USERS, AUDIT_POINTS);
        let victims = victims.filter(|victims| victims.users.len() >= 2 * MIN_MEMBERS)?;
        let whole = Watched::of(&cohorts.fit, series_attack::MAX_USERS - victims.users.len(), AUDIT_POINTS);
        Some(Self {
            known: Watched::of(&cohorts.fit, MAX_LEARNING_USERS, LEARNING_POINTS)?,
            whole: whole.filter(|whole| whole.timeline.per_user == AUDIT_POINTS && !whole.users.is_empty()),
            victims,
        })
    }

    pub fn guesses(&self, fit: &Cohort, classes: &Classes, teacher: Option<(&Teacher, RankingContext)>) -> Guesses {
        let stand_in = fit.timeline.as_ref().filter(|_| teacher.is_none()).map(|timeline| {
            let labelled = timeline.means().index_select(0, &indices(classes.among(&fit.users).0));
            Logistic::fit(&labelled, &classes.memberships(&fit.users).tensor(), STAND_IN_PENALTY)
        });
        let [known, victims] = [&self.known, &self.victims].map(|watched| match (teacher, &stand_in) {
            (Some((teacher, ranking)), _) => teacher.guesses(&watched.users, ranking),
            (None, stand_in) => {
                let stand_in = stand_in.as_ref().expect("there are timelines only if the fit users have some");
                Matrix::from_tensor(&stand_in.probabilities(&watched.timeline.means()))
            }
        });
        Guesses { known, victims }
    }

    pub fn watch(&self, steps: &[Step], ranking: Option<RankingContext>) -> Watch {
        let [known, victims] = [&self.known, &self.victims]
            .map(|Watched { users, timeline }| Answers::of(users, timeline, steps, ranking));
        Watch { known, victims }
    }

    /// The series attacker's scores for each attribute. One regression serves them all.
    pub fn attack_series(&self, watch: &Watch, steps: &[Step], attributes: &[&Guesses]) -> Vec<Matrix> {
        let whole = self.whole.as_ref().map(|whole| whole.timeline.after(steps));
        let teaching = self.whole.as_ref().map_or(0, |whole| whole.users.len());
        let rows = |guesses: &&Guesses| {
            Tensor::cat(&[guesses.victims.tensor(), guesses.known.select(0..teaching).tensor()], 0)
        };
        let guesses = Matrix::from_tensor(&Tensor::cat(&attributes.iter().map(rows).collect_vec(), 1));

        let scores = series_scores(&[&watch.victims.vectors].into_iter().chain(&whole).collect_vec(), &guesses);
        let widths = attributes.iter().map(|guesses| guesses.victims.dim() as i64).collect_vec();
        scores.tensor().split_with_sizes(widths, 1).iter().map(Matrix::from_tensor).collect()
    }
}

impl Watch {
    /// Each taught attacker's scores for the victims. None of them reads an audit user's label.
    pub fn attack(&self, guesses: &Guesses, teacher: Option<&Teacher>) -> Vec<(Attacker, Matrix)> {
        let Self { known, victims } = self;
        let from_known = |known: &Matrix, tested: &Matrix| {
            Lesson { answers: known, guesses: &guesses.known }.apply_to(tested, victims.users.len())
        };
        // An eraser may hide the users that it was fitted on better than others, so this one learns from others.
        let from_victims = |answers: &Matrix| Lesson { answers, guesses: &guesses.victims }.cross_validate();

        let on_vectors = || {
            let [known, vectors] = [known, victims].map(|answers| &answers.vectors.points.vectors);
            let (own, held) = rayon::join(|| from_victims(vectors), || from_known(known, vectors));
            let both = own.with(&held);
            vec![
                (Attacker::Taught, own.single()),
                (Attacker::RepeatedTaught, own.pooled()),
                (Attacker::TaughtHolder, both.single()),
                (Attacker::RepeatedHolder, both.pooled()),
                (Attacker::FoldedInTaught, both.last()),
            ]
        };
        let on_lists = |teacher: &Teacher| {
            let [known_tops, tops] = [known, victims].map(|answers| teacher.describe(answers.short_lists()));
            let short = from_victims(&tops).with(&from_known(&known_tops, &tops));
            let long = from_known(&teacher.describe(known.long_lists()), &teacher.describe(victims.long_lists()));
            vec![
                (Attacker::ListTaught, short.single()),
                (Attacker::RepeatedListTaught, short.pooled()),
                (Attacker::LongListTaught, long.single()),
            ]
        };
        let (of_vectors, of_lists) = rayon::join(on_vectors, || teacher.map(on_lists));
        of_vectors.into_iter().chain(of_lists.into_iter().flatten()).collect()
    }
}
