//! The attackers: what each one sees, and what it learns from. All are scored on audit users only.

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::{MatrixExt, TensorRng, indices};
use recuse_core::audit::{Attacker, Channel};
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::erasure::Stack;
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use recuse_core::ranking::items_of;
use strum::VariantArray;
use tch::Tensor;

use super::classifiers::{Classifier, mlp};
use super::features::{bag_components, bags, profiles, score_steps};
use super::observation::{Observation, UserLists};
use super::statistics::{Predictions, Truth, measurable};
use crate::cohort::{Cohort, Cohorts};
use crate::logistic::Logistic;

/// How many examples the holder of a module makes with it.
const SYNTHETIC_USERS: usize = 20_000;
/// How far they lie from the known users, in standard deviations.
const SYNTHETIC_JITTER: f64 = 0.3;
/// Of the classifier that labels them: scikit-learn's C = 0.1.
const LABELLER_PENALTY: f64 = 10.0;

/// The predictions of each attacker who had anything to look at.
pub struct Attacks(pub Vec<(Attacker, Predictions)>);

impl Attacks {
    pub fn strongest(&self, channel: Channel) -> Option<&Predictions> {
        let able = self.0.iter().filter(|(attacker, _)| attacker.channel() == channel);
        able.map(|(_, predictions)| predictions).max_by(|a, b| a.auc_value().total_cmp(&b.auc_value()))
    }
}

/// All that the attackers have to go on.
pub struct Panel<'a> {
    /// An attacker may have got hold of the fit users' unerased vectors and labels.
    pub cohorts: &'a Cohorts,
    pub classes: &'a Classes,
    pub stack: Option<&'a Stack>,
    /// Of the audit users.
    pub observation: &'a Observation,
    pub item_vectors: Option<&'a Matrix>,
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
            Channel::Repeated => pooled.is_some(),
            Channel::Lists | Channel::LongLists | Channel::Probe => row < lists.len(),
            Channel::FoldedIn => folded_in.get(row).is_some_and(Option::is_some),
        });
        rows
    }

    /// `None` if the attacker's victims hold fewer than two classes.
    fn predictions(&self, attacker: Attacker) -> Option<Predictions> {
        let rows = self.victims(attacker.channel());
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
        let left_out = || lists().map(|lists| lists.left_out.clone()).collect_vec();
        let profile = || Some(profiles(self.item_vectors?, &short()));

        let targets = self.classes.memberships(&users).tensor();
        let learn =
            |classifier: Classifier, inputs: Tensor| classifier.cross_validate(&inputs, &truth.classes, &targets);
        let learn_from = |(train, targets)| Matrix::from_tensor(&mlp(&train, &targets, &vectors()));
        let scores = match attacker {
            Attacker::Linear => learn(Classifier::Logistic, vectors()),
            Attacker::Quadratic => learn(Classifier::Quadratic, vectors()),
            Attacker::Mlp => learn(Classifier::Mlp, vectors()),
            Attacker::Kernel => learn(Classifier::Kernel, vectors()),
            Attacker::UncoveredUsers => learn_from(self.cohorts.fit.labelled(self.classes)),
            Attacker::ModuleHolder => learn_from(self.synthesise()),
            Attacker::ListItems => learn(Classifier::Bag, bags(&short())),
            Attacker::ListProfile => learn(Classifier::Kernel, profile()?),
            Attacker::ListScores => {
                learn(Classifier::Kernel, Tensor::cat(&[profile()?, score_steps(lists().map(UserLists::short))], 1))
            }
            Attacker::LongListItems => learn(Classifier::Bag, bags(&long())),
            Attacker::LongListProfile => learn(Classifier::Kernel, bag_components(&long())),
            Attacker::ProbeItems => learn(Classifier::Bag, bags(&left_out())),
            Attacker::ProbeProfile => learn(Classifier::Kernel, bag_components(&left_out())),
            Attacker::FoldedInLinear => learn(Classifier::Logistic, folded_in()),
            Attacker::FoldedInKernel => learn(Classifier::Kernel, folded_in()),
            Attacker::RepeatedLinear => learn(Classifier::Logistic, pooled()?),
            Attacker::RepeatedKernel => {
                learn(Classifier::Kernel, pooled()?.narrow(1, 0, observed.vectors.dim() as i64))
            }
        };
        Some(Predictions::new(&scores, &truth))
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
