//! Interactions that came during an import. They count in answers at once, and in the stored histories after it.

use std::collections::HashMap;

use itertools::Itertools;
use recuse_core::dataset::{Click, EventName, Feedback, ItemKey, UserId};
use recuse_core::error::Result;
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

impl ReadTransaction {
    /// These users' deferred clicks in order of arrival, without those on items that are not stored yet.
    pub(crate) async fn deferred_feedback(&mut self, users: &[UserId]) -> Result<HashMap<UserId, Vec<Feedback>>> {
        let text = format!(
            "SELECT user_id, item_key, at, liked, event FROM deferred_clicks JOIN items USING (item_id) WHERE user_id {} ORDER BY number",
            self.dialect.among_first_argument()
        );
        let click = |row: &AnyRow| {
            let item = ItemKey(row.key("item_key")?);
            let event = row.maybe_parsed("event")?.as_ref().map(EventName::key).unwrap_or_default();
            Ok((
                row.parsed("user_id")?,
                Feedback { item, event, time: row.field("at")?, liked: row.field::<i64>("liked")? != 0 },
            ))
        };
        Ok(self.all(sql!(AssertSqlSafe(text), json(&users)), click).await?.into_iter().into_group_map())
    }
}

impl WriteTransaction {
    /// Sets clicks aside until the running import ends. Needs only the lock on the deferred clicks.
    pub async fn defer_clicks(&mut self, clicks: &[Click]) -> Result<()> {
        let first = self.take("deferred_clicks", clicks.len()).await?;
        let numbered = (first..).zip(clicks).collect_vec();
        let stamp = self.stamp();
        self.batched("INSERT INTO deferred_clicks VALUES {}", 7, &numbered, |query, &(number, click)| {
            let query = query.bind(number).bind(click.user.as_str()).bind(click.item.as_str());
            query
                .bind(click.time)
                .bind(i64::from(click.liked))
                .bind(stamp)
                .bind(click.event.as_ref().map(EventName::as_str))
        })
        .await?;
        self.changed_data = true;
        Ok(())
    }

    /// Moves the deferred clicks into the histories. Needs the data lock.
    pub async fn merge_deferred_clicks(&mut self) -> Result<()> {
        let numbered = |row: &AnyRow| {
            let click = Click {
                user: row.parsed("user_id")?,
                item: row.parsed("item_id")?,
                event: row.maybe_parsed("event")?,
                is_misdated: false,
                time: row.field("at")?,
                liked: row.field::<i64>("liked")? != 0,
            };
            Ok((row.field::<i64>("number")?, click))
        };
        let rows = self.all(sql!("DELETE FROM deferred_clicks RETURNING *"), numbered).await?;
        let clicks = rows.into_iter().sorted_by_key(|&(number, _)| number).map(|(_, click)| click).collect_vec();
        if clicks.is_empty() { Ok(()) } else { self.add_clicks(&clicks).await }
    }
}
