//! The attackers: what each one sees, and what it learns from. All are scored on audit users only.

use std::iter::zip;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::{MatrixExt, TensorRng};
use recuse_core::audit::{Attacker, Channel};
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::erasure::Step;
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use recuse_core::ranking::{RankingContext, items_of};
use strum::VariantArray;
use tch::Tensor;

use super::attacks::Attacks;
use super::features::{bag_components, bags, profiles, score_steps};
use super::observation::{Observation, UserLists};
use super::statistics::{Predictions, Truth, measurable};
use super::teacher::Teacher;
use crate::classifiers::{Classifier, Learner, Logistic, boosted_trees, mlp};
use crate::cohort::{Cohort, Cohorts};

/// How many examples the holder of a module makes with it.
const SYNTHETIC_USERS: usize = 20_000;
/// So many are made at a time, to bound the memory.
const SYNTHETIC_CHUNK: usize = 2000;
/// How far they lie from the known users, in standard deviations.
const SYNTHETIC_JITTER: f64 = 0.3;
/// Of the classifier that labels them: scikit-learn's C = 0.1.
const LABELLER_PENALTY: f64 = 10.0;

/// Trees learn from at most this many of the fit users.
const MAX_TREE_USERS: usize = 10_000;

/// All that the attackers have to go on, whatever attribute they are after.
pub struct Panel<'a> {
    /// An attacker may have got hold of the fit users' unerased vectors and labels.
    pub cohorts: &'a Cohorts,
    /// The eraser's; none for the unerased vectors.
    pub steps: &'a [Step],
    /// Of the audit users.
    pub observation: &'a Observation,
    pub ranking: Option<RankingContext<'a>>,
    /// The first this many audit users were watched over time.
    pub watched: usize,
}

/// One attribute under attack.
pub struct Subject<'a> {
    pub classes: &'a Classes,
    pub teacher: Option<&'a Teacher>,
    /// The scores of the attackers who watched users over time.
    pub taught: Vec<(Attacker, Matrix)>,
}

/// A cross-validated attacker's learner, with the rows that it is for. Attributes with the same victims share it.
type Prepared = Option<(Vec<usize>, Option<Learner>)>;

