use sqlx::Row;

use super::transaction::Query;
use super::{Read, Write};
use crate::error::{Code, Result};
use crate::formats::blob::Blob;

/// Both databases limit a value to about 1 GB, and handle small ones better.
const CHUNK_BYTES: usize = 4 << 20;

impl Write {
    pub(super) async fn put_blob(&mut self, blob: &Blob) -> Result<i64> {
        let id = self.next("blobs").await?;
        for (position, chunk) in (0i64..).zip(blob.bytes.chunks(CHUNK_BYTES)) {
            self.run(sql!("INSERT INTO blob_chunks VALUES ($1, $2, $3)", id, position, chunk)).await?;
        }
        Ok(id)
    }
}

impl Read {
    /// `owner` selects a `blob` and its `checksum`.
    pub(super) async fn blob(&mut self, owner: Query<'_>, what: String) -> Result<Blob> {
        let found = self.first(owner, |row| Ok((row.try_get::<i64, _>("blob")?, row.try_get("checksum")?))).await?;
        let (id, checksum) = found.ok_or_else(|| Code::Corrupt.because(format!("{what} is not in the database")))?;
        let (text, mut bytes) = ("SELECT bytes FROM blob_chunks WHERE blob = $1 ORDER BY position", Vec::new());
        self.each(sql!(text, id), |chunk| Ok(chunk.try_get(0).map(|chunk| bytes.extend_from_slice(chunk))?)).await?;
        Ok(Blob { bytes, checksum })
    }
}
