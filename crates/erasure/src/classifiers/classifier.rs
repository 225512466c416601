//! The classifiers that attackers use. Each weighs the classes equally, so its highest score is its
//! best guess for balanced accuracy.

use recuse_compute::{MatrixExt, indices, main_components, ridge};
use recuse_core::numeric::{Matrix, Rng};
use tch::{Kind, Tensor};

use super::logistic::{Logistic, Standardiser};
use super::perceptron::logits;
use super::regression::Ridge;

const FOLDS: usize = 5;
/// Ridge penalties; the first is scikit-learn's default.
const LOGISTIC_PENALTY: f64 = 1.0;
const KERNEL_PENALTY: f64 = 2.0;
const BAG_PENALTY_PER_ITEM: f64 = 5.0;
const MAX_QUADRATIC_DIM: i64 = 128;
/// Added to each class's variances, which a projection leaves at 0 in some directions.
const VARIANCE_FLOOR: f64 = 0.03;

#[derive(Clone, Copy, Debug)]
pub enum Classifier {
    Logistic,
    /// One Gaussian for each class.
    Quadratic,
    Mlp,
    /// Ridge regression with a Gaussian kernel.
    Kernel,
    /// Ridge regression on 0/1 columns, which standardising would only make noisier.
    Bag,
}

/// A classifier with its inputs, and all that can be worked out from them without the targets.
pub enum Learner {
    /// The function is given training rows, their targets, and the rows to score.
    Direct(fn(&Tensor, &Tensor, &Tensor) -> Tensor, Tensor),
    Ridge(Ridge),
}

impl Classifier {
    pub fn on(self, inputs: Tensor) -> Learner {
        match self {
            Self::Logistic => Learner::Direct(logistic, inputs),
            Self::Quadratic => Learner::Direct(gaussians, narrowed(&inputs)),
            Self::Mlp => Learner::Direct(mlp, inputs),
            Self::Kernel => Learner::Ridge(Ridge::gaussian(&Standardiser::fit(&inputs).apply(&inputs), KERNEL_PENALTY)),
            Self::Bag => {
                let items = inputs.sum(None).double_value(&[]) / inputs.size()[0] as f64;
                let centred = &inputs - inputs.mean_dim(0, true, None);
                Learner::Ridge(Ridge::linear(centred, BAG_PENALTY_PER_ITEM * items.max(1.0)))
            }
        }
    }
}

impl Learner {
    /// Scores each class for every row, by a classifier that learnt `targets` from the other folds.
    pub fn cross_validate(&self, classes: &[usize], targets: &Tensor) -> Matrix {
        by_fold(classes, targets, |train, targets, test| match self {
            Self::Direct(scores, inputs) => {
                scores(&inputs.index_select(0, train), targets, &inputs.index_select(0, test))
            }
            Self::Ridge(ridge) => ridge.predict(train, &(targets / prior(targets) - 1.0), test),
        })
    }
}

/// `scores` is given a fold's training rows, their targets, and its test rows.
fn by_fold(classes: &[usize], targets: &Tensor, scores: impl Fn(&Tensor, &Tensor, &Tensor) -> Tensor) -> Matrix {
    let mut all = targets.zeros_like();
    for (train, test) in stratified_folds(classes) {
        let train = indices(train);
        let test = indices(test);
        all = all.index_copy(0, &test, &scores(&train, &targets.index_select(0, &train), &test));
    }
    Matrix::from_tensor(&all)
}

fn prior(targets: &Tensor) -> Tensor {
    targets.mean_dim(0, true, None).clamp_min(1e-6)
}

fn logistic(train: &Tensor, targets: &Tensor, test: &Tensor) -> Tensor {
    Logistic::fit(train, targets, LOGISTIC_PENALTY).probabilities(test) / prior(targets)
}

/// Learns `targets` (class probabilities) from `train`, and scores each class for each row of `test`.
pub fn mlp(train: &Tensor, targets: &Tensor, test: &Tensor) -> Tensor {
    let standardiser = Standardiser::fit(train);
    log_odds(&logits(&standardiser.apply(train), &(targets / prior(targets)), &standardiser.apply(test)))
}

/// A covariance for each class takes far more users than an audit has, once the vectors are wide.
fn narrowed(inputs: &Tensor) -> Tensor {
    let inputs = Standardiser::fit(inputs).apply(inputs);
    match inputs.size()[1] > MAX_QUADRATIC_DIM {
        true => {
            let components = main_components(&inputs, MAX_QUADRATIC_DIM);
            Standardiser::fit(&components).apply(&components)
        }
        false => inputs,
    }
}

