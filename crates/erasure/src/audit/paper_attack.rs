//! The paper's attack: scikit-learn's `MLPClassifier(hidden_layer_sizes=100, alpha=1, max_iter=500)`
//! on raw vectors, in five folds. It is kept for comparison; it is far weaker than the audit's panel.

use recuse_compute::{Dense, MatrixExt, Parameters, TensorRng, indices};
use recuse_core::numeric::{Matrix, Rng};
use tch::{Kind, Reduction, Tensor};

use crate::classifiers::stratified_folds;

const HIDDEN: i64 = 100;
const ALPHA: f64 = 1.0;
const LEARNING_RATE: f64 = 1e-3;
const BATCH: usize = 200;
const MAX_EPOCHS: usize = 500;
/// Training stops once the loss has failed to fall by `TOLERANCE` for more than `PATIENCE` epochs.
const TOLERANCE: f64 = 1e-4;
const PATIENCE: usize = 10;

pub struct PaperAttack {
    pub balanced_accuracy: f64,
    /// With one label for each user, this is plain accuracy.
    pub micro_f1: f64,
}

pub fn paper_attack(vectors: &Matrix, truth: &[usize], classes: usize, seed: u64) -> PaperAttack {
    let mut rng = Rng::new(seed);
    let inputs = vectors.tensor();
    let labels = indices(truth.iter().copied());
    let mut right = vec![0.0; classes];
    let mut members = vec![0.0; classes];
    for (train, test) in stratified_folds(truth) {
        let network = Network::fit(&inputs, &labels, train, classes as i64, &mut rng);
        let predictions = network.logits(&inputs.index_select(0, &indices(test.iter().copied()))).argmax(1, false);
        for (place, row) in (0..).zip(test) {
            members[truth[row]] += 1.0;
            right[truth[row]] += f64::from(predictions.int64_value(&[place]) == truth[row] as i64);
        }
    }
    let recalls: Vec<f64> = right
        .iter()
        .zip(&members)
        .map(|(right, members)| right / members)
        .filter(|recall| recall.is_finite())
        .collect();
    PaperAttack {
        balanced_accuracy: recalls.iter().sum::<f64>() / recalls.len() as f64,
        micro_f1: right.iter().sum::<f64>() / truth.len() as f64,
    }
}

struct Network([Dense; 2]);

impl Network {
    /// Two classes get one logistic unit, which is a softmax against a constant 0.
    fn logits(&self, inputs: &Tensor) -> Tensor {
        let output = self.0[1].forward(&self.0[0].forward(inputs).relu());
        if output.size()[1] == 1 { output.pad([1, 0], "constant", 0.0) } else { output }
    }

    fn fit(inputs: &Tensor, labels: &Tensor, mut rows: Vec<usize>, classes: i64, rng: &mut Rng) -> Self {
        let mut parameters = Parameters::new();
        let network =
            Self([(inputs.size()[1], HIDDEN), (HIDDEN, if classes == 2 { 1 } else { classes })].map(|(from, to)| {
                // Glorot's uniform start, for the biases too.
                let bound = (6.0 / (from + to) as f64).sqrt();
                let mut start = |shape: &[i64]| {
                    parameters.add(&(rng.uniforms(shape.iter().product()) * (2.0 * bound) - bound).view(shape))
                };
                Dense { weight: start(&[to, from]), bias: start(&[to]) }
            }));
        let mut optimiser = parameters.adam(LEARNING_RATE, 0.0);
        let mut best = f64::INFINITY;
        let mut stalled = 0;
        for _ in 0..MAX_EPOCHS {
            rng.shuffle(&mut rows);
            let mut epoch_loss = 0.0;
            for batch in rows.chunks(BATCH) {
                let picked = indices(batch.iter().copied());
                let logits = network.logits(&inputs.index_select(0, &picked));
                let error = logits.cross_entropy_loss::<Tensor>(
                    &labels.index_select(0, &picked),
                    None,
                    Reduction::Sum,
                    -1,
                    0.0,
                );
                let size: Tensor = network.0.iter().map(|layer| (&layer.weight * &layer.weight).sum(Kind::Float)).sum();
                let total = error + size * (ALPHA / 2.0);
                epoch_loss += total.double_value(&[]) / rows.len() as f64;
                optimiser.backward_step(&(total / batch.len() as f64));
            }
            stalled = if epoch_loss > best - TOLERANCE { stalled + 1 } else { 0 };
            best = best.min(epoch_loss);
            if stalled > PATIENCE {
                break;
            }
        }
        network
    }
}
