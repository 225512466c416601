//! The `au` baseline (Li et al. 2023, distribution to distribution): edits the user table until the
//! classes' distributions match. It needs every edited user's label, so it cannot be a module.

use recuse_compute::{MatrixExt, Parameters, indices};
use recuse_core::dataset::{Classes, UserVectors};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use tch::{Kind, Tensor};

use super::targets::Targets;
use crate::cohort::Cohort;

const STEPS: usize = 500;
/// A step's cost grows with the square of its users.
const BATCH: usize = 1024;
/// In standard deviations of the vectors.
const LEARNING_RATE: f64 = 0.005;
const BANDWIDTHS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Alignment {
    /// The weight of the term that keeps vectors where they were.
    pub keep: f64,
}

impl Alignment {
    pub const TUNED: Self = Self { keep: 0.1 };

    /// A copy of `users` with its labelled users edited.
    pub fn apply(self, users: &UserVectors, classes: &Classes, seed: u64, progress: &Progress) -> Result<UserVectors> {
        let cohort = Cohort::of(users, users.keys().filter(|&user| classes.of(user).is_some()).collect());
        let vectors = cohort.vectors.tensor();
        let contrasts = Targets::labelled(&cohort.users, classes).contrasts.to_kind(Kind::Float);
        let scale = vectors.var_dim(0, false, false).mean(None).sqrt().clamp_min(1e-20);
        let start = vectors / &scale;
        let mut parameters = Parameters::new();
        let mut rng = Rng::new(seed);
        let table = parameters.add(&start);
        let mut optimiser = parameters.adam(LEARNING_RATE, 0.0);
        let mut order: Vec<usize> = (0..cohort.users.len()).collect();
        for _ in 0..STEPS {
            progress.check()?;
            rng.shuffle(&mut order);
            let rows = indices(order.iter().copied().take(BATCH));
            let batch = table.index_select(0, &rows);
            let contrasts = contrasts.index_select(0, &rows);
            let gradient = mmd_gradient(&batch.detach(), &(&contrasts - contrasts.mean_dim(0, true, None)));
            let drift = (&batch - start.index_select(0, &rows)).square().mean(None);
            optimiser.backward_step(&((batch * gradient).sum(None) + drift * self.keep));
        }

        let aligned = Matrix::from_tensor(&(table * scale));
        let mut edited = users.clone();
        cohort.users.iter().zip(aligned.iter()).for_each(|(&user, vector)| edited.set(user, vector));
        Ok(edited)
    }
}

fn squared_distances(rows: &Tensor) -> Tensor {
    let lengths = rows.square().sum_dim_intlist(1, true, None);
    (&lengths + lengths.tr()).addmm(&(rows * -2.0), &rows.tr())
}

/// The gradient of the squared MMD between each class and the whole, weighted by class size, with
/// Gaussian kernels of 1/4 to 4 times the mean squared distance. Autograd would take three times as long.
fn mmd_gradient(rows: &Tensor, contrasts: &Tensor) -> Tensor {
    let mut kernel = squared_distances(rows);
    let mut width = 4.0 * kernel.mean(None).double_value(&[]).max(1e-12);
    kernel *= -1.0 / width;
    let mut gradients = kernel.exp_() / width;
    for _ in 1..BANDWIDTHS {
        // Halving the bandwidth squares the kernel.
        width /= 2.0;
        gradients += kernel.square_() / width;
    }
    gradients *= contrasts.mm(&contrasts.tr());
    (gradients.mm(rows) - rows * gradients.sum_dim_intlist(1, true, None)) * (4.0 / (rows.size()[0] as f64).powi(2))
}

#[cfg(test)]
mod tests {
    use recuse_compute::TensorRng;

    use super::*;

    #[test]
    fn the_gradient_is_that_of_the_squared_mmd_between_two_classes() {
        let rows = Rng::new(1).normals(8, 3, 1.0).to_kind(Kind::Double).set_requires_grad(true);
        let distances = (rows.unsqueeze(0) - rows.unsqueeze(1)).square().sum_dim_intlist(2, false, None);
        let mean = distances.mean(None).double_value(&[]);
        let kernel: Tensor =
            [0.25, 0.5, 1.0, 2.0, 4.0].into_iter().map(|width| (&distances / (-width * mean)).exp()).sum();
        let block = |a: (i64, i64), b: (i64, i64)| kernel.narrow(0, a.0, a.1).narrow(1, b.0, b.1).mean(None);
        let few = (0, 2);
        let many = (2, 6);
        // For two classes, weighting by size multiplies the usual statistic by both shares.
        ((block(few, few) + block(many, many) - block(few, many) * 2.0) * (0.25 * 0.75)).backward();
        let memberships = indices([0, 0, 1, 1, 1, 1, 1, 1]).one_hot(2).to_kind(Kind::Double);
        let found = mmd_gradient(&rows.detach(), &Targets::new(indices(0..8), &memberships).contrasts);
        assert!(found.allclose(&rows.grad(), 0.0, 1e-12, false));
    }
}
