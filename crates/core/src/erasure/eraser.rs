use super::noise::NoiseKey;
use super::step::Step;
use crate::dataset::UserVectors;
use crate::error::{Code, Result};
use crate::numeric::{Matrix, Moments, Weights};

const STEPS: &str = "steps";
const CAPPED: &str = "capped";
const MAIN_AXES: &str = "main_axes";
const FITTED_ON: &str = "fitted_on";

/// All that is done to the vector of a user who is covered for one set of attributes.
#[derive(Clone, Debug, PartialEq)]
pub struct Eraser {
    pub steps: Vec<Step>,
    /// Whether an attribute's classes differ in more directions than the fit may spend on it.
    pub is_capped: bool,
    /// The moments of the unerased vectors that it was fitted on.
    pub fitted_on: Moments,
    /// The widest principal axes of those vectors, each as long as the deviation along it.
    pub main_axes: Matrix,
}

impl Eraser {
    pub fn apply(&self, key: impl Into<NoiseKey>, base: &[f32]) -> Vec<f32> {
        Step::apply_all(&self.steps, key.into(), base)
    }

    pub fn apply_to_all(&self, users: &UserVectors) -> UserVectors {
        let mut erased = users.clone();
        users.iter().for_each(|(user, vector)| erased.set(user, &self.apply(user, vector)));
        erased
    }

    /// Whether a small change of a vector gives a small change of the erased one.
    pub fn is_smooth(&self) -> bool {
        self.steps.iter().all(|step| match step {
            Step::Projection(_) | Step::UnitLength => true,
            Step::Network(network) => network.is_smooth(),
            Step::Noise(_) => false,
        })
    }

    /// Whether it adds the secret noise of `dp`.
    pub fn adds_noise(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Noise(_)))
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        weights.put_u32(STEPS, vec![self.steps.len() as u32]);
        for (place, step) in self.steps.iter().enumerate() {
            weights.put_group(&group(place), step.save());
        }
        weights.put_flag(CAPPED, self.is_capped);
        weights.put(MAIN_AXES, self.main_axes.clone());
        self.fitted_on.save(FITTED_ON, &mut weights);
        weights
    }

    pub fn is_in(weights: &Weights) -> bool {
        weights.has(STEPS)
    }

    pub fn load(mut weights: Weights, dim: usize) -> Result<Self> {
        let [count] = weights.take_u32(STEPS)?[..] else {
            return Err(Code::Corrupt.because("the eraser's count of steps is not one number"));
        };
        let step = |place| Step::load(weights.take_group(&group(place)), dim);
        Ok(Self {
            steps: (0..count as usize).map(step).collect::<Result<_>>()?,
            is_capped: weights.take_flag(CAPPED)?,
            fitted_on: Moments::load(FITTED_ON, dim, &mut weights)?,
            main_axes: weights.take(MAIN_AXES, None, Some(dim))?,
        })
    }
}

/// What the names of a step's arrays start with.
fn group(place: usize) -> String {
    format!("step_{place}.")
}
