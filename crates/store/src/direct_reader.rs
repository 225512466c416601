use std::sync::Arc;

use recuse_core::dataset::UserDigest;
use recuse_core::error::Result;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Executor, SqlSafeStr, SqlStr};

use crate::access_keys::{AccessKey, access_keys_among};
use crate::data::clicks::{ClickMark, NewClicks, select_clicks_from};
use crate::data::people::{People, ServedModels, select_people};
use crate::db::columns::{Columns, json};
use crate::db::dialect::Dialect;
use crate::db::errors::database_error;
use crate::db::server::{Server, on_standby};
use crate::db::transaction::{CHUNK_ROWS, Query, State};

/// The table of clicks is empty at one moment and large at the next, so a plan must not go by its size.
const POSTGRES_SETUP: &str = "SET enable_seqscan = off; SET plan_cache_mode = force_generic_plan; SET jit = off";

/// Reads what each answer needs, in one round trip on a connection of its own: the revision and the new clicks, with
/// some people; or the keys. A transaction would take three, and a busy pool would hold every answer up.
pub struct DirectReader {
    server: Arc<Server>,
    alone: SqlStr,
    with_people: SqlStr,
    keys: SqlStr,
    /// Taken out while it is in use, so a read that is abandoned half-way drops it.
    connection: Option<AnyConnection>,
}

/// Selects the newest revision beside each row of `select`, or alone if there is none.
fn with_revision(dialect: &Dialect, select: &str) -> String {
    format!(
        "SELECT * FROM (SELECT revision, at, {} AS standby FROM {} ORDER BY revision DESC LIMIT 1) AS newest
         LEFT JOIN ({select}) AS found ON 1 = 1",
        dialect.is_standby(),
        dialect.qualified("state")
    )
}

impl DirectReader {
    pub(crate) fn new(server: Arc<Server>) -> Self {
        let dialect = &server.dialect;
        let alone = with_revision(dialect, &select_clicks_from(dialect, "$1"));
        let people_and_clicks = format!(
            "{} UNION ALL SELECT NULL, NULL, person, first, last, NULL, NULL FROM ({}) AS new_clicks",
            select_people(dialect),
            select_clicks_from(dialect, "$4")
        );
        let keys = format!(
            "SELECT * FROM (SELECT {} AS standby) AS server LEFT JOIN {} ON 1 = 1",
            dialect.is_standby(),
            dialect.qualified("access_keys")
        );
        let [alone, with_people, keys] = [alone, with_revision(dialect, &people_and_clicks), keys]
            .map(|text| AssertSqlSafe(Arc::<str>::from(text)).into_sql_str());
        Self { server, alone, with_people, keys, connection: None }
    }

    /// Reads the clicks after `mark`, and the people of `ids` with their vectors in these models, if the database is
    /// still in `state`. Returns `None` if it is not, or if reading these people needs a transaction.
    pub async fn read_at(
        &mut self,
        state: State,
        mark: ClickMark,
        ids: &[UserDigest],
        models: ServedModels,
    ) -> Result<Option<(NewClicks, People)>> {
        let dialect = &self.server.dialect;
        let rows = match (ids, dialect.keeps_statements()) {
            ([], true) => self.rows(self.alone.clone(), |query| query.bind(mark.newest)).await?,
            ([], false) => {
                let text = with_revision(dialect, &select_clicks_from(dialect, &mark.newest.to_string()));
                self.rows(AssertSqlSafe(text).into_sql_str(), |query| query).await?
            }
            (_, true) if ids.len() <= CHUNK_ROWS => {
                let [active, treated] = models.map(|version| version.unwrap_or(0));
                self.rows(self.with_people.clone(), |query| {
                    query.bind(json(&ids)).bind(active).bind(treated).bind(mark.newest)
                })
                .await?
            }
            _ => return Ok(None),
        };
        let first = rows.first().ok_or_else(|| database_error(sqlx::Error::RowNotFound))?;
        if (first.field(0)?, first.field(1)?) != (state.revision, state.changed_at) {
            return Ok(None);
        }

        let mut people = People::default();
        if !ids.is_empty() {
            people.add(&rows)?;
        }
        let has = |row: &AnyRow, column| matches!(row.field::<Option<&str>>(column), Ok(Some(_)));
        let clicks = rows.iter().filter(|row| has(row, "person") && (ids.is_empty() || !has(row, "part")));
        Ok(Some((mark.followed_by(clicks)?, people)))
    }

    /// All the named keys, with the revoked ones.
    pub async fn access_keys(&mut self) -> Result<Vec<AccessKey>> {
        access_keys_among(&self.rows(self.keys.clone(), |query| query).await?)
    }

    /// Runs `text` with the arguments that `bind` gives it, reconnecting if need be. Behind a pooler it may have none.
    async fn rows(
        &mut self,
        text: SqlStr,
        bind: impl Fn(Query<'static>) -> Query<'static> + Sync,
    ) -> Result<Vec<AnyRow>> {
        let keeps_statements = self.server.dialect.keeps_statements();
        let read = async |connection: &mut AnyConnection| {
            let rows = match keeps_statements {
                true => bind(sql!(text.clone())).fetch_all(connection).await,
                // One message, so that a pooler cannot give its parts to two sessions.
                false => sqlx::raw_sql(text.clone()).fetch_all(connection).await,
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
        if keeps_statements && !self.server.dialect.is_sqlite() {
            connection.execute(POSTGRES_SETUP).await.map_err(database_error)?;
        }
        let rows = read(&mut connection).await?;
        self.connection = Some(connection);
        Ok(rows)
    }
}
