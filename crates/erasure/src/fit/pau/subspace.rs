//! Finds the directions that a neural classifier reads. Where a leak is not linear but lies in a few directions, as a
//! difference in spread does, projecting those out removes it wholly.

use recuse_compute::{Dense, MatrixExt, Parameters, TensorRng};
use recuse_core::dataset::Classes;
use recuse_core::erasure::Step;
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use tch::{Kind, Tensor};

use super::goal::Goal;
use super::judge::SoftAuc;
use super::projections::Removal;
use crate::cohort::Cohort;

/// One round often finds only a part of the directions.
const ROUNDS: usize = 4;
const HIDDEN: i64 = 32;
const STEPS: usize = 400;
const BATCH: usize = 768;
const LEARNING_RATE: f64 = 0.02;
/// The L2 penalties that the first teacher chooses from.
const PENALTIES: [f64; 3] = [3e-4, 2e-3, 8e-3];
/// A teacher with a lower AUC on the held-out users has found nothing.
const MIN_AUC: f64 = 0.58;
/// A direction is removed if the teacher's gradients along it have this share of their largest mean square.
const MIN_EIGENVALUE_SHARE: f64 = 0.1;
/// Teachers see at most this many points of each user, and this many users.
const POINTS: usize = 4;
const MAX_USERS: usize = 8000;

/// Adds to `removal` what teachers read, round by round. Returns the last projection that `is_affordable`, if any was found.
pub fn fit(
    cohort: &Cohort,
    goals: &[Goal],
    mut removal: Removal,
    is_affordable: impl Fn(&Step) -> bool,
    seed: u64,
    progress: &Progress,
) -> Result<Option<Step>> {
    let mut rng = Rng::new(seed);
    let mut found = None;
    for goal in goals {
        let mut search = Search::new(cohort, goal.classes, &removal);
        for _ in 0..ROUNDS {
            let Some(directions) = search.round(&removal, &mut rng, progress)? else { break };
            removal.remove(&directions);
            let step = removal.freeze();
            if !is_affordable(&step) {
                return Ok(found);
            }
            found = Some(step);
        }
    }
    Ok(found)
}

/// Labelled points, in whitened coordinates.
struct Rows {
    inputs: Tensor,
    memberships: Tensor,
}

impl Rows {
    fn of(cohort: &Cohort, users: std::ops::Range<usize>, classes: &Classes, removal: &Removal) -> Self {
        let labelled: Vec<_> = users.filter(|&row| classes.of(cohort.users[row]).is_some()).take(MAX_USERS).collect();
        let series = cohort.own_series().thinned(&labelled, POINTS);
        let memberships = classes.memberships(&labelled.iter().map(|&row| cohort.users[row]).collect::<Vec<_>>());
        Self {
            inputs: removal.coordinates(&series.points.vectors.tensor()),
            memberships: memberships.tensor().repeat_interleave_self_int(series.per_user as i64, 0, None),
        }
    }
}

/// The search for one attribute's directions.
struct Search {
    training: Rows,
    held_out: Rows,
    penalties: Vec<f64>,
}

impl Search {
    fn new(cohort: &Cohort, classes: &Classes, removal: &Removal) -> Self {
        let [training, held_out] = cohort.split().map(|users| Rows::of(cohort, users, classes, removal));
        Self { training, held_out, penalties: PENALTIES.into() }
    }

    /// Trains a teacher on what `removal` leaves. Returns the whitened directions that it reads, unless it has found nothing.
    fn round(&mut self, removal: &Removal, rng: &mut Rng, progress: &Progress) -> Result<Option<Tensor>> {
        let axes = removal.left_axes();
        if axes.numel() == 0 || [&self.training, &self.held_out].iter().any(|rows| rows.inputs.numel() == 0) {
            return Ok(None);
        }
        let [inputs, tested] = [&self.training, &self.held_out].map(|rows| rows.inputs.mm(&axes.to_kind(Kind::Float)));
        let truth = Matrix::from_tensor(&self.held_out.memberships);

        let mut best = None;
        let mut best_auc = MIN_AUC;
        for penalty in self.penalties.clone() {
            let teacher = Teacher::fit(&inputs, &self.training.memberships, penalty, rng, progress)?;
            let auc = SoftAuc::of(&Matrix::from_tensor(&teacher.logits(&tested).log_softmax(1, None)), &truth).value;
            if auc > best_auc {
                best_auc = auc;
                best = Some(teacher);
                self.penalties = vec![penalty];
            }
        }
        Ok(best.map(|teacher| axes.mm(&teacher.directions(&inputs))))
    }
}

struct Teacher {
    hidden: Dense,
    output: Dense,
}

impl Teacher {
    /// Each class weighs the same.
    fn fit(inputs: &Tensor, memberships: &Tensor, penalty: f64, rng: &mut Rng, progress: &Progress) -> Result<Self> {
        let classes = memberships.size()[1];
        let weights = memberships / (memberships.mean_dim(0, true, None).clamp_min(1e-6) * (classes * BATCH as i64));
        let mut parameters = Parameters::new();
        let teacher = Self {
            hidden: parameters.dense(inputs.size()[1], HIDDEN, 0.4, rng),
            output: parameters.dense(HIDDEN, classes, 0.4, rng),
        };
        let mut optimiser = parameters.adam(LEARNING_RATE, 2.0 * penalty);
        for step in 0..STEPS {
            progress.check()?;
            optimiser.set_lr(LEARNING_RATE * (1.0 - step as f64 / STEPS as f64));
            let rows = rng.rows(BATCH, inputs.size()[0]);
            // With a row for each class: libtorch is slow on very short rows.
            let log_probabilities = teacher.logits(&inputs.index_select(0, &rows)).tr().log_softmax(0, None);
            optimiser.backward_step(&-(log_probabilities * weights.index_select(0, &rows).tr()).sum(None));
        }
        Ok(teacher)
    }

    fn logits(&self, inputs: &Tensor) -> Tensor {
        self.output.forward(&self.hidden.forward(inputs).silu())
    }

    /// The leading eigenvectors of the mean of `g g'`, where `g` is the gradient of a class's probability.
    fn directions(&self, inputs: &Tensor) -> Tensor {
        let inputs = inputs.detach().set_requires_grad(true);
        let probabilities = self.logits(&inputs).softmax(1, None).sum_dim_intlist(0, false, None);
        let outer_product = |probability: Tensor| {
            let gradients = Tensor::run_backward(&[probability], &[&inputs], true, false).remove(0);
            gradients.tr().mm(&gradients).to_kind(Kind::Double)
        };
        let (values, vectors) = probabilities.unbind(0).into_iter().map(outer_product).sum::<Tensor>().linalg_eigh("L");
        let count = values.gt_tensor(&(values.max() * MIN_EIGENVALUE_SHARE)).sum(None).int64_value(&[]);
        vectors.narrow(1, values.size()[0] - count, count)
    }
}
