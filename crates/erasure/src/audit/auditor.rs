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
    groundwork: Groundwork,
    before: Stage,
}

/// What the attackers learn from, with or without an erasure.
struct Groundwork {
    teacher: Option<Teacher>,
    timelines: Option<Timelines>,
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
        let groundwork = self.groundwork();
        let before = self.attack(Channel::VARIANTS, None, self.observe(None), &groundwork, progress)?;
        Ok(Baseline { auditor: self, items, groundwork, before })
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
        let attacks = self.attack(&channels, stack, observation, &self.groundwork(), progress)?.attacks;
        Ok(channels.map(|channel| attacks.strongest(channel).map(Predictions::auc_value)))
    }

    fn groundwork(self) -> Groundwork {
        let teacher = self.ranking.and_then(|ranking| Teacher::fit(&self.cohorts.fit, self.classes, ranking));
        Groundwork { timelines: Timelines::of(self.cohorts, self.classes, teacher.as_ref().zip(self.ranking)), teacher }
    }

    fn observe(self, stack: Option<&Stack>) -> Observation {
        Observation::of(&self.cohorts.audit, stack, self.ranking)
    }

    fn attack(
        self,
        channels: &[Channel],
        stack: Option<&Stack>,
        observation: Observation,
        groundwork: &Groundwork,
        progress: &Progress,
    ) -> Result<Stage> {
        let Self { cohorts, classes, ranking } = self;
        let teacher = groundwork.teacher.as_ref();
        let timelines = groundwork.timelines.as_ref();
        let lists = teacher.zip(ranking);
        let answers = timelines.map(|timelines| timelines.victims_answers(stack, lists));
        progress.check()?;
        let watched = timelines.zip(answers.as_ref()).filter(|(_, answers)| answers.users.len() >= 2 * MIN_MEMBERS);
        let taught = watched.map(|(timelines, answers)| timelines.attack(answers, stack, lists)).unwrap_or_default();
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
        let Self { auditor, items, groundwork, before } = self;
        let Auditor { cohorts, classes, ranking } = *auditor;
        // The probe reads the history, which no erasure changes.
        let changed = Channel::VARIANTS.iter().copied().filter(|&channel| channel != Channel::Probe).collect_vec();
        let mut after = auditor.attack(&changed, Some(stack), auditor.observe(Some(stack)), groundwork, progress)?;
        after.attacks.adopt(Channel::Probe, &before.attacks);
        let lists = [&before.observation.lists[..], &after.observation.lists];
        let cost = ranking.map(|ranking| Cost::of(ranking, &cohorts.audit.users, classes, lists));
        let exposure = exposure(&before.shown.0, [&before.shown.1, &after.shown.1], classes, items);
        Ok(findings([&before.attacks, &after.attacks], cost, exposure, cohorts, classes, stack))
    }
}
