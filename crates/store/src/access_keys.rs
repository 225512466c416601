//! Named keys. Only their digests are stored.

use chrono::{DateTime, Utc};
use recuse_core::error::Result;
use recuse_core::name::Name;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;

use crate::db::columns::Columns;
use crate::db::event::{Actor, EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

/// `read` gets vectors, and lists that tell nothing of a history. `serve` gets lists without seen items, and posts
/// interactions; `erase` also gets and erases vectors. `data` writes items, labels and interactions.
/// `auditor` reads the evidence; `officer` also files and
/// withdraws objections, and deletes users. `admin` does everything.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    strum::Display,
    strum::EnumString,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
    Serialize,
    Deserialize,
)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// Gets vectors, and lists that do not leave seen items out.
    Read,
    /// Gets lists without seen items, and posts interactions.
    Serve,
    /// That, and gets and erases vectors.
    Erase,
    /// Writes items, labels and interactions, and reads items.
    Data,
    /// Files and withdraws objections, deletes users, and reads the evidence.
    Officer,
    /// Reads the evidence.
    Auditor,
    /// Does everything.
    Admin,
}

/// What a key may do.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Grant {
    pub role: Role,
    pub max_depth: Option<u32>,
    /// Whether it may get all that is held about a person, with their labels. An `admin` always may.
    pub may_disclose: bool,
}

impl From<Role> for Grant {
    fn from(role: Role) -> Self {
        Self { role, max_depth: None, may_disclose: false }
    }
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AccessKey {
    pub name: Name,
    #[serde(flatten)]
    pub grant: Grant,
    /// SHA-256, in hexadecimal.
    #[serde(skip)]
    pub digest: String,
    pub created_at: DateTime<Utc>,
    pub created_by: Actor,
    pub revoked_at: Option<DateTime<Utc>>,
}

fn access_key(row: &AnyRow) -> Result<AccessKey> {
    Ok(AccessKey {
        name: row.parsed("name")?,
        grant: Grant {
            role: row.parsed("role")?,
            max_depth: row.field::<Option<i64>>("max_depth")?.map(|depth| depth as u32),
            may_disclose: row.field::<i64>("may_disclose")? != 0,
        },
        digest: row.field("digest")?,
        created_at: row.time("created_at")?,
        created_by: Actor(row.field("created_by")?),
        revoked_at: row.maybe_time("revoked_at")?,
    })
}

/// The keys among rows of which some are no key.
pub(crate) fn access_keys_among(rows: &[AnyRow]) -> Result<Vec<AccessKey>> {
    rows.iter().filter(|row| matches!(row.field::<Option<&str>>("digest"), Ok(Some(_)))).map(access_key).collect()
}

impl ReadTransaction {
    /// All named keys, oldest first, including revoked ones.
    pub async fn access_keys(&mut self) -> Result<Vec<AccessKey>> {
        self.all(sql!("SELECT * FROM access_keys ORDER BY created_revision"), access_key).await
    }
}

impl WriteTransaction {
    pub async fn add_access_key(
        &mut self,
        digest: &str,
        name: &Name,
        Grant { role, max_depth, may_disclose }: Grant,
    ) -> Result<AccessKey> {
        let query = sql!(
            "INSERT INTO access_keys VALUES ($1, $2, $3, $4, $5, $6, $7, NULL, NULL, $8) RETURNING *",
            digest,
            name.as_str(),
            role.to_string(),
            max_depth.map(i64::from),
            self.now,
            self.actor.0.clone(),
            self.revision,
            i64::from(may_disclose)
        );
        self.log(EventKind::KeyCreated, Subject::in_words(format!("{name} ({role})")));
        Ok(self.all(query, access_key).await?.remove(0))
    }

    /// Revokes the key with this name. Returns `None` if no such key is in use.
    pub async fn revoke_access_key(&mut self, name: &Name) -> Result<Option<AccessKey>> {
        let text = "UPDATE access_keys SET revoked_at = $2, revoked_revision = $3 WHERE name = $1 AND revoked_at IS NULL RETURNING *";
        let query = sql!(text, name.as_str(), self.now, self.revision);
        let revoked = self.all(query, access_key).await?.pop();
        Ok(revoked
            .inspect(|key| self.log(EventKind::KeyRevoked, Subject::in_words(format!("{name} ({})", key.grant.role)))))
    }
}
