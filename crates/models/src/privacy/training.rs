use recuse_core::dataset::{Histories, Split, is_audit_user};
use recuse_core::error::Result;
use recuse_core::numeric::Rng;
use recuse_core::progress::Progress;
use recuse_core::ranking::Case;
use recuse_core::training::{ModelConfig, Privacy, TrainingReport};

use super::mechanism::randomise;
use crate::encoders::{FoldInEncoder, HistoryEncoder};
use crate::model::Model;
use crate::training::{Trained, TrainingOptions, train};

/// Trains a model for serving. Its weights depend on the interactions only through one randomised copy:
/// early stopping and the fold-in read that copy too. The noise comes from the operating system, not from the seed.
pub fn train_private(
    config: ModelConfig,
    histories: &Histories,
    privacy: Privacy,
    progress: &Progress,
) -> Result<Trained> {
    let truth = Split::for_audits(histories);
    // Not `truth.train`: whether it withholds depends on a history's length, so one more interaction could change three cells.
    let given = histories
        .iter()
        .map(|(user, items)| items[..items.len().saturating_sub(if is_audit_user(user) { 2 } else { 0 })].to_vec());
    let noisy = randomise(privacy, &Histories::new(given.collect(), histories.items()), &mut Rng::secret())?;
    let options = TrainingOptions { last_pass: Some(&Split::of_some(&noisy, |_| false)), ..TrainingOptions::default() };
    let Trained { model, report, .. } = train(config, &Split::leave_last_out(&noisy), options, progress)?;

    let encoder = FoldInEncoder::fit(&model.users, &model.items, &noisy, &[]).for_private_model();
    let model = Model { holdout: truth.holdout(), encoder: HistoryEncoder::FoldIn(encoder), ..model };
    let tested = model.test(&truth.train, &Case::last_of(&truth));
    let report = TrainingReport { rounds: report.rounds, seconds: report.seconds, ..tested };
    Ok(Trained { model, report, before_last_pass: None })
}
