//! One run: a change to one base model, and the lists that come of it.

use serde::{Deserialize, Serialize};

use crate::audit::strongest_attacks;
use crate::dataset::{Classes, ItemKey, Portions, UserKey};
use crate::erasure::{Base, Choice, Cohorts, Eraser, Guard, Stack};
use crate::error::Result;
use crate::experiments::runner::BaseModel;
use crate::models::{self, Extras};
use crate::numeric::{Draws, Progress, mix};
use crate::privacy::Privacy;
use crate::ranking::{
    CALIBRATION_POOL, Calibration, Impact, Outcome, Popularity, Strength, items_of, recall, recommend,
};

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
    pub portions: &'a Portions,
    pub classes: Option<&'a Classes>,
    pub filter_true_history: bool,
    pub progress: &'a Progress,
}

impl Trial<'_> {
    /// The plain lists come first.
    pub fn run(self, arm: Arm, strengths: &[Strength]) -> Result<Vec<Lists>> {
        let (BaseModel { kind, seed, model: original, .. }, train) = (self.base, &self.portions.train);
        let retrain =
            |train, seed| models::train(*kind, &self.portions.split(train), seed, Extras::default(), self.progress);
        let noisy = match arm {
            // A study must repeat, so unlike the service it seeds its noise.
            Arm::Noise(privacy) => Some(privacy.randomise(train, &mut Draws::new(mix(NOISE_SALT, *seed)))?),
            _ => None,
        };
        let retrained = match &noisy {
            Some(noisy) => Some(retrain(noisy.clone(), *seed)?),
            None => (arm == Arm::Control).then(|| retrain(train.clone(), mix(CONTROL_SALT, *seed))).transpose()?,
        };
        let known = noisy.as_ref().filter(|_| !self.filter_true_history).unwrap_or(train);
        let model = retrained.as_ref().map_or(original, |trained| &trained.model);
        let base = Base { model, histories: train };
        let attacked = self.classes.map(|classes| (classes, Cohorts::of(model, &[classes])));
        let stack = match &attacked {
            Some((classes, cohorts)) if arm == Arm::Erasure => {
                let recipe = Choice::default().recipe();
                let eraser = Eraser::fit_seeded(&recipe, *seed as u32, base, &cohorts.fit, classes, self.progress)?;
                let guard = Guard::fit(&cohorts.fit, &[(&eraser, classes)]);
                Stack::new(vec![eraser.into()], guard)
            }
            _ => Stack::default(),
        };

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
        let before = self.outcomes(Base { model: original, histories: train }, &Stack::default(), popularity, None);
        let measure = |calibration: Option<(Target, Strength)>| {
            let after = self.outcomes(Base { model, histories: known }, &stack, popularity, calibration);
            let lists = |user: UserKey| after[user.row()].list.clone();
            let wanted = arm == Arm::Erasure || (arm != Arm::Control && calibration.is_none());
            let attacks = (attacked.as_ref().filter(|_| wanted)).map(|(classes, cohorts)| {
                strongest_attacks(base, cohorts, classes, &stack, Some(&lists), self.progress)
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
    fn outcomes(
        self,
        Base { model, histories }: Base,
        stack: &Stack,
        popularity: Popularity,
        calibration: Option<(Target, Strength)>,
    ) -> Vec<Outcome> {
        let reranker = calibration.map(|(target, strength)| (target, Calibration::new(popularity, strength)));
        let outcome = |(user, profile): (UserKey, &[ItemKey])| {
            let depth = if reranker.is_some() { CALIBRATION_POOL } else { 10 };
            let ranked = |vector| {
                recommend(
                    model,
                    &stack.apply(user, vector),
                    &[histories.of(user), self.portions.validation.of(user)].concat(),
                    depth,
                )
            };
            let mut list = model.base_vector(user).map(ranked).unwrap_or_default();
            if let Some((target, reranker)) = reranker {
                reranker.apply(&mut list, 10, if target == Target::OwnHistory { profile } else { &[] });
            }
            let list = items_of(&list[..list.len().min(10)]);
            Outcome { recall: recall(&list, self.portions.test.of(user)), list }
        };
        self.portions.train.iter().map(outcome).collect()
    }
}
