//! LEACE (Belrose et al. 2023): the least change after which no linear classifier beats a constant.
//!
//! With `W` the inverse square root of the covariance, and `Q` an orthonormal basis of `W` times the
//! cross-covariance with the classes, `x' = x - W⁺ Q Q' W (x - mean)`. It is fitted in `f64`.

use itertools::Itertools;
use recuse_core::erasure::Projection;
use tch::Tensor;

use super::targets::Targets;
use super::whitening::{Whitening, basis};

/// One projection for all the attributes of `targets`, which is not empty.
pub fn fit(vectors: &Tensor, targets: &[Targets]) -> Projection {
    let whitening = Whitening::of(vectors);
    let directions = targets.iter().map(|targets| targets.concept_directions(vectors, &whitening).0);
    whitening.projection(&basis(&Tensor::cat(&directions.collect_vec(), 1)))
}

#[cfg(test)]
mod tests {
    use recuse_compute::{MatrixExt, TensorRng, indices};
    use recuse_core::numeric::{Matrix, Rng};
    use tch::Kind;

    use super::*;

    fn one_hot(classes: &[usize]) -> Targets {
        Targets::new(indices(0..classes.len()), &indices(classes.iter().copied()).one_hot(-1).to_kind(Kind::Float))
    }

    fn memberships(targets: &Targets) -> Tensor {
        targets.contrasts.gt(0.0).to_kind(Kind::Float)
    }

    fn projected(projection: &Projection, vectors: &Tensor) -> Tensor {
        let mut rows = Matrix::from_tensor(vectors);
        (0..rows.rows()).for_each(|row| projection.apply(rows.row_mut(row)));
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
        let found = projected(&fit(&vectors, &[one_hot(&[0, 0, 1, 1])]), &vectors);
        assert!(found.allclose(
            &Tensor::from_slice(&[0f32, -1., 0., 1., 0., -1., 0., 1.]).view([4, 2]),
            0.0,
            1e-6,
            false
        ));
    }

    #[test]
    fn one_projection_equalises_the_class_means_of_two_attributes_and_changes_nothing_more_a_second_time() {
        let mut rng = Rng::new(2);
        let attributes = [2, 3].map(|count| one_hot(&(0..600).map(|_| rng.below(count)).collect::<Vec<_>>()));
        let vectors = leaky(&attributes, &mut rng);
        let projection = fit(&vectors, &attributes);
        let erased = projected(&projection, &vectors);
        for targets in &attributes {
            assert!(gap(&vectors, targets) > 1.0 && gap(&erased, targets) < 1e-3);
        }
        assert_eq!((projection.proj_right.rows(), attributes[1].is_capped(32)), (3, false));
        assert!(projected(&projection, &erased).allclose(&erased, 0.0, 1e-2, false));
    }

    #[test]
    fn many_classes_cost_an_eighth_of_the_dimensions_and_say_so() {
        let attributes = [one_hot(&(0..600).map(|row| row % 20).collect::<Vec<_>>())];
        let projection = fit(&leaky(&attributes, &mut Rng::new(2)), &attributes);
        assert_eq!((projection.proj_right.rows(), attributes[0].is_capped(32)), (4, true));
    }

    #[test]
    fn identical_vectors_are_left_alone() {
        let vectors = Tensor::ones([4, 3], (Kind::Float, tch::Device::Cpu));
        assert_eq!(projected(&fit(&vectors, &[one_hot(&[0, 0, 1, 1])]), &vectors), vectors);
    }
}
