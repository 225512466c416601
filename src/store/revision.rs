use sqlx::any::AnyConnectOptions;
use sqlx::{AnyConnection, ConnectOptions, Row};

use super::State;
use crate::error::Result;

/// Reads the revision in one round trip, on a connection of its own. The pool would test a connection
/// before and after, and a busy pool would hold every answer up.
pub struct RevisionReader {
    pub(super) options: AnyConnectOptions,
    /// Taken out while it is in use, so a read that is abandoned half-way drops it.
    pub(super) connection: Option<AnyConnection>,
}

impl RevisionReader {
    pub async fn is_current(&mut self, state: State) -> Result<bool> {
        let read = async |connection: &mut AnyConnection| {
            let row = sql!("SELECT revision, changed_at FROM state").fetch_all(connection).await?.pop();
            let row = row.ok_or(sqlx::Error::RowNotFound)?;
            Ok::<_, sqlx::Error>((row.try_get(0)?, row.try_get(1)?) == (state.revision, state.changed_at))
        };
        // A connection that has been idle may have been dropped, which says nothing about the database.
        if let Some(mut connection) = self.connection.take()
            && let Ok(current) = read(&mut connection).await
        {
            self.connection = Some(connection);
            return Ok(current);
        }
        let mut connection = self.options.connect().await?;
        let current = read(&mut connection).await?;
        self.connection = Some(connection);
        Ok(current)
    }
}
