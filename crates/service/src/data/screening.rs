//! Keeps out of an import what was removed on purpose. The source of a nightly export does not know of it.

use std::collections::HashMap;

use indexmap::IndexSet;
use recuse_core::dataset::{AttributeName, Feedback, ItemId, UserDigest};
use recuse_core::error::Result;
use recuse_store::{Correction, Corrections, ReadTransaction};

/// What an import has left out.
#[derive(Default)]
pub struct LeftOut {
    /// The users who were deleted, and have no later row.
    pub deleted_users: usize,
    /// Rows from before the deletion of a user who has come back.
    pub before_deletion: usize,
    /// Rows older than the retention.
    pub expired: usize,
    /// Rows whose interaction was deleted, and labels that were cleared.
    pub corrected: usize,
}

/// What holds for some of an import's users.
pub struct Screen<'a> {
    /// The files' items, by the keys that the rows have.
    items: &'a IndexSet<ItemId>,
    expired_before: i64,
    deleted_until: HashMap<UserDigest, i64>,
    corrections: Corrections,
}

impl<'a> Screen<'a> {
    pub async fn read(read: &mut ReadTransaction, users: &[UserDigest], items: &'a IndexSet<ItemId>) -> Result<Self> {
        Ok(Self {
            items,
            expired_before: read.retention_cutoff().await?,
            deleted_until: read.deleted_until(users).await?,
            corrections: read.corrections(users).await?,
        })
    }

    /// Removes the rows that must not be stored, and returns whether the user may be.
    pub fn admits_user(&self, user: UserDigest, rows: &mut Vec<Feedback>, left_out: &mut LeftOut) -> bool {
        if let Some(&deleted_at) = self.deleted_until.get(&user) {
            let old = rows.extract_if(.., |row| row.is_up_to(deleted_at)).count();
            if rows.is_empty() {
                left_out.deleted_users += 1;
                return false;
            }
            left_out.before_deletion += old;
        }

        left_out.expired += rows.extract_if(.., |row| row.time < self.expired_before).count();
        let is_corrected = |row: &mut Feedback| {
            let corrected_at = self.corrections.time_of(user, Correction::Interaction(&self.items[row.item.row()]));
            corrected_at.is_some_and(|time| row.is_up_to(time))
        };
        left_out.corrected += rows.extract_if(.., is_corrected).count();
        true
    }

    /// A label has no time, so none is imported for a user who was ever deleted.
    pub fn admits_label(&self, user: UserDigest, name: &AttributeName, left_out: &mut LeftOut) -> bool {
        let is_cleared = self.corrections.time_of(user, Correction::Label(name)).is_some();
        left_out.corrected += usize::from(is_cleared);
        !is_cleared && !self.deleted_until.contains_key(&user)
    }
}
