//! The models' user vectors, a row for each.

use itertools::Itertools;
use recuse_core::blob::sha256;
use recuse_core::dataset::{UserKey, UserSamples, UserVectors};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, mix, pack_floats, unpack_floats};
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::transaction::{CHUNK_ROWS, Query, ReadTransaction};
use crate::db::write::WriteTransaction;

/// One row's checksum. Each row has its own, since checking the model's would need all the rows.
fn checksum(user: UserKey, vector: &[f32]) -> i64 {
    vector.iter().map(|value| value.to_bits().into()).fold(user.0.into(), mix).cast_signed()
}

/// The row's `vector`, held against its checksum in the column `sum`.
pub(crate) fn checked_vector(user: UserKey, row: &AnyRow, sum: &str) -> Result<Option<Vec<f32>>> {
    let Some(vector) = row.field::<Option<&[u8]>>("vector")?.map(unpack_floats) else { return Ok(None) };
    match row.field::<i64>(sum)? == checksum(user, &vector) {
        true => Ok(Some(vector)),
        false => Err(Code::Corrupt.because("a user's stored vector is damaged; train or import the model again")),
    }
}

/// The hash of one row, which outlives the row if its user is deleted.
fn row_hash(row: &AnyRow) -> Result<String> {
    let parts = (row.field::<i64>("vector_checksum")?, sha256(row.field("vector")?), sha256(row.field("samples")?));
    Ok(sha256(json(&parts).as_bytes()))
}

impl ReadTransaction {
    /// One checksum for all the user vectors of the model with this blob. Deleting a user does not change it.
    pub(crate) async fn vectors_checksum(&mut self, blob: i64) -> Result<String> {
        let mut hashes = Vec::new();
        let mut keep = |row: &AnyRow, hash: String| row.key("user_key").map(|user| hashes.push((user, hash)));
        self.each(sql!("SELECT * FROM user_vectors WHERE blob = $1", blob), |row| keep(row, row_hash(row)?)).await?;
        self.each(sql!("SELECT * FROM deleted_vectors WHERE blob = $1", blob), |row| keep(row, row.field("hash")?))
            .await?;
        hashes.sort_unstable();
        Ok(hashes.iter().fold(String::new(), |checksum, row| sha256(json(&(checksum, row)).as_bytes())))
    }
    /// One user's stored vectors, each with its model's version. A model's samples follow its vector.
    pub async fn vectors_of(&mut self, user: UserKey) -> Result<Vec<(i64, Vec<f32>)>> {
        let text = "SELECT version, vector, samples FROM models JOIN user_vectors USING (blob) WHERE user_key = $1 ORDER BY version";
        let mut vectors = Vec::new();
        for row in self.rows(sql!(text, i64::from(user.0))).await? {
            let version = row.field("version")?;
            let own = unpack_floats(row.field("vector")?);
            let samples = unpack_floats(row.field("samples")?);
            vectors.extend(
                [&own[..]].into_iter().chain(samples.chunks(own.len().max(1))).map(|values| (version, values.to_vec())),
            );
        }
        Ok(vectors)
    }

    /// Reads these users' vectors and samples in one model. `users` must be in ascending order.
    pub async fn user_vectors(
        &mut self,
        model_version: i64,
        dim: usize,
        users: &[UserKey],
    ) -> Result<(UserVectors, Option<UserSamples>)> {
        let blob: i64 = self.one(sql!("SELECT blob FROM models WHERE version = $1", model_version)).await?.field(0)?;
        let text = format!("SELECT * FROM user_vectors WHERE blob = {blob} AND user_key IN ({{}})");
        let mut vectors = UserVectors::of_sample(users, Matrix::zeros(users.len(), dim));
        let mut samples = Vec::new();
        for part in users.chunks(CHUNK_ROWS) {
            for row in self.batched(&text, 1, part, |query, user| query.bind(i64::from(user.0))).await? {
                let user = UserKey(row.key("user_key")?);
                checked_vector(user, &row, "vector_checksum")?.inspect(|vector| vectors.set(user, vector));
                samples.push((user, unpack_floats(row.field("samples")?)));
            }
        }
        let samples = samples.iter().flat_map(|(user, values)| values.chunks_exact(dim).map(|sample| (*user, sample)));
        Ok((vectors, UserSamples::new(dim, samples)))
    }
}

impl WriteTransaction {
    pub(crate) async fn put_user_vectors(
        &mut self,
        blob: i64,
        vectors: &UserVectors,
        samples: Option<&UserSamples>,
    ) -> Result<()> {
        let samples_of = |user| samples.iter().flat_map(|all| all.of(user)).flat_map(pack_floats).collect_vec();
        for part in vectors.keys().collect_vec().chunks(CHUNK_ROWS) {
            let rows = part.iter().filter_map(|&user| Some((user, vectors.get(user)?))).collect_vec();
            self.batched("INSERT INTO user_vectors VALUES {}", 5, &rows, |query, &(user, vector)| {
                let query = query.bind(blob).bind(i64::from(user.0));
                query.bind(pack_floats(vector)).bind(samples_of(user)).bind(checksum(user, vector))
            })
            .await?;
        }
        Ok(())
    }

    /// Runs a `DELETE FROM user_vectors .. RETURNING *`, and keeps the rows' hashes.
    pub(crate) async fn delete_vectors(&mut self, delete: Query<'_>) -> Result<()> {
        let remains = |row: &AnyRow| Ok((row.field::<i64>("blob")?, row.field::<i64>("user_key")?, row_hash(row)?));
        let rows = self.all(delete, remains).await?;
        let text = "INSERT INTO deleted_vectors VALUES {}";
        self.batched(text, 3, &rows, |query, (blob, user, hash)| query.bind(blob).bind(user).bind(hash)).await.map(drop)
    }

    /// Deletes the user vectors and the placements of deleted models. It can be slow, and needs no lock.
    pub async fn drop_vectors_of_deleted_models(&mut self) -> Result<()> {
        let text = "SELECT blob FROM models WHERE deleted_at IS NOT NULL";
        for blob in self.all(sql!(text), |row| row.field::<i64>(0)).await? {
            self.run(sql!("DELETE FROM user_vectors WHERE blob = $1", blob).persistent(false)).await?;
        }
        for text in [
            "DELETE FROM placements WHERE model_version IN (SELECT version FROM models WHERE deleted_at IS NOT NULL)",
            "DELETE FROM model_users WHERE model_version IN (SELECT version FROM models WHERE deleted_at IS NOT NULL)",
        ] {
            self.run(sql!(text)).await?;
        }
        Ok(())
    }
}
