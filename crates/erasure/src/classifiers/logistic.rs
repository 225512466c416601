//! Linear classifiers, shared by the erasers that learn from them and the audit that attacks with them.

use itertools::Itertools;
use recuse_compute::{identity_like, ridge};
use tch::{Kind, Tensor};

const NEWTON_STEPS: usize = 8;
/// Once a step changes no logit by this much, the next would change them by about its square.
const SETTLED_LOGIT: f64 = 0.02;
/// Beyond this many inputs a Newton step is too dear, and more of the cheaper kind are taken.
const MAX_NEWTON_INPUTS: i64 = 160;
const BOUNDED_STEPS: usize = 30;

/// Gives every column mean 0 and variance 1, so that no attacker misses a signal for being small.
pub struct Standardiser {
    mean: Tensor,
    deviation: Tensor,
}

impl Standardiser {
    pub fn fit(inputs: &Tensor) -> Self {
        let deviation = inputs.std_dim(0, false, true);
        // A constant column holds nothing but rounding noise, which must not be blown up.
        let floor = (deviation.max().double_value(&[]) * 1e-5).max(1e-30);
        Self { mean: inputs.mean_dim(0, true, None), deviation: deviation.clamp_min(floor) }
    }

    pub fn apply(&self, inputs: &Tensor) -> Tensor {
        let mut standardised = inputs - &self.mean;
        standardised /= &self.deviation;
        standardised
    }
}

/// One-vs-rest logistic regression on standardised inputs.
pub struct Logistic {
    standardiser: Standardiser,
    coefficients: Tensor,
}

impl Logistic {
    /// The intercept's column holds this, not 1, which leaves the intercept all but unpenalised.
    const INTERCEPT: f64 = 30.0;

    /// `targets` has one column of probabilities per class; `penalty` is scikit-learn's `1 / C`.
    pub fn fit(inputs: &Tensor, targets: &Tensor, penalty: f64) -> Self {
        let standardiser = Standardiser::fit(inputs);
        let design = Self::design(&standardiser, inputs);
        let coefficients = match targets.size()[1] {
            2 => {
                let second = logistic_coefficients(&design, &targets.narrow(1, 1, 1), penalty);
                Tensor::cat(&[-&second, second], 1)
            }
            _ => logistic_coefficients(&design, targets, penalty),
        };
        Self { standardiser, coefficients: coefficients.to_kind(Kind::Float) }
    }

    pub fn probabilities(&self, inputs: &Tensor) -> Tensor {
        Self::design(&self.standardiser, inputs).mm(&self.coefficients).log_sigmoid().softmax(1, None)
    }

    fn design(standardiser: &Standardiser, inputs: &Tensor) -> Tensor {
        standardiser.apply(inputs).pad([0, 1], "constant", Self::INTERCEPT)
    }
}

/// One logistic regression for each column of `targets`, in `f64`.
fn logistic_coefficients(design: &Tensor, targets: &Tensor, penalty: f64) -> Tensor {
    let design = design.to_kind(Kind::Double);
    let targets = targets.to_kind(Kind::Double);
    let zeros =
        |targets: &Tensor| Tensor::zeros([design.size()[1], targets.size()[1]], (Kind::Double, design.device()));
    let gradient =
        |predicted: &Tensor, targets: &Tensor, at: &Tensor| design.tr().mm(&(predicted - targets)) + at * penalty;

    if design.size()[1] > MAX_NEWTON_INPUTS {
        // The curvature is nowhere above this (Böhning 1992), so one inverse serves every step and class.
        let bound = design.tr().mm(&design) / 4.0;
        let inverse = ridge(&bound, penalty, &identity_like(&bound));
        let step = |at: Tensor, _| &at - inverse.mm(&gradient(&design.mm(&at).sigmoid(), &targets, &at));
        return (0..BOUNDED_STEPS).fold(zeros(&targets), step);
    }

    let rough = design.to_kind(Kind::Float);
    let fit_class = |target: &Tensor| {
        let mut at = zeros(target);
        for _ in 0..NEWTON_STEPS {
            let predicted = design.mm(&at).sigmoid();
            // The curvature only sets the pace, so `f32` will do for it.
            let curvature = rough.tr().mm(&(&rough * (&predicted - predicted.square()).to_kind(Kind::Float)));
            let step = ridge(&curvature.to_kind(Kind::Double), penalty, &gradient(&predicted, target, &at));
            at -= &step;
            if design.mm(&step).abs().max().double_value(&[]) < SETTLED_LOGIT {
                break;
            }
        }
        at
    };
    Tensor::cat(&targets.split(1, 1).iter().map(fit_class).collect_vec(), 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unpenalised_fit_gives_each_group_its_observed_rate() {
        let inputs = Tensor::from_slice(&[0f32, 0., 0., 0., 5., 5., 5., 5.]).view([8, 1]);
        let targets = Tensor::from_slice(&[0i64, 0, 0, 1, 1, 1, 0, 0]).one_hot(2).to_kind(Kind::Float);
        let predicted = Logistic::fit(&inputs, &targets, 1e-6).probabilities(&inputs);
        assert!((predicted.double_value(&[0, 1]) - 0.25).abs() < 1e-4);
        assert!((predicted.double_value(&[7, 1]) - 0.5).abs() < 1e-4);
    }
}
