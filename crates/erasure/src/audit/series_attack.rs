//! The attacker who sees all of a user's vectors at once: their mean, and how they vary about it.
//!
//! An eraser sees one vector at a time. It can make each of them look alike for all classes, and still leave it in the
//! way that they move from one to the next.

use itertools::Itertools;
use recuse_compute::{MatrixExt, indices, main_components};
use recuse_core::numeric::Matrix;
use tch::{Kind, Tensor};

use crate::classifiers::{Ridge, Standardiser};
use crate::series::Series;

/// It learns from at most this many users, for whom the kernel is still exact.
pub const MAX_USERS: usize = 3000;
/// The covariance of a user's vectors is taken along at most this many principal axes.
const MAX_AXES: i64 = 64;
const FOLDS: usize = 5;
const PENALTY: f64 = 1.0;

/// Scores the users of the first of `series`, each by a kernel regression of the other users' `guesses`. The other
/// series only teach. `guesses` has a row for each user of all of them.
pub fn series_scores(series: &[&Series], guesses: &Matrix) -> Matrix {
    let victims = series[0].rows() / series[0].per_user;
    let ridge = Ridge::gaussian(&features(series), PENALTY);
    let guesses = guesses.tensor();
    let score_fold = |fold: usize| {
        let (test, train): (Vec<_>, Vec<_>) =
            (0..guesses.size()[0] as usize).partition(|user| user * FOLDS / victims == fold);
        let train = indices(train);
        let targets = guesses.index_select(0, &train);
        ridge.predict(&train, &(&targets - targets.mean_dim(0, true, None)), &indices(test))
    };
    Matrix::from_tensor(&Tensor::cat(&(0..FOLDS).map(score_fold).collect_vec(), 0))
}

/// Each user's mean and covariance, standardised, and weighted so that both halves count alike.
fn features(series: &[&Series]) -> Tensor {
    let mut by_user = series.iter().map(|one| one.by_user()).reduce(|a, b| Tensor::cat(&[a, b], 0)).expect("victims");
    let (users, points, dim) = by_user.size3().expect("a series has three axes");
    let standardised = |rows: Tensor| Standardiser::fit(&rows).apply(&rows);
    let means = by_user.mean_dim(1, true, None);
    by_user -= &means;
    let moves = by_user.flatten(0, 1);
    let moves = if dim > MAX_AXES { main_components(&moves, MAX_AXES) } else { moves };
    let moves = standardised(moves).view([users, points, -1]);
    let axes = moves.size()[2];
    let pairs = Tensor::triu_indices(axes, axes, 0, (Kind::Int64, moves.device()));
    let upper_half = (pairs.get(0) * axes + pairs.get(1)).expand([users, -1], false);
    let covariances = moves.transpose(1, 2).bmm(&moves).flatten(1, 2).gather(1, &upper_half, false);

    // `Ridge::gaussian` divides a squared distance by the number of columns. It is to be 1 between typical users.
    let columns = (dim + covariances.size()[1]) as f64;
    let weighted = |half: Tensor| {
        let weight = (columns / (4.0 * half.size()[1] as f64)).sqrt();
        standardised(half) * weight
    };
    Tensor::cat(&[means.squeeze_dim(1), covariances].map(weighted), 1)
}
