//! One run: a change to one base model, and the lists that come of it.

use recuse_core::audit::Channel;
use recuse_core::dataset::{Classes, ItemKey, UserKey, UserVectors};
use recuse_core::erasure::Overrides;
use recuse_core::error::Result;
use recuse_core::numeric::{Rng, mix};
use recuse_core::progress::Progress;
use recuse_core::ranking::{
    CALIBRATION_POOL, Calibration, Impact, LIST_LENGTH, Outcome, Popularity, RankingContext, Scored, Strength,
    items_of, recall,
};
use recuse_core::training::Privacy;
use recuse_erasure::{Auditor, Cohorts, Fitter};
use recuse_models::{TrainingOptions, randomise};
use serde::{Deserialize, Serialize};

use super::random_split::RandomSplit;
use crate::runner::{BaseModel, fit_cohort, train_table};

const NOISE_SALT: u64 = 0xD1FF_0001;
const CONTROL_SALT: u64 = 0xD1FF_0002;

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Arm {
    /// No noise, and another seed: what retraining alone changes.
    Control,
    Noise(Privacy),
    /// The base model as it is, for the attackers.
    Original,
    Erasure,
}

/// Whose popularity a list is calibrated to.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Target {
    OwnHistory,
    /// What the service does for a covered user.
    Everyone,
}

/// One way of listing, against the base model's plain lists.
#[derive(Serialize, Deserialize)]
pub struct Lists {
    /// The re-ranker's target and strength.
    pub calibration: Option<(Target, Strength)>,
    pub impact: Impact,
    /// The strongest attackers on vectors and on lists.
    pub attacks: Option<[Option<f64>; 2]>,
}

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub base: &'a BaseModel,
    pub random_split: &'a RandomSplit,
    pub classes: Option<&'a Classes>,
    pub filter_true_history: bool,
    pub progress: &'a Progress,
}

impl Trial<'_> {
    /// The plain lists come first.
    pub fn run(self, arm: Arm, strengths: &[Strength]) -> Result<Vec<Lists>> {
        let BaseModel { kind, seed, model: original, .. } = self.base;
        let train = &self.random_split.train;
        let retrain = |train, seed| {
            train_table(*kind, seed, &self.random_split.split(train), TrainingOptions::default(), self.progress)
        };
        let noisy = match arm {
            // A study must repeat, so unlike the service it seeds its noise.
            Arm::Noise(privacy) => Some(randomise(privacy, train, &mut Rng::new(mix(NOISE_SALT, *seed)))?),
            _ => None,
        };
        let retrained = match &noisy {
            Some(noisy) => Some(retrain(noisy.clone(), *seed)?),
            None => (arm == Arm::Control).then(|| retrain(train.clone(), mix(CONTROL_SALT, *seed))).transpose()?,
        };
        let known = noisy.as_ref().filter(|_| !self.filter_true_history).unwrap_or(train);
        let model = retrained.as_ref().map_or(original, |trained| &trained.model);
        let ranking = Some(model.ranking(train));
        let attacked = self.classes.map(|classes| (classes, Cohorts::of(&model.users, &[classes], &model.holdout)));
        let eraser = match &attacked {
            Some((classes, _)) if arm == Arm::Erasure => {
                let config = Overrides::default().config();
                let fitter = Fitter { cohort: &fit_cohort(model, train, &[classes]), ranking, progress: self.progress };
                Some(fitter.fit_seeded(&config, &[classes], *seed as u32)?)
            }
            _ => None,
        };
        let served = eraser.as_ref().map_or_else(|| model.users.clone(), |eraser| eraser.apply_to_all(&model.users));

        let strongest = strengths.iter().copied().reduce(|a, b| if a < b { b } else { a });
        let calibrations: Vec<(Target, Strength)> = match arm {
            Arm::Noise(_) => strengths.iter().map(|&strength| (Target::OwnHistory, strength)).collect(),
            Arm::Erasure => {
                [Target::OwnHistory, Target::Everyone].into_iter().filter_map(|to| Some((to, strongest?))).collect()
            }
            Arm::Control | Arm::Original => Vec::new(),
        };
        let popularity = Popularity { counts: &train.item_counts(), users: train.active_users() };
        let profiles: Vec<&[ItemKey]> = train.iter().map(|(_, items)| items).collect();
        let before = self.outcomes(&self.lists(&original.users, original.ranking(train), popularity, None));
        let measure = |calibration: Option<(Target, Strength)>| {
            let listed = self.lists(&served, model.ranking(known), popularity, calibration);
            let after = self.outcomes(&listed);
            let lists = |user: UserKey| listed[user.row()].clone();
            let wanted = arm == Arm::Erasure || (arm != Arm::Control && calibration.is_none());
            let attacks = (attacked.as_ref().filter(|_| wanted)).map(|(classes, cohorts)| {
                Auditor::new(cohorts, ranking, &[classes]).strongest_attacks(
                    [Channel::Vectors, Channel::Lists],
                    eraser.as_ref(),
                    Some(&lists),
                    self.progress,
                )
            });
            Ok(Lists {
                calibration,
                impact: Impact::of(popularity, &profiles, [&before, &after]),
                attacks: attacks.transpose()?,
            })
        };
        [None].into_iter().chain(calibrations.into_iter().map(Some)).map(measure).collect()
    }

    /// Each user's top 10, without their items in `histories` and their validation items.
    fn lists(
        self,
        users: &UserVectors,
        RankingContext { scorer, histories, .. }: RankingContext,
        popularity: Popularity,
        calibration: Option<(Target, Strength)>,
    ) -> Vec<Vec<Scored>> {
        let reranker = calibration.map(|(target, strength)| (target, Calibration::new(popularity, strength)));
        let list = |(user, profile): (UserKey, &[ItemKey])| {
            let depth = if reranker.is_some() { CALIBRATION_POOL } else { LIST_LENGTH };
            let seen = [histories.of(user), self.random_split.validation.of(user)].concat();
            let mut list = users.get(user).map(|vector| scorer.top_k(vector, &seen, depth)).unwrap_or_default();
            if let Some((target, reranker)) = reranker {
                reranker.apply(&mut list, LIST_LENGTH, if target == Target::OwnHistory { profile } else { &[] });
            }
            list.truncate(LIST_LENGTH);
            list
        };
        self.random_split.train.iter().map(list).collect()
    }

    fn outcomes(self, lists: &[Vec<Scored>]) -> Vec<Outcome> {
        let outcome = |((_, wanted), list): ((UserKey, &[ItemKey]), &Vec<Scored>)| {
            let list = items_of(list);
            Outcome { recall: recall(&list, wanted), list }
        };
        self.random_split.test.iter().zip(lists).map(outcome).collect()
    }
}
