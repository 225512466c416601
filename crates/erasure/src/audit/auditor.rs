//! Runs an audit. What a client can observe is worked out once, and then attacked for each attribute.

use std::iter::zip;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::audit::{Attacker, Audit, Channel, ItemLabel};
use recuse_core::dataset::{Classes, ItemKey, UserKey};
use recuse_core::erasure::{Eraser, Step};
use recuse_core::error::Result;
use recuse_core::numeric::Matrix;
use recuse_core::progress::Progress;
use recuse_core::ranking::{LIST_LENGTH, RankingContext, Scored, items_of};
use strum::VariantArray;

use super::attacks::Attacks;
use super::cost::Cost;
use super::exposure::exposure;
use super::findings::findings;
use super::observation::{Answers, Observation, UserLists};
use super::panel::{Panel, Subject};
use super::statistics::Predictions;
use super::teacher::Teacher;
use super::timelines::{Guesses, Timelines};
use crate::cohort::Cohorts;

/// Audits erasers of some attributes. They must have been fitted on `cohorts.fit` alone.
///
/// An audit compares the stage [`before`](Self::before) an erasure with that [`after`](Self::after) it. The first needs
/// no eraser, so it can be taken while the erasers are fitted, and serves them all.
pub struct Auditor<'a> {
    cohorts: &'a Cohorts,
    /// Without it, only vectors are attacked, and no cost is measured.
    ranking: Option<RankingContext<'a>>,
    timelines: Option<Timelines>,
    attributes: Vec<Attribute<'a>>,
}

/// One attribute, with what its attackers learn from.
struct Attribute<'a> {
    classes: &'a Classes,
    teacher: Option<Teacher>,
    /// Set if there are timelines.
    guesses: Option<Guesses>,
}

/// What is found without an erasure, or with one.
pub struct Stage {
    lists: Vec<UserLists>,
    /// For each attribute that was attacked, with its place among the auditor's.
    attacks: Vec<(usize, Attacks)>,
    /// For the first of the audit users, the items in all their top-10 places.
    shown: Vec<Vec<ItemKey>>,
    is_capped: bool,
}

impl<'a> Auditor<'a> {
    pub fn new(cohorts: &'a Cohorts, ranking: Option<RankingContext<'a>>, attributes: &[&'a Classes]) -> Self {
        let timelines = Timelines::of(cohorts);
        let attribute = |&classes: &&'a Classes| {
            let teacher = ranking.and_then(|ranking| Teacher::fit(&cohorts.fit, classes, ranking));
            let guesses =
                |timelines: &Timelines| timelines.guesses(&cohorts.fit, classes, teacher.as_ref().zip(ranking));
            Attribute { classes, guesses: timelines.as_ref().map(guesses), teacher }
        };
        Self { cohorts, ranking, attributes: attributes.par_iter().map(attribute).collect(), timelines }
    }

    /// One audit for each attribute. `items` are by item key.
    pub fn audit(&self, eraser: &Eraser, items: &[ItemLabel], progress: &Progress) -> Result<Vec<Audit>> {
        Ok(self.audits(&self.before(progress)?, self.after(eraser, &self.all(), progress)?, items))
    }

    pub fn before(&self, progress: &Progress) -> Result<Stage> {
        self.attack(&self.all(), Channel::VARIANTS, &[], self.observe(&[]), progress)
    }

    /// Attacks the attributes at `places`.
    pub fn after(&self, eraser: &Eraser, places: &[usize], progress: &Progress) -> Result<Stage> {
        // The probe reads the history, which no erasure changes.
        let changed = Channel::VARIANTS.iter().copied().filter(|&channel| channel != Channel::Probe).collect_vec();
        let stage = self.attack(places, &changed, &eraser.steps, self.observe(&eraser.steps), progress)?;
        Ok(Stage { is_capped: eraser.is_capped, ..stage })
    }

    /// One audit for each attribute of `after`.
    pub fn audits(&self, before: &Stage, after: Stage, items: &[ItemLabel]) -> Vec<Audit> {
        let users = &self.cohorts.audit.users;
        let audit = |(place, mut attacks): (usize, Attacks)| {
            let classes = self.attributes[place].classes;
            let (_, unerased) = &before.attacks[place];
            attacks.adopt(Channel::Probe, unerased);
            let cost = self.ranking.map(|ranking| Cost::of(ranking, users, classes, [&before.lists, &after.lists]));
            let exposure = exposure(&users[..after.shown.len()], [&before.shown, &after.shown], classes, items);
            findings([unerased, &attacks], cost, exposure, self.cohorts, classes, after.is_capped)
        };
        after.attacks.into_par_iter().map(audit).collect()
    }

