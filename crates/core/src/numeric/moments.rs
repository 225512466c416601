//! The mean and the variance of each coordinate of a stream of vectors, and how far two streams lie apart.

use itertools::izip;

use super::matrix::Matrix;
use super::weights::Weights;
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Moments {
    #[serde(skip)]
    count: usize,
    means: Vec<f64>,
    variances: Vec<f64>,
}

impl Moments {
    pub fn new(dim: usize) -> Self {
        Self { count: 0, means: vec![0.0; dim], variances: vec![0.0; dim] }
    }

    pub fn of(vectors: &Matrix) -> Self {
        let mut moments = Self::new(vectors.dim());
        vectors.iter().for_each(|vector| moments.add(vector, usize::MAX));
        moments
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// That of a typical coordinate.
    pub fn deviation(&self) -> f64 {
        (self.variances.iter().sum::<f64>() / self.variances.len() as f64).sqrt()
    }

    /// Once there are more than `window` vectors, the older ones fade.
    pub fn add(&mut self, vector: &[f32], window: usize) {
        self.count += 1;
        let share = (self.count.min(window) as f64).recip();
        for (mean, variance, &value) in izip!(&mut self.means, &mut self.variances, vector) {
            let offset = f64::from(value) - *mean;
            *mean += share * offset;
            *variance = (1.0 - share) * (*variance + share * offset * offset);
        }
    }

    /// The Fréchet distance between Gaussians with these moments, over the spread of `reference`.
    /// It is 1 if every coordinate has moved by its deviation, or has twice the deviation.
    pub fn distance_from(&self, reference: &Self) -> f64 {
        let of_means = izip!(&self.means, &reference.means).map(|(own, other)| (own - other).powi(2));
        let of_spreads =
            izip!(&self.variances, &reference.variances).map(|(own, other)| (own.sqrt() - other.sqrt()).powi(2));
        let spread = reference.variances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        (of_means.chain(of_spreads).sum::<f64>() / spread).sqrt()
    }

    /// As it comes back from storage.
    pub fn frozen(self) -> Self {
        let narrowed = |values: Vec<f64>| values.into_iter().map(|value| f64::from(value as f32)).collect();
        Self { count: 0, means: narrowed(self.means), variances: narrowed(self.variances) }
    }

    pub fn save(&self, name: &str, weights: &mut Weights) {
        let values = self.means.iter().chain(&self.variances).map(|&value| value as f32);
        weights.put(name, Matrix::new(2, self.means.len(), values.collect()));
    }

    pub fn load(name: &str, dim: usize, weights: &mut Weights) -> Result<Self> {
        let stored = weights.take(name, Some(2), Some(dim))?;
        let [means, variances] = [0, 1].map(|row| stored.row(row).iter().copied().map(f64::from).collect());
        Ok(Self { count: 0, means, variances })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_distance_is_in_deviations_and_old_vectors_fade() {
        let reference = Moments::of(&Matrix::from_rows(2, [[-1.0, 3.0], [1.0, 5.0]]));
        let distance = |rows: [[f32; 2]; 2]| Moments::of(&Matrix::from_rows(2, rows)).distance_from(&reference);
        assert_eq!(distance([[1.0, 3.0], [-1.0, 5.0]]), 0.0);
        assert_eq!([distance([[0.0, 4.0], [2.0, 6.0]]), distance([[-2.0, 2.0], [2.0, 6.0]])], [1.0, 1.0]);

        let mut recovering = Moments::of(&Matrix::from_rows(2, [[50.0, 50.0]]));
        [[-1.0, 3.0], [1.0, 5.0]].iter().cycle().take(2000).for_each(|vector| recovering.add(vector, 100));
        assert!(recovering.distance_from(&reference) < 0.01);
    }
}
