//! Linear classifiers, shared by the erasers that learn from them and the audit that attacks with them.

use recuse_compute::ridge;
use tch::{Kind, Tensor};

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
        (inputs - &self.mean) / &self.deviation
    }
}

/// One-vs-rest logistic regression on standardised inputs, fitted by Newton's method.
pub struct Logistic {
    standardiser: Standardiser,
    coefficients: Tensor,
}

impl Logistic {
    const NEWTON_STEPS: usize = 8;
    /// The intercept's column holds this, not 1, which leaves the intercept all but unpenalised.
    const INTERCEPT: f64 = 30.0;

    /// `targets` has one column of probabilities per class; `penalty` is scikit-learn's `1 / C`.
    pub fn fit(inputs: &Tensor, targets: &Tensor, penalty: f64) -> Self {
        let standardiser = Standardiser::fit(inputs);
        let design = Self::design(&standardiser, inputs).to_kind(Kind::Double);
        let fit_class = |target: Tensor| {
            let mut coefficients = Tensor::zeros([design.size()[1], 1], (Kind::Double, design.device()));
            for _ in 0..Self::NEWTON_STEPS {
                let predicted = design.mm(&coefficients).sigmoid();
                let gradient = design.tr().mm(&(&predicted - &target)) + &coefficients * penalty;
                let curvature = design.tr().mm(&(&design * (&predicted - predicted.square())));
                coefficients -= ridge(&curvature, penalty, &gradient);
            }
            coefficients
        };
        let mut classes = targets.to_kind(Kind::Double).split(1, 1);
        let columns = if classes.len() == 2 {
            let second = fit_class(classes.remove(1));
            vec![-&second, second]
        } else {
            classes.into_iter().map(fit_class).collect()
        };
        Self { standardiser, coefficients: Tensor::cat(&columns, 1).to_kind(Kind::Float) }
    }

    pub fn probabilities(&self, inputs: &Tensor) -> Tensor {
        Self::design(&self.standardiser, inputs).mm(&self.coefficients).log_sigmoid().softmax(1, None)
    }

    fn design(standardiser: &Standardiser, inputs: &Tensor) -> Tensor {
        standardiser.apply(inputs).pad([0, 1], "constant", Self::INTERCEPT)
    }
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
