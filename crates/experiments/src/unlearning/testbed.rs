use recuse_core::dataset::{AttributeName, Split, UserVectors};
use recuse_core::erasure::{Eraser, ModuleConfig};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_core::ranking::{Accuracy, Case};
use recuse_erasure::Fitter;
use recuse_models::Model;

use crate::preprocessing::Preprocessed;
use crate::runner::{BaseModel, fit_cohort};

/// What all the runs of a study share: the preprocessed data, and its split.
pub struct Testbed {
    pub data: Preprocessed,
    pub split: Split,
}

impl Testbed {
    pub fn accuracy(&self, users: &UserVectors, model: &Model) -> Result<Accuracy> {
        Accuracy::of_vectors(users, &*model.items, &Case::last_of(&self.split))
            .ok_or_else(|| Code::TooFewInteractions.because("no user has a test item"))
    }

    /// Fitted as the service fits it, but never shown a withheld item, and with all its randomness from the run's seed.
    /// It has no limits, so `pau` keeps to the budget of its strength.
    pub fn eraser(
        &self,
        base: &BaseModel,
        config: &ModuleConfig,
        attributes: &[&AttributeName],
        progress: &Progress,
    ) -> Result<Eraser> {
        let classes = attributes.iter().map(|&name| &self.data.classes[name]).collect::<Vec<_>>();
        let cohort = &fit_cohort(&base.model, &self.split.train, &classes);
        let fitter = Fitter { cohort, ranking: Some(base.model.ranking(&self.split.train)), progress };
        fitter.fit_seeded(config, &classes, base.seed as u32)
    }
}
