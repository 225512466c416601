use std::collections::HashMap;
use std::sync::Arc;

use recuse_core::dataset::UserId;
use recuse_core::error::Result;
use sqlx::any::{AnyConnectOptions, AnyRow};
use sqlx::{AnyConnection, AssertSqlSafe, ConnectOptions, SqlSafeStr, SqlStr};

use crate::columns::{Columns, json};
use crate::dialect::Dialect;
use crate::errors::database_error;
use crate::transaction::{CHUNK_ROWS, State};
use crate::users::{StoredUser, select_users, stored_user};

/// Reads the revision, and with it some users, in one round trip on a connection of its own. The pool would test a
/// connection before and after, and a busy pool would hold every answer up.
pub struct RevisionReader {
    options: AnyConnectOptions,
    alone: SqlStr,
    with_users: SqlStr,
    keeps_statements: bool,
    /// Taken out while it is in use, so a read that is abandoned half-way drops it.
    connection: Option<AnyConnection>,
}

impl RevisionReader {
    pub(crate) fn new(options: AnyConnectOptions, dialect: &Dialect) -> Self {
        let alone = format!("SELECT revision, at FROM {} ORDER BY revision DESC LIMIT 1", dialect.qualified("state"));
        let with_users = format!(
            "SELECT newest.*, (SELECT COUNT(*) FROM {} WHERE user_id {}) AS deferred, found.*
             FROM ({alone}) AS newest LEFT JOIN ({}) AS found ON 1 = 1",
            dialect.qualified("deferred_clicks"),
            dialect.among_first_argument(),
            select_users(dialect)
        );
        let [alone, with_users] = [alone, with_users].map(|text| AssertSqlSafe(Arc::<str>::from(text)).into_sql_str());
        Self { options, alone, with_users, keeps_statements: dialect.keeps_statements(), connection: None }
    }

    /// Those of `users` that are known, with their vectors in that model, if the database is still in `state`.
    /// `None` if it has moved on, or if reading these users takes a transaction.
    pub async fn read_at(
        &mut self,
        state: State,
        users: &[UserId],
        model_version: Option<i64>,
    ) -> Result<Option<HashMap<UserId, StoredUser>>> {
        if users.len() > CHUNK_ROWS || (!users.is_empty() && !self.keeps_statements) {
            return Ok(None);
        }
        let rows = self.rows(users, model_version).await?;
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

    async fn rows(&mut self, users: &[UserId], model_version: Option<i64>) -> Result<Vec<AnyRow>> {
        let read = async |connection: &mut AnyConnection| match (users, self.keeps_statements) {
            ([], true) => sql!(self.alone.clone()).fetch_all(connection).await,
            // One message, so that a pooler cannot give its parts to two sessions.
            ([], false) => sqlx::raw_sql(self.alone.clone()).fetch_all(connection).await,
            _ => sql!(self.with_users.clone(), json(&users), model_version.unwrap_or(0)).fetch_all(connection).await,
        };
        // A connection that has been idle may have been dropped, which says nothing about the database.
        if let Some(mut connection) = self.connection.take()
            && let Ok(rows) = read(&mut connection).await
        {
            self.connection = Some(connection);
            return Ok(rows);
        }
        let mut connection = self.options.connect().await.map_err(database_error)?;
        let rows = read(&mut connection).await.map_err(database_error)?;
        self.connection = Some(connection);
        Ok(rows)
    }
}
