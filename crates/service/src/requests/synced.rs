//! What a sync did, or would do.

use std::collections::BTreeMap;

use recuse_core::dataset::{AttributeName, Receipt, UserId};
use recuse_core::error::Error;
use recuse_store::Request;
use serde::Serialize;

#[derive(Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Synced {
    pub added: usize,
    pub removed: usize,
    pub unchanged: usize,
    /// Those of the unchanged that moved to a new request: they got another time or reference, or theirs had failed and may now succeed.
    pub refiled: usize,
    /// How many of the list's users are not stored. They are covered if they come.
    pub unknown_users: usize,
    /// The first 20 of those.
    pub unknown_examples: Vec<UserId>,
    /// Whether the list is empty, or removes most of the source's objections.
    pub needs_force: bool,
    /// Why it does.
    pub doubts: Vec<String>,
    /// Each objection that it changed, those whose protection ends first.
    pub changes: Vec<ObjectionChange>,
    /// The source's version before the sync. Send that of a dry run as `if_version`, to apply exactly what it showed.
    pub version: i64,
    /// Whether the source had never been synced. If it should have been, check its spelling.
    pub is_new_source: bool,
    /// The attributes that cannot be erased now. Their users get the popular list until a later sync can.
    pub failures: BTreeMap<AttributeName, Error>,
    /// Those that it filed; none in a dry run.
    pub requests: Vec<Request>,
    /// What there is to tell about how a table was read.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ObjectionChange {
    /// Null for a user who was deleted.
    #[serde(rename = "user_id")]
    pub user: Option<UserId>,
    pub attribute: AttributeName,
    #[serde(rename = "change")]
    pub kind: ChangeKind,
    /// True if it is removed, and another request goes on protecting that person.
    pub stays_covered: bool,
    /// Whether anything is stored under this id.
    #[serde(rename = "known")]
    pub is_known: bool,
    #[serde(flatten)]
    pub receipt: Receipt,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Removed,
    Refiled,
    Added,
}
