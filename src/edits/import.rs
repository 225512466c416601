use std::collections::{BTreeMap, HashSet};

use recuse_core::dataset::{Attribute, AttributeName, Dataset, UserDigest};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_formats::{Parts, Source};
use recuse_store::{Actor, AttributeRecord, EventKind, MergeCounts, ReadTransaction, Store, WriteTransaction};

use super::clicks::{begin_edit, merge_deferred};
use super::labels::census_of;

#[derive(Default)]
pub struct ImportSummary {
    pub users: usize,
    pub items: usize,
    /// All that were read, whatever became of them.
    pub interactions: usize,
    pub skipped_low_ratings: usize,
    /// Its skipped users are those who were deleted.
    pub merged: MergeCounts,
    pub attributes: Vec<AttributeRecord>,
    pub notes: Vec<String>,
}

/// It reads the files without any lock, and stores them in one transaction.
pub async fn import(store: &Store, actor: &Actor, source: &Source, progress: &Progress) -> Result<ImportSummary> {
    let attributes = definitions(&mut store.read().await?).await?;
    let (shared, parts) = source.take_in(Dataset { attributes, ..Dataset::default() }, progress)?.into_parts()?;

    let mut write = store.stage(actor).await?;
    write.lock_for_import().await?;
    merge_deferred(&mut write).await?;
    let mut summary = merge(&mut write, &shared, parts, progress).await?;
    for (name, definition) in &shared.attributes {
        define(&mut write, name, definition).await?;
    }

    let attributes = write.attributes().await?;
    let active_modules = write.active_modules().await?;
    write.commit().await?;
    if let Err(error) = async { begin_edit(store, actor).await?.commit().await }.await {
        tracing::debug!(%error, "the next edit will merge the clicks that came meanwhile");
    }

    let in_force = active_modules.in_force().map(|module| &module.attribute);
    let blocked = in_force.filter(|&name| attributes[name].census.obstacle.is_some()).map(|name| {
        format!("`{name}` stays erased, but no other model can go live until it has labels again or is withdrawn")
    });
    summary.notes = shared.notes.into_iter().chain(blocked).collect();
    summary.attributes = attributes.into_values().collect();
    Ok(summary)
}

async fn definitions(read: &mut ReadTransaction) -> Result<BTreeMap<AttributeName, Attribute>> {
    Ok(read.attributes().await?.into_iter().map(|(name, record)| (name, record.definition)).collect())
}

/// An import never brings a deleted user back.
async fn merge(
    write: &mut WriteTransaction,
    shared: &Dataset,
    parts: Parts,
    progress: &Progress,
) -> Result<ImportSummary> {
    let deleted: HashSet<UserDigest> = write.deletions_since(0).await?.iter().map(|deletion| deletion.digest).collect();
    let mut summary = ImportSummary { items: shared.items.len(), ..ImportSummary::default() };
    let mut merge = write.start_merge(shared).await?;
    for part in progress.bar("storing histories", parts.len()).wrap_iter(parts) {
        let part = part?;
        summary.users += part.users.len();
        summary.interactions += part.interactions.len();
        summary.skipped_low_ratings += part.rated_too_low;
        merge.add_users(&part, |id| !deleted.contains(&id.digest())).await?;
    }
    summary.merged = merge.finish(Some(EventKind::DataImported)).await?;
    Ok(summary)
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
