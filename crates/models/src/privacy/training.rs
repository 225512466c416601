use recuse_core::dataset::{Histories, Split, is_audit_user};
use recuse_core::error::Result;
use recuse_core::numeric::Rng;
use recuse_core::progress::Progress;
use recuse_core::ranking::Case;
use recuse_core::training::{ModelKind, Privacy, TrainingReport};

use super::mechanism::randomise;
use crate::model::Model;
use crate::training::{Trained, TrainingOptions, train};

/// Trains a model for serving. Its weights depend on the interactions only through one randomised copy:
/// early stopping and the fold-in read that copy too. The noise comes from the operating system, not from `seed`.
pub fn train_private(
    kind: ModelKind,
    histories: &Histories,
    privacy: Privacy,
    seed: u64,
    progress: &Progress,
) -> Result<Trained> {
    let truth = Split::for_audits(histories);
    // Not `truth.train`: whether it withholds depends on a history's length, so one more interaction could change three cells.
    let given = histories
        .iter()
        .map(|(user, items)| items[..items.len().saturating_sub(if is_audit_user(user) { 2 } else { 0 })].to_vec());
    let noisy = randomise(privacy, &Histories::new(given.collect(), histories.items()), &mut Rng::secret())?;
    let options = TrainingOptions { last_pass: Some(&Split::of_some(&noisy, |_| false)), ..TrainingOptions::default() };
    let Trained { model, report } = train(kind, &Split::leave_last_out(&noisy), seed, options, progress)?;

    let mut model = Model { holdout: truth.holdout(), ..model.with_encoder(&noisy, &[]) };
    model.encoder.bar_stored_histories();
    let tested = model.test(&truth.train, &Case::last_of(&truth));
    Ok(Trained { model, report: TrainingReport { rounds: report.rounds, seconds: report.seconds, ..tested } })
}
