use super::noise::Noise;
use super::residual::Residual;
use super::targets::Targets;
use super::tilt::Tilt;
use super::whitened::Whitened;
use super::{Base, Cohort, Method, Params, Recipe, paper, pau};
use crate::dataset::{Classes, UserKey};
use crate::error::{Code, Result};
use crate::numeric::{Progress, Weights};

/// The frozen part of one attribute's module, which comes before the guard.
#[derive(Clone, Debug, PartialEq)]
pub enum Eraser {
    Leace,
    Pau(Residual, Tilt),
    PauPaper(Residual),
    Dp(Noise),
}

/// Stored with the weights; never renumber.
const KIND: &str = "kind";
const LEACE: u32 = 0;
const PAU: u32 = 1;
const PAU_PAPER: u32 = 2;
const DP: u32 = 3;

impl Eraser {
    pub fn fit(recipe: &Recipe, base: Base, cohort: &Cohort, classes: &Classes, progress: &Progress) -> Result<Self> {
        let params = &recipe.params;
        Ok(match recipe.method {
            Method::Leace => Self::Leace,
            Method::Pau => {
                let (network, tilt) = pau::fit(params, base, cohort, &Targets::taught(cohort, classes), progress)?;
                Self::Pau(network, tilt)
            }
            Method::PauPaper => Self::PauPaper(paper::fit(params, cohort, classes, progress)?),
            Method::Dp => Self::Dp(Noise::fit(params, cohort, rand::random())?),
        })
    }

    /// For experiments, which must repeat: even the secret of `dp` follows from `seed`.
    pub fn fit_seeded(
        recipe: &Recipe,
        seed: u32,
        base: Base,
        cohort: &Cohort,
        classes: &Classes,
        progress: &Progress,
    ) -> Result<Self> {
        let params = Params { seed: Some(seed), ..recipe.params };
        match recipe.method {
            Method::Dp => Noise::fit(&params, cohort, [seed; 8]).map(Self::Dp),
            _ => Self::fit(&Recipe { params, ..*recipe }, base, cohort, classes, progress),
        }
    }

    pub(super) fn apply(&self, user: UserKey, vector: &mut [f32]) {
        match self {
            Self::Leace => {}
            Self::Pau(network, _) => network.apply(vector),
            Self::PauPaper(network) => {
                network.apply(vector);
                paper::to_unit_length(vector);
            }
            Self::Dp(noise) => noise.apply(user, vector),
        }
    }

    /// What the guard must make the vectors uncorrelated with, if this method uses the guard.
    pub(super) fn guard_targets(&self, cohort: &Cohort, classes: &Classes) -> Option<Targets> {
        match self {
            Self::Leace => Some(Targets::labelled(cohort, classes)),
            Self::Pau(_, tilt) => {
                Some(tilt.apply(&Whitened::new(&cohort.vectors.tensor()), &Targets::taught(cohort, classes)))
            }
            Self::PauPaper(_) | Self::Dp(_) => None,
        }
    }

    pub fn save(&self) -> Weights {
        let (kind, mut weights) = match self {
            Self::Leace => (LEACE, Weights::default()),
            Self::Pau(network, tilt) => {
                let mut weights = network.save();
                tilt.save(&mut weights);
                (PAU, weights)
            }
            Self::PauPaper(network) => (PAU_PAPER, network.save()),
            Self::Dp(noise) => (DP, noise.save()),
        };
        weights.put_whole(KIND, vec![kind]);
        weights
    }

    pub fn load(mut weights: Weights, width: usize) -> Result<Self> {
        match weights.take_whole(KIND)?[..] {
            [LEACE] => Ok(Self::Leace),
            [PAU] => Ok(Self::Pau(Residual::load(&mut weights, width)?, Tilt::load(&mut weights, width)?)),
            [PAU_PAPER] => Residual::load(&mut weights, width).map(Self::PauPaper),
            [DP] => Noise::load(&mut weights, width).map(Self::Dp),
            _ => Err(Code::Corrupt.because("the module is of a kind that this release does not know")),
        }
    }
}
