//! LEACE (Belrose et al. 2023): the least change after which no linear classifier beats a constant.
//!
//! With `W` the inverse square root of the covariance, and `Q` an orthonormal basis of `W` times the
//! cross-covariance with the classes, `x' = x - W⁺ Q Q' W (x - mean)`. It is fitted in `f64`.

use tch::{Kind, Tensor};

use super::targets::Targets;
use super::whitened::{Whitened, leading, most_directions};
use super::{Cohort, Eraser};
use crate::dataset::Classes;
use crate::error::Result;
use crate::numeric::{Matrix, Weights, dot};

#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    mean: Matrix,
    /// The rows of `Q' W`.
    readings: Matrix,
    /// The rows of `Q' W⁺`.
    corrections: Matrix,
    capped: bool,
}

impl Guard {
    /// One projection for all the attributes, fitted on what their erasers make of the cohort.
    /// A second projection after it would bring back some of what the first removed.
    pub fn fit(cohort: &Cohort, members: &[(&Eraser, &Classes)]) -> Self {
        let mut erased = cohort.vectors.clone();
        for (row, &user) in cohort.users.iter().enumerate() {
            members.iter().for_each(|(eraser, _)| eraser.apply(user, erased.row_mut(row)));
        }
        let targets: Vec<Targets> =
            members.iter().filter_map(|(eraser, classes)| eraser.guard_targets(cohort, classes)).collect();
        Self::against(&erased.tensor(), &targets)
    }

    fn against(vectors: &Tensor, targets: &[Targets]) -> Self {
        let space = Whitened::new(vectors);
        let none = space.whiten.narrow(1, 0, 0);
        let directions = targets.iter().fold(none, |all, targets| Tensor::cat(&[all, space.telling(targets).0], 1));
        let basis = if directions.numel() == 0 { directions.tr() } else { leading(&directions).0.tr() };
        Self {
            mean: Matrix::from_tensor(&vectors.mean_dim(0, true, Kind::Double)),
            readings: Matrix::from_tensor(&basis.mm(&space.whiten)),
            corrections: Matrix::from_tensor(&basis.mm(&space.restore)),
            capped: targets.iter().any(|targets| targets.rank() > most_directions(vectors.size()[1])),
        }
    }

    pub(super) fn apply(&self, vector: &mut [f32]) {
        let centred: Vec<f32> = vector.iter().zip(self.mean.values()).map(|(value, mean)| value - mean).collect();
        for (reading, correction) in self.readings.iter().zip(self.corrections.iter()) {
            let amount = dot(reading, &centred);
            vector.iter_mut().zip(correction).for_each(|(value, step)| *value -= amount * step);
        }
    }

    /// Whether an attribute had more classes than the guard may spend directions on.
    pub fn is_capped(&self) -> bool {
        self.capped
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        weights.put("mean", self.mean.clone());
        weights.put("readings", self.readings.clone());
        weights.put("corrections", self.corrections.clone());
        weights.put_flag("capped", self.capped);
        weights
    }

    pub fn load(mut weights: Weights, width: usize) -> Result<Self> {
        let readings = weights.take("readings", None, Some(width))?;
        Ok(Self {
            mean: weights.take("mean", Some(1), Some(width))?,
            corrections: weights.take("corrections", Some(readings.rows()), Some(width))?,
            readings,
            capped: weights.take_flag("capped")?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Draws, indices};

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
    fn leaky(attributes: &[Targets], draws: &mut Draws) -> Tensor {
        let noise = draws.normals(600, 32, 1.0).mm(&draws.normals(32, 32, 0.2));
        attributes
            .iter()
            .fold(noise + 3.0, |sum, one| sum + one.memberships.mm(&draws.normals(one.rank() + 1, 32, 1.0)))
    }

    #[test]
    fn the_projection_matches_a_case_worked_by_hand() {
        // x is the class, and y = x + an independent part: the least change takes x out of both.
        let vectors = Tensor::from_slice(&[-1f32, -2., -1., 0., 1., 0., 1., 2.]).view([4, 2]);
        let found = guarded(&Guard::against(&vectors, &[one_hot(&[0, 0, 1, 1])]), &vectors);
        assert!(found.allclose(
            &Tensor::from_slice(&[0f32, -1., 0., 1., 0., -1., 0., 1.]).view([4, 2]),
            0.0,
            1e-6,
            false
        ));
    }

    #[test]
    fn one_guard_equalises_the_class_means_of_two_attributes_and_changes_nothing_more_a_second_time() {
        let mut draws = Draws::new(2);
        let attributes = [2, 3].map(|count| one_hot(&(0..600).map(|_| draws.below(count)).collect::<Vec<_>>()));
        let vectors = leaky(&attributes, &mut draws);
        let guard = Guard::against(&vectors, &attributes);
        let erased = guarded(&guard, &vectors);
        for targets in &attributes {
            assert!(gap(&vectors, targets) > 1.0 && gap(&erased, targets) < 1e-3);
        }
        assert_eq!((guard.readings.rows(), guard.is_capped()), (3, false));
        assert!(guarded(&guard, &erased).allclose(&erased, 0.0, 1e-2, false));
    }

    #[test]
    fn many_classes_cost_an_eighth_of_the_dimensions_and_say_so() {
        let attributes = [one_hot(&(0..600).map(|row| row % 20).collect::<Vec<_>>())];
        let guard = Guard::against(&leaky(&attributes, &mut Draws::new(2)), &attributes);
        assert_eq!((guard.readings.rows(), guard.is_capped()), (4, true));
    }

    #[test]
    fn identical_vectors_are_left_alone() {
        let vectors = Tensor::ones([4, 3], (Kind::Float, tch::Device::Cpu));
        assert_eq!(guarded(&Guard::against(&vectors, &[one_hot(&[0, 0, 1, 1])]), &vectors), vectors);
    }
}
