//! Small changes to the data, made while it is served.

use std::collections::{BTreeMap, HashSet};

use super::columns::Columns;
use super::events::Subject;
use super::{EventKind, ImportSummary, Item, Write};
use crate::dataset::{Attribute, AttributeName, Batch, Census, ItemDetails, ItemId, Label, UserId};
use crate::error::{Code, Result};
use crate::numeric::Progress;

const MOST_ATTRIBUTE_NAMES: usize = 1000;

impl Write {
    /// Unlike an import, an edit may bring a deleted id back. It is then a new user, with a new key.
    async fn edit(&mut self, batch: &Batch, kind: EventKind) -> Result<ImportSummary> {
        self.log(kind, Subject::default()).await?;
        self.merge(batch, &HashSet::new(), &Progress::default()).await
    }

    pub async fn add_interactions(&mut self, batch: &Batch) -> Result<ImportSummary> {
        self.edit(batch, EventKind::InteractionsAdded).await
    }

    /// `None` deletes a label. The user and the attributes need not be known yet.
    pub async fn set_labels(&mut self, id: &UserId, labels: BTreeMap<AttributeName, Option<Label>>) -> Result<()> {
        let (mut batch, known) = (Batch::default(), self.attributes().await?);
        let (user, mut names) = (batch.user(id.as_str())?, known.len());
        for (name, label) in labels {
            match (known.get(&name), &label) {
                (Some(record), Some(label)) if !record.definition.accepts(label) => {
                    return Err(Code::InvalidField.because(format!("`{name}` has bins, so its value must be a number")));
                }
                (None, Some(_)) if names >= MOST_ATTRIBUTE_NAMES => {
                    return Err(
                        Code::InvalidField.because(format!("there can be {MOST_ATTRIBUTE_NAMES} attributes at most"))
                    );
                }
                (None, Some(_)) => {
                    self.put_attribute(&name, &Attribute::default(), &Census::default()).await?;
                    names += 1;
                }
                _ => {}
            }
            batch.labels.insert(name, [(user, label)].into());
        }
        self.edit(&batch, EventKind::LabelsEdited).await.map(drop)
    }

    /// What is `None` stays as it is. The item need not be known yet.
    pub async fn put_item(&mut self, id: &ItemId, details: ItemDetails, hidden: Option<bool>) -> Result<Item> {
        let mut batch = Batch::default();
        let key = batch.item(id.as_str())?;
        batch.details.insert(key, details);
        self.edit(&batch, EventKind::ItemEdited).await?;
        let text = "UPDATE items SET hidden = COALESCE($2, hidden) WHERE item_id = $1";
        self.run(sql!(text, id.as_str(), hidden.map(i64::from))).await?;
        self.item(id).await
    }

    /// Removes the id, the labels and the history. Repeatable. Requests go on covering the id's digest.
    pub async fn delete_user(&mut self, id: &UserId) -> Result<()> {
        let digest = id.digest().to_string();
        let removal = sql!("DELETE FROM users WHERE user_id = $1 RETURNING user_key", id.as_str());
        let key = self.all(removal, |row| row.key("user_key")).await?.pop();
        let listed = self.run(sql!("UPDATE coverage SET user_id = NULL WHERE digest = $1", &digest)).await? > 0;
        let deleted_before =
            self.any(sql!("SELECT user_key FROM deleted_users WHERE digest = $1 LIMIT 1", &digest)).await?;
        let key = match key {
            Some(key) => i64::from(key),
            None if deleted_before => return Ok(()),
            // Only a request knew them. An import must not bring them in either.
            None if listed => self.take("users", 1).await?,
            None => return Err(Code::NotFound.because("there is no such user")),
        };
        let exports = sql!("SELECT number FROM events WHERE kind = $1 LIMIT 1", EventKind::VectorsExported.to_string());
        let kept_id = self.any(exports).await?.then_some(id.as_str());
        self.run(sql!("INSERT INTO deleted_users VALUES ($1, $2, $3, $4)", key, digest, kept_id, self.revision))
            .await?;
        self.log(EventKind::UserDeleted, Subject::default()).await
    }
}
