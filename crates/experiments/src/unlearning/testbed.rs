use recuse_core::dataset::{AttributeName, Split, UserVectors};
use recuse_core::erasure::{Eraser, ModuleConfig};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_core::ranking::{Accuracy, Case};
use recuse_erasure::{Cohorts, fit_eraser_seeded};
use recuse_models::Model;

use crate::preprocessing::Preprocessed;
use crate::runner::BaseModel;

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
    pub fn eraser(
        &self,
        base: &BaseModel,
        config: &ModuleConfig,
        attribute: &AttributeName,
        progress: &Progress,
    ) -> Result<Eraser> {
        let classes = &self.data.classes[attribute];
        let cohort = Cohorts::of(&base.model.users, &[classes]).fit;
        let ranking = base.model.ranking(&self.split.train);
        fit_eraser_seeded(config, base.seed as u32, &cohort, classes, Some(ranking), progress)
    }
}
