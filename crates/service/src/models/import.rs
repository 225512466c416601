//! Stores a model that was trained elsewhere.

use std::collections::HashSet;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, UserDigest, UserId};
use recuse_core::error::{Code, Error, Result};
use recuse_core::ranking::Case;
use recuse_formats::Vectors;
use recuse_store::{Actor, Deletion, ReadTransaction, Store};

use super::assembly::{ImportedModel, Matches};
use super::catalogue_facts::CatalogueFacts;
use super::known_ids::KnownIds;
use super::versions::store_model;
use crate::build_guard::BuildGuard;
use crate::compute::on_compute_thread;
use crate::data::spelling::{items_kept_as_written, users_kept_as_written};
use crate::data::{IfBusy, tally_if_due};
use crate::stored_model::for_storage;

/// The trend for newcomers and the share of new items are fitted on a sample of this size.
const SAMPLED_INTERACTIONS: usize = 2_000_000;

/// Stores an imported model without activating it. Returns its version and how its ids matched.
pub async fn import(store: &Store, actor: &Actor, mut imported: ImportedModel) -> Result<(i64, Matches)> {
    tally_if_due(store, IfBusy::Wait).await?;
    let guard = BuildGuard::begin(store).await?;
    let mut read = store.read().await?;
    let histories = read.histories(&HashSet::new()).await?;
    if histories.interactions() == 0 {
        return Err(Code::TooFewInteractions.because("the database has no interactions; run `recuse import` first"));
    }
    let stored = read.all_users().await?;
    let mut deletions = read.deletions_since(0).await?;
    if !deletions.is_empty() {
        let present: HashSet<UserDigest> = stored.iter().map(|user| user.id.digest()).collect();
        deletions.retain(|deletion| !present.contains(&deletion.record.digest));
    }
    let deleted = deletions.iter().map(|deletion| deletion.record.digest).collect();
    let users = KnownIds::users(stored.iter().map(|user| (user.id.as_str(), user.key)), &histories, deleted);
    let facts = CatalogueFacts::read(&mut read).await?;
    let items = KnownIds::items(facts.items.iter().map(|item| (item.item_id.as_str(), item.key)), &histories);
    keep_stored_spellings(&mut read, &mut imported).await?;
    let still_in_files = among_files(deletions, &imported);
    let unprofiled = read.objectors(&AttributeName::everything()).await?;
    let (profiled, _) = read.sampled_histories(SAMPLED_INTERACTIONS, &unprofiled).await?;
    let horizon = read.horizon().await?;
    drop(read);

    let (model, matches) = on_compute_thread(move || {
        let (mut model, matches) = imported.assemble([&users, &items], &histories)?;
        let mut report = model.test(&histories, &Case::all_of(&model.holdout, &histories));
        facts.add_to(&mut model, &mut report, &profiled)?;
        Ok((
            for_storage(model, None, report, horizon).map_err(|error| Error { code: Code::InvalidFile, ..error })?,
            matches,
        ))
    })
    .await?;

    let (mut write, version) = store_model(store, actor, &model, &guard).await?;
    check_still_pending(&mut write, &still_in_files).await?;
    write.add_model_users(version, &still_in_files.iter().map(|deletion| deletion.key).collect_vec()).await?;
    write.commit().await?;
    Ok((version, matches))
}

/// The deleted users whose vectors the files still have. The model was trained on data from before those deletions.
fn among_files(mut deletions: Vec<Deletion>, model: &ImportedModel) -> Vec<Deletion> {
    let ids = model.users.vectors.ids.usual.iter().filter_map(|id| id.parse::<UserId>().ok());
    let in_file: HashSet<UserDigest> = ids.map(|id| id.digest()).collect();
    deletions.retain(|deletion| in_file.contains(&deletion.record.digest));
    deletions
}

/// Refuses a model that rests on someone whose receipt says that nothing does.
async fn check_still_pending(read: &mut ReadTransaction, deletions: &[Deletion]) -> Result<()> {
    for deletion in deletions {
        if read.models_holding(deletion).await?.is_empty() {
            return Err(Code::InvalidFile.because(format!(
                "the user vectors include a person whose deletion is complete (receipt {}); train the model again without \
                 the deleted users",
                deletion.record.receipt
            )));
        }
    }
    Ok(())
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
