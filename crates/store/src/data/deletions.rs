//! Deleted people. Each of their ids leaves its digest, so that it can be told from a newcomer's. They share one receipt.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::blob::sha256;
use recuse_core::dataset::{UserDigest, UserId, UserKey};
use recuse_core::error::{Code, Result};
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::editor::Outcome;
use crate::db::columns::Columns;
use crate::db::event::{Actor, EventKind, Subject};
use crate::db::paging::{Page, Window};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

/// How long a deleted user's id is kept, so that the next export can tell another index to drop it.
pub const ID_RETENTION: Duration = Duration::from_hours(30 * 24);

/// Pairs each deletion with the stored models that hold it: those that were trained while one of the person's ids was
/// there, or have a module that was, or placed an item by them. Up to stored format 3, a merge moved the visitor's
/// history and dropped their key, so those keys count too.
const HOLDINGS: &str = "(
    SELECT model_version, receipt, at FROM deleted_users JOIN model_users USING (user_key)
    UNION ALL SELECT model_version, receipt, at FROM deleted_users AS gone JOIN fits ON read_revision < gone.revision
    WHERE known_users > user_key OR known_users >
        (SELECT MIN(from_key) FROM old_merges WHERE into_digest = gone.digest AND old_merges.revision < gone.revision)
) AS holdings WHERE model_version IN (SELECT version FROM models WHERE deleted_at IS NULL)";

/// Which id was deleted, when and by whom.
#[derive(Clone, Serialize, Deserialize)]
pub struct DeletionRecord {
    pub receipt: Uuid,
    pub digest: UserDigest,
    pub at: DateTime<Utc>,
    pub by: Actor,
}

pub struct Deletion {
    pub record: DeletionRecord,
    pub key: UserKey,
    pub revision: i64,
    /// The user's id, kept for a limited time and only if an export may hold it.
    pub id: Option<UserId>,
}

fn deletion(row: &AnyRow) -> Result<Deletion> {
    Ok(Deletion {
        record: DeletionRecord {
            receipt: row.parsed("receipt")?,
            digest: row.parsed("digest")?,
            at: row.time("at")?,
            by: Actor(row.field("deleted_by")?),
        },
        key: UserKey(row.key("user_key")?),
        revision: row.field("revision")?,
        id: row.maybe_parsed("user_id")?,
    })
}

impl ReadTransaction {
    pub async fn deletions_since(&mut self, since: i64) -> Result<Vec<Deletion>> {
        self.all(sql!("SELECT * FROM deleted_users WHERE revision > $1 ORDER BY revision", since), deletion).await
    }

    pub async fn deletion(&mut self, receipt: Uuid) -> Result<Deletion> {
        let found = self
            .first(
                sql!("SELECT * FROM deleted_users WHERE receipt = $1 ORDER BY user_key", receipt.to_string()),
                deletion,
            )
            .await?;
        found.ok_or_else(|| Code::NotFound.because(format!("there is no deletion with the receipt {receipt}")))
    }

    /// All deletions, each once, or those of one person, who may have come back and been deleted again.
    pub async fn deletions(&mut self, user: Option<UserDigest>, window: Window) -> Result<Page<Deletion>> {
        let of_user = if user.is_some() { concat!("digest IN ", ids_of!("$1")) } else { "CAST($1 AS TEXT) IS NULL" };
        let text = format!(
            "SELECT revision, user_key, digest, user_id, at, receipt, deleted_by FROM deleted_users AS own WHERE {of_user}
                AND NOT EXISTS (SELECT 1 FROM deleted_users WHERE receipt = own.receipt AND user_key < own.user_key AND {of_user})"
        );
        self.page(sql!(window.over(&text, "revision"), user.map(|digest| digest.to_string())), window, deletion).await
    }

    pub async fn models_holding(&mut self, deletion: &Deletion) -> Result<Vec<i64>> {
        let text = format!("SELECT DISTINCT model_version FROM {HOLDINGS} AND receipt = $1 ORDER BY model_version");
        self.all(sql!(AssertSqlSafe(text), deletion.record.receipt.to_string()), |row| row.field(0)).await
    }

    /// The time of the oldest deletion that a model or a build still holds.
    pub async fn oldest_pending_deletion(&mut self) -> Result<Option<DateTime<Utc>>> {
        let text = format!(
            "SELECT at FROM {HOLDINGS}
            UNION ALL SELECT at FROM deleted_users WHERE revision > (SELECT MIN(revision) FROM builds WHERE until > $1)
            ORDER BY at LIMIT 1"
        );
        let now = self.clock().await?;
        self.first(sql!(AssertSqlSafe(text), now), |row| row.time("at")).await
    }

    /// When each deleted id among `ids` was last deleted, in microseconds since 1970.
    pub async fn deletion_times(&mut self, ids: &[UserDigest]) -> Result<HashMap<UserDigest, i64>> {
        let text = "SELECT digest, MAX(at) AS at FROM deleted_users WHERE digest {} GROUP BY digest";
        let times = self.among(text, ids, |row| Ok((row.parsed("digest")?, row.field("at")?))).await?;
        Ok(times.into_iter().collect())
    }

