//! Fits the eraser of a set of attributes. A module is that of a set of one.

use std::borrow::Cow;

use itertools::Itertools;
use recuse_compute::MatrixExt;
use recuse_core::audit::Limits;
use recuse_core::dataset::Classes;
use recuse_core::erasure::{Candidate, Eraser, Method, ModuleConfig, Params, Step};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Moments};
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;

use super::pau::{self, Goal};
use super::targets::Targets;
use super::whitening::Whitening;
use super::{leace, noise, paper};
use crate::cohort::Cohort;

/// An eraser records this many principal axes, or one for every four dimensions.
const MAIN_AXES: i64 = 8;

/// One attribute of a set.
#[derive(Clone, Copy)]
pub enum Member<'a> {
    /// Learnt from its labels. `limits` are those of its requests; without any, `pau` keeps to its strength's budget.
    Labelled { config: &'a ModuleConfig, classes: &'a Classes, limits: &'a [Limits] },
    /// Its module is applied first, as it is. No later step can bring back what the module removed.
    Module(&'a Eraser),
}

pub struct Fitted {
    pub eraser: Eraser,
    /// What `pau` chose, if a member has that method.
    pub chosen: Option<Candidate>,
    /// Whether `pau` spent more than its budget, because that left too much.
    pub has_spent_on: bool,
}

#[derive(Clone, Copy)]
pub struct Fitter<'a> {
    pub cohort: &'a Cohort,
    /// Without it, `pau` keeps the vectors themselves as close as it can.
    pub ranking: Option<RankingContext<'a>>,
    pub progress: &'a Progress,
}

impl Fitter<'_> {
    /// `members` are in the order of their attributes' names.
    pub fn fit(self, members: &[Member]) -> Result<Fitted> {
        self.fit_with_secret(members, rand::random())
    }

    /// For experiments, which must repeat: even the secret of `dp` follows from `seed`.
    pub fn fit_seeded(self, config: &ModuleConfig, set: &[&Classes], seed: u32) -> Result<Eraser> {
        let params = Params { seed: Some(seed), ..config.params };
        let config = &ModuleConfig { params, ..*config };
        let members = set.iter().map(|classes| Member::Labelled { config, classes, limits: &[] }).collect_vec();
        Ok(self.fit_with_secret(&members, [seed; 8])?.eraser)
    }

    /// Each part is fitted on what the parts before it leave. `leace` is last, since its guarantee is about its own output.
    fn fit_with_secret(self, members: &[Member], secret: [u32; 8]) -> Result<Fitted> {
        let mut steps = Vec::new();
        let mut is_capped = false;
        let mut for_pau = Vec::new();
        let mut for_leace = Vec::new();
        for &member in members {
            match member {
                Member::Module(eraser) => {
                    steps.extend(eraser.steps.iter().cloned());
                    is_capped |= eraser.is_capped;
                }
                Member::Labelled { config, classes, limits } => match config.method {
                    Method::Pau => for_pau.push(Goal { params: config.full_params(), classes, limits }),
                    Method::Leace => for_leace.push(classes),
                    Method::PauPaper => {
                        let network = paper::fit(&config.params, &self.after(&steps), classes, self.progress)?;
                        steps.extend([Step::Network(network), Step::UnitLength]);
                    }
                    Method::Dp => steps.push(Step::Noise(noise::fit(&config.params, &self.after(&steps), secret)?)),
                },
            }
        }

        let mut chosen = None;
        let mut has_spent_on = false;
        if !for_pau.is_empty() {
            let choice = pau::fit(&self.after(&steps), &for_pau, self.ranking, self.progress)?;
            steps.push(choice.step);
            is_capped |= choice.is_capped;
            chosen = Some(choice.candidate);
            has_spent_on = choice.has_spent_on;
        }
        if !for_leace.is_empty() {
            let cohort = self.after(&steps);
            let own = cohort.own_series();
            let labels = |classes| Targets::labelled(&cohort.users, classes).repeated(own.per_user);
            let targets = for_leace.into_iter().map(labels).collect_vec();
            is_capped |= targets.iter().any(|targets| targets.is_capped(cohort.vectors.dim() as i64));
            steps.push(Step::Projection(leace::fit(&own.points.vectors.tensor(), &targets)));
        }

        let own = self.cohort.own_series();
        let vectors = &own.points.vectors;
        let axes = Whitening::of(&vectors.tensor()).restore.slice(0, 0, MAIN_AXES.min(vectors.dim() as i64 / 4), 1);
        let fitted_on = Moments::of(vectors).frozen();
        let eraser = Eraser { steps, is_capped, fitted_on, main_axes: Matrix::from_tensor(&axes) };
        Ok(Fitted { eraser, chosen, has_spent_on })
    }

    /// The cohort as `steps` leave it.
    fn after(&self, steps: &[Step]) -> Cow<'_, Cohort> {
        if steps.is_empty() { Cow::Borrowed(self.cohort) } else { Cow::Owned(self.cohort.after(steps)) }
    }
}
