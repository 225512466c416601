//! LEACE (Belrose et al. 2023): the least change after which no linear classifier beats a constant.
//!
//! With `W` the inverse square root of the covariance, and `Q` an orthonormal basis of `W` times the
//! cross-covariance with the classes, `x' = x - W⁺ Q Q' W (x - mean)`. It is fitted in `f64`.

use recuse_compute::MatrixExt;
use recuse_core::dataset::Classes;
use recuse_core::erasure::{Eraser, Guard};
use recuse_core::numeric::Matrix;
use tch::{Kind, Tensor};

use super::eraser::guard_targets;
use super::targets::Targets;
use super::whitened::{Whitened, leading, max_directions};
use crate::cohort::Cohort;

/// One projection for all the attributes, fitted on what their erasers make of the cohort.
/// A second projection after it would bring back some of what the first removed.
pub fn fit_guard(cohort: &Cohort, members: &[(&Eraser, &Classes)]) -> Guard {
    let mut erased = cohort.vectors.clone();
    for (row, &user) in cohort.users.iter().enumerate() {
        members.iter().for_each(|(eraser, _)| eraser.apply(user, erased.row_mut(row)));
    }
    let targets: Vec<Targets> =
        members.iter().filter_map(|(eraser, classes)| guard_targets(eraser, cohort, classes)).collect();
    guard_against(&erased.tensor(), &targets)
}

fn guard_against(vectors: &Tensor, targets: &[Targets]) -> Guard {
    let space = Whitened::new(vectors);
    let none = space.whiten.narrow(1, 0, 0);
    let directions =
        targets.iter().fold(none, |all, targets| Tensor::cat(&[all, space.concept_directions(targets).0], 1));
    let basis = if directions.numel() == 0 { directions.tr() } else { leading(&directions).0.tr() };
    Guard {
        mean: Matrix::from_tensor(&vectors.mean_dim(0, true, Kind::Double)),
        proj_right: Matrix::from_tensor(&basis.mm(&space.whiten)),
        proj_left: Matrix::from_tensor(&basis.mm(&space.restore)),
        capped: targets.iter().any(|targets| targets.rank() > max_directions(vectors.size()[1])),
    }
}

#[cfg(test)]
mod tests {
    use recuse_compute::{TensorRng, indices};
    use recuse_core::numeric::Rng;

    use super::*;

    fn one_hot(classes: &[usize]) -> Targets {
        Targets {
            rows: indices(0..classes.len()),
            memberships: indices(classes.iter().copied()).one_hot(-1).to_kind(Kind::Float),
        }
    }

    fn guarded(guard: &Guard, vectors: &Tensor) -> Tensor {
        let mut rows = Matrix::from_tensor(vectors);
        (0..rows.rows()).for_each(|row| guard.apply(rows.row_mut(row)));
        rows.tensor()
    }

    /// The largest distance of a class's mean from the common mean, in any coordinate.
    fn gap(vectors: &Tensor, targets: &Targets) -> f64 {
        let means = targets.memberships.tr().mm(vectors) / targets.memberships.sum_dim_intlist(0, true, None).tr();
        (means - vectors.mean_dim(0, true, None)).abs().max().double_value(&[])
    }

    /// Correlated vectors whose means depend on each of the attributes.
    fn leaky(attributes: &[Targets], rng: &mut Rng) -> Tensor {
        let noise = rng.normals(600, 32, 1.0).mm(&rng.normals(32, 32, 0.2));
        attributes.iter().fold(noise + 3.0, |sum, one| sum + one.memberships.mm(&rng.normals(one.rank() + 1, 32, 1.0)))
    }

    #[test]
    fn the_projection_matches_a_case_worked_by_hand() {
        // x is the class, and y = x + an independent part: the least change takes x out of both.
        let vectors = Tensor::from_slice(&[-1f32, -2., -1., 0., 1., 0., 1., 2.]).view([4, 2]);
        let found = guarded(&guard_against(&vectors, &[one_hot(&[0, 0, 1, 1])]), &vectors);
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
        let guard = guard_against(&vectors, &attributes);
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
        let guard = guard_against(&leaky(&attributes, &mut Rng::new(2)), &attributes);
        assert_eq!((guard.proj_right.rows(), guard.capped), (4, true));
    }

    #[test]
    fn identical_vectors_are_left_alone() {
        let vectors = Tensor::ones([4, 3], (Kind::Float, tch::Device::Cpu));
        assert_eq!(guarded(&guard_against(&vectors, &[one_hot(&[0, 0, 1, 1])]), &vectors), vectors);
    }
}
