//! What a sync did.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::error::Error;
use recuse_service::requests::objections;
use recuse_store::Request;
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Synced {
    added: usize,
    removed: usize,
    unchanged: usize,
    /// Those of the unchanged that moved to a new request: they got another time or reference, or theirs had failed and may now succeed.
    refiled: usize,
    /// How many of the list's users are not stored. They are covered if they come.
    unknown_users: usize,
    /// The first 20 of those.
    unknown_examples: Vec<UserId>,
    /// Whether the list is empty, or removes most of the source's objections.
    needs_force: bool,
    /// Why it does.
    doubts: Vec<String>,
    /// Each objection that it changed, those whose protection ends first.
    changes: Vec<ObjectionChange>,
    /// The source's version before the sync. Send that of a dry run as `if_version`, to apply exactly what it showed.
    version: i64,
    /// Whether the source had never been synced. If it should have been, check its spelling.
    is_new_source: bool,
    /// The attributes that cannot be erased now. Their users get the popular list until a later sync can.
    failures: BTreeMap<AttributeName, Error>,
    /// Those that it filed; none in a dry run.
    requests: Vec<Request>,
    /// What there is to tell about how a table was read.
    notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
struct ObjectionChange {
    /// Null for a user who was deleted.
    user_id: Option<UserId>,
    attribute: AttributeName,
    change: ChangeKind,
    /// True if it is removed, and another request goes on protecting that person.
    stays_covered: bool,
    /// Whether anything is stored under this id.
    known: bool,
    received_at: Option<DateTime<Utc>>,
    reference: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
enum ChangeKind {
    Added,
    Removed,
    Refiled,
}

impl From<objections::ObjectionChange> for ObjectionChange {
    fn from(
        objections::ObjectionChange { kind, user, attribute, receipt, is_known, stays_covered }: objections::ObjectionChange,
    ) -> Self {
        let change = match kind {
            objections::ChangeKind::Added => ChangeKind::Added,
            objections::ChangeKind::Removed => ChangeKind::Removed,
            objections::ChangeKind::Refiled => ChangeKind::Refiled,
        };
        Self {
            user_id: user,
            attribute,
            change,
            stays_covered,
            known: is_known,
            received_at: receipt.received_at,
            reference: receipt.reference,
        }
    }
}

impl From<objections::Synced> for Synced {
    fn from(synced: objections::Synced) -> Self {
        Self {
            added: synced.added,
            removed: synced.removed,
            unchanged: synced.unchanged,
            refiled: synced.refiled,
            unknown_users: synced.unknown_users,
            unknown_examples: synced.unknown_examples,
            needs_force: !synced.doubts.is_empty(),
            doubts: synced.doubts.into_iter().map(|doubt| doubt.detail).collect(),
            notes: synced.notes,
            changes: synced.changes.into_iter().map(Into::into).collect(),
            version: synced.version,
            is_new_source: synced.version == 0,
            failures: synced.failures,
            requests: synced.requests,
        }
    }
}
