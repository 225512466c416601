use recuse_core::dataset::Dataset;
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_store::{Actor, AttributeRecord, EventKind, MergeCounts, Store};

use super::labels::take_census;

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

/// An import never brings a deleted user back.
pub async fn import(store: &Store, actor: &Actor, dataset: &Dataset, progress: &Progress) -> Result<ImportSummary> {
    let mut write = store.write(actor).await?;
    let deleted = write.deletions_since(0).await?.into_iter().map(|deletion| deletion.digest).collect();
    let merged = write.merge(dataset, &deleted, EventKind::DataImported, progress).await?;
    for (name, definition) in &dataset.attributes {
        take_census(&mut write, name, definition).await?;
    }
    let attributes = write.attributes().await?;
    let active_modules = write.active_modules().await?;
    write.commit().await?;

    let in_force = active_modules.in_force().map(|module| &module.attribute);
    let blocked = in_force.filter(|&name| attributes[name].census.obstacle.is_some()).map(|name| {
        format!("`{name}` stays erased, but no other model can go live until it has labels again or is withdrawn")
    });
    Ok(ImportSummary {
        users: dataset.users.len(),
        items: dataset.items.len(),
        interactions: dataset.interactions.len(),
        skipped_low_ratings: dataset.rated_too_low,
        merged,
        notes: dataset.notes.iter().cloned().chain(blocked).collect(),
        attributes: attributes.into_values().collect(),
    })
}
