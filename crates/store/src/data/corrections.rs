//! The interactions that were deleted and the labels that were cleared. The source may still have them, so they are
//! remembered, as hashes, for as long as the person is there.

use std::collections::HashMap;

use itertools::Itertools;
use recuse_core::blob::sha256;
use recuse_core::dataset::{AttributeName, ItemId, UserDigest};
use recuse_core::error::Result;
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
        let found = self.among("SELECT * FROM corrections WHERE digest {}", ids, correction).await?;
        Ok(Corrections(found.into_iter().into_grouping_map().collect()))
    }
}

impl WriteTransaction {
    pub(crate) async fn add_correction(&mut self, ids: &[UserDigest], correction: Correction<'_>) -> Result<()> {
        let text = "INSERT INTO corrections VALUES {} ON CONFLICT (digest, subject) DO UPDATE SET at = excluded.at";
        let now = self.now;
        self.batched(text, 3, ids, |query, id| query.bind(id.to_string()).bind(correction.subject(*id)).bind(now))
            .await
            .map(drop)
    }

    pub(crate) async fn forget_correction(&mut self, ids: &[UserDigest], correction: Correction<'_>) -> Result<()> {
        let text = "DELETE FROM corrections WHERE (digest, subject) IN (SELECT * FROM (VALUES {}) AS forgotten)";
        self.batched(text, 2, ids, |query, id| query.bind(id.to_string()).bind(correction.subject(*id))).await.map(drop)
    }

    /// Removes a person's events on an item, under all their ids. Needs the lock on the clicks, with none left unpacked.
    pub async fn delete_interaction(&mut self, user: UserDigest, item: &ItemId) -> Result<()> {
        let Some(&key) = self.item_keys(&[item]).await?.get(item) else { return Ok(()) };
        let ids = self.person_ids(user).await?.digests();
        let mut editor = self.editor().await?;
        let removed = editor.remove(&ids, |one| one.item == key).await?;
        editor.finish().await?;
        if removed > 0 {
            self.add_correction(&ids, Correction::Interaction(item)).await?;
            self.log(EventKind::InteractionDeleted, Subject::default());
        }
        Ok(())
    }
}
