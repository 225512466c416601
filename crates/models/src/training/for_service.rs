//! A training for the service: on all the data that the audits can spare, with a blend for each kind of visit.

use std::time::Instant;

use recuse_core::dataset::{Histories, Split};
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_core::ranking::DailyUsers;
use recuse_core::training::{ModelConfig, ModelKind};

use super::run::{Trained, TrainingOptions, train};
use crate::visits::{fit_later_visits, start_of_late_events};

/// `popularity` is by item key.
pub fn train_for_service(
    config: ModelConfig,
    histories: &Histories,
    popularity: &[DailyUsers],
    progress: &Progress,
) -> Result<Trained> {
    let start = Instant::now();
    // The audits need some interactions that the served model has never seen. The rest go back in.
    let fuller = Split::for_audits(histories);
    let with_last_pass = TrainingOptions { last_pass: Some(&fuller), ..TrainingOptions::default() };
    let on_everything = || train(config, &Split::leave_last_out(histories), with_last_pass, progress);

    // The blends need a model that has not seen the newest events.
    let late_from = start_of_late_events(histories);
    let earlier = late_from.map(|time| Split::leave_last_out(&fuller.train.before(time)));
    let (mut trained, earlier_model) = match earlier.filter(|earlier| earlier.train.interactions() > 0) {
        None => (on_everything()?, None),
        // These catch up in their last pass. A model with a row for each user would not, for the newest users.
        Some(earlier) if matches!(config.model, ModelKind::Recency | ModelKind::Sasrec) => {
            let mut trained = train(config, &earlier, with_last_pass, progress)?;
            let earlier_model = trained.before_last_pass.take();
            (trained, earlier_model)
        }
        Some(earlier) => {
            let earlier_model = train(config, &earlier, TrainingOptions::default(), progress)?.model;
            (on_everything()?, Some(earlier_model.with_encoder(&earlier.train, &[])))
        }
    };

    if let Some((model, time)) = earlier_model.zip(late_from) {
        trained.report.visits = fit_later_visits(&model, histories, time, popularity);
    }
    trained.report.seconds = start.elapsed().as_secs_f64();
    Ok(Trained { model: trained.model.with_encoder(&fuller.train, &[]), before_last_pass: None, ..trained })
}
