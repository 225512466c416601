//! The attributes, each with what currently keeps it from being fitted or served.

use itertools::Itertools;
use recuse_core::dataset::Census;
use recuse_core::error::{Code, Error, Result};
use recuse_store::{AttributeRecord, ModuleRecord, ReadTransaction, Store};

use crate::serving::Snapshot;

/// Labels to check first. If these are enough for a fit, the rest need not be read.
const SAMPLED_LABELS: i64 = 5000;

/// The attributes with their current obstacles. Class counts are not refreshed: that would reveal an edited label.
pub async fn attributes(store: &Store, snapshot: &Snapshot) -> Result<Vec<AttributeRecord>> {
    let mut read = store.read().await?;
    let active_modules = read.active_modules().await?;
    let mut records = read.attributes().await?.into_values().collect_vec();
    for record in &mut records {
        if let Some(module) = active_modules.in_force().find(|module| module.attribute == record.name) {
            let labels = label_obstacle(&mut read, record).await?.map(|error| {
                error.code.because(format!("{error}. It stays erased, but until then no other model can be activated"))
            });
            record.census.obstacle = damage(module, snapshot).or(labels);
        }
    }
    Ok(records)
}

async fn label_obstacle(read: &mut ReadTransaction, record: &AttributeRecord) -> Result<Option<Error>> {
    let AttributeRecord { name, definition, .. } = record;
    match Census::take(name, definition, &read.first_labels(name, SAMPLED_LABELS).await?).obstacle {
        None => Ok(None),
        Some(_) => Ok(Census::take(name, definition, &read.labels(name).await?).obstacle),
    }
}

fn damage(module: &ModuleRecord, snapshot: &Snapshot) -> Option<Error> {
    snapshot.is_module_damaged(module.version).then(|| {
        Code::Corrupt.because(format!(
            "module {} is damaged, so its users get the popular list; replace it with POST /v1/modules",
            module.version
        ))
    })
}
