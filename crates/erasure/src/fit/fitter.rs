//! Fits a module, or a combination of modules: the network and the guard.

use itertools::Itertools;
use recuse_compute::MatrixExt;
use recuse_core::dataset::Classes;
use recuse_core::erasure::{Eraser, Guard, Joint, Method, ModuleConfig, NoiseKey, Params};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Moments};
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;
use tch::Tensor;

use super::guard::fit_guard;
use super::pau::Examples;
use super::settings::Settings;
use super::targets::Targets;
use super::whitening::Whitening;
use super::{noise, paper, pau};
use crate::cohort::Cohort;
use crate::series::Series;

/// A joint keeps this many principal axes, or one for every four dimensions.
const MAIN_AXES: i64 = 8;

/// What a fit can know of an attribute.
pub enum Concept {
    Labelled(Classes),
    /// The concept that was stored with its module, for an attribute that has too few labels now.
    Stored(Matrix),
}

impl Concept {
    pub fn classes(&self) -> Option<&Classes> {
        match self {
            Self::Labelled(classes) => Some(classes),
            Self::Stored(_) => None,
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
    /// Without it, `pau` keeps the vectors themselves as close as it can.
    pub ranking: Option<RankingContext<'a>>,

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
        let own = self.cohort.own_series();
        let means = own.means();
        let whitening = Whitening::of(&means);
        let folded_in = self.cohort.timeline.iter().filter(|_| !self.cohort.moves).map(Series::means);
        let all_means = Tensor::cat(&[means.shallow_clone()].into_iter().chain(folded_in).collect_vec(), 1);
        let soft_targets = |member: &Member| match member.concept {
            Concept::Labelled(classes) => Targets::soft_labels(&self.cohort.users, &all_means, classes),
            Concept::Stored(concept) => Targets::read_by(concept, &means),
        };
        let is_targeted = |member: &&Member| matches!(member.config.method, Method::Pau | Method::Leace);
        let targets = members.iter().filter(is_targeted).map(soft_targets).collect_vec();
        let mut contrasts = targets.iter().map(|targets| targets.reduced(&means, &whitening)).collect_vec();
        contrasts.retain(|contrasts| contrasts.numel() > 0);

        // `dp` and `pau-paper` come first, whatever else is in the combination.
        let first = members.iter().map(|member| member.eraser).filter(|eraser| !eraser.is_pau()).collect_vec();
        let earlier = |key: NoiseKey, base: &[f32]| {
            let mut vector = base.to_vec();
            first.iter().for_each(|eraser| eraser.apply(key, &mut vector));
            vector
        };
        let settings = Settings::of(members.iter().map(|member| member.config)).filter(|_| !contrasts.is_empty());
        let fit_network = |settings| {
            let examples = Examples::of(self.cohort, |series| series.erased(earlier));
            pau::fit(&examples, &Tensor::cat(&contrasts, 1), self.ranking, settings, self.progress)
        };
        let network = settings.map(fit_network).transpose()?;

        let unguarded = own.erased(|key, base| {
            let mut vector = earlier(key, base);
            network.iter().for_each(|network| network.apply(&mut vector));
            vector
        });
        let concept = fit_guard(&means, &targets);
        let guard = Guard { capped: concept.capped, ..self.guard(members, &unguarded, &means) };
        let vectors = &own.points.vectors;
        let axes = Whitening::of(&vectors.tensor()).restore.slice(0, 0, MAIN_AXES.min(vectors.dim() as i64 / 4), 1);
        Ok(Joint {
            network,
            guard,
            concept: concept.proj_right,
            fitted_on: Moments::of(vectors).frozen(),
            main_axes: Matrix::from_tensor(&axes),
        })
    }

    /// For the members whose method is `leace`. Its guarantee is about the labels themselves.
    fn guard(self, members: &[Member], unguarded: &Series, means: &Tensor) -> Guard {
        let targets = |member: &Member| match member.concept {
            Concept::Labelled(classes) => Targets::labelled(&self.cohort.users, classes),
            Concept::Stored(concept) => Targets::read_by(concept, means),
        };
        let guarded = members.iter().filter(|member| member.config.method == Method::Leace);
        let targets = guarded.map(|member| targets(member).repeated(unguarded.per_user)).collect_vec();
        fit_guard(&unguarded.points.vectors.tensor(), &targets)
    }
}
