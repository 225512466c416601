//! The attackers' neural network: one hidden layer, trained with Adam on the cross-entropy.
//!
//! An audit takes thousands of small steps, whose time would go into autograd's bookkeeping. So the
//! gradient is written out, and all the weights lie in one tensor.

use tch::Tensor;

use crate::numeric::{Draws, floats};

const HIDDEN: i64 = 64;
const BATCH: usize = 256;
const LEARNING_RATE: f64 = 0.02;

/// Views of one flat tensor. The first layer's bias is its last row, which meets a column of ones.
struct Layers {
    first: Tensor,
    second: Tensor,
    bias: Tensor,
}

impl Layers {
    fn of(weights: &Tensor, inputs: i64, classes: i64) -> Self {
        let parts = weights.split_with_sizes([inputs * HIDDEN, HIDDEN * classes, classes], 0);
        Self {
            first: parts[0].view([inputs, HIDDEN]),
            second: parts[1].view([HIDDEN, classes]),
            bias: parts[2].view([1, -1]),
        }
    }

    /// The hidden units, and the logits with one row for each class: libtorch is slow on very short rows.
    fn forward(&self, inputs: &Tensor) -> (Tensor, Tensor) {
        let hidden = inputs.mm(&self.first).relu_();
        let logits = self.bias.tr().addmm(&self.second.tr(), &hidden.tr());
        (hidden, logits)
    }

    /// Of the summed cross-entropy, flat like the weights. `targets` has one row for each class.
    fn gradient(&self, inputs: &Tensor, targets: &Tensor) -> Tensor {
        let (hidden, logits) = self.forward(inputs);
        let errors = logits.softmax(0, None) * targets.sum_dim_intlist(0, true, None) - targets;
        let hidden_errors = hidden.threshold_backward(&errors.tr().mm(&self.second.tr()), 0.0);
        let parts =
            [inputs.tr().mm(&hidden_errors), hidden.tr().mm(&errors.tr()), errors.sum_dim_intlist(1, false, None)];
        Tensor::cat(&parts.map(|part| part.view(-1)), 0)
    }
}

/// Learns `targets`, which weigh each class for each row of `train`, and returns the logits for `test`.
pub fn logits(train: &Tensor, targets: &Tensor, test: &Tensor) -> Tensor {
    let (rows, width, classes, mut draws) = (train.size()[0], train.size()[1], targets.size()[1], Draws::new(0));
    let mut start =
        |from: i64, to, gain: f64| draws.normals(to, from, gain * (2.0 / from as f64).sqrt()).tr().flatten(0, 1);
    let zeros = |count: i64| floats(&vec![0.0; count as usize]);
    let mut weights =
        Tensor::cat(&[start(width, HIDDEN, 0.5), zeros(HIDDEN), start(HIDDEN, classes, 0.1), zeros(classes)], 0);
    let layers = Layers::of(&weights, width + 1, classes);
    let [train, test] = [train, test].map(|inputs| inputs.pad([0, 1], "constant", 1.0));
    let targets = targets / (BATCH as f64 * classes as f64);

    // More data earns more steps and less decay.
    let (steps, decay) = ((rows / 25).clamp(100, 800) as i32, 20.0 / rows as f64);
    let (mut mean, mut square) = (weights.zeros_like(), weights.zeros_like());
    for step in 0..steps {
        let batch = draws.rows(BATCH, rows);
        let gradient =
            layers.gradient(&train.index_select(0, &batch), &targets.index_select(0, &batch).tr()) + &weights * decay;
        (mean, square) = (mean.lerp(&gradient, 0.1), square.lerp(&(&gradient * &gradient), 0.001));
        let rate = LEARNING_RATE * (1.0 - f64::from(step) / f64::from(steps)) / (1.0 - 0.9f64.powi(step + 1));
        let scale = (1.0 - 0.999f64.powi(step + 1)).sqrt();
        weights -= &mean / (square.sqrt() + 1e-8 * scale) * (rate * scale);
    }
    layers.forward(&test).1.tr()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_autograds() {
        let mut draws = Draws::new(1);
        let weights = draws.normals(1, 5 * HIDDEN + HIDDEN * 3 + 3, 0.3).view(-1).set_requires_grad(true);
        let (inputs, targets) = (draws.normals(20, 5, 1.0), draws.normals(3, 20, 1.0).abs());
        (-Layers::of(&weights, 5, 3).forward(&inputs).1.log_softmax(0, None) * &targets).sum(None).backward();
        assert!(Layers::of(&weights.detach(), 5, 3).gradient(&inputs, &targets).allclose(
            &weights.grad(),
            1e-4,
            1e-4,
            false
        ));
    }
}
