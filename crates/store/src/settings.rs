//! What an operator has chosen for every process.

use std::collections::BTreeMap;

use chrono::{DateTime, TimeDelta, Utc};
use recuse_core::dataset::{EventName, EventRule, EventRules};
use recuse_core::error::{Code, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::db::columns::{Columns, json};
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Fits and audits leave out the labels of the users whom a request lists for that attribute, or for all profiling.
    pub exclude_objectors_labels: bool,
    /// `None` is never.
    pub retrain_after_days: Option<Days>,
    /// `None` keeps interactions for ever.
    pub retention_days: Option<Days>,
    pub events: BTreeMap<EventName, EventRule>,
    /// An event with a lower rating is a dislike.
    pub min_rating: Option<f32>,
    /// The rollbacks up to this revision no longer pause the retraining.
    pub retraining_resumed_at: i64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            exclude_objectors_labels: false,
            retrain_after_days: Some(Days(7.0)),
            retention_days: None,
            events: BTreeMap::new(),
            min_rating: None,
            retraining_resumed_at: 0,
        }
    }
}

impl Settings {
    pub fn event_rules(&self) -> EventRules {
        EventRules::new(&self.events, self.min_rating)
    }

    fn by_name(&self) -> Map<String, Value> {
        serde_json::from_str(&json(self)).expect("a struct is an object")
    }
}

/// The settings by name, each with when it last changed. So a ledger can repeat one change and keep a later one.
#[derive(Default, Serialize, Deserialize)]
pub struct DatedSettings(BTreeMap<String, DatedValue>);

#[derive(Clone, Serialize, Deserialize)]
pub struct DatedValue {
    value: Value,
    at: DateTime<Utc>,
}

impl DatedSettings {
    /// Those that have another value in `other`, and had it earlier.
    pub(crate) fn newer_than(&self, other: &Self) -> impl Iterator<Item = (&String, &DatedValue)> {
        self.0
            .iter()
            .filter(|&(name, own)| other.0.get(name).is_some_and(|old| old.value != own.value && old.at < own.at))
    }
}

/// From 0 to a century. It need not be whole.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = f64))]
#[serde(try_from = "f64")]
pub struct Days(f64);

impl Days {
    const MAX: f64 = 36_500.0;

    pub fn span(self) -> TimeDelta {
        TimeDelta::microseconds((self.0 * 86_400e6) as i64)
    }
}

impl TryFrom<f64> for Days {
    type Error = String;

    fn try_from(days: f64) -> Result<Self, String> {
        (0.0..=Self::MAX)
            .contains(&days)
            .then_some(Self(days))
            .ok_or_else(|| format!("expected 0 to {} days", Self::MAX))
    }
}

impl Serialize for Days {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 { serializer.serialize_u32(self.0 as u32) } else { serializer.serialize_f64(self.0) }
    }
}

impl ReadTransaction {
    pub async fn settings(&mut self) -> Result<Settings> {
        let found =
            self.first(sql!("SELECT value FROM settings WHERE name = 'operator'"), |row| row.json("value")).await?;
        Ok(found.unwrap_or_default())
    }

    /// Without `retraining_resumed_at`, whose revision means nothing to another database.
    pub(crate) async fn dated_settings(&mut self) -> Result<DatedSettings> {
        let times = self.all(sql!("SELECT * FROM setting_times"), |row| Ok((row.field("name")?, row.time("at")?)));
        let times: BTreeMap<String, _> = times.await?.into_iter().collect();
        let last_change =
            self.events_of(EventKind::SettingsChanged).await?.pop().map(|event| event.at).unwrap_or_default();
        let values = self.settings().await?.by_name().into_iter().filter(|(name, _)| name != "retraining_resumed_at");
        let dated = |(name, value)| {
            let at = times.get(&name).copied().unwrap_or(last_change);
            (name, DatedValue { value, at })
        };
        Ok(DatedSettings(values.map(dated).collect()))
    }

    pub async fn event_rules(&mut self) -> Result<EventRules> {
        Ok(self.settings().await?.event_rules())
    }
}

impl WriteTransaction {
    pub async fn put_settings(&mut self, settings: &Settings) -> Result<()> {
        let values = settings.by_name();
        let mut dated = self.dated_settings().await?;
        for (name, old) in dated.0.iter_mut().filter(|(name, old)| old.value != values[*name]) {
            *old = DatedValue { value: values[name].clone(), at: self.time() };
        }
        self.put_dated_settings(settings, &dated).await
    }

    /// Takes those of a ledger's settings that are newer than the stored ones, and returns how many those are.
    pub async fn take_newer_settings(&mut self, ledger: &DatedSettings) -> Result<usize> {
        let mut dated = self.dated_settings().await?;
        let newer: Vec<_> = ledger.newer_than(&dated).map(|(name, one)| (name.clone(), one.clone())).collect();
        let mut values = self.settings().await?.by_name();
        values.extend(newer.iter().map(|(name, one)| (name.clone(), one.value.clone())));
        let unreadable = |cause| Code::InvalidFile.because(format!("the ledger's settings cannot be read: {cause}"));
        let settings = serde_json::from_value(values.into()).map_err(unreadable)?;
        dated.0.extend(newer.iter().cloned());
        self.put_dated_settings(&settings, &dated).await.map(|()| newer.len())
    }

    async fn put_dated_settings(&mut self, settings: &Settings, dated: &DatedSettings) -> Result<()> {
        let old = self.settings().await?;
        self.changed_data |= old.event_rules() != settings.event_rules();
        if old != *settings {
            let text = "INSERT INTO settings VALUES ('operator', $1) ON CONFLICT (name) DO UPDATE SET value = $1";
            self.run(sql!(text, json(settings))).await?;
            for (name, DatedValue { at, .. }) in &dated.0 {
                let text = "INSERT INTO setting_times VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET at = $2";
                self.run(sql!(text, name, at.timestamp_micros())).await?;
            }
            self.log(EventKind::SettingsChanged, Subject::in_words(json(settings)));
        }
        Ok(())
    }
}
