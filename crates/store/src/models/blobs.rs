use recuse_core::blob::Blob;
use recuse_core::error::{Code, Result};
use uuid::Uuid;

use crate::db::columns::Columns;
use crate::db::transaction::{Query, ReadTransaction};
use crate::db::write::WriteTransaction;

/// Both databases limit a value to about 1 GB, and handle small ones better.
const CHUNK_BYTES: usize = 4 << 20;

impl WriteTransaction {
    /// Stores a blob in chunks, and returns its id. The id is random, since a counter would act as a lock.
    pub(crate) async fn put_blob(&mut self, blob: &Blob) -> Result<i64> {
        let id = (Uuid::new_v4().as_u64_pair().0 >> 1).cast_signed();
        for (position, chunk) in (0i64..).zip(blob.bytes.chunks(CHUNK_BYTES)) {
            self.run(sql!("INSERT INTO blob_chunks VALUES ($1, $2, $3)", id, position, chunk)).await?;
        }
        Ok(id)
    }

    /// Deletes the blob `old`, and returns the id of the new one.
    pub(crate) async fn replace_blob(&mut self, old: i64, blob: &Blob) -> Result<i64> {
        self.run(sql!("DELETE FROM blob_chunks WHERE blob = $1", old)).await?;
        self.put_blob(blob).await
    }
}

impl ReadTransaction {
    /// Reads the blob whose `blob` id and `checksum` the query `owner` selects. `what` names it in errors.
    pub(crate) async fn blob(&mut self, owner: Query<'_>, what: String) -> Result<Blob> {
        let found = self.first(owner, |row| Ok((row.field::<i64>("blob")?, row.field("checksum")?))).await?;
        let (id, checksum) = found.ok_or_else(|| Code::Corrupt.because(format!("{what} is not in the database")))?;
        let text = "SELECT bytes FROM blob_chunks WHERE blob = $1 ORDER BY position";
        let mut bytes = Vec::new();
        self.each(sql!(text, id), |chunk| chunk.field(0).map(|chunk| bytes.extend_from_slice(chunk))).await?;
        Ok(Blob { bytes, checksum })
    }
}
