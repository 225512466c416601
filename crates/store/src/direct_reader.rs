use std::collections::HashMap;
use std::sync::Arc;

use recuse_core::dataset::UserId;
use recuse_core::error::Result;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, SqlSafeStr, SqlStr};

use crate::access_keys::{AccessKey, access_key};
use crate::data::users::{StoredUser, select_users, stored_user};
use crate::db::columns::{Columns, json};
use crate::db::errors::database_error;
use crate::db::server::{Server, on_standby};
use crate::db::transaction::{CHUNK_ROWS, State};

/// Reads what each answer needs, in one round trip on a connection of its own: the revision with some users, or the keys.
/// A transaction would take three, and a busy pool would hold every answer up.
pub struct DirectReader {
    server: Arc<Server>,
    alone: SqlStr,
    with_users: SqlStr,
    keys: SqlStr,
    /// Taken out while it is in use, so a read that is abandoned half-way drops it.
    connection: Option<AnyConnection>,
}

impl DirectReader {
    pub(crate) fn new(server: Arc<Server>) -> Self {
        let dialect = &server.dialect;
        let standby = format!("{} AS standby", dialect.is_standby());
        let alone = format!(
            "SELECT revision, at, {standby} FROM {} ORDER BY revision DESC LIMIT 1",
            dialect.qualified("state")
        );
        let with_users = format!(
            "SELECT newest.*, (SELECT COUNT(*) FROM {} WHERE user_id {}) AS deferred, found.*
             FROM ({alone}) AS newest LEFT JOIN ({}) AS found ON 1 = 1",
            dialect.qualified("deferred_clicks"),
            dialect.among_first_argument(),
            select_users(dialect)
        );
        let keys = format!(
            "SELECT * FROM (SELECT {standby}) AS server LEFT JOIN {} ON 1 = 1",
            dialect.qualified("access_keys")
        );
        let [alone, with_users, keys] =
            [alone, with_users, keys].map(|text| AssertSqlSafe(Arc::<str>::from(text)).into_sql_str());
        Self { server, alone, with_users, keys, connection: None }
    }

    /// Reads the known ones among `users`, with their vectors in that model, if the database is still in `state`.
    /// Returns `None` if the database has changed, or if reading these users needs a transaction.
    pub async fn read_at(
        &mut self,
        state: State,
        users: &[UserId],
        model_version: Option<i64>,
    ) -> Result<Option<HashMap<UserId, StoredUser>>> {
        if users.len() > CHUNK_ROWS || (!users.is_empty() && !self.server.dialect.keeps_statements()) {
            return Ok(None);
        }
        let rows = match users {
            [] => self.rows(self.alone.clone(), None).await?,
            _ => self.rows(self.with_users.clone(), Some((json(&users), model_version.unwrap_or(0)))).await?,
        };
        let first = rows.first().ok_or_else(|| database_error(sqlx::Error::RowNotFound))?;
        if (first.field(0)?, first.field(1)?) != (state.revision, state.changed_at) {
            Ok(None)
        } else if users.is_empty() {
            Ok(Some(HashMap::new()))
        } else if first.field::<i64>("deferred")? > 0 {
            Ok(None)
        } else {
            let found = rows.iter().filter(|row| matches!(row.field::<Option<i64>>("user_key"), Ok(Some(_))));
            found.map(stored_user).collect::<Result<_>>().map(Some)
        }
    }

    /// All the named keys, with the revoked ones.
    pub async fn access_keys(&mut self) -> Result<Vec<AccessKey>> {
        let rows = self.rows(self.keys.clone(), None).await?;
        rows.iter().filter(|row| matches!(row.field::<Option<&str>>("digest"), Ok(Some(_)))).map(access_key).collect()
    }

    /// Runs `text`, reconnecting if need be. `users` holds its arguments, if any: ids in JSON, and a model version.
    async fn rows(&mut self, text: SqlStr, users: Option<(String, i64)>) -> Result<Vec<AnyRow>> {
        let keeps_statements = self.server.dialect.keeps_statements();
        let read = async |connection: &mut AnyConnection| {
            let rows = match (&users, keeps_statements) {
                (Some((ids, model_version)), _) => sql!(text.clone(), ids, model_version).fetch_all(connection).await,
                (None, true) => sql!(text.clone()).fetch_all(connection).await,
                // One message, so that a pooler cannot give its parts to two sessions.
                (None, false) => sqlx::raw_sql(text.clone()).fetch_all(connection).await,
            };
            let rows = rows.map_err(database_error)?;
            match rows.first().map(|row| row.field::<i64>("standby")).transpose()? {
                Some(1) => Err(on_standby()),
                _ => Ok(rows),
            }
        };
        // A connection that has been idle may have been dropped, which says nothing about the database.
        if let Some(mut connection) = self.connection.take()
            && let Ok(rows) = read(&mut connection).await
        {
            self.connection = Some(connection);
            return Ok(rows);
        }

        let mut connection = self.server.connect().await?;
        let rows = read(&mut connection).await?;
        self.connection = Some(connection);
        Ok(rows)
    }
}
