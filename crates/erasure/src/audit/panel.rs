//! The attackers: what each one sees, and what it learns from. All are scored on audit users only.

use std::cell::Cell;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::{MatrixExt, TensorRng, indices};
use recuse_core::audit::{Attacker, Channel};
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::erasure::Stack;
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use recuse_core::ranking::{RankingContext, items_of};
use strum::VariantArray;
use tch::Tensor;

use super::attacks::Attacks;
use super::classifiers::{Classifier, mlp};
use super::features::{bag_components, bags, profiles, score_steps};
use super::observation::{Observation, UserLists};
use super::statistics::{Predictions, Truth, measurable};
use super::teacher::Teacher;
use super::timelines::MAX_WATCHED_USERS;
use super::trees::boosted_trees;
use crate::cohort::{Cohort, Cohorts};
use crate::logistic::Logistic;

/// How many examples the holder of a module makes with it.
const SYNTHETIC_USERS: usize = 20_000;
/// How far they lie from the known users, in standard deviations.
const SYNTHETIC_JITTER: f64 = 0.3;
/// Of the classifier that labels them: scikit-learn's C = 0.1.
const LABELLER_PENALTY: f64 = 10.0;

/// Trees learn from at most this many of the fit users.
const MAX_TREE_USERS: usize = 10_000;

/// All that the attackers have to go on.
pub struct Panel<'a> {
    /// An attacker may have got hold of the fit users' unerased vectors and labels.
    pub cohorts: &'a Cohorts,
    pub classes: &'a Classes,
    pub stack: Option<&'a Stack>,
    /// Of the audit users.
    pub observation: &'a Observation,
    pub ranking: Option<RankingContext<'a>>,
    pub teacher: Option<&'a Teacher>,
    /// The scores of those who watched the first of the labelled audit users over time.
    pub taught: &'a [(Attacker, Matrix)],
}

