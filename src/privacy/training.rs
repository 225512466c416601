use super::Privacy;
use crate::dataset::{Histories, Split};
use crate::erasure::is_audit_user;
use crate::error::Result;
use crate::models::{self, Extras, ModelKind, Trained, TrainingReport};
use crate::numeric::{Draws, Progress};
use crate::ranking::Case;

/// Trains a model for serving. Its weights depend on the interactions only through one randomised copy:
/// early stopping and the fold-in read that copy too. The noise comes from the operating system, not from `seed`.
pub fn train(
    kind: ModelKind,
    histories: &Histories,
    privacy: Privacy,
    seed: u64,
    progress: &Progress,
) -> Result<Trained> {
    let truth = Split::of_some(histories, is_audit_user);
    // Not `truth.train`: whether it withholds depends on a history's length, so one more interaction could change three cells.
    let given = histories
        .iter()
        .map(|(user, items)| items[..items.len().saturating_sub(if is_audit_user(user) { 2 } else { 0 })].to_vec());
    let noisy = privacy.randomise(&Histories::new(given.collect(), histories.items()), &mut Draws::secret())?;
    let extras = Extras { last_pass: Some(&Split::of_some(&noisy, |_| false)), ..Extras::default() };
    let Trained { model, report } = models::train(kind, &Split::leave_last_out(&noisy), seed, extras, progress)?;
    let model = model.folding_in(&noisy, &[]).into_private(truth.holdout());
    let tested = TrainingReport::test(&model, &truth.train, &Case::last_of(&truth));
    Ok(Trained { model, report: TrainingReport { rounds: report.rounds, seconds: report.seconds, ..tested } })
}
