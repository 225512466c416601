use std::collections::BTreeMap;

use recuse_core::dataset::{Attribute, AttributeName, Census, Label, UserId, UserKey};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, AttributeRecord, EventKind, MAX_SAMPLED_LABELS, ReadTransaction, Store};

use super::clicks::begin_edit;

/// `None` deletes a label.
type Labels = BTreeMap<AttributeName, Option<Label>>;
type Attributes = BTreeMap<AttributeName, AttributeRecord>;

/// Sets or deletes a user's labels. Creates unknown attributes, and an unknown user if there is a label to store.
pub async fn set_labels(store: &Store, actor: &Actor, id: &UserId, labels: Labels) -> Result<()> {
    let mut write = begin_edit(store, actor).await?;
    let deletes_any = labels.values().any(Option::is_none);
    if labels.values().all(Option::is_none) && !write.unknown_among(std::slice::from_ref(id)).await?.is_empty() {
        return Ok(());
    }
    let known = write.attributes().await?;
    for name in new_attributes(&known, &labels)? {
        write.put_attribute(name, &Attribute::default(), &Census::default()).await?;
    }

    let mut merge = write.merge();
    let user = merge.add_users(&[(id, Vec::new())], false).await?[0];
    for (name, label) in &labels {
        merge.transaction().put_labels(name, &[(user, label.as_ref())]).await?;
    }
    merge.finish(Some(EventKind::LabelsEdited)).await?;
    write.commit().await?;
    if deletes_any { store.scrub().await } else { Ok(()) }
}

/// The attributes that `labels` would create. Refuses a label that a known attribute cannot take.
fn new_attributes<'a>(known: &Attributes, labels: &'a Labels) -> Result<Vec<&'a AttributeName>> {
    let mut new = Vec::new();
    for (name, label) in labels.iter().filter_map(|(name, label)| Some((name, label.as_ref()?))) {
        match known.get(name) {
            Some(record) if record.definition.accepts(label) => {}
            Some(_) => {
                return Err(Code::InvalidField.because(format!("`{name}` has bins, so its value must be a number")));
            }
            None => new.push(name),
        }
    }
    if !new.is_empty() {
        AttributeName::check_count(known.len() + new.len())?;
    }
    Ok(new)
}

/// The class counts as they are now, from what [`ReadTransaction::labels`] gave. Only an import and a fit store them:
/// counts that followed each edit would give the edited label away.
pub async fn census_of(
    read: &mut ReadTransaction,
    name: &AttributeName,
    definition: &Attribute,
    labels: &[(UserKey, Label)],
) -> Result<Census> {
    let census = Census::take(name, definition, labels);
    match labels.len() < MAX_SAMPLED_LABELS {
        true => Ok(census),
        false => Ok(census.scaled(read.label_count(name).await? as f64 / labels.len() as f64)),
    }
}
