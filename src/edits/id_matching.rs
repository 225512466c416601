//! How the ids of an import stand to those that are stored, and to each other.

use std::collections::HashSet;

use recuse_core::dataset::{Dataset, ItemId, ItemKey, UserDigest, UserId};
use recuse_core::error::Result;
use recuse_store::{MergeCounts, ReadTransaction};

/// Gathers what the summary says about the ids.
pub struct IdMatching {
    /// Any one who was stored before.
    stored_user: Option<UserId>,
    had_items: bool,
    /// For each of the files' items, whether it has interactions there.
    is_used: Vec<bool>,
    user_in_files: Option<UserId>,
    /// Of the ids that keep a spelling which the readers would change.
    kept_example: Option<String>,
    kept_count: usize,
}

impl IdMatching {
    /// An item that is stored as the files spell it, such as `501.0`, gets that spelling back.
    pub async fn start(read: &mut ReadTransaction, shared: &mut Dataset) -> Result<Self> {
        let mut matching = Self {
            stored_user: read.first_user().await?,
            had_items: read.item_count().await? > 0,
            is_used: vec![false; shared.items.len()],
            user_in_files: None,
            kept_example: None,
            kept_count: 0,
        };
        let written: Vec<(ItemKey, ItemId)> =
            shared.items_written_as.iter().filter_map(|(&item, id)| Some((item, id.parse().ok()?))).collect();
        let stored = read.item_keys(&written.iter().map(|(_, id)| id).collect::<Vec<_>>()).await?;
        for (item, id) in written.into_iter().filter(|(_, id)| stored.contains_key(id)) {
            matching.keep(id.as_str());
            _ = shared.items.replace_index(item.row(), id);
        }
        Ok(matching)
    }

    /// The same for users. One who was deleted under that spelling must stay deleted.
    pub async fn add(
        &mut self,
        read: &mut ReadTransaction,
        part: &mut Dataset,
        deleted: &HashSet<UserDigest>,
    ) -> Result<()> {
        let (keys, written): (Vec<_>, Vec<UserId>) =
            part.users_written_as.iter().filter_map(|(&user, id)| Some((user, id.parse::<UserId>().ok()?))).unzip();
        let unknown: HashSet<UserId> = read.unknown_among(&written).await?.into_iter().collect();
        for (user, id) in keys.into_iter().zip(written) {
            if !unknown.contains(&id) {
                self.keep(id.as_str());
            } else if !deleted.contains(&id.digest()) {
                continue;
            }
            _ = part.users.replace_index(user.row(), id);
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

    pub fn notes(self, shared: &Dataset, users: usize, merged: &MergeCounts) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(example) = &self.kept_example {
            notes.push(format!(
                "{} ids are stored as the files write them, such as {example:?}, and keep that spelling; requests must use it",
                self.kept_count
            ));
        }
        if let Some((stored, read)) = self.stored_user.as_ref().zip(self.user_in_files.as_ref())
            && 2 * merged.new_users > users
        {
            notes.push(format!(
                "most of the users are new to the database; if they should not be, compare its ids, such as {:?}, with \
                 the files', such as {:?}",
                stored.as_str(),
                read.as_str()
            ));
        }
        if self.had_items && 2 * merged.new_items > shared.items.len() {
            notes.push("most of the items are new to the database; if they should not be, compare their ids".into());
        }
        notes.extend(self.items_apart(shared));
        notes
    }

    /// If each of the two tables has items that the other lacks.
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