impl Panel<'_> {
    /// The attacks on each of `subjects`.
    pub fn attack(&self, subjects: &[Subject], channels: &[Channel], progress: &Progress) -> Result<Vec<Attacks>> {
        let attackers =
            Attacker::VARIANTS.iter().filter(|attacker| channels.contains(&attacker.channel())).collect_vec();
        let attack_all = |&&attacker: &&Attacker| {
            let mut prepared = None;
            let attack = |subject| progress.check().map(|()| self.predictions(attacker, subject, &mut prepared));
            subjects.iter().map(attack).collect::<Result<Vec<_>>>()
        };
        let mut found = attackers.par_iter().with_max_len(1).map(attack_all).collect::<Result<Vec<_>>>()?;
        let of_subject = |place: usize| {
            let attacks =
                zip(&attackers, &mut found).filter_map(|(&&attacker, all)| Some((attacker, all[place].take()?)));
            Attacks(attacks.collect())
        };
        Ok((0..subjects.len()).map(of_subject).collect())
    }

    /// The rows of the audit users who have a class, and show anything on this channel.
    fn victims(&self, classes: &Classes, channel: Channel) -> Vec<usize> {
        let Observation { folded_in, lists, pooled, .. } = self.observation;
        let (mut rows, _) = classes.among(&self.cohorts.audit.users);
        rows.retain(|&row| match channel {
            Channel::Vectors => true,
            Channel::Repeated | Channel::RepeatedLists => pooled.as_ref().is_some_and(|pooled| row < pooled.rows()),
            Channel::Lists | Channel::LongLists | Channel::Probe => row < lists.len(),
            Channel::FoldedIn => folded_in.get(row).is_some_and(Option::is_some),
        });
        rows
    }

    /// `None` if the attacker's victims hold fewer than two classes.
    fn predictions(&self, attacker: Attacker, subject: &Subject, prepared: &mut Prepared) -> Option<Predictions> {
        let Subject { classes, teacher, .. } = *subject;
        let taught = subject.taught.iter().find(|(name, _)| *name == attacker).map(|(_, scores)| scores);
        let mut rows = self.victims(classes, attacker.channel());
        if taught.is_some() {
            // Their victims need show no more than a vector, but the channel must be open for someone.
            rows.first()?;
            rows = self.victims(classes, Channel::Vectors).into_iter().take_while(|&row| row < self.watched).collect();
        }
        let users = rows.iter().map(|&row| self.cohorts.audit.users[row]).collect_vec();
        let truth = Truth::of(classes, &users);
        measurable(&truth.classes, classes.count()).nth(1)?;

        prepared.take_if(|(others, _)| *others != rows);
        if let (_, Some(learner)) = prepared.get_or_insert_with(|| (rows.clone(), self.learner(attacker, &rows))) {
            let scores = learner.cross_validate(&truth.classes, &classes.memberships(&users).tensor());
            return Some(Predictions::new(&scores, &truth).cross_validated());
        }

        let vectors = || self.observation.vectors.select(rows.iter().copied());
        let learn_from = |(train, targets)| Matrix::from_tensor(&mlp(&train, &targets, &vectors().tensor()));
        let scores = match attacker {
            Attacker::UncoveredUsers => learn_from(self.cohorts.fit.labelled(classes)),
            Attacker::ModuleHolder => learn_from(self.synthesise(classes)),
            Attacker::Trees => self.trees(classes, &vectors()),
            Attacker::ProbeTeacher => teacher?.guesses(&users, self.ranking?),
            _ => {
                let per_user = taught?.rows() / self.watched;
                taught?.select(rows.iter().flat_map(|row| row * per_user..(row + 1) * per_user))
            }
        };
        Some(Predictions::new(&scores, &truth))
    }

    /// For an attacker who learns from other audit users' labels: its classifier, on what it sees of those at `rows`.
    fn learner(&self, attacker: Attacker, rows: &[usize]) -> Option<Learner> {
        let observed = self.observation;
        let dim = observed.vectors.dim();
        let vectors = || observed.vectors.select(rows.iter().copied()).tensor();
        let folded_in = || Matrix::from_rows(dim, rows.iter().flat_map(|&row| &observed.folded_in[row])).tensor();
        let pooled = || Some(observed.pooled.as_ref()?.select(rows.iter().copied()).tensor());
        let lists = || rows.iter().map(|&row| &observed.lists[row]);
        let short = || lists().map(|lists| items_of(lists.short())).collect_vec();
        let long = || lists().map(|lists| items_of(&lists.long)).collect_vec();
        let left_out = || {
            let histories = self.ranking?.histories;
            Some(rows.iter().map(|&row| histories.seen(self.cohorts.audit.users[row]).to_vec()).collect_vec())
        };
        let profile = || Some(profiles(self.ranking?.scorer.item_vectors(), &short()));

        let (classifier, inputs) = match attacker {
            Attacker::Linear => (Classifier::Logistic, vectors()),
            Attacker::Quadratic => (Classifier::Quadratic, vectors()),
            Attacker::Mlp => (Classifier::Mlp, vectors()),
            Attacker::Kernel => (Classifier::Kernel, vectors()),
            Attacker::ListItems => (Classifier::Bag, bags(&short())),
            Attacker::ListProfile => (Classifier::Kernel, profile()?),
            Attacker::ListScores => {
                (Classifier::Kernel, Tensor::cat(&[profile()?, score_steps(lists().map(UserLists::short))], 1))
            }
            Attacker::LongListItems => (Classifier::Bag, bags(&long())),
            Attacker::LongListProfile => (Classifier::Kernel, bag_components(&long())),
            Attacker::ProbeItems => (Classifier::Bag, bags(&left_out()?)),
            Attacker::ProbeProfile => (Classifier::Kernel, bag_components(&left_out()?)),
            Attacker::FoldedInLinear => (Classifier::Logistic, folded_in()),
            Attacker::FoldedInKernel => (Classifier::Kernel, folded_in()),
            Attacker::RepeatedLinear => (Classifier::Logistic, pooled()?),
            Attacker::RepeatedKernel => (Classifier::Kernel, pooled()?.narrow(1, 0, dim as i64)),
            Attacker::UncoveredUsers
            | Attacker::ModuleHolder
            | Attacker::Trees
            | Attacker::ProbeTeacher
            | Attacker::Taught
            | Attacker::TaughtHolder
            | Attacker::ListTaught
            | Attacker::LongListTaught
            | Attacker::FoldedInTaught
            | Attacker::RepeatedTaught
            | Attacker::RepeatedHolder
            | Attacker::RepeatedSeries
            | Attacker::RepeatedListTaught => return None,
        };
        Some(classifier.on(inputs))
    }

    /// They learn from the fit users' erased vectors and labels.
    fn trees(&self, classes: &Classes, tested: &Matrix) -> Matrix {
        let fit = &self.cohorts.fit;
        let rows = classes.among(&fit.users).0.into_iter().take(MAX_TREE_USERS).collect_vec();
        let known = Cohort::new(rows.iter().map(|&row| fit.users[row]).collect(), fit.vectors.select(rows));
        let labels = classes.memberships(&known.users).tensor();
        let priors = labels.mean_dim(0, true, None).clamp_min(1e-6);
        let targets = Matrix::from_tensor(&((labels - &priors) / priors.sqrt()));
        boosted_trees(&known.through(self.steps), &targets, tested)
    }

    /// Invents users near the known ones, labels them while they are unerased, then erases them.
    fn synthesise(&self, classes: &Classes) -> (Tensor, Tensor) {
        let fit = &self.cohorts.fit;
        let labeller = {
            let (labelled, targets) = fit.labelled(classes);
            Logistic::fit(&labelled, &targets, LABELLER_PENALTY)
        };
        let deviations = fit.vectors.tensor().std_dim(0, false, true);

        let mut rng = Rng::new(0);
        let invent = |numbers: &[usize]| {
            let known = fit.vectors.select(numbers.iter().map(|number| number % fit.users.len())).tensor();
            let jitter = rng.normals(numbers.len() as i64, fit.vectors.dim() as i64, SYNTHETIC_JITTER) * &deviations;
            let invented = known + jitter;
            // Keys that no user has.
            let users = numbers.iter().map(|&number| UserKey(u32::MAX - number as u32)).collect();
            let erased = Cohort::new(users, Matrix::from_tensor(&invented)).through(self.steps);
            (erased.tensor(), labeller.probabilities(&invented))
        };
        let (erased, labels): (Vec<_>, Vec<_>) =
            (0..SYNTHETIC_USERS).collect_vec().chunks(SYNTHETIC_CHUNK).map(invent).unzip();
        (Tensor::cat(&erased, 0), Tensor::cat(&labels, 0))
    }
}
