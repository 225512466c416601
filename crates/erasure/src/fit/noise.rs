//! Calibrates the noise of `dp` to a privacy budget.

use recuse_compute::MatrixExt;
use recuse_core::erasure::{Noise, Params};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Matrix;
use tch::Tensor;

use crate::cohort::Cohort;

pub fn fit(params: &Params, cohort: &Cohort, secret: [u32; 8]) -> Result<Noise> {
    let (epsilon, delta) =
        params.epsilon.zip(params.delta).ok_or_else(|| Code::Internal.because("a configuration lacks a setting"))?;
    let vectors = cohort.own_series().points.vectors.tensor();
    let centre = vectors.mean_dim(0, true, None);
    let radius =
        (vectors - &centre).square().sum_dim_intlist(1, false, None).sqrt().median().double_value(&[]).max(1e-20);
    // Two clipped vectors lie at most a diameter apart.
    let deviation = 2.0 * radius * deviation_for(epsilon, delta);
    let signal = radius * radius / cohort.vectors.dim() as f64;
    let shrinkage = (signal / (signal + deviation * deviation)) as f32;
    Ok(Noise {
        centre: Matrix::from_tensor(&centre),
        radius: radius as f32,
        deviation: deviation as f32,
        shrinkage,
        secret,
    })
}

/// The least noise, for a sensitivity of 1, by the exact condition of Balle and Wang (2018, Theorem 8).
/// The textbook formula holds only for an epsilon under 1.
fn deviation_for(epsilon: f64, delta: f64) -> f64 {
    let log_cdf = |x: f64| Tensor::from(x).special_log_ndtr().double_value(&[]);
    let delta_at = |sigma: f64| {
        log_cdf(0.5 / sigma - epsilon * sigma).exp() - (epsilon + log_cdf(-0.5 / sigma - epsilon * sigma)).exp()
    };
    let mut too_little = 1e-6f64;
    let mut enough = 1e6f64;
    for _ in 0..60 {
        let middle = (too_little * enough).sqrt();
        *(if delta_at(middle) > delta { &mut too_little } else { &mut enough }) = middle;
    }
    enough
}

#[cfg(test)]
mod tests {
    use recuse_core::dataset::UserKey;

    use super::*;

    #[test]
    fn the_noise_gives_exactly_the_delta_asked_for() {
        for (epsilon, delta) in [(0.5, 1e-5), (10.0, 1e-5), (30.0, 1e-3)] {
            // Delta by its definition: the area where one output density exceeds e^epsilon times the other.
            let sigma = deviation_for(epsilon, delta);
            let step = 1e-3;
            let density = |x: f64| (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt();
            let excess = |x: f64| (density(x) - epsilon.exp() * density(x + 1.0 / sigma)).max(0.0) * step;
            let found: f64 = (0..10_000).map(|place| excess(f64::from(place) * step)).sum();
            assert!((found / delta - 1.0).abs() < 1e-3, "epsilon {epsilon}: {found}");
        }
    }

    #[test]
    fn noise_is_clipped_calibrated_and_fixed_by_the_secret_and_the_user() {
        let noise = |secret| Noise { centre: Matrix::zeros(1, 2), radius: 1.0, deviation: 0.5, shrinkage: 1.0, secret };
        let served = |secret, user| {
            let mut vector = [30.0, 40.0];
            noise([secret; 8]).apply(UserKey(user).into(), &mut vector);
            vector
        };
        assert!(served(1, 7) == served(1, 7) && served(1, 7) != served(2, 7));
        let all = Matrix::from_rows(2, (0..10_000).map(|user| served(1, user))).tensor();
        assert!(all.mean_dim(0, false, None).allclose(&Tensor::from_slice(&[0.6f32, 0.8]), 0.0, 0.02, false));
        assert!(all.std_dim(0, true, false).allclose(&Tensor::from_slice(&[0.5f32, 0.5]), 0.0, 0.02, false));
    }
}
