//! The interactions that were deleted and the labels that were cleared. The source may still have them, so they are
//! remembered, as hashes, for as long as the person is there.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::blob::sha256;
use recuse_core::dataset::{AttributeName, Feedback, ItemId, ItemKey, UserDigest};
use recuse_core::error::Result;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

#[derive(Clone, Copy)]
pub enum Correction<'a> {
    Interaction(&'a ItemId),
    Label(&'a AttributeName),
}

impl Correction<'_> {
    /// It is stored, and must never change.
    pub(crate) fn subject(self, user: UserDigest) -> String {
        let what = match self {
            Self::Interaction(item) => ("item", item.as_str()),
            Self::Label(attribute) => ("label", attribute.as_str()),
        };
        sha256(json(&(user, what)).as_bytes())
    }
}

/// The last correction of one subject.
#[derive(Clone, Serialize, Deserialize)]
pub struct CorrectionRecord {
    pub digest: UserDigest,
    pub subject: String,
    pub at: DateTime<Utc>,
    /// The label has been set again, so imports may set it too.
    pub is_lifted: bool,
}

/// Those of some ids: for each subject, the time of its last correction.
pub struct Corrections(HashMap<UserDigest, HashMap<String, i64>>);

impl Corrections {
    /// When it was last made for this id, if ever.
    pub fn time_of(&self, user: UserDigest, correction: Correction) -> Option<i64> {
        self.0.get(&user)?.get(&correction.subject(user)).copied()
    }
}

impl ReadTransaction {
    pub async fn corrections(&mut self, ids: &[UserDigest]) -> Result<Corrections> {
        let correction = |row: &AnyRow| Ok((row.parsed("digest")?, (row.field("subject")?, row.field("at")?)));
        let found = self.among("SELECT * FROM corrections WHERE digest {} AND is_lifted = 0", ids, correction).await?;
        Ok(Corrections(found.into_iter().into_grouping_map().collect()))
    }

    pub async fn all_corrections(&mut self) -> Result<Vec<CorrectionRecord>> {
        self.all(sql!("SELECT * FROM corrections ORDER BY at, subject"), |row| {
            Ok(CorrectionRecord {
                digest: row.parsed("digest")?,
                subject: row.field("subject")?,
                at: row.time("at")?,
                is_lifted: row.field::<i64>("is_lifted")? != 0,
            })
        })
        .await
    }
}

impl WriteTransaction {
    pub(crate) async fn add_correction(&mut self, ids: &[UserDigest], correction: Correction<'_>) -> Result<()> {
        let at = self.time();
        let record = |&digest| CorrectionRecord { digest, subject: correction.subject(digest), at, is_lifted: false };
        self.put_corrections(&ids.iter().map(record).collect_vec()).await
    }

    async fn put_corrections(&mut self, records: &[CorrectionRecord]) -> Result<()> {
        let text = "INSERT INTO corrections (digest, subject, at, is_lifted) VALUES {}
            ON CONFLICT (digest, subject) DO UPDATE SET at = excluded.at, is_lifted = excluded.is_lifted, revision = 0";
        self.batched(text, 4, records, |query, record| {
            let query = query.bind(record.digest.to_string()).bind(record.subject.clone());
            query.bind(record.at.timestamp_micros()).bind(i64::from(record.is_lifted))
        })
        .await
        .map(drop)
    }

    /// Ties this transaction's corrections to its events, so that a person's events have them. It takes the revision
    /// lock, so it comes last. Returns whether there were any.
    pub async fn date_corrections(&mut self) -> Result<bool> {
        self.lock_requests().await?;
        Ok(self.run(sql!("UPDATE corrections SET revision = $1 WHERE revision = 0", self.revision)).await? > 0)
    }

    pub(crate) async fn lift_correction(&mut self, ids: &[UserDigest], correction: Correction<'_>) -> Result<()> {
        let text =
            "UPDATE corrections SET is_lifted = 1 WHERE (digest, subject) IN (SELECT * FROM (VALUES {}) AS lifted)";
        self.batched(text, 2, ids, |query, id| query.bind(id.to_string()).bind(correction.subject(*id))).await.map(drop)
    }

    /// Makes a ledger's corrections again. They are hashes, so each of a user's items and attributes is tried against them.
    /// Needs the lock on the clicks, with none left unpacked.
    pub async fn correct_again(&mut self, records: &[CorrectionRecord]) -> Result<()> {
        let times: HashMap<&String, i64> =
            records.iter().map(|one| (&one.subject, one.at.timestamp_micros())).collect();
        let users = records.iter().map(|one| one.digest).unique().collect_vec();

        for name in self.attributes().await?.keys() {
            let is_cleared = |&&user: &&UserDigest| times.contains_key(&Correction::Label(name).subject(user));
            if !self.delete_labels(name, &users.iter().filter(is_cleared).copied().collect_vec()).await?.is_empty() {
                self.changed_data = true;
                self.log(EventKind::LabelsEdited, Subject::default());
            }
        }

        let items = self.items_since(0).await?;
        let mut editor = self.editor().await?;
        let mut removed = 0;
        for user in users {
            let deleted_at =
                |item: ItemKey| times.get(&Correction::Interaction(&items[item.row()].item_id).subject(user));
            let was_deleted = |event: &Feedback| deleted_at(event.item).is_some_and(|&at| event.is_up_to(at));
            removed += editor.remove(&[user], was_deleted).await?;
        }
        editor.finish().await?;
        if removed > 0 {
            self.log(EventKind::InteractionDeleted, Subject::default());
        }
        self.put_corrections(records).await?;
        self.date_corrections().await.map(drop)
    }

    /// Removes a person's events on an item, under all their ids. Needs the lock on the clicks, with none left unpacked.
    /// Returns whether there were any.
    pub async fn delete_interaction(&mut self, user: UserDigest, item: &ItemId) -> Result<bool> {
        let Some(&key) = self.item_keys(&[item]).await?.get(item) else { return Ok(false) };
        let ids = self.person_ids(user).await?.digests();
        let mut editor = self.editor().await?;
        let removed = editor.remove(&ids, |one| one.item == key).await?;
        editor.finish().await?;
        if removed > 0 {
            self.add_correction(&ids, Correction::Interaction(item)).await?;
            self.log(EventKind::InteractionDeleted, Subject::default());
            self.date_corrections().await?;
        }
        Ok(removed > 0)
    }
}
