//! Small changes to the data, made while it is served.

use std::collections::{BTreeMap, HashMap, HashSet};

use sqlx::Row;

use super::columns::Columns;
use super::events::Subject;
use super::{EventKind, Item, Write};
use crate::dataset::{Attribute, AttributeName, Batch, Census, ItemDetails, ItemId, Label, UserId};
use crate::error::{Code, Result};
use crate::numeric::Progress;

const MOST_ATTRIBUTE_NAMES: usize = 1000;
/// How long a deleted user's id is kept for exports: 30 days, in microseconds.
const ID_RETENTION: i64 = 30 * 86_400 * 1_000_000;

impl Write {
    /// Unlike an import, an edit may bring a deleted id back. It is then a new user, with a new key.
    async fn edit(&mut self, batch: &Batch, kind: EventKind) -> Result<()> {
        self.log(kind, Subject::default()).await?;
        self.merge(batch, &HashSet::new(), &Progress::default()).await.map(drop)
    }

    /// Returns how many it took. One that is dated before its user's deletion comes late, and must not revive them.
    pub async fn add_interactions(&mut self, mut batch: Batch) -> Result<usize> {
        let digests: Vec<String> = batch.users.iter().map(|id| id.digest().to_string()).collect();
        let (text, mut deleted) =
            ("SELECT digest, MAX(at) AS at FROM deleted_users WHERE digest IN ({}) GROUP BY digest", HashMap::new());
        for row in self.batched(text, 1, &digests, |query, digest| query.bind(digest.as_str())).await? {
            deleted.insert(row.try_get::<String, _>("digest")?, row.try_get::<i64, _>("at")?);
        }
        batch.interactions.retain(|one| deleted.get(&digests[one.user.row()]).is_none_or(|&at| one.time > at));
        let left: HashSet<usize> = batch.interactions.iter().map(|one| one.user.row()).collect();
        let gone =
            batch.users.iter().enumerate().filter(|(row, _)| !left.contains(row)).map(|(_, id)| id.digest()).collect();
        self.log(EventKind::InteractionsAdded, Subject::default()).await?;
        self.merge(&batch, &gone, &Progress::default()).await.map(|_| batch.interactions.len())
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
        let mut new_numbers = Vec::new();
        for module in self.lineup().await?.in_force() {
            let (name, definition) = (&module.attribute, &known[&module.attribute].definition);
            if let Some(label) = batch.labels.get(name).and_then(|labels| labels[&user].as_ref())
                && definition.bins.is_none()
                && label.number().is_some()
                && !self
                    .any(sql!(
                        "SELECT user_key FROM labels WHERE attribute = $1 AND value = $2 LIMIT 1",
                        name.as_str(),
                        label.expose()
                    ))
                    .await?
            {
                new_numbers.push((name.clone(), definition));
            }
        }
        self.edit(&batch, EventKind::LabelsEdited).await?;
        // An attribute in force that needs bins could not be refitted, and would hold up every other change.
        for (name, definition) in new_numbers {
            let obstacle = Census::take(&name, definition, &self.labels(&name).await?).obstacle;
            obstacle.filter(|obstacle| obstacle.code == Code::NeedsBins).map_or(Ok(()), Err)?;
        }
        Ok(())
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

    pub async fn forget_old_ids(&mut self) -> Result<()> {
        let text = "UPDATE deleted_users SET user_id = NULL WHERE user_id IS NOT NULL AND at < $1";
        self.run(sql!(text, self.now - ID_RETENTION)).await.map(drop)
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
        self.run(sql!(
            "INSERT INTO deleted_users VALUES ($1, $2, $3, $4, $5)",
            key,
            digest,
            kept_id,
            self.revision,
            self.now
        ))
        .await?;
        self.log(EventKind::UserDeleted, Subject::default()).await
    }
}
