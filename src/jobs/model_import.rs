//! Stores a model that was trained elsewhere.

use recuse_core::error::{Code, Error, Result};
use recuse_core::ranking::Case;
use recuse_store::{Actor, Store};

use super::compute::on_compute_thread;
use super::models::store_model;
use crate::own_model::{ImportedModel, KnownIds, Matches};
use crate::stored_model::for_storage;

/// Returns the new version, which is not served yet.
pub async fn import(store: &Store, actor: &Actor, imported: ImportedModel) -> Result<(i64, Matches)> {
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
    drop(read);

    let (model, matches) = on_compute_thread(move || {
        let (model, matches) = imported.assemble([&users, &items], &histories)?;
        let report = model.test(&histories, &Case::all_of(&model.holdout, &histories));
        Ok((for_storage(model, None, report).map_err(|error| Error { code: Code::InvalidFile, ..error })?, matches))
    })
    .await?;

    Ok((store_model(store, actor, &model).await?, matches))
}
