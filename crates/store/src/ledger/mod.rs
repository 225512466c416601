//! What a restore from a backup must not undo, in the form of the ledger's file. It holds no id of a deleted user.
//!
//! This file reads it from the database, and `lost` compares two.

mod lost;

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use recuse_core::dataset::{Receipt, UserDigest, UserId};
use recuse_core::error::Result;
use recuse_core::name::Name;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use uuid::Uuid;

use crate::access_keys::AccessKey;
use crate::data::links::LinkedId;
use crate::db::columns::Columns;
use crate::db::transaction::ReadTransaction;
use crate::idempotency::Idempotency;
use crate::requests::coverage::{Scope, receipt};
use crate::requests::lifecycle::{RequestSpec, Status, request};
use crate::{CorrectionRecord, DatedSettings, DeletionRecord, Grant};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ledger {
    pub exported_at: DateTime<Utc>,
    /// Each list is in the order in which things happened.
    pub requests: Vec<LedgerRequest>,
    pub deletions: Vec<DeletionRecord>,
    pub keys: Vec<LedgerKey>,
    pub merges: Vec<LedgerMerge>,
    #[serde(default)]
    pub corrections: Vec<CorrectionRecord>,
    #[serde(default)]
    pub settings: DatedSettings,
}

/// The last that happened to one id's link.
#[derive(Serialize, Deserialize)]
pub struct LedgerMerge {
    pub visitor: UserDigest,
    /// `None` if the merge was undone.
    pub user: Option<UserDigest>,
    /// 1970 if it is not known.
    #[serde(default)]
    pub at: DateTime<Utc>,
    /// The visitor's id and the user's, but for those that were deleted.
    #[serde(default)]
    pub ids: [Option<UserId>; 2],
}

#[derive(Serialize, Deserialize)]
pub struct LedgerRequest {
    pub id: Uuid,
    pub status: Status,
    pub spec: RequestSpec,
    pub source: Option<Name>,
    pub idempotency: Option<Idempotency>,
    pub created_at: DateTime<Utc>,
    /// `None` is everyone. It is empty for a request that is withdrawn.
    pub users: Option<Vec<LedgerUser>>,
}

#[derive(Serialize, Deserialize)]
pub struct LedgerUser {
    pub digest: UserDigest,
    /// `None` for a user who was deleted.
    pub user_id: Option<UserId>,
    pub receipt: Receipt,
    pub is_taken_off: bool,
    /// The request was not filed with them. It kept them when a merge was undone.
    #[serde(default)]
    pub is_kept: bool,
}

#[derive(Serialize, Deserialize)]
pub struct LedgerKey {
    pub name: Name,
    pub grant: Grant,
    /// The key's SHA-256.
    pub digest: String,
    pub is_revoked: bool,
}

impl ReadTransaction {
    pub async fn ledger(&mut self) -> Result<Ledger> {
        let key = |key: AccessKey| LedgerKey {
            name: key.name,
            grant: key.grant,
            digest: key.digest,
            is_revoked: key.revoked_at.is_some(),
        };
        Ok(Ledger {
            exported_at: Utc::now(),
            requests: self.ledger_requests().await?,
            deletions: self.deletions_since(0).await?.into_iter().map(|deletion| deletion.record).collect(),
            merges: self.ledger_merges().await?,
            corrections: self.all_corrections().await?,
            settings: self.dated_settings().await?,
            keys: self.access_keys().await?.into_iter().map(key).collect(),
        })
    }

    async fn ledger_merges(&mut self) -> Result<Vec<LedgerMerge>> {
        let linked = self.linked_ids().await?;
        let ids: HashMap<_, _> = linked.iter().filter_map(|one| Some((one.digest, one.id.as_ref()?))).collect();
        let merge = |one: &LinkedId| LedgerMerge {
            visitor: one.digest,
            user: one.merged_into,
            at: DateTime::from_timestamp_micros(one.at).unwrap_or_default(),
            ids: [one.id.clone(), one.merged_into.and_then(|user| ids.get(&user).copied().cloned())],
        };
        Ok(linked.iter().filter(|one| one.merged_into.is_some() || one.at > 0).map(merge).collect())
    }

    async fn ledger_requests(&mut self) -> Result<Vec<LedgerRequest>> {
        let mut users = HashMap::<i64, Vec<LedgerUser>>::new();
        let text = "SELECT coverage.* FROM coverage JOIN requests ON number = request WHERE status <> 'withdrawn'";
        self.each(sql!(text), |row| {
            users.entry(row.field("request")?).or_default().push(LedgerUser {
                digest: row.parsed("digest")?,
                user_id: row.maybe_parsed("user_id")?,
                receipt: receipt(row)?,
                is_taken_off: row.field::<Option<i64>>("removal")?.is_some(),
                is_kept: row.field::<i64>("added_revision")? > 0,
            });
            Ok(())
        })
        .await?;

        let mut requests = Vec::new();
        self.each(sql!("SELECT * FROM requests ORDER BY number"), |row: &AnyRow| {
            let request = request(row)?;
            let fingerprint = row.field("fingerprint")?;
            requests.push(LedgerRequest {
                id: request.id,
                status: request.status,
                spec: request.spec,
                source: request.source,
                idempotency: row.field::<Option<String>>("idempotency_key")?.map(|key| Idempotency {
                    key,
                    fingerprint,
                    unscoped_key: String::new(),
                }),
                created_at: request.created_at,
                users: (request.scope == Scope::Users).then(|| users.remove(&request.number).unwrap_or_default()),
            });
            Ok(())
        })
        .await?;
        Ok(requests)
    }
}