    /// For each of `ids` that was deleted, or was merged into someone who was: up to when its events are refused.
    pub async fn deleted_until(&mut self, ids: &[UserDigest]) -> Result<HashMap<UserDigest, i64>> {
        let people = self.people_of(ids).await?;
        let times = self.deletion_times(&ids.iter().chain(people.values()).copied().collect_vec()).await?;
        let until = |id: &UserDigest| times.get(id).max(people.get(id).and_then(|person| times.get(person)));
        Ok(ids.iter().filter_map(|id| Some((*id, *until(id)?))).collect())
    }

    /// Those of `ids` that were deleted and have not come back, so that they may be stored only as digests.
    pub async fn deleted_among(&mut self, ids: &[UserId]) -> Result<HashSet<UserId>> {
        let times = self.deletion_times(&ids.iter().map(UserId::digest).collect_vec()).await?;
        let ever_deleted = ids.iter().filter(|id| times.contains_key(&id.digest())).cloned().collect_vec();
        Ok(self.unknown_among(&ever_deleted).await?.into_iter().collect())
    }
}

/// What [`WriteTransaction::drop_ids`] has removed.
pub struct Dropped {
    keys: HashMap<UserDigest, UserKey>,
    /// Whether any of the ids was known.
    pub was_known: bool,
    /// Whether any request lists one of them.
    pub is_listed: bool,
}

impl WriteTransaction {
    /// Removes these ids, with their events, labels, corrections and vectors, and their references on requests. Needs
    /// every lock, with no click left unpacked. [`Self::record_deletion`] must follow, since that is how replicas learn of it.
    pub async fn drop_ids(&mut self, ids: &[UserDigest]) -> Result<Dropped> {
        let mut keys = HashMap::new();
        let mut editor = self.editor().await?;
        editor
            .edit_stored(ids, |_, log| {
                keys.insert(log.digest, log.key);
                Outcome::Deleted
            })
            .await?;
        editor.finish().await?;

        if !keys.is_empty() {
            let vectors = format!(
                "DELETE FROM user_vectors WHERE user_key IN ({}) AND blob IN (SELECT blob FROM models WHERE deleted_at IS NULL)
                RETURNING *",
                keys.values().map(|key| key.0).join(", ")
            );
            self.delete_vectors(sql!(AssertSqlSafe(vectors)).persistent(false)).await?;
        }
        self.among("DELETE FROM corrections WHERE digest {}", ids, |_| Ok(())).await?;
        let text = "UPDATE linked_ids SET user_id = NULL WHERE digest {} AND user_id IS NOT NULL RETURNING digest";
        let was_linked = !self.among(text, ids, |_| Ok(())).await?.is_empty();
        Ok(Dropped { was_known: was_linked || !keys.is_empty(), is_listed: self.drop_listed_ids(ids).await?, keys })
    }

    /// Clears the ids and references on every request, leaving the digests. Returns whether any request lists one.
    async fn drop_listed_ids(&mut self, ids: &[UserDigest]) -> Result<bool> {
        let listing = |row: &AnyRow| {
            let hash = row.field::<Option<&str>>("reference")?.map(|text| sha256(text.as_bytes()));
            Ok((
                row.field::<i64>("request")?,
                row.field::<String>("digest")?,
                row.field::<i64>("added_revision")?,
                hash,
            ))
        };
        let listings = self.among("SELECT * FROM coverage WHERE digest {}", ids, listing).await?;
        for (request, digest, added, hash) in &listings {
            let text =
                "UPDATE coverage SET user_id = NULL, reference = NULL, reference_hash = COALESCE($4, reference_hash)
                WHERE request = $1 AND digest = $2 AND added_revision = $3";
            self.run(sql!(text, request, digest, added, hash.clone())).await?;
        }
        Ok(!listings.is_empty())
    }

    /// Records and logs the deletion of one person's ids. `kept_ids` are those to keep for the next export.
    pub async fn record_deletion(
        &mut self,
        records: &[DeletionRecord],
        dropped: &Dropped,
        kept_ids: &HashMap<UserDigest, UserId>,
    ) -> Result<()> {
        // An id that never had a key is given one.
        let keyless = records.iter().filter(|record| !dropped.keys.contains_key(&record.digest)).count();
        let mut unused = self.take("users", keyless).await?..;
        let key_of = |record: &DeletionRecord| dropped.keys.get(&record.digest).map(|key| i64::from(key.0));
        let rows = records.iter().map(|record| (key_of(record).or_else(|| unused.next()), record)).collect_vec();
        let revision = self.revision;
        self.batched("INSERT INTO deleted_users VALUES {}", 7, &rows, |query, (key, record)| {
            let id = kept_ids.get(&record.digest).map(|id| id.as_str().to_owned());
            let query = query.bind(key).bind(record.digest.to_string()).bind(id).bind(revision);
            query.bind(record.at.timestamp_micros()).bind(record.receipt.to_string()).bind(&record.by.0)
        })
        .await?;
        self.mark_for_vacuum().await?;
        self.changed_data = true;
        self.log(EventKind::UserDeleted, Subject::default());
        Ok(())
    }

    pub async fn forget_old_ids(&mut self) -> Result<()> {
        let text = "UPDATE deleted_users SET user_id = NULL WHERE user_id IS NOT NULL AND at < $1";
        if self.run(sql!(text, self.now - ID_RETENTION.as_micros() as i64)).await? > 0 {
            self.mark_for_vacuum().await?;
        }
        Ok(())
    }
}
