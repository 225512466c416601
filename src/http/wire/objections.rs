//! What a sync did, and the settings that concern those who object.

use recuse_core::dataset::UserId;
use recuse_service::requests::objections;
use recuse_store::{self as store, Request};
use serde::{Deserialize, Serialize};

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
    /// Those that it filed; none in a dry run.
    requests: Vec<Request>,
    /// What there is to tell about how a table was read.
    notes: Vec<String>,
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
            needs_force: synced.needs_force,
            notes: synced.notes,
            requests: synced.requests,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"exclude_objectors_labels": true}))))]
pub struct Settings {
    /// Later fits and audits leave out the labels of the users whom a request lists for that attribute, or whose profiling is off.
    exclude_objectors_labels: bool,
}

impl From<store::Settings> for Settings {
    fn from(store::Settings { exclude_objectors_labels }: store::Settings) -> Self {
        Self { exclude_objectors_labels }
    }
}

impl From<Settings> for store::Settings {
    fn from(Settings { exclude_objectors_labels }: Settings) -> Self {
        Self { exclude_objectors_labels }
    }
}
