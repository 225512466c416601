use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use recuse_core::dataset::{Attribute, AttributeName, Dataset, ItemKey, UserDigest, UserKey};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_formats::{Parts, Preview, Skipped, Source};
use recuse_store::{
    Actor, AttributeRecord, EventKind, Merge, MergeCounts, ReadTransaction, Store, Times, WriteTransaction,
};

use super::clicks::begin_edit;
use super::id_matching::IdMatching;
use super::labels::census_of;

#[derive(Clone, Copy, PartialEq)]
pub enum ImportMode {
    Store,
    /// Runs the whole import, and then rolls it back.
    DryRun,
}

#[derive(Default)]
pub struct ImportSummary {
    pub users: usize,
    pub items: usize,
    /// Interactions read, including those that were skipped or merged.
    pub interactions: usize,
    pub skipped_low_ratings: usize,
    pub skipped_deleted_users: usize,
    pub merged: MergeCounts,
    pub attributes: Vec<AttributeRecord>,
    pub skipped: Skipped,
    pub previews: Vec<Preview>,
    pub notes: Vec<String>,
}

/// Imports `source`: reads the files without a lock, and then stores them in one transaction.
pub async fn import(
    store: &Store,
    actor: &Actor,
    source: &Source,
    mode: ImportMode,
    progress: &Progress,
) -> Result<ImportSummary> {
    let defined_before = definitions(&mut store.read().await?).await?;
    let mut intake = source.take_in(Dataset { attributes: defined_before.clone(), ..Dataset::default() }, progress)?;
    let skipped = intake.skipped;
    let previews = std::mem::take(&mut intake.previews);
    let (mut shared, parts) = intake.into_parts()?;

    let mut write = store.stage(actor).await?;
    write.lock_for_import().await?;
    write.merge_deferred_clicks().await?;
    let mut summary = merge(&mut write, &mut shared, parts, progress).await?;
    let defined_now = definitions(&mut write).await?;
    for (name, wanted) in &shared.attributes {
        let definition = rebased(wanted, defined_before.get(name), defined_now.get(name));
        define(&mut write, name, &definition).await?;
    }

    let attributes = write.attributes().await?;
    let active_modules = write.active_modules().await?;
    match mode {
        ImportMode::Store => write.commit().await?,
        ImportMode::DryRun => drop(write),
    }
    if let Err(error) = async { begin_edit(store, actor).await?.commit().await }.await {
        tracing::debug!(%error, "the next edit will merge the clicks that came meanwhile");
    }

    let in_force = active_modules.in_force().map(|module| &module.attribute);
    let blocked = in_force.filter(|&name| attributes[name].census.obstacle.is_some()).map(|name| {
        format!("`{name}` stays erased, but no other model can go live until it has labels again or is withdrawn")
    });
    summary.notes = shared.notes.into_iter().chain(summary.notes).chain(blocked).collect();
    Ok(ImportSummary { attributes: attributes.into_values().collect(), skipped, previews, ..summary })
}

/// Three-way merge of a definition: this import's changes, on top of what another import stored meanwhile.
fn rebased(wanted: &Attribute, before: Option<&Attribute>, now: Option<&Attribute>) -> Attribute {
    let undefined = Attribute::default();
    let before = before.unwrap_or(&undefined);
    let now = now.unwrap_or(&undefined);
    Attribute {
        bins: if wanted.bins == before.bins { &now.bins } else { &wanted.bins }.clone(),
        missing: if wanted.missing == before.missing { &now.missing } else { &wanted.missing }.clone(),
    }
}

async fn definitions(read: &mut ReadTransaction) -> Result<BTreeMap<AttributeName, Attribute>> {
    Ok(read.attributes().await?.into_iter().map(|(name, record)| (name, record.definition)).collect())
}

/// Merges the items, histories and labels into the database, skipping deleted users.
async fn merge(
    write: &mut WriteTransaction,
    shared: &mut Dataset,
    parts: Parts,
    progress: &Progress,
) -> Result<ImportSummary> {
    let deleted: HashSet<UserDigest> =
        write.deletions_since(0).await?.iter().map(|deletion| deletion.record.digest).collect();
    let mut summary = ImportSummary { items: shared.items.len(), ..ImportSummary::default() };
    let mut ids = IdMatching::start(write, shared).await?;
    write.add_event_names(&shared.events.iter().collect_vec()).await?;
    let mut merge = write.merge();
    let described = shared.items.iter().enumerate().map(|(row, id)| (id, shared.details.get(&ItemKey::at(row))));
    let items = merge.add_items(&described.collect_vec()).await?;

    for part in progress.bar("storing histories", parts.len()).wrap_iter(parts) {
        let mut part = part?;
        ids.add(merge.transaction(), &mut part, &deleted).await?;
        summary.users += part.users.len();
        summary.interactions += part.interactions.len();
        summary.skipped_low_ratings += part.rated_too_low;
        summary.skipped_deleted_users += merge_users(&mut merge, &part, &items, &deleted).await?;
    }
    summary.merged = merge.finish(Some(EventKind::DataImported)).await?;
    summary.notes = ids.notes(shared, summary.users, &summary.merged);
    Ok(summary)
}

/// Stores the histories and labels of `part`, whose items have the stored keys `items`. Returns how many users it skipped.
async fn merge_users(
    merge: &mut Merge<'_>,
    part: &Dataset,
    items: &[ItemKey],
    deleted: &HashSet<UserDigest>,
) -> Result<usize> {
    let mut rows = Vec::new();
    let mut users = Vec::new();
    for (row, (id, mut arrivals)) in part.users.iter().zip(part.arrivals()).enumerate() {
        if !deleted.contains(&id.digest()) {
            arrivals.iter_mut().for_each(|one| one.item = items[one.item.row()]);
            rows.push(UserKey::at(row));
            users.push((id, arrivals));
        }
    }
    let times = if part.untimed { Times::Missing } else { Times::OfFile };
    let keys: HashMap<UserKey, UserKey> = rows.into_iter().zip(merge.add_users(&users, times).await?).collect();

    for (name, labels) in &part.labels {
        let labels = labels.iter().filter_map(|(user, label)| Some((*keys.get(user)?, label.as_ref()))).collect_vec();
        merge.transaction().put_labels(name, &labels).await?;
    }
    Ok(part.users.len() - users.len())
}

async fn define(write: &mut WriteTransaction, name: &AttributeName, definition: &Attribute) -> Result<()> {
    if definition.bins.is_some() && !write.accepts_all_labels(name, definition).await? {
        let detail = format!("`{name}` cannot have bins: some of its stored values are neither numbers nor --missing");
        return Err(Code::InvalidParameter.because(detail));
    }
    let labels = write.labels(name).await?;
    let census = census_of(write, name, definition, &labels).await?;
    write.put_attribute(name, definition, &census).await
}
