//! The attributes, each with what currently keeps it from being fitted or served.

use itertools::Itertools;
use recuse_core::dataset::Census;
use recuse_core::error::{Code, Error, Result};
use recuse_store::{Actor, AttributeRecord, ModuleRecord, ReadTransaction, Store};

use super::label_shortage::label_shortage;
use crate::data::census_of;
use crate::serving::Snapshot;

/// Counts that followed each edit would give the edited label away. So the classes are counted again only once
/// this many labels have been set, and a fifth as many as were counted.
const MIN_LABELS_TO_RECOUNT: usize = 100;

/// The attributes with their classes and their current obstacles.
pub async fn attributes(store: &Store, snapshot: &Snapshot) -> Result<Vec<AttributeRecord>> {
    let mut read = store.read().await?;
    let active_modules = read.active_modules().await?;
    let mut records = read.attributes().await?.into_values().collect_vec();
    let mut recounted = Vec::new();
    for record in &mut records {
        if is_due_for_count(&mut read, record).await? {
            let labels = read.labels(&record.name).await?;
            record.census = census_of(&mut read, &record.name, &record.definition, &labels).await?;
            recounted.extend(record.census.obstacle.is_none().then(|| record.clone()));
        }
        if let Some(module) = active_modules.in_force().find(|module| module.attribute == record.name) {
            let labels = label_shortage(&mut read, snapshot, &record.name).await?;
            record.census.obstacle = damage(module, snapshot).or(labels);
        }
    }
    drop(read);
    store_counts(store, &recounted).await?;
    Ok(records)
}

/// One that had too few labels is looked at again if any was set since, or if it has never been counted.
async fn is_due_for_count(
    read: &mut ReadTransaction,
    AttributeRecord { name, census, .. }: &AttributeRecord,
) -> Result<bool> {
    let counted: usize = census.classes.iter().map(|class| class.users).sum();
    let needed = if counted == 0 { 1 } else { MIN_LABELS_TO_RECOUNT.max(counted / 5) };
    Ok(*census == Census::default() || read.uncounted_labels(name).await? >= needed)
}

/// It does not wait for an import.
async fn store_counts(store: &Store, records: &[AttributeRecord]) -> Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    let mut write = store.stage(&Actor::service()).await?;
    if write.try_to_edit().await? {
        for record in records {
            write.put_census(record).await?;
        }
    }
    write.commit().await
}

fn damage(module: &ModuleRecord, snapshot: &Snapshot) -> Option<Error> {
    snapshot.is_module_damaged(module.version).then(|| {
        Code::Corrupt.because(format!(
            "module {} is damaged, so its users get the popular list; replace it with POST /v1/modules",
            module.version
        ))
    })
}
