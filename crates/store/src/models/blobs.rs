use recuse_core::blob::Blob;
use recuse_core::error::{Code, Result};

use crate::db::columns::Columns;
use crate::db::transaction::{Query, ReadTransaction};
use crate::db::write::{WriteTransaction, random_id};

/// Both databases limit a value to about 1 GB, and a large one on a slow link would look like silence.
const CHUNK_BYTES: usize = 1 << 20;

impl WriteTransaction {
    /// Stores a blob in chunks, and returns its id.
    pub(crate) async fn put_blob(&mut self, blob: &Blob) -> Result<i64> {
        let id = random_id();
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
        Ok(Blob { bytes: self.blob_bytes(id, &what).await?, checksum })
    }

    pub(crate) async fn blob_bytes(&mut self, id: i64, what: &str) -> Result<Vec<u8>> {
        let text = "SELECT bytes, position FROM blob_chunks WHERE blob = $1 ORDER BY position";
        let mut bytes = Vec::new();
        let mut positions = 0i64..;
        self.each(sql!(text, id), |chunk| {
            bytes.extend_from_slice(chunk.field(0)?);
            match Some(chunk.field(1)?) == positions.next() {
                true => Ok(()),
                false => Err(Code::Corrupt.because(format!("a part of {what} is missing"))),
            }
        })
        .await?;
        Ok(bytes)
    }
}
