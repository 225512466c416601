//! Converts data of stored format 1. Format 2 may still hold such models, so each step checks whether it is needed.

use recuse_core::blob::Blob;
use recuse_core::dataset::{Census, UserKey, UserVectors};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, Moments, Weights, is_nonzero};

use super::guards::rewrite_guards;
use crate::db::columns::Columns;
use crate::db::write::WriteTransaction;

pub async fn convert(edit: &mut WriteTransaction) -> Result<()> {
    // Format 1 did not chain its log. A new database starts its chain here too.
    edit.start_chain().await?;
    recount_scales(edit).await?;
    retire_idle_modules(edit).await?;

    for model in edit.models_ever().await?.iter().filter(|model| model.deleted_at.is_none()) {
        match convert_model(edit, model.version).await {
            // Damaged weights stay as they are, and are reported when they are served.
            Err(error) if error.code == Code::Corrupt => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

/// Retakes the census of numeric attributes without bins, which format 1 refused with a stored obstacle.
async fn recount_scales(edit: &mut WriteTransaction) -> Result<()> {
    for mut record in edit.attributes().await?.into_values() {
        if record.census.obstacle.as_ref().is_some_and(|obstacle| obstacle.code == Code::NeedsBins) {
            record.census = Census::take(&record.name, &record.definition, &edit.labels(&record.name).await?);
            edit.put_census(&record).await?;
        }
    }
    Ok(())
}

/// Retires idle format 1 modules. One may have been weakened for a request's limit, so it must not be reused.
async fn retire_idle_modules(edit: &mut WriteTransaction) -> Result<()> {
    let text = "DELETE FROM lineup WHERE attribute NOT IN (SELECT attribute FROM requests WHERE status = 'active')
        AND module_version IN (SELECT version FROM modules WHERE recipe LIKE '%kernel_weight%' AND recipe NOT LIKE '%decoys%')";
    edit.run(sql!(text)).await.map(drop)
}

/// Moves the user vectors out of a format 1 model's weights into a row each, dropping those of deleted users.
async fn convert_model(edit: &mut WriteTransaction, version: i64) -> Result<()> {
    let mut weights = edit.model_blob(version).await?.decode()?;
    if weights.has("barred_items") {
        return Ok(());
    }

    let mut users = UserVectors::new(weights.take("users", None, None)?);
    let deleted = edit.all(sql!("SELECT user_key FROM deleted_users"), |row| row.key("user_key")).await?;
    deleted.into_iter().for_each(|key| users.remove(UserKey(key)));
    weights.put("users", Matrix::zeros(0, users.dim()));
    weights.put_u32("barred_items", items_without_vector(weights.clone())?);

    let old: i64 = edit.one(sql!("SELECT blob FROM models WHERE version = $1", version)).await?.field(0)?;
    let blob = Blob::encode(&weights);
    let new = edit.replace_blob(old, &blob).await?;
    edit.put_user_vectors(new, &users, None).await?;
    let text = "UPDATE models SET blob = $2, converted_checksum = $3 WHERE version = $1";
    edit.run(sql!(text, version, new, blob.checksum)).await?;

    let moments = Moments::of(&Matrix::from_rows(users.dim(), users.iter().map(|(_, vector)| vector)));
    // Format 1 fitted its guards on a sample of the model's own vectors, and did not store their moments.
    let add_moments = |guard: &mut Weights| {
        if !guard.has("fitted_on") {
            moments.save("fitted_on", guard);
        }
    };
    rewrite_guards(edit, Some(version), add_moments).await
}

/// The items that a model has no vector or bias for, which format 1 promised never to list.
fn items_without_vector(mut weights: Weights) -> Result<Vec<u32>> {
    let items = weights.take("items", None, None)?;
    let biases = weights.has("biases").then(|| weights.take("biases", None, None)).transpose()?;
    let has_bias = |row| biases.iter().any(|biases| biases.values().get(row).is_some_and(|&bias| bias != 0.0));
    Ok((0..items.rows()).filter(|&row| !is_nonzero(items.row(row)) && !has_bias(row)).map(|row| row as u32).collect())
}
