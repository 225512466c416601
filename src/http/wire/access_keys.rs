//! Named keys.

use chrono::{DateTime, Utc};
use recuse_store as store;
use serde::Serialize;
use utoipa::ToSchema;

use super::values::{Actor, Name};

wire_enum! {
    /// `serve` gets lists and posts interactions; `erase` also gets and erases vectors. `auditor` reads the evidence;
    /// `officer` also files and withdraws objections, and deletes users. `admin` does everything.
    #[serde(rename_all = "snake_case")]
    pub enum Role for store::Role {
        Serve,
        Erase,
        Officer,
        Auditor,
        Admin,
    }
}

#[derive(Serialize, ToSchema)]
pub struct AccessKey {
    name: Name,
    role: Role,
    max_depth: Option<u32>,
    created_at: DateTime<Utc>,
    created_by: Actor,
    revoked_at: Option<DateTime<Utc>>,
}

impl From<store::AccessKey> for AccessKey {
    fn from(key: store::AccessKey) -> Self {
        Self {
            name: key.name.into(),
            role: key.role.into(),
            max_depth: key.max_depth,
            created_at: key.created_at,
            created_by: key.created_by.into(),
            revoked_at: key.revoked_at,
        }
    }
}
