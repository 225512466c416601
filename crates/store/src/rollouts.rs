//! Rollouts. At most one is open at a time, and it is always the newest.

use chrono::{DateTime, Utc};
use recuse_core::error::{Code, Error, Result};
use recuse_core::rollout::{Assignment, Findings, Share, Treatment};
use serde::Serialize;
use sqlx::any::AnyRow;
use uuid::Uuid;

use crate::db::columns::{Columns, corrupt, json};
use crate::db::event::{Actor, EventKind, Subject};
use crate::db::paging::{Page, Window};
use crate::db::transaction::ReadTransaction;
use crate::db::write::{WriteTransaction, random_id};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RolloutStatus {
    /// Its erasers are being fitted, and nobody is treated yet.
    Preparing,
    Running,
    Ended,
    Failed,
}

/// What ended a rollout.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RolloutEnding {
    /// A caller ended it.
    Stopped,
    /// Its model was activated, or its attribute was erased for everyone.
    Adopted,
    /// A third model was activated, so the comparison no longer holds.
    Overtaken,
}

#[derive(Clone, Debug)]
pub struct Rollout {
    pub id: Uuid,
    pub assignment: Assignment,
    pub treatment: Treatment,
    /// The model that was active for as long as it ran.
    pub control_model_version: i64,
    pub status: RolloutStatus,
    pub requested_by: Actor,
    pub created_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    /// The keys of the users who were stored at its start are under this.
    pub known_users: i64,
    pub ended_at: Option<DateTime<Utc>>,
    pub ending: Option<RolloutEnding>,
    /// Why it failed.
    pub error: Option<Error>,
    /// Stored some time after its end.
    pub findings: Option<Findings>,
}

fn rollout(row: &AnyRow) -> Result<Rollout> {
    let share = Share::try_from(row.field::<f64>("share")?).map_err(|cause| corrupt("share", cause))?;
    let treatment = match row.field("model_version")? {
        Some(version) => Treatment::Model(version),
        None => Treatment::Erasure(row.parsed("attribute")?),
    };
    Ok(Rollout {
        id: row.parsed("id")?,
        assignment: Assignment { share, salt: row.field::<i64>("salt")?.cast_unsigned() },
        treatment,
        control_model_version: row.field("control_model_version")?,
        status: row.parsed("status")?,
        requested_by: Actor(row.field("requested_by")?),
        created_at: row.time("created_at")?,
        started_at: row.maybe_time("started_at")?,
        known_users: row.field::<Option<i64>>("known_users")?.unwrap_or(0),
        ended_at: row.maybe_time("ended_at")?,
        ending: row.maybe_parsed("ending")?,
        error: row.maybe_json("error")?,
        findings: row.maybe_json("findings")?,
    })
}

impl Rollout {
    pub fn is_open(&self) -> bool {
        matches!(self.status, RolloutStatus::Preparing | RolloutStatus::Running)
    }

    fn subject(&self, detail: String) -> Subject {
        Subject {
            model_version: self.treatment.model_version(),
            attribute: self.treatment.attribute().cloned(),
            ..Subject::in_words(format!("rollout {}: {detail}", self.id))
        }
    }
}

impl ReadTransaction {
    pub async fn rollout(&mut self, id: Uuid) -> Result<Rollout> {
        let found = self.first(sql!("SELECT * FROM rollouts WHERE id = $1", id.to_string()), rollout).await?;
        found.ok_or_else(|| Code::NotFound.because(format!("there is no rollout {id}")))
    }

    pub async fn rollouts(&mut self, window: Window) -> Result<Page<Rollout>> {
        self.page(sql!(window.over("SELECT * FROM rollouts WHERE 1 = 1", "number")), window, rollout).await
    }

    /// The one that is preparing or running.
    pub async fn open_rollout(&mut self) -> Result<Option<Rollout>> {
        Ok(self
            .first(sql!("SELECT * FROM rollouts ORDER BY number DESC LIMIT 1"), rollout)
            .await?
            .filter(Rollout::is_open))
    }

    pub async fn running_rollout(&mut self) -> Result<Option<Rollout>> {
        Ok(self.open_rollout().await?.filter(|rollout| rollout.status == RolloutStatus::Running))
    }

    /// One that ran, ended before `time`, and has no findings stored.
    pub async fn rollout_without_findings(&mut self, time: DateTime<Utc>) -> Result<Option<Rollout>> {
        let text = "SELECT * FROM rollouts WHERE started_at IS NOT NULL AND ended_at < $1 AND findings IS NULL LIMIT 1";
        self.first(sql!(text, time.timestamp_micros()), rollout).await
    }
}

impl WriteTransaction {
    pub async fn add_rollout(
        &mut self,
        id: Uuid,
        share: Share,
        treatment: &Treatment,
        control_model: i64,
    ) -> Result<()> {
        let number = self.next("rollouts").await?;
        let query = sql!(
            "INSERT INTO rollouts (number, id, share, salt, model_version, attribute, control_model_version, status, requested_by, created_at)
                VALUES ($1, $2, $3, $4, $5, $6, $7, 'preparing', $8, $9)",
            number,
            id.to_string(),
            share.get(),
            random_id(),
            treatment.model_version(),
            treatment.attribute().map(|name| name.as_str().to_owned()),
            control_model,
            self.actor.0.clone(),
            self.now,
        );
        self.run(query).await.map(drop)
    }

    /// Has the replicas load the erasers that were stored for it, and starts it unless it is running already.
    pub async fn serve_rollout(&mut self, rollout: &Rollout) -> Result<()> {
        if rollout.status == RolloutStatus::Preparing {
            let known_users = self.horizon().await?.users;
            let text = "UPDATE rollouts SET status = 'running', started_at = $2, known_users = $3 WHERE id = $1";
            self.run(sql!(text, rollout.id.to_string(), self.now, known_users)).await?;
            self.log(
                EventKind::RolloutStarted,
                rollout.subject(format!("for a share of {}", rollout.assignment.share.get())),
            );
        }
        self.serve(Some(rollout.control_model_version)).await
    }

    /// Changes nothing unless it is still preparing.
    pub async fn fail_rollout(&mut self, id: Uuid, error: &Error) -> Result<()> {
        let text =
            "UPDATE rollouts SET status = 'failed', error = $2, ended_at = $3 WHERE id = $1 AND status = 'preparing'";
        self.run(sql!(text, id.to_string(), json(error), self.now)).await.map(drop)
    }

    /// Ends an open rollout, and cancels its job.
    pub async fn end_rollout(&mut self, rollout: &Rollout, ending: RolloutEnding) -> Result<()> {
        let text = "UPDATE rollouts SET status = 'ended', ended_at = $2, ending = $3 WHERE id = $1";
        self.run(sql!(text, rollout.id.to_string(), self.now, ending.to_string())).await?;
        let text = "UPDATE jobs SET status = 'cancelled', finished_at = $1 WHERE status IN ('queued', 'running') AND lane = 'rollout'";
        self.run(sql!(text, self.now)).await?;
        self.log(EventKind::RolloutEnded, rollout.subject(ending.to_string()));
        let active = self.state().await?.model_version;
        self.serve(active).await
    }

    pub async fn put_findings(&mut self, id: Uuid, findings: &Findings) -> Result<()> {
        let text = "UPDATE rollouts SET findings = $2 WHERE id = $1 AND findings IS NULL";
        self.run(sql!(text, id.to_string(), json(findings))).await.map(drop)
    }
}
