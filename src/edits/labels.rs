use std::collections::{BTreeMap, HashSet};

use recuse_core::dataset::{Attribute, AttributeName, Census, Dataset, Label, UserId};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_store::{Actor, AttributeRecord, EventKind, Store, WriteTransaction};

/// Any call can invent a name, and each one is read with every edit.
const MAX_ATTRIBUTE_NAMES: usize = 1000;

/// `None` deletes a label.
type Labels = BTreeMap<AttributeName, Option<Label>>;
type Attributes = BTreeMap<AttributeName, AttributeRecord>;

/// The user and the attributes need not be known yet.
pub async fn set_labels(store: &Store, actor: &Actor, id: &UserId, labels: Labels) -> Result<()> {
    let mut write = store.write(actor).await?;
    let known = write.attributes().await?;
    for name in new_attributes(&known, &labels)? {
        write.put_attribute(name, &Attribute::default(), &Census::default()).await?;
    }

    let mut dataset = Dataset::default();
    let user = dataset.user(id.as_str())?;
    dataset.labels = labels.into_iter().map(|(name, label)| (name, [(user, label)].into())).collect();
    write.merge(&dataset, &HashSet::new(), EventKind::LabelsEdited, &Progress::default()).await?;

    write.commit().await
}

/// Refuses the labels that a known attribute cannot take.
fn new_attributes<'a>(known: &Attributes, labels: &'a Labels) -> Result<Vec<&'a AttributeName>> {
    let mut new = Vec::new();
    for (name, label) in labels.iter().filter_map(|(name, label)| Some((name, label.as_ref()?))) {
        match known.get(name) {
            Some(record) if record.definition.accepts(label) => {}
            Some(_) => {
                return Err(Code::InvalidField.because(format!("`{name}` has bins, so its value must be a number")));
            }
            None if known.len() + new.len() < MAX_ATTRIBUTE_NAMES => new.push(name),
            None => {
                return Err(
                    Code::InvalidField.because(format!("there can be {MAX_ATTRIBUTE_NAMES} attributes at most"))
                );
            }
        }
    }
    Ok(new)
}

/// Stores an attribute with its class counts as they are now. Only an import and a fit do that:
/// counts that followed each edit would give the edited label away.
pub async fn take_census(write: &mut WriteTransaction, name: &AttributeName, definition: &Attribute) -> Result<()> {
    let labels = write.labels(name).await?;
    if !labels.iter().all(|(_, label)| definition.accepts(label)) {
        let detail = format!("`{name}` cannot have bins: some of its stored values are neither numbers nor --missing");
        return Err(Code::InvalidParameter.because(detail));
    }
    write.put_attribute(name, definition, &Census::take(name, definition, &labels)).await
}
