//! Whether an attribute in force still has the labels that its next fit and its next audit need.

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Census, Classes};
use recuse_core::error::{Error, Result};
use recuse_store::{MAX_SAMPLED_LABELS, ReadTransaction, Store};

use crate::serving::Snapshot;

/// Labels to look at first. They are nearly always enough, and then the rest need not be read.
const FIRST_LABELS: usize = 400;

/// A sentence for each attribute in force that has too few labels now. `snapshot` says whose labels do not count.
pub async fn label_warnings(store: &Store, snapshot: &Snapshot) -> Result<Vec<String>> {
    let mut read = store.read().await?;
    let mut warnings = Vec::new();
    for module in read.active_modules().await?.in_force().collect_vec() {
        warnings.extend(label_shortage(&mut read, snapshot, &module.attribute).await?.map(|error| error.detail));
    }
    Ok(warnings)
}

pub async fn label_shortage(
    read: &mut ReadTransaction,
    snapshot: &Snapshot,
    name: &AttributeName,
) -> Result<Option<Error>> {
    let definition = read.attribute(name).await?.definition;
    let excludes_objectors = read.settings().await?.exclude_objectors_labels;
    let mut shortage = None;
    for limit in [FIRST_LABELS, MAX_SAMPLED_LABELS] {
        let mut labels = read.first_labels(name, limit).await?;
        labels.retain(|&(user, ..)| !snapshot.is_listed_for(user, &AttributeName::everything()));
        let usable =
            labels.iter().filter(|&&(user, ..)| !(excludes_objectors && snapshot.is_listed_for(user, name))).count();
        let labels = labels.into_iter().map(|(_, key, label)| (key, label)).collect_vec();
        shortage = Census::take(name, &definition, &labels).obstacle.or(Classes::check_count(name, usable).err());
        if shortage.is_none() {
            break;
        }
    }
    let consequence =
        "It stays erased, but until then it cannot be audited, and no new model can go live, not even a retrained one";
    Ok(shortage.map(|error| error.code.because(format!("{error}. {consequence}"))))
}
