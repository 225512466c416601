use super::residual::Residual;
use super::targets::Targets;
use super::{Base, Cohort, Method, Recipe, pau};
use crate::dataset::{Classes, UserKey};
use crate::error::{Code, Result};
use crate::numeric::{Progress, Weights};

/// The frozen part of one attribute's module, which comes before the guard.
#[derive(Clone, Debug, PartialEq)]
pub enum Eraser {
    Leace,
    Pau(Residual),
}

/// Stored with the weights; never renumber.
const KIND: &str = "kind";
const LEACE: u32 = 0;
const PAU: u32 = 1;

impl Eraser {
    pub fn fit(recipe: &Recipe, base: Base, cohort: &Cohort, classes: &Classes, progress: &Progress) -> Result<Self> {
        Ok(match recipe.method {
            Method::Leace => Self::Leace,
            Method::Pau => {
                Self::Pau(pau::fit(&recipe.params, base, cohort, &Targets::taught(cohort, classes), progress)?)
            }
        })
    }

    pub(super) fn apply(&self, _user: UserKey, vector: &mut [f32]) {
        match self {
            Self::Leace => {}
            Self::Pau(network) => network.apply(vector),
        }
    }

    /// What the guard must make the vectors uncorrelated with.
    pub(super) fn guard_targets(&self, cohort: &Cohort, classes: &Classes) -> Targets {
        match self {
            Self::Leace => Targets::labelled(cohort, classes),
            Self::Pau(_) => Targets::taught(cohort, classes),
        }
    }

    pub fn save(&self) -> Weights {
        let (kind, mut weights) = match self {
            Self::Leace => (LEACE, Weights::default()),
            Self::Pau(network) => (PAU, network.save()),
        };
        weights.put_whole(KIND, vec![kind]);
        weights
    }

    pub fn load(mut weights: Weights, width: usize) -> Result<Self> {
        match weights.take_whole(KIND)?[..] {
            [LEACE] => Ok(Self::Leace),
            [PAU] => Residual::load(&mut weights, width).map(Self::Pau),
            _ => Err(Code::Corrupt.because("the module is of a kind that this release does not know")),
        }
    }
}
