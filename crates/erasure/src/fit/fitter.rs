//! Fits a module, or a combination of modules: the network, the guard and the decoys.

use itertools::Itertools;
use recuse_compute::MatrixExt;
use recuse_core::dataset::Classes;
use recuse_core::erasure::{DecoyKey, Eraser, Guard, Joint, Method, ModuleConfig, Params};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Moments};
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;
use tch::Tensor;

use super::best_items::score_metric;
use super::decoy_users::DecoyData;
use super::guard::fit_guard;
use super::pau::{Fitted, Samples};
use super::settings::Settings;
use super::targets::Targets;
use super::whitening::Whitening;
use super::{decoys, noise, paper, pau};
use crate::cohort::Cohort;

/// What a fit can know of an attribute.
pub enum Concept {
    Labelled(Classes),
    /// The guard of its module alone, for an attribute that has too few labels now.
    Guarded(Guard),
}

impl Concept {
    pub fn classes(&self) -> Option<&Classes> {
        match self {
            Self::Labelled(classes) => Some(classes),
            Self::Guarded(_) => None,
        }
    }
}

/// One module of a combination.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub eraser: &'a Eraser,
    pub config: &'a ModuleConfig,
    pub concept: &'a Concept,
}

#[derive(Clone, Copy)]
pub struct Fitter<'a> {
    pub cohort: &'a Cohort,
    /// Without it, `pau` keeps the vectors themselves as close as it can, and there are no decoys.
    pub ranking: Option<RankingContext<'a>>,
    pub decoy_key: DecoyKey,
    pub progress: &'a Progress,
}

