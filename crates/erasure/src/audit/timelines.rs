//! The attackers who watch users over time, and what they are taught.

use itertools::Itertools;

use recuse_compute::{MatrixExt, indices};
use recuse_core::audit::Attacker;
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::erasure::Stack;
use recuse_core::numeric::Matrix;
use recuse_core::ranking::RankingContext;

use super::observation::Answers;
use super::taught::Lesson;
use super::teacher::Teacher;
use crate::cohort::{Cohort, Cohorts};
use crate::logistic::Logistic;
use crate::series::Series;

/// These bound the lists that an audit scores. Attackers learn from the fit users, at fewer points of each.
pub const MAX_WATCHED_USERS: usize = 3000;
const MAX_LEARNING_USERS: usize = 4000;
const LEARNING_POINTS: usize = 8;
/// Of the classifier of mean vectors that stands in for the teacher where there are no histories.
const STAND_IN_PENALTY: f64 = 10.0;

/// Some users of a cohort, with their unerased timelines and the teacher's guesses.
struct Watched {
    users: Vec<UserKey>,
    timeline: Series,
    guesses: Matrix,
}

impl Watched {
    fn answers(&self, stack: Option<&Stack>, lists: Lists) -> Answers {
        Answers::of(self.users.clone(), &self.timeline, stack, lists.map(|(_, ranking)| ranking))
    }
}

/// What it takes to make lists and to read them, if there are histories.
type Lists<'a> = Option<(&'a Teacher, RankingContext<'a>)>;

/// What does not depend on the erasure.
pub struct Timelines {
    known: Watched,
    /// The first of the labelled audit users.
    victims: Watched,
}

impl Timelines {
    /// `None` if the users have no timelines.
    pub fn of(cohorts: &Cohorts, classes: &Classes, lists: Lists) -> Option<Self> {
        let known_means = cohorts.fit.timeline.as_ref()?.means();
        let stand_in = lists.is_none().then(|| {
            let labelled = known_means.index_select(0, &indices(classes.among(&cohorts.fit.users).0));
            Logistic::fit(&labelled, &classes.memberships(&cohorts.fit.users).tensor(), STAND_IN_PENALTY)
        });
        let watch = |cohort: &Cohort, rows: Vec<usize>| {
            let users = rows.iter().map(|&row| cohort.users[row]).collect_vec();
            let timeline = cohort.timeline.as_ref().filter(|_| !rows.is_empty())?.select(&rows);
            let guesses = match lists {
                Some((teacher, ranking)) => teacher.guesses(&users, ranking),
                None => Matrix::from_tensor(&stand_in.as_ref()?.probabilities(&timeline.means())),
            };
            Some(Watched { users, timeline, guesses })
        };
        let known = watch(&cohorts.fit, (0..cohorts.fit.users.len().min(MAX_LEARNING_USERS)).collect())?;
        let victims = classes.among(&cohorts.audit.users).0.into_iter().take(MAX_WATCHED_USERS).collect();
        Some(Self {
            known: Watched { timeline: known.timeline.thinned(LEARNING_POINTS), ..known },
            victims: watch(&cohorts.audit, victims)?,
        })
    }

    pub fn victims_answers(&self, stack: Option<&Stack>, lists: Lists) -> Answers {
        self.victims.answers(stack, lists)
    }

    /// Each attacker's scores for the `victims`. None of them reads an audit user's label.
    pub fn attack(&self, victims: &Answers, stack: Option<&Stack>, lists: Lists) -> Vec<(Attacker, Matrix)> {
        let known = self.known.answers(stack, lists);
        let from_known = |known: &Matrix, tested: &Matrix| {
            Lesson { answers: known, guesses: &self.known.guesses }.apply_to(tested, victims.users.len())
        };
        // An eraser may hide the users that it was fitted on better than others, so this one learns from others.
        let from_victims = |answers: &Matrix| Lesson { answers, guesses: &self.victims.guesses }.cross_validate();

        let on_vectors = || {
            let (own, held) =
                rayon::join(|| from_victims(&victims.vectors), || from_known(&known.vectors, &victims.vectors));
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
            let [known_tops, tops] = [&known, victims].map(|answers| teacher.describe(answers.short_lists()));
            let short = from_victims(&tops).with(&from_known(&known_tops, &tops));
            let long = from_known(&teacher.describe(known.long_lists()), &teacher.describe(victims.long_lists()));
            vec![
                (Attacker::ListTaught, short.single()),
                (Attacker::RepeatedListTaught, short.pooled()),
                (Attacker::LongListTaught, long.single()),
            ]
        };
        let (of_vectors, of_lists) = rayon::join(on_vectors, || lists.map(|(teacher, _)| on_lists(teacher)));
        of_vectors.into_iter().chain(of_lists.into_iter().flatten()).collect()
    }
}
