//! Compares an import's ids with the stored ones and across its tables, to point out likely mismatches.

use std::collections::HashSet;

use recuse_core::dataset::{Dataset, ItemKey, UserDigest, UserId};
use recuse_core::error::Result;
use recuse_store::ReadTransaction;

use super::spelling::{items_kept_as_written, users_kept_as_written};

/// Gathers what the summary says about the ids.
pub struct IdMatching {
    /// An example of a user id that was stored before the import.
    stored_user: Option<UserId>,
    had_items: bool,
    /// For each of the files' items, whether it has interactions there.
    is_used: Vec<bool>,
    user_in_files: Option<UserId>,
    /// An example of an id that keeps its stored spelling instead of the normalised one.
    kept_example: Option<String>,
    kept_count: usize,
}

impl IdMatching {
    /// Starts the comparison, and gives the items of `shared` their stored spelling.
    pub async fn start(read: &mut ReadTransaction, shared: &mut Dataset) -> Result<Self> {
        let mut matching = Self {
            stored_user: read.first_user().await?,
            had_items: read.item_count().await? > 0,
            is_used: vec![false; shared.items.len()],
            user_in_files: None,
            kept_example: None,
            kept_count: 0,
        };
        for (row, id) in items_kept_as_written(read, &shared.items_written_as).await? {
            matching.keep(id.as_str());
            _ = shared.items.replace_index(row, id);
        }
        Ok(matching)
    }

    /// Takes note of one part of the users, and gives them the spelling that they are stored in.
    pub async fn add(
        &mut self,
        read: &mut ReadTransaction,
        part: &mut Dataset,
        deleted: &HashSet<UserDigest>,
    ) -> Result<()> {
        for (row, id) in users_kept_as_written(read, &part.users_written_as).await? {
            if !deleted.contains(&id.digest()) {
                self.keep(id.as_str());
            }
            _ = part.users.replace_index(row, id);
        }

        part.interactions.iter().for_each(|one| self.is_used[one.item.row()] = true);
        if self.user_in_files.is_none() {
            self.user_in_files = part.users.iter().find(|id| !deleted.contains(&id.digest())).cloned();
        }
        Ok(())
    }

    fn keep(&mut self, id: &str) {
        self.kept_count += 1;
        self.kept_example.get_or_insert_with(|| id.into());
    }

    pub fn notes(self, shared: &Dataset, users: usize, [new_users, new_items]: [usize; 2]) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(example) = &self.kept_example {
            notes.push(format!(
                "{} ids are stored as the files write them, such as {example:?}, and keep that spelling; requests must use it",
                self.kept_count
            ));
        }
        if let Some((stored, read)) = self.stored_user.as_ref().zip(self.user_in_files.as_ref())
            && 2 * new_users > users
        {
            notes.push(format!(
                "most of the users are new to the database; if they should not be, compare its ids, such as {:?}, with \
                 the files', such as {:?}",
                stored.as_str(),
                read.as_str()
            ));
        }
        if self.had_items && 2 * new_items > shared.items.len() {
            notes.push("most of the items are new to the database; if they should not be, compare their ids".into());
        }
        notes.extend(self.items_apart(shared));
        notes
    }

    /// A note for when the interactions and the items table each have items that the other lacks.
    fn items_apart(&self, shared: &Dataset) -> Option<String> {
        let ids_where = |used: bool| {
            let is_apart =
                |&row: &usize| self.is_used[row] == used && shared.details.contains_key(&ItemKey::at(row)) != used;
            (0..shared.items.len()).filter(is_apart).map(|row| shared.items[row].as_str()).collect::<Vec<_>>()
        };
        let undescribed = ids_where(true);
        let unused = ids_where(false);
        Some(format!(
            "{} items of the interactions are not in the items table, such as {:?}, and {} of its items have no \
             interactions, such as {:?}; if that is a surprise, compare the tables' ids",
            undescribed.len(),
            undescribed.first()?,
            unused.len(),
            unused.first()?
        ))
    }
}
