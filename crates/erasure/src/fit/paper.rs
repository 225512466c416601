//! `pau-paper`: Algorithm 1 as printed, with its membership updates and its Frobenius projection.
//!
//! The paper names no architecture or step size, so it gets a small residual network, trained with Adam.

use recuse_compute::Parameters;
use recuse_core::dataset::Classes;
use recuse_core::erasure::{Params, Residual};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Rng;
use recuse_core::progress::Progress;
use tch::{Kind, Tensor};

use super::rate::{class_rate, membership_gradient, rate};
use super::residual::ResidualFitter;
use crate::cohort::Cohort;

pub fn fit(params: &Params, cohort: &Cohort, classes: &Classes, progress: &Progress) -> Result<Residual> {
    let Params {
        lambda: Some(lambda),
        flood_level: Some(flood_level),
        steps: Some(steps),
        learning_rate: Some(step_size),
        seed: Some(seed),
        ..
    } = *params
    else {
        return Err(Code::Internal.because("a configuration lacks a setting"));
    };
    let (vectors, labels) = cohort.labelled(classes);
    let mut parameters = Parameters::new();
    let count = vectors.size()[0];
    let dim = vectors.size()[1];
    let length = (vectors.square().sum(None) / count as f64).sqrt().clamp_min(1e-20);
    let inputs = vectors / &length;
    let mut memberships = labels.copy();
    let network = ResidualFitter::new(dim, &mut parameters, &mut Rng::new(seed.into()));
    let mut optimiser = parameters.adam(step_size, 0.0);
    for _ in 0..steps {
        progress.check()?;
        let erased = frobenius_projection(&network.forward(&inputs), &labels);
        // Lines 4 to 7.
        memberships = (&memberships + membership_gradient(&erased.detach(), &memberships) * step_size).clamp_min(0.0);
        memberships = &memberships / memberships.sum_dim_intlist(1, true, None);
        // Lines 8 and 9: ascent on Eq. 6.
        optimiser.backward_step(&((rate(&erased) - flood_level).abs() * lambda - class_rate(&erased, &memberships)));
    }
    let origin = Tensor::zeros([1, dim], (Kind::Float, inputs.device()));
    Ok(network.freeze(&origin, &length.repeat([1, dim])))
}

/// Line 10: scales each class's rows so that their squared Frobenius norm is their number.
fn frobenius_projection(rows: &Tensor, labels: &Tensor) -> Tensor {
    let squared = labels.tr().mm(&rows.square().sum_dim_intlist(1, true, None)).clamp_min(1e-20);
    rows * labels.mm(&(labels.sum_dim_intlist(0, true, None).tr().clamp_min(1.0) / squared).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_is_scaled_to_a_squared_norm_of_its_size() {
        let rows = Tensor::from_slice2(&[[3f32, 4.], [1., 0.], [0., 7.]]);
        let labels = Tensor::from_slice2(&[[1f32, 0.], [0., 1.], [0., 1.]]);
        let expected = Tensor::from_slice2(&[[0.6f32, 0.8], [0.2, 0.], [0., 1.4]]);
        assert!(frobenius_projection(&rows, &labels).allclose(&expected, 0.0, 1e-6, false));
    }
}
