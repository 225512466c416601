//! The attackers' neural network: one hidden layer, trained with Adam on the cross-entropy.
//!
//! An audit takes thousands of small steps, whose time would go into autograd's bookkeeping. So the
//! gradient is written out, and all the weights lie in one tensor.

use recuse_compute::{TensorRng, floats};
use recuse_core::numeric::Rng;
use tch::Tensor;

const HIDDEN: i64 = 64;
const BATCH: usize = 256;
const LEARNING_RATE: f64 = 0.02;
/// Adam's usual decay rates.
const BETAS: [f64; 2] = [0.9, 0.999];

/// Views of one flat tensor.
struct Layers {
    first: Tensor,
    first_bias: Tensor,
    second: Tensor,
    bias: Tensor,
}

impl Layers {
    fn of(weights: &Tensor, inputs: i64, classes: i64) -> Self {
        let parts = weights.split_with_sizes([inputs * HIDDEN, HIDDEN, HIDDEN * classes, classes], 0);
        Self {
            first: parts[0].view([inputs, HIDDEN]),
            first_bias: parts[1].view([1, -1]),
            second: parts[2].view([HIDDEN, classes]),
            bias: parts[3].view([1, -1]),
        }
    }

    /// The hidden units, and the logits with one row for each class: libtorch is slow on very short rows.
    fn forward(&self, inputs: &Tensor) -> (Tensor, Tensor) {
        let hidden = self.first_bias.addmm(inputs, &self.first).relu_();
        let logits = self.bias.tr().addmm(&self.second.tr(), &hidden.tr());
        (hidden, logits)
    }

    /// Of the summed cross-entropy, flat like the weights. `targets` has one row for each class.
    fn gradient(&self, inputs: &Tensor, targets: &Tensor) -> Tensor {
        let (hidden, logits) = self.forward(inputs);
        let errors = logits.softmax(0, None) * targets.sum_dim_intlist(0, true, None) - targets;
        let hidden_errors = hidden.threshold_backward(&errors.tr().mm(&self.second.tr()), 0.0);
        let parts = [
            inputs.tr().mm(&hidden_errors),
            hidden_errors.sum_dim_intlist(0, false, None),
            hidden.tr().mm(&errors.tr()),
            errors.sum_dim_intlist(1, false, None),
        ];
        Tensor::cat(&parts.map(|part| part.view(-1)), 0)
    }
}

/// Learns `targets`, which weigh each class for each row of `train`, and returns the logits for `test`.
pub fn logits(train: &Tensor, targets: &Tensor, test: &Tensor) -> Tensor {
    let rows = train.size()[0];
    let dim = train.size()[1];
    let classes = targets.size()[1];
    let mut rng = Rng::new(0);
    let mut start =
        |from: i64, to, gain: f64| rng.normals(to, from, gain * (2.0 / from as f64).sqrt()).tr().flatten(0, 1);
    let zeros = |count: i64| floats(&vec![0.0; count as usize]);
    let mut weights =
        Tensor::cat(&[start(dim, HIDDEN, 0.5), zeros(HIDDEN), start(HIDDEN, classes, 0.1), zeros(classes)], 0);
    let layers = Layers::of(&weights, dim, classes);
    let targets = targets / (BATCH as f64 * classes as f64);

    // More data earns more steps and less decay.
    let steps = (rows / 25).clamp(100, 800) as i32;
    let decay = 20.0 / rows as f64;
    let mut mean = weights.zeros_like();
    let mut square = weights.zeros_like();
    for step in 0..steps {
        let batch = rng.rows(BATCH, rows);
        let gradient =
            layers.gradient(&train.index_select(0, &batch), &targets.index_select(0, &batch).tr()) + &weights * decay;
        mean = mean.lerp(&gradient, 1.0 - BETAS[0]);
        square = square.lerp(&(&gradient * &gradient), 1.0 - BETAS[1]);
        let rate = LEARNING_RATE * (1.0 - f64::from(step) / f64::from(steps)) / (1.0 - BETAS[0].powi(step + 1));
        let scale = (1.0 - BETAS[1].powi(step + 1)).sqrt();
        weights -= &mean / (square.sqrt() + 1e-8 * scale) * (rate * scale);
    }
    layers.forward(test).1.tr()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_autograds() {
        let mut rng = Rng::new(1);
        let weights = rng.normals(1, 5 * HIDDEN + HIDDEN + HIDDEN * 3 + 3, 0.3).view(-1).set_requires_grad(true);
        let inputs = rng.normals(20, 5, 1.0);
        let targets = rng.normals(3, 20, 1.0).abs();
        (-Layers::of(&weights, 5, 3).forward(&inputs).1.log_softmax(0, None) * &targets).sum(None).backward();
        assert!(Layers::of(&weights.detach(), 5, 3).gradient(&inputs, &targets).allclose(
            &weights.grad(),
            1e-4,
            1e-4,
            false
        ));
    }
}
