//! Ridge regression for cross-validation: what the folds share is computed once.

use recuse_compute::{identity_like, ridge};
use tch::{Kind, Tensor};

/// The exact kernel's cost grows with the cube of the users. Beyond this many it is approximated.
const MAX_EXACT_USERS: i64 = 3000;
/// The users whom the approximation (Nyström's) compares everyone with.
const LANDMARKS: i64 = 1000;
/// Keeps the landmarks' kernel invertible, also where two of them are equal.
const JITTER: f64 = 1e-3;

pub struct Ridge {
    form: Form,
    penalty: f64,
}

/// Whichever has the smaller system to solve.
enum Form {
    /// The inverse of the inner products of all pairs of rows, with the penalty added.
    Dual(Tensor),
    Primal {
        features: Tensor,
        gram: Tensor,
    },
}

impl Form {
    fn dual(kernel: &Tensor, penalty: f64) -> Self {
        // It is symmetric, and its transpose has the layout in which rows are quick to select.
        Self::Dual((kernel + identity_like(kernel) * penalty).linalg_cholesky(false).cholesky_inverse(false).tr())
    }
}

impl Ridge {
    pub fn linear(features: Tensor, penalty: f64) -> Self {
        let form = match features.size()[0] <= features.size()[1] {
            true => Form::dual(&features.mm(&features.tr()), penalty),
            false => Form::Primal { gram: features.tr().mm(&features), features },
        };
        Self { form, penalty }
    }

    /// `inputs` are standardised, and in a random order.
    pub fn gaussian(inputs: &Tensor, penalty: f64) -> Self {
        if inputs.size()[0] <= MAX_EXACT_USERS {
            return Self { form: Form::dual(&gaussian_kernel(inputs, inputs), penalty), penalty };
        }
        let landmarks = inputs.narrow(0, 0, LANDMARKS);
        let among =
            gaussian_kernel(&landmarks, &landmarks) + Tensor::eye(LANDMARKS, (Kind::Float, inputs.device())) * JITTER;
        let root = among.to_kind(Kind::Double).linalg_cholesky(true).inverse().to_kind(Kind::Float);
        Self::linear(gaussian_kernel(inputs, &landmarks).mm(&root), penalty)
    }

    /// `train` and `test` are row numbers, and together all the rows.
    pub fn predict(&self, train: &Tensor, targets: &Tensor, test: &Tensor) -> Tensor {
        let rows = train.size()[0] + test.size()[0];
        let all_targets =
            Tensor::zeros([rows, targets.size()[1]], (Kind::Float, targets.device())).index_copy(0, train, targets);
        match &self.form {
            // By the inverse of a block matrix, this is the regression on the training rows alone.
            Form::Dual(inverse) => {
                let tested = inverse.index_select(0, test);
                -ridge(&tested.index_select(1, test), 0.0, &tested.mm(&all_targets))
            }
            Form::Primal { features, gram } => {
                let tested = features.index_select(0, test);
                let cross = features.tr().mm(&all_targets);
                tested.mm(&ridge(&(gram - tested.tr().mm(&tested)), self.penalty, &cross))
            }
        }
    }
}

fn gaussian_kernel(left: &Tensor, right: &Tensor) -> Tensor {
    let squared = |rows: &Tensor| rows.square().sum_dim_intlist(1, true, None);
    let [left, right] = [left, right].map(|rows| rows / (rows.size()[1] as f64).sqrt());
    (-squared(&left) - squared(&right).tr()).addmm_(&(left * 2.0), &right.tr()).exp_()
}

#[cfg(test)]
mod tests {
    use recuse_compute::{TensorRng, indices};
    use recuse_core::numeric::Rng;

    use super::*;

    #[test]
    fn both_forms_give_the_regression_on_the_training_rows_alone() {
        let mut rng = Rng::new(0);
        for dim in [4, 30] {
            let features = rng.normals(20, dim, 1.0);
            let targets = rng.normals(15, 2, 1.0);
            let train = features.narrow(0, 5, 15);
            let expected = features.narrow(0, 0, 5).mm(&ridge(&train.tr().mm(&train), 2.0, &train.tr().mm(&targets)));
            let found = Ridge::linear(features, 2.0).predict(&indices(5..20), &targets, &indices(0..5));
            assert!(found.allclose(&expected, 1e-3, 1e-4, false), "{dim}");
        }
    }

    #[test]
    fn the_approximate_kernel_finds_a_ring() {
        let users = MAX_EXACT_USERS as usize + 500;
        let inputs = Rng::new(1).normals(users as i64, 3, 1.0);
        let outside = inputs.square().sum_dim_intlist(1, true, None).gt(2.4).to_kind(Kind::Float) - 0.5;
        let found = Ridge::gaussian(&inputs, 2.0).predict(
            &indices(500..users),
            &outside.slice(0, 500, None, 1),
            &indices(0..500),
        );
        assert!((found * outside.narrow(0, 0, 500)).gt(0.0).sum(None).int64_value(&[]) > 475);
    }
}
