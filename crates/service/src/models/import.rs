//! Stores a model that was trained elsewhere.

use recuse_core::error::{Code, Error, Result};
use recuse_core::ranking::Case;
use recuse_formats::Vectors;
use recuse_store::{Actor, ReadTransaction, Store};

use super::assembly::{ImportedModel, Matches};
use super::known_ids::KnownIds;
use super::versions::store_model;
use crate::compute::on_compute_thread;
use crate::data::spelling::{items_kept_as_written, users_kept_as_written};
use crate::stored_model::for_storage;

/// Stores an imported model without activating it. Returns its version and how its ids matched.
pub async fn import(store: &Store, actor: &Actor, mut imported: ImportedModel) -> Result<(i64, Matches)> {
    let mut read = store.read().await?;
    let histories = read.histories().await?;
    if histories.interactions() == 0 {
        return Err(Code::TooFewInteractions.because("the database has no interactions; run `recuse import` first"));
    }
    let deleted = read.deletions_since(0).await?.into_iter().map(|deletion| deletion.digest).collect();
    let users =
        KnownIds::users(read.all_users().await?.iter().map(|user| (user.id.as_str(), user.key)), &histories, deleted);
    let items =
        KnownIds::items(read.items_since(0).await?.iter().map(|item| (item.item_id.as_str(), item.key)), &histories);
    keep_stored_spellings(&mut read, &mut imported).await?;
    drop(read);

    let (model, matches) = on_compute_thread(move || {
        let (model, matches) = imported.assemble([&users, &items], &histories)?;
        let report = model.test(&histories, &Case::all_of(&model.holdout, &histories));
        Ok((for_storage(model, None, report).map_err(|error| Error { code: Code::InvalidFile, ..error })?, matches))
    })
    .await?;

    Ok((store_model(store, actor, &model).await?, matches))
}

async fn keep_stored_spellings(read: &mut ReadTransaction, model: &mut ImportedModel) -> Result<()> {
    for Vectors { ids, .. } in model.users.samples.iter_mut().chain([&mut model.users.vectors]) {
        for (row, id) in users_kept_as_written(read, &ids.written_as).await? {
            ids.usual[row] = id.as_str().into();
        }
    }
    for Vectors { ids, .. } in model.items.biases.iter_mut().chain([&mut model.items.vectors]) {
        for (row, id) in items_kept_as_written(read, &ids.written_as).await? {
            ids.usual[row] = id.as_str().into();
        }
    }
    if let Some(holdout) = &mut model.holdout {
        for (row, id) in users_kept_as_written(read, &holdout.users_written_as).await? {
            _ = holdout.users.replace_index(row, id);
        }
        for (row, id) in items_kept_as_written(read, &holdout.items_written_as).await? {
            _ = holdout.items.replace_index(row, id);
        }
    }
    Ok(())
}
