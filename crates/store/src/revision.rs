use recuse_core::error::Result;
use sqlx::any::AnyConnectOptions;
use sqlx::{AnyConnection, ConnectOptions};

use crate::columns::Columns;
use crate::errors::database_error;
use crate::transaction::State;

/// Reads the revision in one round trip, on a connection of its own. The pool would test a connection
/// before and after, and a busy pool would hold every answer up.
pub struct RevisionReader {
    pub(crate) options: AnyConnectOptions,
    /// Taken out while it is in use, so a read that is abandoned half-way drops it.
    pub(crate) connection: Option<AnyConnection>,
}

impl RevisionReader {
    pub async fn is_current(&mut self, state: State) -> Result<bool> {
        let read = async |connection: &mut AnyConnection| {
            let rows =
                sql!("SELECT revision, changed_at FROM state").fetch_all(connection).await.map_err(database_error)?;
            let row = rows.first().ok_or_else(|| database_error(sqlx::Error::RowNotFound))?;
            Result::<_>::Ok((row.field(0)?, row.field(1)?) == (state.revision, state.changed_at))
        };
        // A connection that has been idle may have been dropped, which says nothing about the database.
        if let Some(mut connection) = self.connection.take()
            && let Ok(current) = read(&mut connection).await
        {
            self.connection = Some(connection);
            return Ok(current);
        }
        let mut connection = self.options.connect().await.map_err(database_error)?;
        let current = read(&mut connection).await?;
        self.connection = Some(connection);
        Ok(current)
    }
}