    /// Only the first attribute's strongest AUC on each of `channels`. `own_lists` replaces the scorer's lists of the
    /// present vectors.
    pub fn strongest_attacks<const N: usize>(
        &self,
        channels: [Channel; N],
        eraser: Option<&Eraser>,
        own_lists: Option<&dyn Fn(UserKey) -> Vec<Scored>>,
        progress: &Progress,
    ) -> Result<[Option<f64>; N]> {
        let steps = eraser.map_or(&[][..], |eraser| &eraser.steps);
        let mut observation = self.observe(steps);
        if let Some(list) = own_lists {
            zip(&mut observation.lists, &self.cohorts.audit.users).for_each(|(lists, &user)| lists.long = list(user));
        }
        let (_, attacks) = self.attack(&[0], &channels, steps, observation, progress)?.attacks.remove(0);
        Ok(channels.map(|channel| attacks.strongest(channel).map(Predictions::auc_value)))
    }

    fn all(&self) -> Vec<usize> {
        (0..self.attributes.len()).collect()
    }

    fn observe(&self, steps: &[Step]) -> Observation {
        Observation::of(self.cohorts, steps, self.ranking)
    }

    fn attack(
        &self,
        places: &[usize],
        channels: &[Channel],
        steps: &[Step],
        observation: Observation,
        progress: &Progress,
    ) -> Result<Stage> {
        let Self { cohorts, ranking, .. } = *self;
        let timelines = self.timelines.as_ref().filter(|_| !places.is_empty());
        let watch = timelines.map(|timelines| timelines.watch(steps, ranking));
        progress.check()?;

        let guesses = places.iter().flat_map(|&place| &self.attributes[place].guesses).collect_vec();
        let by_series = || Some(timelines?.attack_series(watch.as_ref()?, steps, &guesses));
        let by_lessons = |&place: &usize| -> Vec<(Attacker, Matrix)> {
            let Attribute { guesses, teacher, .. } = &self.attributes[place];
            let lessons = watch.as_ref().zip(guesses.as_ref());
            lessons.map(|(watch, guesses)| watch.attack(guesses, teacher.as_ref())).unwrap_or_default()
        };
        let (series, mut taught) = rayon::join(by_series, || places.par_iter().map(by_lessons).collect::<Vec<_>>());
        for (taught, scores) in zip(&mut taught, series.into_iter().flatten()) {
            taught.push((Attacker::RepeatedSeries, scores));
        }

        let watched = watch.as_ref().map_or(0, |watch| watch.victims.users.len());
        let subject = |(&place, taught): (&usize, _)| {
            let Attribute { classes, teacher, .. } = &self.attributes[place];
            Subject { classes, teacher: teacher.as_ref(), taught }
        };
        let subjects = zip(places, taught).map(subject).collect_vec();
        let panel = Panel { cohorts, steps, observation: &observation, ranking, watched };
        let attacks = zip(places.iter().copied(), panel.attack(&subjects, channels, progress)?).collect();
        let shown = self.shown(&observation.lists, watch.as_ref().map(|watch| &watch.victims));
        Ok(Stage { lists: observation.lists, attacks, shown, is_capped: false })
    }

    /// The lists along the users' timelines. Where users keep a stored vector, its list weighs as much as all those.
    fn shown(&self, lists: &[UserLists], answers: Option<&Answers>) -> Vec<Vec<ItemKey>> {
        let present = lists.iter().map(|lists| items_of(lists.short()));
        let Some(answers) = answers.filter(|answers| !answers.lists.is_empty()) else { return present.collect() };
        let combine = |(present, over_time): (Vec<ItemKey>, Vec<ItemKey>)| {
            let repeats = if self.cohorts.audit.moves { 0 } else { over_time.len().div_ceil(LIST_LENGTH) };
            [over_time, present.repeat(repeats)].concat()
        };
        zip(present, answers.shown()).map(combine).collect()
    }
}
