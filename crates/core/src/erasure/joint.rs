use super::guard::Guard;
use super::residual::Residual;
use crate::error::Result;
use crate::numeric::{Matrix, Moments, Weights};

const CONCEPT: &str = "concept";
const MAIN_AXES: &str = "main_axes";
const FITTED_ON: &str = "fitted_on";

/// What is fitted for one combination of modules, on top of their erasers.
#[derive(Clone, Debug, PartialEq)]
pub struct Joint {
    /// Stands in for the networks of the combination's `pau` modules, which leak more in a row than alone.
    pub network: Option<Residual>,
    /// It removes nothing unless a module's method is `leace`.
    pub guard: Guard,
    /// Each row reads one direction of the attributes from a vector. Later fits use it if the labels are gone.
    pub concept: Matrix,
    /// The moments of the unerased vectors that it was fitted on.
    pub fitted_on: Moments,
    /// Their widest principal axes, each as long as the deviation along it.
    pub main_axes: Matrix,
}

impl Joint {
    pub fn save(&self) -> Weights {
        let mut weights = self.guard.save();
        weights.0.extend(self.network.iter().flat_map(|network| network.save().0));
        weights.put(CONCEPT, self.concept.clone());
        weights.put(MAIN_AXES, self.main_axes.clone());
        self.fitted_on.save(FITTED_ON, &mut weights);
        weights
    }

    pub fn load(mut weights: Weights, dim: usize) -> Result<Self> {
        Ok(Self {
            network: Residual::is_in(&weights).then(|| Residual::load(&mut weights, dim)).transpose()?,
            concept: weights.take(CONCEPT, None, Some(dim))?,
            fitted_on: Moments::load(FITTED_ON, dim, &mut weights)?,
            main_axes: weights.take(MAIN_AXES, None, Some(dim))?,
            guard: Guard::load(weights, dim)?,
        })
    }
}