impl Fitter<'_> {
    /// A module's eraser, and what follows it when it is alone.
    pub fn module(self, config: &ModuleConfig, classes: &Classes) -> Result<(Eraser, Joint)> {
        self.module_with_secret(config, classes, rand::random())
    }

    /// For experiments, which must repeat: even the secret of `dp` follows from `seed`.
    pub fn module_seeded(self, config: &ModuleConfig, classes: &Classes, seed: u32) -> Result<(Eraser, Joint)> {
        let params = Params { seed: Some(seed), ..config.params };
        self.module_with_secret(&ModuleConfig { params, ..*config }, classes, [seed; 8])
    }

    fn module_with_secret(self, config: &ModuleConfig, classes: &Classes, secret: [u32; 8]) -> Result<(Eraser, Joint)> {
        let eraser = match config.method {
            // The network of `pau` is fitted as that of a combination of one.
            Method::Pau | Method::Leace => Eraser::Leace,
            Method::PauPaper => Eraser::PauPaper(paper::fit(&config.params, self.cohort, classes, self.progress)?),
            Method::Dp => Eraser::Dp(noise::fit(&config.params, self.cohort, secret)?),
        };
        let mut joint =
            self.joint(&[Member { eraser: &eraser, config, concept: &Concept::Labelled(classes.clone()) }])?;
        Ok((joint.network.take().map_or(eraser, Eraser::Pau), joint))
    }

    /// `members` are in the order of their attributes' names.
    pub fn joint(self, members: &[Member]) -> Result<Joint> {
        let settings = Settings::of(members.iter().map(|member| member.config));
        let samples = &self.cohort.samples().vectors;
        let base = samples.tensor();
        let whitening = Whitening::of(&base);
        let targets = members.iter().map(|member| self.soft_targets(member)).collect_vec();
        let contrasts = targets.iter().map(|targets| targets.reduced(&base, &whitening)).collect_vec();
        let of_members =
            |wanted: fn(&ModuleConfig) -> bool| members.iter().positions(|member| wanted(member.config)).collect_vec();
        let side_by_side =
            |places: &[usize]| Tensor::cat(&places.iter().map(|&place| &contrasts[place]).collect_vec(), 1);

        let mut vectors = self.erased_by(members.iter().map(|member| member.eraser).filter(|eraser| !eraser.is_pau()));
        let guarded = of_members(|config| matches!(config.method, Method::Pau | Method::Leace));
        let has_network =
            !of_members(|config| config.method == Method::Pau).is_empty() && side_by_side(&guarded).numel() > 0;
        let (network, guard_targets) = if has_network {
            let unchanged = (vectors == *samples).then_some(&whitening);
            let fitted = self.network(&vectors.tensor(), unchanged, &side_by_side(&guarded), settings)?;
            (0..vectors.rows()).for_each(|row| fitted.network.apply(vectors.row_mut(row)));
            let tilted = fitted
                .contrasts
                .split_with_sizes(guarded.iter().map(|&place| contrasts[place].size()[1]).collect_vec(), 1);
            let retarget = |(&place, contrasts): (&usize, Tensor)| Targets {
                rows: targets[place].rows.shallow_clone(),
                contrasts,
                rank: targets[place].rank,
            };
            (Some(fitted.network), guarded.iter().zip(tilted).map(retarget).collect_vec())
        } else {
            (None, guarded.iter().map(|&place| self.hard_targets(&members[place])).collect())
        };
        let guard = fit_guard(&vectors.tensor(), &guard_targets);

        let fitted_on = Moments::of(samples).frozen();
        let with_decoys = of_members(ModuleConfig::has_decoys);
        let Some(ranking) = self.ranking.filter(|_| !with_decoys.is_empty()) else {
            return Ok(Joint { network, guard, decoys: None, fitted_on });
        };
        (0..vectors.rows()).for_each(|row| guard.apply(vectors.row_mut(row)));
        let of_profiles = self.cohort.movement.as_ref().map(|movement| Whitening::of(&movement.profiles.tensor()));
        let data = DecoyData {
            cohort: self.cohort,
            whitening: &of_profiles.unwrap_or(whitening),
            contrasts: &self.present(&side_by_side(&with_decoys)),
            erased: &self.present(&vectors.tensor()),
            ranking,
        };
        Ok(Joint { network, guard, fitted_on, decoys: decoys::fit(&data, settings, self.decoy_key, self.progress)? })
    }

    /// Of a row for each sample, those of the users' present vectors.
    fn present(self, rows: &Tensor) -> Tensor {
        let per_user = self.cohort.samples_per_user() as i64;
        rows.slice(0, per_user - 1, None, per_user).contiguous()
    }

    /// `whitening` is that of `vectors`, if it is known already.
    fn network(
        self,
        vectors: &Tensor,
        whitening: Option<&Whitening>,
        contrasts: &Tensor,
        settings: Settings,
    ) -> Result<Fitted> {
        let metric = self.ranking.and_then(|ranking| score_metric(self.cohort, ranking));
        let samples = Samples { vectors, contrasts, per_user: self.cohort.samples_per_user() as i64 };
        let fit = |whitening| pau::fit(samples, whitening, metric, settings, self.progress);
        match whitening {
            Some(known) => fit(known),
            None => fit(&Whitening::of(vectors)),
        }
    }

    fn erased_by<'e>(self, erasers: impl IntoIterator<Item = &'e Eraser>) -> Matrix {
        let samples = self.cohort.samples();
        let mut vectors = samples.vectors.clone();
        for eraser in erasers {
            samples.users.iter().enumerate().for_each(|(row, &user)| eraser.apply(user.into(), vectors.row_mut(row)));
        }
        vectors
    }

    fn soft_targets(self, member: &Member) -> Targets {
        match member.concept {
            Concept::Labelled(classes) => {
                Targets::soft_labels(self.cohort, classes).repeated(self.cohort.samples_per_user())
            }
            Concept::Guarded(guard) => Targets::guarded(&self.erased_by([member.eraser]), guard),
        }
    }

    /// LEACE's own guarantee is about the labels.
    fn hard_targets(self, member: &Member) -> Targets {
        let labelled = |classes| Targets::labelled(self.cohort.samples(), classes);
        member.concept.classes().map_or_else(|| self.soft_targets(member), labelled)
    }
}