impl Panel<'_> {
    pub fn attack(&self, channels: &[Channel], progress: &Progress) -> Result<Attacks> {
        let attackers =
            Attacker::VARIANTS.iter().filter(|attacker| channels.contains(&attacker.channel())).collect_vec();
        let attack = |&&attacker: &&Attacker| {
            progress.check()?;
            Ok(self.predictions(attacker).map(|predictions| (attacker, predictions)))
        };
        let found = attackers.par_iter().with_max_len(1).map(attack).collect::<Result<Vec<_>>>()?;
        Ok(Attacks(found.into_iter().flatten().collect()))
    }

    /// The rows of the audit users who have a class, and show anything on this channel.
    fn victims(&self, channel: Channel) -> Vec<usize> {
        let Observation { folded_in, lists, pooled, .. } = self.observation;
        let (mut rows, _) = self.classes.among(&self.cohorts.audit.users);
        rows.retain(|&row| match channel {
            Channel::Vectors => true,
            Channel::Repeated | Channel::RepeatedLists => pooled.is_some(),
            Channel::Lists | Channel::LongLists | Channel::Probe => row < lists.len(),
            Channel::FoldedIn => folded_in.get(row).is_some_and(Option::is_some),
        });
        rows
    }

    /// `None` if the attacker's victims hold fewer than two classes.
    fn predictions(&self, attacker: Attacker) -> Option<Predictions> {
        let taught = self.taught.iter().find(|(name, _)| *name == attacker).map(|(_, scores)| scores);
        let mut rows = self.victims(attacker.channel());
        if taught.is_some() {
            // Their victims need show no more than a vector, but the channel must be open for someone.
            rows.first()?;
            rows = self.victims(Channel::Vectors).into_iter().take(MAX_WATCHED_USERS).collect();
        }
        let users = rows.iter().map(|&row| self.cohorts.audit.users[row]).collect_vec();
        let truth = Truth::of(self.classes, &users);
        measurable(&truth.classes, self.classes.count()).nth(1)?;

        let observed = self.observation;
        let vectors = || observed.vectors.select(rows.iter().copied()).tensor();
        let folded_in = || {
            Matrix::from_rows(observed.vectors.dim(), rows.iter().flat_map(|&row| &observed.folded_in[row])).tensor()
        };
        let pooled = || Some(observed.pooled.as_ref()?.select(rows.iter().copied()).tensor());
        let lists = || rows.iter().map(|&row| &observed.lists[row]);
        let short = || lists().map(|lists| items_of(lists.short())).collect_vec();
        let long = || lists().map(|lists| items_of(&lists.long)).collect_vec();
        let left_out = || {
            self.ranking.map(|ranking| users.iter().map(|&user| ranking.histories.seen(user).to_vec()).collect_vec())
        };
        let profile = || Some(profiles(self.ranking?.scorer.item_vectors(), &short()));

        let targets = self.classes.memberships(&users).tensor();
        let is_cross_validated = Cell::new(false);
        let learn = |classifier: Classifier, inputs: Tensor| {
            is_cross_validated.set(true);
            classifier.cross_validate(&inputs, &truth.classes, &targets)
        };
        let learn_from = |(train, targets)| Matrix::from_tensor(&mlp(&train, &targets, &vectors()));
        let scores = match attacker {
            Attacker::Linear => learn(Classifier::Logistic, vectors()),
            Attacker::Quadratic => learn(Classifier::Quadratic, vectors()),
            Attacker::Mlp => learn(Classifier::Mlp, vectors()),
            Attacker::Kernel => learn(Classifier::Kernel, vectors()),
            Attacker::UncoveredUsers => learn_from(self.cohorts.fit.labelled(self.classes)),
            Attacker::ModuleHolder => learn_from(self.synthesise()),
            Attacker::Trees => self.trees(&observed.vectors.select(rows.iter().copied())),
            Attacker::ListItems => learn(Classifier::Bag, bags(&short())),
            Attacker::ListProfile => learn(Classifier::Kernel, profile()?),
            Attacker::ListScores => {
                learn(Classifier::Kernel, Tensor::cat(&[profile()?, score_steps(lists().map(UserLists::short))], 1))
            }
            Attacker::LongListItems => learn(Classifier::Bag, bags(&long())),
            Attacker::LongListProfile => learn(Classifier::Kernel, bag_components(&long())),
            Attacker::ProbeItems => learn(Classifier::Bag, bags(&left_out()?)),
            Attacker::ProbeProfile => learn(Classifier::Kernel, bag_components(&left_out()?)),
            Attacker::ProbeTeacher => self.teacher?.guesses(&users, self.ranking?),
            Attacker::FoldedInLinear => learn(Classifier::Logistic, folded_in()),
            Attacker::FoldedInKernel => learn(Classifier::Kernel, folded_in()),
            Attacker::RepeatedLinear => learn(Classifier::Logistic, pooled()?),
            Attacker::RepeatedKernel => {
                learn(Classifier::Kernel, pooled()?.narrow(1, 0, observed.vectors.dim() as i64))
            }
            Attacker::Taught
            | Attacker::TaughtHolder
            | Attacker::ListTaught
            | Attacker::LongListTaught
            | Attacker::FoldedInTaught
            | Attacker::RepeatedTaught
            | Attacker::RepeatedHolder
            | Attacker::RepeatedListTaught => taught?.clone(),
        };
        let mut predictions = Predictions::new(&scores, &truth);
        predictions.is_cross_validated = is_cross_validated.get();
        Some(predictions)
    }

    /// They learn from the fit users' erased vectors and labels.
    fn trees(&self, tested: &Matrix) -> Matrix {
        let fit = &self.cohorts.fit;
        let rows = self.classes.among(&fit.users).0.into_iter().take(MAX_TREE_USERS).collect_vec();
        let known = Cohort::new(rows.iter().map(|&row| fit.users[row]).collect(), fit.vectors.select(rows));
        let labels = self.classes.memberships(&known.users).tensor();
        let priors = labels.mean_dim(0, true, None).clamp_min(1e-6);
        let targets = Matrix::from_tensor(&((labels - &priors) / priors.sqrt()));
        boosted_trees(&known.through(self.stack), &targets, tested)
    }

    /// Invents users near the known ones, labels them while they are unerased, then erases them.
    fn synthesise(&self) -> (Tensor, Tensor) {
        let (labelled, targets) = self.cohorts.fit.labelled(self.classes);
        let labeller = Logistic::fit(&labelled, &targets, LABELLER_PENALTY);

        let known = self.cohorts.fit.vectors.tensor();
        let jitter = Rng::new(0).normals(SYNTHETIC_USERS as i64, known.size()[1], SYNTHETIC_JITTER)
            * known.std_dim(0, false, true);
        let invented =
            known.index_select(0, &indices((0..self.cohorts.fit.users.len()).cycle().take(SYNTHETIC_USERS))) + jitter;

        // Keys that no user has.
        let users = (0..SYNTHETIC_USERS as u32).map(|number| UserKey(u32::MAX - number)).collect();
        let cohort = Cohort::new(users, Matrix::from_tensor(&invented));
        (cohort.through(self.stack).tensor(), labeller.probabilities(&invented))
    }
}
