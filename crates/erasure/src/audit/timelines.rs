//! The attackers who watch users over time, and what they are taught.

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::{MatrixExt, indices};
use recuse_core::audit::Attacker;
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::erasure::Stack;
use recuse_core::numeric::Matrix;
use recuse_core::ranking::RankingContext;

use super::observation::Answers;
use super::taught::{Lesson, Scores};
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

/// What does not depend on the erasure.
pub struct Timelines<'a> {
    known: Watched,
    /// The first of the labelled audit users.
    victims: Watched,
    lists: Option<(&'a Teacher, RankingContext<'a>)>,
}

impl<'a> Timelines<'a> {
    /// `None` if the users have no timelines.
    pub fn of(cohorts: &Cohorts, classes: &Classes, lists: Option<(&'a Teacher, RankingContext<'a>)>) -> Option<Self> {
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
            lists,
        })
    }

    fn observe(&self, watched: &Watched, stack: Option<&Stack>) -> Answers {
        Answers::of(watched.users.clone(), &watched.timeline, stack, self.lists.map(|(_, ranking)| ranking))
    }

    pub fn victims_answers(&self, stack: Option<&Stack>) -> Answers {
        self.observe(&self.victims, stack)
    }

    /// Each attacker's scores for the `victims`. None of them reads an audit user's label.
    pub fn attack(&self, victims: &Answers, stack: Option<&Stack>) -> Vec<(Attacker, Matrix)> {
        let known = self.observe(&self.known, stack);
        let learn = |known: &Matrix, tested: &Matrix| {
            Lesson { answers: known, guesses: &self.known.guesses }.apply_to(tested, victims.users.len())
        };
        let describe = |answers: &Answers, is_long: bool| {
            let (teacher, _) = self.lists?;
            Some(if is_long { teacher.describe(answers.long_lists()) } else { teacher.describe(answers.short_lists()) })
        };
        let on_lists = |is_long| Some(learn(&describe(&known, is_long)?, &describe(victims, is_long)?));

        type Reading = (Attacker, fn(&Scores) -> Matrix);
        type Network<'n> = &'n (dyn Fn() -> Option<Scores> + Sync);
        let networks: [(Network, &[Reading]); 4] = [
            // An eraser may hide the users that it was fitted on better than others, so this one learns from others.
            (
                &|| Some(Lesson { answers: &victims.vectors, guesses: &self.victims.guesses }.cross_validate()),
                &[
                    (Attacker::Taught, Scores::single),
                    (Attacker::FoldedInTaught, Scores::last),
                    (Attacker::RepeatedTaught, Scores::pooled),
                ],
            ),
            (
                &|| Some(learn(&known.vectors, &victims.vectors)),
                &[(Attacker::TaughtHolder, Scores::single), (Attacker::RepeatedHolder, Scores::pooled)],
            ),
            (
                &|| on_lists(false),
                &[(Attacker::ListTaught, Scores::single), (Attacker::RepeatedListTaught, Scores::pooled)],
            ),
            (&|| on_lists(true), &[(Attacker::LongListTaught, Scores::single)]),
        ];
        let run = |(network, readings): &(Network, &[Reading])| {
            let scores = network()?;
            Some(readings.iter().map(|(attacker, read)| (*attacker, read(&scores))).collect_vec())
        };
        networks.par_iter().with_max_len(1).filter_map(run).flatten_iter().collect()
    }
}
