//! The settings that all processes share.

use std::collections::BTreeMap;

use recuse_core::dataset::{EventName, EventRule};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, Days, ReadTransaction, Settings, Store};

use crate::data::Edit;
use crate::models::{Retraining, RetrainingState};

const MAX_EVENT_RULES: usize = 100;

/// What it does not name stays as it is.
#[derive(Default)]
pub struct SettingsChange {
    pub exclude_objectors_labels: Option<bool>,
    /// Setting it also ends a pause.
    pub retrain_after_days: Edit<Days>,
    pub retention_days: Edit<Days>,
    /// It replaces all the rules.
    pub events: Option<BTreeMap<EventName, EventRule>>,
    pub min_rating: Edit<f32>,
}

impl SettingsChange {
    /// The settings as they would be.
    pub async fn applied(&self, read: &mut ReadTransaction) -> Result<Settings> {
        if matches!(self.retention_days, Edit::Set(days) if days.span().is_zero()) {
            return Err(
                Code::InvalidField.because("retention_days: 0 would delete every interaction; null keeps them all")
            );
        }
        if self.events.as_ref().is_some_and(|events| events.len() > MAX_EVENT_RULES) {
            return Err(Code::InvalidField.because(format!("events: at most {MAX_EVENT_RULES} kinds")));
        }
        let old = read.settings().await?;
        let resumes = matches!(self.retrain_after_days, Edit::Set(_))
            && Retraining::of(read, &old).await?.state == RetrainingState::Paused;
        Ok(Settings {
            exclude_objectors_labels: self.exclude_objectors_labels.unwrap_or(old.exclude_objectors_labels),
            retrain_after_days: self.retrain_after_days.applied_to(old.retrain_after_days),
            retention_days: self.retention_days.applied_to(old.retention_days),
            events: self.events.clone().unwrap_or(old.events),
            min_rating: self.min_rating.applied_to(old.min_rating),
            retraining_resumed_at: if resumes { read.state().await?.revision } else { old.retraining_resumed_at },
        })
    }

    pub async fn store(&self, store: &Store, actor: &Actor) -> Result<Settings> {
        let mut write = store.write(actor).await?;
        let settings = self.applied(&mut write).await?;
        write.put_settings(&settings).await?;
        write.commit().await?;
        Ok(settings)
    }
}