/// The training and test rows of five folds that each hold a fifth of every class.
pub fn stratified_folds(classes: &[usize]) -> impl Iterator<Item = (Vec<usize>, Vec<usize>)> {
    let mut order: Vec<usize> = (0..classes.len()).collect();
    Rng::new(0).shuffle(&mut order);
    order.sort_by_key(|&row| classes[row]);
    (0..FOLDS).map(move |fold| {
        let part = |test: bool| {
            (0..).zip(&order).filter(|(place, _)| (place % FOLDS == fold) == test).map(|(_, &row)| row).collect()
        };
        (part(false), part(true))
    })
}

/// Like [`mlp`], with one Gaussian for each class.
pub fn quadratic(train: &Tensor, targets: &Tensor, test: &Tensor) -> Tensor {
    let parts = narrowed(&Tensor::cat(&[train, test], 0)).split_with_sizes([train.size()[0], test.size()[0]], 0);
    gaussians(&parts[0], targets, &parts[1])
}

fn gaussians(train: &Tensor, targets: &Tensor, test: &Tensor) -> Tensor {
    let rows = train.size()[0] as f64;
    let dim = train.size()[1];
    // A small class borrows the common covariance, as if from `dim` more members.
    let borrowed = train.tr().mm(train) * (dim as f64 / rows);
    let floor = Tensor::eye(dim, (Kind::Float, train.device())) * VARIANCE_FLOOR;
    let log_density = |members: &Tensor| {
        let size = members.sum(None).double_value(&[]);
        let mean = members.tr().mm(train) / size.max(1.0);
        let centred = train - &mean;
        let offsets = test - &mean;
        let covariance = (centred.tr().mm(&(&centred * members)) + &borrowed) / (size + dim as f64) + &floor;
        let distances = (ridge(&covariance, 0.0, &offsets.tr()).tr() * &offsets).sum_dim_intlist(1, true, None);
        (distances + covariance.logdet()) * -0.5
    };
    log_odds(&Tensor::cat(&targets.split(1, 1).iter().map(log_density).collect::<Vec<_>>(), 1))
}

/// Each class against the rest. Probabilities would round to 0 or 1 and tie.
fn log_odds(logits: &Tensor) -> Tensor {
    let own = Tensor::eye(logits.size()[1], (Kind::Float, logits.device())) * -1e30;
    logits - (logits.unsqueeze(1) + own).logsumexp(2, false)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::Predictions;

    fn auc(classifier: Classifier, row: fn(f32, &mut Rng) -> [f32; 3]) -> f64 {
        let mut rng = Rng::new(3);
        let classes = (0..600).map(|row| usize::from(row % 3 == 0)).collect::<Vec<_>>();
        let inputs = Matrix::from_rows(3, classes.iter().map(|&class| row(class as f32, &mut rng)));
        let targets = indices(classes.iter().copied()).one_hot(2).to_kind(Kind::Float);
        Predictions::new(&classifier.on(inputs.tensor()).cross_validate(&classes, &targets), &classes.into())
            .auc_value()
    }

    #[test]
    fn every_classifier_finds_a_shifted_mean_however_small_its_scale_and_nothing_in_noise() {
        for classifier in [Classifier::Logistic, Classifier::Quadratic, Classifier::Mlp, Classifier::Kernel] {
            // A shift of 1.5 deviations allows an AUC of 0.856.
            let shifted = auc(classifier, |class, rng| [(rng.normal() + 1.5 * class) * 1e-3, rng.normal(), 7.0]);
            assert!((0.81..0.89).contains(&shifted), "{classifier:?}: {shifted}");
            let noise = auc(classifier, |_, rng| [rng.normal(), rng.normal(), rng.normal()]);
            assert!(noise < 0.57, "{classifier:?}: {noise}");
        }
    }

    #[test]
    fn only_the_non_linear_classifiers_find_a_difference_in_spread() {
        let spread = |class: f32, rng: &mut Rng| [0; 3].map(|_| rng.normal() * (1.0 + class));
        assert!(auc(Classifier::Logistic, spread) < 0.6);
        for classifier in [Classifier::Quadratic, Classifier::Mlp, Classifier::Kernel] {
            assert!(auc(classifier, spread) > 0.8, "{classifier:?}");
        }
    }
}
