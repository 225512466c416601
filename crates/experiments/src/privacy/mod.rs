//! The study of "The Impact of Differential Privacy on Recommendation Accuracy and Popularity Bias",
//! with a control, a re-ranker, and erasure beside the noise.
//!
//! Each `trial` trains on a `random_split`, and `tables` gathers the trials.

mod random_split;
mod tables;
mod trial;

use self::trial::{Arm, Trial};
use itertools::{Itertools, iproduct};
use random_split::RandomSplit;
use recuse_core::dataset::{AttributeName, Classes, Dataset, Histories, is_audit_user};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_core::ranking::Strength;
use recuse_core::training::{Epsilon, Mechanism, ModelKind, Privacy};

use crate::experiment::{Common, Experiment, Findings};
use crate::preprocessing::{Preprocessed, Preprocessing};
use crate::runner::Runner;

pub struct Setup {
    pub common: Common,
    pub mechanism: Mechanism,
    pub epsilons: Vec<Epsilon>,
    /// The re-ranker's strengths.
    pub strengths: Vec<Strength>,
    pub core: usize,
    /// Whether lists leave out the true training items, or the randomised ones that the model was given.
    pub filter_true_history: bool,
    /// What attackers guess and erasure removes. If `None`, gender where the data has it.
    pub attribute: Option<AttributeName>,
}

pub struct PrivacyStudy {
    setup: Setup,
    histories: Histories,
    classes: Option<Classes>,
}

impl PrivacyStudy {
    /// Only ratings at or above the mean are positives, unless the reader has applied a threshold already.
    pub fn new(mut dataset: Dataset, mut setup: Setup) -> Result<Self> {
        if let Some(mean) = dataset.mean_rating().filter(|_| !dataset.thresholded) {
            dataset.dislike_under(mean as f32);
        }
        if setup.common.models.is_empty() {
            setup.common.models = vec![ModelKind::Enmf, ModelKind::Lightgcn, ModelKind::Multvae];
        }
        if let Some(model) = setup.common.models.iter().find(|model| model.follows_history()) {
            let detail = format!("`{model}` reads the true history, so randomised feedback would protect nobody");
            return Err(Code::InvalidParameter.because(detail));
        }
        let gender = dataset.labels.keys().find(|name| name.as_str() == "gender");
        let prepare = |attribute: Option<&AttributeName>| {
            let attributes = &attribute.into_iter().cloned().collect_vec();
            Preprocessed::new(
                &dataset,
                Preprocessing { attributes, required: &[], core: setup.core, counts: |user| !is_audit_user(user) },
            )
        };
        let Preprocessed { histories, classes } = match &setup.attribute {
            Some(name) => prepare(Some(name))?,
            // Too few labels are no reason to stop a study that nobody asked to use them.
            None => prepare(gender).or_else(|_| prepare(None))?,
        };
        Ok(Self { setup, histories, classes: classes.into_values().next() })
    }
}

impl Experiment for PrivacyStudy {
    fn histories(&self) -> &Histories {
        &self.histories
    }

    fn run(&self, progress: Progress) -> Result<Vec<Findings>> {
        let Setup { common: Common { models, seeds, out }, mechanism, epsilons, strengths, .. } = &self.setup;
        let runner = Runner::new(out.as_deref(), &self.histories, progress)?;
        let wanted = iproduct!(models.iter().copied(), seeds.clone()).collect_vec();
        let bases = runner.each("base models", &wanted, |&(kind, seed)| {
            let random_split = RandomSplit::new(&self.histories, seed);
            runner.base_model("portions", kind, seed, &random_split.split(random_split.train.clone()))
        })?;

        let noises = epsilons
            .iter()
            .unique_by(|epsilon| epsilon.to_string())
            .map(|&epsilon| Arm::Noise(Privacy { mechanism: *mechanism, epsilon }));
        let attacked = self.classes.iter().flat_map(|_| [Arm::Original, Arm::Erasure]);
        let arms = [Arm::Control].into_iter().chain(noises).chain(attacked).collect_vec();
        let parts = iproduct!(&bases, arms).collect_vec();
        let runs = runner.each("runs", &parts, |&(base, arm)| {
            let classes = self.classes.as_ref();
            let progress = &runner.progress;
            let filter_true_history = self.setup.filter_true_history;
            let key = (base.kind, base.seed, arm, strengths, filter_true_history, classes.map(Classes::fingerprint));
            let random_split = &RandomSplit::new(&self.histories, base.seed);
            let lists = runner.resume(&key, || {
                Trial { base, random_split, classes, filter_true_history, progress }.run(arm, strengths)
            })?;
            Ok(tables::Run { model: base.kind, seed: base.seed, arm, lists })
        })?;
        Ok(tables::findings(&runs))
    }
}
