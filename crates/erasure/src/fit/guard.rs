//! LEACE (Belrose et al. 2023): the least change after which no linear classifier beats a constant.
//!
//! With `W` the inverse square root of the covariance, and `Q` an orthonormal basis of `W` times the
//! cross-covariance with the classes, `x' = x - W⁺ Q Q' W (x - mean)`. It is fitted in `f64`.

use itertools::Itertools;
use recuse_compute::MatrixExt;
use recuse_core::erasure::Guard;
use recuse_core::numeric::Matrix;
use tch::Tensor;

use super::targets::Targets;
use super::whitening::{Whitening, basis};

/// One projection for all the attributes. A second one after it would bring back some of what the first removed.
pub fn fit_guard(vectors: &Tensor, targets: &[Targets]) -> Guard {
    let whitening = Whitening::of(vectors);
    let none = whitening.restore.narrow(1, 0, 0);
    let directions = targets.iter().map(|targets| targets.concept_directions(vectors, &whitening).0);
    let removed = basis(&Tensor::cat(&directions.chain([none]).collect_vec(), 1));
    Guard {
        mean: Matrix::from_tensor(&whitening.mean),
        proj_right: Matrix::from_tensor(&whitening.whiten.mm(&removed).tr()),
        proj_left: Matrix::from_tensor(&removed.tr().mm(&whitening.restore)),
        capped: targets.iter().any(|targets| targets.is_capped(vectors.size()[1])),
    }
}

#[cfg(test)]
mod tests {
    use recuse_compute::{TensorRng, indices};
    use recuse_core::numeric::Rng;
    use tch::Kind;

    use super::*;

    fn one_hot(classes: &[usize]) -> Targets {
        Targets::new(indices(0..classes.len()), &indices(classes.iter().copied()).one_hot(-1).to_kind(Kind::Float))
    }

    fn memberships(targets: &Targets) -> Tensor {
        targets.contrasts.gt(0.0).to_kind(Kind::Float)
    }

    fn guarded(guard: &Guard, vectors: &Tensor) -> Tensor {
        let mut rows = Matrix::from_tensor(vectors);
        (0..rows.rows()).for_each(|row| guard.apply(rows.row_mut(row)));
        rows.tensor()
    }

    /// The largest distance of a class's mean from the common mean, in any coordinate.
    fn gap(vectors: &Tensor, targets: &Targets) -> f64 {
        let members = memberships(targets);
        let means = members.tr().mm(vectors) / members.sum_dim_intlist(0, true, None).tr();
        (means - vectors.mean_dim(0, true, None)).abs().max().double_value(&[])
    }

    /// Correlated vectors whose means depend on each of the attributes.
    fn leaky(attributes: &[Targets], rng: &mut Rng) -> Tensor {
        let noise = rng.normals(600, 32, 1.0).mm(&rng.normals(32, 32, 0.2));
        attributes.iter().fold(noise + 3.0, |sum, one| sum + memberships(one).mm(&rng.normals(one.rank + 1, 32, 1.0)))
    }

    #[test]
    fn the_projection_matches_a_case_worked_by_hand() {
        // x is the class, and y = x + an independent part: the least change takes x out of both.
        let vectors = Tensor::from_slice(&[-1f32, -2., -1., 0., 1., 0., 1., 2.]).view([4, 2]);
        let found = guarded(&fit_guard(&vectors, &[one_hot(&[0, 0, 1, 1])]), &vectors);
        assert!(found.allclose(
            &Tensor::from_slice(&[0f32, -1., 0., 1., 0., -1., 0., 1.]).view([4, 2]),
            0.0,
            1e-6,
            false
        ));
    }

    #[test]
    fn one_guard_equalises_the_class_means_of_two_attributes_and_changes_nothing_more_a_second_time() {
        let mut rng = Rng::new(2);
        let attributes = [2, 3].map(|count| one_hot(&(0..600).map(|_| rng.below(count)).collect::<Vec<_>>()));
        let vectors = leaky(&attributes, &mut rng);
        let guard = fit_guard(&vectors, &attributes);
        let erased = guarded(&guard, &vectors);
        for targets in &attributes {
            assert!(gap(&vectors, targets) > 1.0 && gap(&erased, targets) < 1e-3);
        }
        assert_eq!((guard.proj_right.rows(), guard.capped), (3, false));
        assert!(guarded(&guard, &erased).allclose(&erased, 0.0, 1e-2, false));
    }

    #[test]
    fn many_classes_cost_an_eighth_of_the_dimensions_and_say_so() {
        let attributes = [one_hot(&(0..600).map(|row| row % 20).collect::<Vec<_>>())];
        let guard = fit_guard(&leaky(&attributes, &mut Rng::new(2)), &attributes);
        assert_eq!((guard.proj_right.rows(), guard.capped), (4, true));
    }

    #[test]
    fn identical_vectors_are_left_alone() {
        let vectors = Tensor::ones([4, 3], (Kind::Float, tch::Device::Cpu));
        assert_eq!(guarded(&fit_guard(&vectors, &[one_hot(&[0, 0, 1, 1])]), &vectors), vectors);
    }
}
