//! Which fit each method runs, and what it asks of the guard.

use recuse_compute::MatrixExt;
use recuse_core::dataset::Classes;
use recuse_core::erasure::{Eraser, Method, ModuleConfig, Params};
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;

use super::targets::Targets;
use super::tilt::Tilt;
use super::whitened::Whitened;
use super::{noise, paper, pau};
use crate::cohort::Cohort;

/// Without a ranking context, `pau` keeps the vectors themselves as close as it can, and not their scores.
pub fn fit_eraser(
    config: &ModuleConfig,
    cohort: &Cohort,
    classes: &Classes,
    ranking: Option<RankingContext>,
    progress: &Progress,
) -> Result<Eraser> {
    let params = &config.params;
    Ok(match config.method {
        Method::Leace => Eraser::Leace,
        Method::Pau => {
            let (network, tilt) = pau::fit(params, cohort, &Targets::soft_labels(cohort, classes), ranking, progress)?;
            Eraser::Pau(network, tilt.0)
        }
        Method::PauPaper => Eraser::PauPaper(paper::fit(params, cohort, classes, progress)?),
        Method::Dp => Eraser::Dp(noise::fit(params, cohort, rand::random())?),
    })
}

/// For experiments, which must repeat: even the secret of `dp` follows from `seed`.
pub fn fit_eraser_seeded(
    config: &ModuleConfig,
    seed: u32,
    cohort: &Cohort,
    classes: &Classes,
    ranking: Option<RankingContext>,
    progress: &Progress,
) -> Result<Eraser> {
    let params = Params { seed: Some(seed), ..config.params };
    match config.method {
        Method::Dp => noise::fit(&params, cohort, [seed; 8]).map(Eraser::Dp),
        _ => fit_eraser(&ModuleConfig { params, ..*config }, cohort, classes, ranking, progress),
    }
}

/// What the guard must make the vectors uncorrelated with, if this method uses the guard.
pub(super) fn guard_targets(eraser: &Eraser, cohort: &Cohort, classes: &Classes) -> Option<Targets> {
    match eraser {
        Eraser::Leace => Some(Targets::labelled(cohort, classes)),
        Eraser::Pau(_, tilt) => {
            let whitened = Whitened::new(&cohort.vectors.tensor());
            Some(Tilt(tilt.clone()).apply(&whitened, &Targets::soft_labels(cohort, classes)))
        }
        Eraser::PauPaper(_) | Eraser::Dp(_) => None,
    }
}
