//! Converts data of stored format 2.

use recuse_core::blob::sha256;
use recuse_core::error::Result;
use recuse_core::numeric::{Array, Matrix, Weights};
use uuid::Uuid;

use super::guards::rewrite_guards;
use crate::db::columns::{Columns, json};
use crate::db::write::WriteTransaction;

pub async fn convert(edit: &mut WriteTransaction) -> Result<()> {
    remove_decoys(edit).await?;
    if edit.maybe_late_seal().await?.is_none() {
        hash_idempotency_keys(edit).await?;
        give_receipts(edit).await?;
        seal_records(edit).await?;
    }
    Ok(())
}

/// Format 2 stored a key as it was sent, and a key may name a user.
async fn hash_idempotency_keys(edit: &mut WriteTransaction) -> Result<()> {
    let text = "SELECT number, idempotency_key FROM requests WHERE idempotency_key IS NOT NULL";
    for (number, key) in edit.all(sql!(text), |row| Ok((row.field::<i64>(0)?, row.field::<String>(1)?))).await? {
        edit.run(sql!("UPDATE requests SET idempotency_key = $2 WHERE number = $1", number, sha256(key.as_bytes())))
            .await?;
    }
    Ok(())
}

async fn give_receipts(edit: &mut WriteTransaction) -> Result<()> {
    for user in edit.all(sql!("SELECT user_key FROM deleted_users"), |row| row.field::<i64>(0)).await? {
        edit.run(sql!("UPDATE deleted_users SET receipt = $2 WHERE user_key = $1", user, Uuid::new_v4().to_string()))
            .await?;
    }
    Ok(())
}

/// Seals all that the events so far left unsealed. A new database gets its empty late seal here too.
async fn seal_records(edit: &mut WriteTransaction) -> Result<()> {
    for blob in edit.all(sql!("SELECT blob FROM models"), |row| row.field::<i64>(0)).await? {
        let checksum = edit.vectors_checksum(blob).await?;
        edit.run(sql!("UPDATE models SET vectors_checksum = $2 WHERE blob = $1", blob, checksum)).await?;
    }
    let last_event = edit.state().await?.last_event;
    let seal = edit.seal_late(last_event).await?;
    edit.run(sql!("INSERT INTO settings VALUES ('late_seal', $1)", json(&seal))).await.map(drop)
}

/// Removes the decoys and their key. The main axes of a guard's fit are not known.
async fn remove_decoys(edit: &mut WriteTransaction) -> Result<()> {
    let convert_guard = |Weights(arrays): &mut Weights| {
        arrays.retain(|name, _| !name.starts_with("decoys."));
        if let Some(Array::F32(readings)) = arrays.get("readings").cloned() {
            arrays.entry("main_axes".into()).or_insert(Array::F32(Matrix::zeros(0, readings.dim())));
        }
    };
    rewrite_guards(edit, None, convert_guard).await
}
