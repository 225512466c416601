use itertools::Itertools;
use recuse_core::audit::{Audit, Channel, ItemLabel};
use recuse_core::dataset::{Classes, ItemKey, UserKey};
use recuse_core::erasure::Stack;
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_core::ranking::{LIST_LENGTH, RankingContext, Scored, items_of};
use strum::VariantArray;

use super::attacks::Attacks;
use super::cost::Cost;
use super::exposure::exposure;
use super::findings::findings;
use super::observation::{Answers, Observation};
use super::panel::Panel;
use super::statistics::{MIN_MEMBERS, Predictions};
use super::teacher::Teacher;
use super::timelines::Timelines;
use crate::cohort::Cohorts;

/// Audits erasures of one attribute. They must have been fitted on `cohorts.fit` alone.
#[derive(Clone, Copy)]
pub struct Auditor<'a> {
    pub cohorts: &'a Cohorts,
    pub classes: &'a Classes,
    /// Without it, only vectors are attacked, and no cost is measured.
    pub ranking: Option<RankingContext<'a>>,
}

/// The half of an audit that needs no module, so that it can be taken while the module is fitted.
pub struct Baseline<'a> {
    auditor: Auditor<'a>,
    /// By item key.
    items: &'a [ItemLabel],
    teacher: Option<Teacher>,
    before: Stage,
}

/// What is found without an erasure, or with one.
struct Stage {
    observation: Observation,
    attacks: Attacks,
    /// Some of the labelled audit users, and the items in all their top-10 places.
    shown: (Vec<UserKey>, Vec<Vec<ItemKey>>),
}

impl<'a> Auditor<'a> {
    pub fn audit(self, stack: &Stack, items: &'a [ItemLabel], progress: &Progress) -> Result<Audit> {
        self.baseline(items, progress)?.audit(stack, progress)
    }

    pub fn baseline(self, items: &'a [ItemLabel], progress: &Progress) -> Result<Baseline<'a>> {
        let teacher = self.teacher();
        let before = self.attack(Channel::VARIANTS, None, self.observe(None), teacher.as_ref(), progress)?;
        Ok(Baseline { auditor: self, items, teacher, before })
    }

    /// Only the strongest AUC on each of `channels`. `own_lists` replaces the scorer's lists of the present vectors.
    pub fn strongest_attacks<const N: usize>(
        self,
        channels: [Channel; N],
        stack: Option<&Stack>,
        own_lists: Option<&dyn Fn(UserKey) -> Vec<Scored>>,
        progress: &Progress,
    ) -> Result<[Option<f64>; N]> {
        let mut observation = self.observe(stack);
        if let Some(list) = own_lists {
            observation
                .lists
                .iter_mut()
                .zip(&self.cohorts.audit.users)
                .for_each(|(lists, &user)| lists.long = list(user));
        }
        let attacks = self.attack(&channels, stack, observation, self.teacher().as_ref(), progress)?.attacks;
        Ok(channels.map(|channel| attacks.strongest(channel).map(Predictions::auc_value)))
    }

    fn teacher(self) -> Option<Teacher> {
        Teacher::fit(&self.cohorts.fit, self.classes, self.ranking?)
    }

    fn observe(self, stack: Option<&Stack>) -> Observation {
        Observation::of(&self.cohorts.audit, stack, self.ranking)
    }

    fn attack(
        self,
        channels: &[Channel],
        stack: Option<&Stack>,
        observation: Observation,
        teacher: Option<&Teacher>,
        progress: &Progress,
    ) -> Result<Stage> {
        let Self { cohorts, classes, ranking } = self;
        let timelines = Timelines::of(cohorts, classes, teacher.zip(ranking));
        let answers = timelines.as_ref().map(|timelines| timelines.victims_answers(stack));
        progress.check()?;
        let watched = timelines.zip(answers.as_ref()).filter(|(_, answers)| answers.users.len() >= 2 * MIN_MEMBERS);
        let taught = watched.map(|(timelines, answers)| timelines.attack(answers, stack)).unwrap_or_default();
        let panel = Panel { cohorts, classes, stack, observation: &observation, ranking, teacher, taught: &taught };
        Ok(Stage { attacks: panel.attack(channels, progress)?, shown: self.shown(&observation, answers), observation })
    }

    /// The lists along the users' timelines. Where users keep a stored vector, its list weighs as much as all those.
    fn shown(self, observation: &Observation, answers: Option<Answers>) -> (Vec<UserKey>, Vec<Vec<ItemKey>>) {
        let cohort = &self.cohorts.audit;
        let rows = self.classes.among(&cohort.users).0.into_iter().filter(|&row| row < observation.lists.len());
        let present = rows.map(|row| (cohort.users[row], items_of(observation.lists[row].short())));
        let Some(answers) = answers.filter(|answers| !answers.lists.is_empty()) else { return present.unzip() };
        let combine = |((user, present), over_time): ((UserKey, Vec<ItemKey>), Vec<ItemKey>)| {
            let repeats = if cohort.moves { 0 } else { over_time.len().div_ceil(LIST_LENGTH) };
            (user, over_time.into_iter().chain(present.repeat(repeats)).collect_vec())
        };
        present.zip(answers.shown()).map(combine).unzip()
    }
}

impl Baseline<'_> {
    pub fn audit(&self, stack: &Stack, progress: &Progress) -> Result<Audit> {
        let Self { auditor, items, teacher, before } = self;
        let Auditor { cohorts, classes, ranking } = *auditor;
        let after =
            auditor.attack(Channel::VARIANTS, Some(stack), auditor.observe(Some(stack)), teacher.as_ref(), progress)?;
        let lists = [&before.observation.lists[..], &after.observation.lists];
        let cost = ranking.map(|ranking| Cost::of(ranking, &cohorts.audit.users, classes, lists));
        let exposure = exposure(&before.shown.0, [&before.shown.1, &after.shown.1], classes, items);
        Ok(findings([&before.attacks, &after.attacks], cost, exposure, cohorts, classes, stack))
    }
}
