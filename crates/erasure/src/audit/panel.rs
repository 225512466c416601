//! The attackers: what each one sees, and what it learns from. All are scored on audit users only.

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::{MatrixExt, TensorRng, indices, one_hot};
use recuse_core::audit::{Attacker, Channel};
use recuse_core::dataset::{Classes, ItemKey, UserKey};
use recuse_core::erasure::Stack;
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use strum::VariantArray;
use tch::Tensor;

use super::classifiers::Classifier;
use super::cost::Lists;
use super::statistics::{Predictions, measurable};
use crate::cohort::{Cohort, Cohorts};
use crate::logistic::Logistic;

/// The kernel attackers' cost grows with the cube of this.
const MAX_TARGETS: usize = 3000;
/// Items that are listed less often than these add only noise.
const MAX_BAG_ITEMS: usize = 2000;
/// How many examples the holder of a module makes with it.
const SYNTHETIC_USERS: usize = 20_000;
/// How far they lie from the known users, in standard deviations.
const SYNTHETIC_JITTER: f64 = 0.3;
/// Of the classifier that labels them: scikit-learn's C = 0.1.
const LABELLER_PENALTY: f64 = 10.0;

/// Each attacker's predictions at one stack's output; none if the audit users hold fewer than two classes.
pub struct Attacks {
    pub predictions: Vec<(Attacker, Predictions)>,
    pub targets: usize,
}

impl Attacks {
    /// Without `lists`, the attackers who need them are left out.
    pub fn on(cohorts: &Cohorts, classes: &Classes, observed: Observed, progress: &Progress) -> Result<Self> {
        let (mut rows, mut truth) = classes.among(&cohorts.audit.users);
        rows.truncate(MAX_TARGETS);
        truth.truncate(MAX_TARGETS);
        let attackers = if measurable(&truth, classes.count()).count() < 2 { &[] } else { Attacker::VARIANTS };

        let victims = Victims { known: &cohorts.fit, classes, observed, rows, truth };
        let attack = |&attacker: &Attacker| {
            progress.check()?;
            Ok(victims.scores(attacker).map(|scores| (attacker, Predictions::new(&scores, &victims.truth))))
        };
        let predictions = attackers.par_iter().with_max_len(1).map(attack).collect::<Result<Vec<_>>>()?;
        Ok(Self { predictions: predictions.into_iter().flatten().collect(), targets: victims.truth.len() })
    }

    pub fn strongest(&self, channel: Channel) -> Option<&Predictions> {
        let able = self.predictions.iter().filter(|(attacker, _)| attacker.channel() == channel);
        able.map(|(_, predictions)| predictions).max_by(|a, b| a.auc_value().total_cmp(&b.auc_value()))
    }
}

/// What the audit users are served through one stack, or through none.
#[derive(Clone, Copy)]
pub struct Observed<'a> {
    pub stack: Option<&'a Stack>,
    pub vectors: &'a Matrix,
    /// With the item vectors, which a client can export.
    pub lists: Option<(&'a Lists, &'a Matrix)>,
}

struct Victims<'a> {
    observed: Observed<'a>,
    /// Users whose unerased vectors and labels an attacker may have got hold of.
    known: &'a Cohort,
    classes: &'a Classes,
    /// The labelled audit users, and their classes.
    rows: Vec<usize>,
    truth: Vec<usize>,
}

impl Victims<'_> {
    /// A score for each victim and class, if the attacker has anything to look at.
    fn scores(&self, attacker: Attacker) -> Option<Matrix> {
        let vectors = self.observed.vectors.select(self.rows.iter().copied());
        let lists = || {
            let (lists, _) = self.observed.lists?;
            Some(self.rows.iter().map(|&row| lists.outcomes[row].list.as_slice()).collect_vec())
        };
        let cross_validated = |classifier: Classifier, inputs: &Matrix| {
            classifier.cross_validate(inputs, &self.truth, &one_hot(&self.truth, self.classes.count()))
        };
        let trained_on =
            |(train, targets)| Matrix::from_tensor(&Classifier::Mlp.scores(&train, &targets, &vectors.tensor()));
        Some(match attacker {
            Attacker::Linear => cross_validated(Classifier::Logistic, &vectors),
            Attacker::Quadratic => cross_validated(Classifier::Quadratic, &vectors),
            Attacker::Mlp => cross_validated(Classifier::Mlp, &vectors),
            Attacker::Kernel => cross_validated(Classifier::Kernel, &vectors),
            Attacker::UncoveredUsers => trained_on(self.known.labelled(self.classes)),
            Attacker::ModuleHolder => trained_on(self.synthesise()),
            Attacker::ListItems => cross_validated(Classifier::Bag, &bags(&lists()?)),
            Attacker::ListProfile => cross_validated(Classifier::Kernel, &profiles(self.observed.lists?.1, &lists()?)),
        })
    }

    /// Invents users near the known ones, labels them while they are unerased, then erases them.
    fn synthesise(&self) -> (Tensor, Tensor) {
        let (labelled, targets) = self.known.labelled(self.classes);
        let labeller = Logistic::fit(&labelled, &targets, LABELLER_PENALTY);

        let known = self.known.vectors.tensor();
        let jitter = Rng::new(0).normals(SYNTHETIC_USERS as i64, known.size()[1], SYNTHETIC_JITTER)
            * known.std_dim(0, false, true);
        let invented =
            known.index_select(0, &indices((0..self.known.users.len()).cycle().take(SYNTHETIC_USERS))) + jitter;

        // Keys that no user has.
        let users = (0..SYNTHETIC_USERS as u32).map(|number| UserKey(u32::MAX - number)).collect();
        let cohort = Cohort { users, vectors: Matrix::from_tensor(&invented) };
        (cohort.through(self.observed.stack).tensor(), labeller.probabilities(&invented))
    }
}

/// One 0/1 column for each of the items that are listed most often.
fn bags(lists: &[&[ItemKey]]) -> Matrix {
    let counts = lists.iter().copied().flatten().counts();
    let frequent = counts.into_iter().sorted_by_key(|&(item, count)| (std::cmp::Reverse(count), item));
    let columns: std::collections::HashMap<_, _> = frequent.map(|(item, _)| item).zip(0..MAX_BAG_ITEMS).collect();
    let mut bags = Matrix::zeros(lists.len(), columns.len().max(1));
    for (row, list) in lists.iter().enumerate() {
        list.iter().filter_map(|item| columns.get(item)).for_each(|&column| bags.row_mut(row)[column] = 1.0);
    }
    bags
}

/// The sum of each list's item vectors.
fn profiles(items: &Matrix, lists: &[&[ItemKey]]) -> Matrix {
    let mut profiles = Matrix::zeros(lists.len(), items.dim());
    for (row, list) in lists.iter().enumerate() {
        for item in *list {
            profiles.row_mut(row).iter_mut().zip(items.row(item.row())).for_each(|(sum, value)| *sum += value);
        }
    }
    profiles
}
