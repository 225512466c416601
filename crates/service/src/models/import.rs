//! Stores a model that was trained elsewhere.

use std::collections::HashSet;

use recuse_core::dataset::{UserDigest, UserId};
use recuse_core::error::{Code, Error, Result};
use recuse_core::ranking::Case;
use recuse_formats::Vectors;
use recuse_store::{Actor, Deletion, Horizon, ReadTransaction, Store};

use super::assembly::{ImportedModel, Matches};
use super::catalogue_facts::CatalogueFacts;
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
    let deletions = read.deletions_since(0).await?;
    let deleted = deletions.iter().map(|deletion| deletion.record.digest).collect();
    let users =
        KnownIds::users(read.all_users().await?.iter().map(|user| (user.id.as_str(), user.key)), &histories, deleted);
    let facts = CatalogueFacts::read(&mut read).await?;
    let items = KnownIds::items(facts.items.iter().map(|item| (item.item_id.as_str(), item.key)), &histories);
    keep_stored_spellings(&mut read, &mut imported).await?;
    let horizon = horizon_of(&imported, &deletions, read.horizon().await?);
    drop(read);

    let (model, matches) = on_compute_thread(move || {
        let (mut model, matches) = imported.assemble([&users, &items], &histories)?;
        let mut report = model.test(&histories, &Case::all_of(&model.holdout, &histories));
        facts.add_to(&mut model, &mut report);
        Ok((
            for_storage(model, None, report, horizon).map_err(|error| Error { code: Code::InvalidFile, ..error })?,
            matches,
        ))
    })
    .await?;

    Ok((store_model(store, actor, &model).await?, matches))
}

/// A file that still has a deleted user's vector was trained on data from before that deletion.
fn horizon_of(model: &ImportedModel, deletions: &[Deletion], now: Horizon) -> Horizon {
    let ids = model.users.vectors.ids.usual.iter().filter_map(|id| id.parse::<UserId>().ok());
    let in_file: HashSet<UserDigest> = ids.map(|id| id.digest()).collect();
    let first = deletions.iter().find(|deletion| in_file.contains(&deletion.record.digest));
    Horizon { revision: first.map_or(now.revision, |deletion| deletion.revision - 1), ..now }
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
