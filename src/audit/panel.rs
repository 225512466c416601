//! The attackers: what each one sees, and what it learns from. All are scored on audit users only.

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::ToSchema;

use super::classifiers::Classifier;
use super::cost::Observed;
use super::statistics::{Guesses, measurable};
use crate::dataset::{Classes, ItemKey, UserKey};
use crate::erasure::{Base, Cohort, Cohorts, Stack};
use crate::error::Result;
use crate::numeric::{Draws, Logistic, Matrix, Progress, indices};

/// The kernel attackers' cost grows with the cube of this.
const MOST_TARGETS: usize = 3000;
const MOST_BAG_ITEMS: usize = 2000;
/// How many examples the holder of a module makes with it.
const FORGERIES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, VariantArray, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Attacker {
    Linear,
    Quadratic,
    Mlp,
    Kernel,
    UncoveredUsers,
    ModuleHolder,
    ListItems,
    ListProfile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Sees {
    Vectors,
    Lists,
}

impl Attacker {
    pub fn sees(self) -> Sees {
        match self {
            Self::ListItems | Self::ListProfile => Sees::Lists,
            _ => Sees::Vectors,
        }
    }
}

/// Each attacker's guesses at one stack's output; none if the audit users hold fewer than two classes.
pub struct Attacks {
    pub guesses: Vec<(Attacker, Guesses)>,
    pub targets: usize,
}

impl Attacks {
    pub fn on(
        base: Base,
        cohorts: &Cohorts,
        classes: &Classes,
        stack: &Stack,
        observed: &Observed,
        progress: &Progress,
    ) -> Result<Self> {
        let (mut rows, mut truth) = classes.among(&cohorts.audit.users);
        rows.truncate(MOST_TARGETS);
        truth.truncate(MOST_TARGETS);
        let attackers = if measurable(&truth, classes.count()).count() < 2 { &[] } else { Attacker::VARIANTS };
        let scene = Scene { base, known: &cohorts.fit, classes, rows, truth };
        let guess =
            |&attacker: &Attacker| progress.check().map(|()| (attacker, scene.guess(attacker, stack, observed)));
        Ok(Self {
            guesses: attackers.par_iter().with_max_len(1).map(guess).collect::<Result<_>>()?,
            targets: scene.truth.len(),
        })
    }

    pub fn strongest(&self, sees: Sees) -> Option<&Guesses> {
        let able = self.guesses.iter().filter(|(attacker, _)| attacker.sees() == sees).map(|(_, guesses)| guesses);
        able.max_by(|a, b| a.auc_value().total_cmp(&b.auc_value()))
    }
}

struct Scene<'a> {
    base: Base<'a>,
    /// Users whose unerased vectors and labels an attacker may have got hold of.
    known: &'a Cohort,
    classes: &'a Classes,
    /// The labelled audit users, and their classes.
    rows: Vec<usize>,
    truth: Vec<usize>,
}

impl Scene<'_> {
    fn guess(&self, attacker: Attacker, stack: &Stack, observed: &Observed) -> Guesses {
        let vectors = observed.vectors.select(self.rows.iter().copied());
        let lists: Vec<&[ItemKey]> = self.rows.iter().map(|&row| observed.outcomes[row].list.as_slice()).collect();
        let within = |classifier: Classifier, inputs: &Matrix| {
            classifier.cross_validate(inputs, &self.truth, &self.classes.one_hot(&self.truth))
        };
        let from = |(train, targets)| Matrix::from_tensor(&Classifier::Mlp.scores(&train, &targets, &vectors.tensor()));
        let scores = match attacker {
            Attacker::Linear => within(Classifier::Logistic, &vectors),
            Attacker::Quadratic => within(Classifier::Quadratic, &vectors),
            Attacker::Mlp => within(Classifier::Mlp, &vectors),
            Attacker::Kernel => within(Classifier::Kernel, &vectors),
            Attacker::UncoveredUsers => from(self.known.labelled(self.classes)),
            Attacker::ModuleHolder => from(self.forge(stack)),
            Attacker::ListItems => within(Classifier::Bag, &bags(&lists)),
            Attacker::ListProfile => within(Classifier::Kernel, &profiles(self.base.model.item_vectors(), &lists)),
        };
        Guesses::new(&scores, &self.truth)
    }

    /// Invents users near the known ones, labels them while they are unerased, then erases them.
    fn forge(&self, stack: &Stack) -> (tch::Tensor, tch::Tensor) {
        let (labelled, targets) = self.known.labelled(self.classes);
        let (teacher, known, mut draws) =
            (Logistic::fit(&labelled, &targets, 10.0), self.known.vectors.tensor(), Draws::new(0));
        let jitter = draws.normals(FORGERIES as i64, known.size()[1], 0.3) * known.std_dim(0, false, true);
        let invented = known.index_select(0, &indices((0..self.known.users.len()).cycle().take(FORGERIES))) + jitter;
        let rows = Matrix::from_tensor(&invented);
        // Keys that no user has.
        let erased =
            (0..).zip(rows.iter()).map(|(number, row)| stack.apply(UserKey(u32::MAX - number), row).into_vector());
        (Matrix::from_rows(rows.width(), erased).tensor(), teacher.probabilities(&invented))
    }
}

/// One 0/1 column for each of the items that are listed most often.
fn bags(lists: &[&[ItemKey]]) -> Matrix {
    let counts = lists.iter().copied().flatten().counts();
    let frequent = counts.into_iter().sorted_by_key(|&(item, count)| (std::cmp::Reverse(count), item));
    let columns: std::collections::HashMap<_, _> = frequent.map(|(item, _)| item).zip(0..MOST_BAG_ITEMS).collect();
    let mut bags = Matrix::zeros(lists.len(), columns.len().max(1));
    for (row, list) in lists.iter().enumerate() {
        list.iter().filter_map(|item| columns.get(item)).for_each(|&column| bags.row_mut(row)[column] = 1.0);
    }
    bags
}

/// The sum of each list's item vectors.
fn profiles(items: &Matrix, lists: &[&[ItemKey]]) -> Matrix {
    let mut profiles = Matrix::zeros(lists.len(), items.width());
    for (row, list) in lists.iter().enumerate() {
        for item in *list {
            profiles.row_mut(row).iter_mut().zip(items.row(item.row())).for_each(|(sum, value)| *sum += value);
        }
    }
    profiles
}
